package engine

import (
	"context"
	"fmt"
	"time"

	"sluice/component"
	"sluice/internal/journal"
	"sluice/record"
)

const (
	// Jobs wait in memory until they are committed, so that a commit that fails
	// can be made again. One group is gathered while the last is being written.
	groupBlocks = 16

	// Commits come no closer together than this, unless one is full or waited for.
	commitPace = 10 * time.Millisecond

	deadLetterLogPace = 10 * time.Second
)

// commitAll commits jobs in order, until the pool is closed and empty.
func (e *engine) commitAll(ctx context.Context) error {
	var group []*job
	pace := time.NewTimer(0)
	for j := range e.ordered {
		group = e.gather(append(group[:0], j), pace.C)
		for _, j := range group {
			<-j.processed
		}
		if err := e.commit(ctx, e.merge(group)); err != nil {
			return err
		}
		pace.Reset(commitPace)
		for _, j := range group {
			e.noteDeadLetters(&j.dead)
			if j.committed != nil {
				close(j.committed)
			}
			e.release(j)
		}
	}
	return nil
}

func (e *engine) gather(group []*job, pace <-chan time.Time) []*job {
	for weight := int64(0); ; {
		last := group[len(group)-1]
		if weight += last.weight; weight >= groupBlocks {
			return group
		}
		if last.committed != nil {
			pace = nil
		}
		var next *job
		select {
		case next = <-e.ordered:
		default:
			if pace == nil {
				return group
			}
			select {
			case next = <-e.ordered:
			case <-pace:
			}
		}
		if next == nil {
			return group
		}
		group = append(group, next)
	}
}

func (e *engine) merge(group []*job) journal.Commit {
	c := journal.Commit{Chunks: map[string][]*component.Chunk{}, Notes: journal.State{}}
	for _, j := range group {
		for _, s := range j.graph.sinks {
			c.Chunks[s.Name] = j.chunks(c.Chunks[s.Name], s.id)
		}
		if len(j.dead.Ends) > 0 {
			c.Chunks[deadQueue] = append(c.Chunks[deadQueue], &j.dead)
		}
		c.Notes.Merge(ownerSource+j.source, j.positions)
	}
	return c
}

// commit tries until it works. Meanwhile the pool fills up, and the sources wait.
func (e *engine) commit(ctx context.Context, c journal.Commit) error {
	trouble := outage{log: e.Log}
	defer e.stuck.Store(false)
	for {
		err := e.Journal.Commit(c)
		if err == nil {
			trouble.over()
			return nil
		}
		e.stuck.Store(true)
		pause := trouble.failed("cannot write the journal, so the sources wait", err)
		if e.Once && trouble.lasted() > e.Patience || !sleep(ctx, min(pause, time.Second)) {
			return fmt.Errorf("cannot write the journal: %w", err)
		}
	}
}

// noteDeadLetters counts committed dead letters, and now and then logs one.
func (e *engine) noteDeadLetters(letters *component.Chunk) {
	n := len(letters.Ends)
	if n == 0 {
		return
	}
	total := e.stats.addDeadLetters(n) + int64(n)
	now, last := time.Now().UnixNano(), e.deadLogged.Load()
	if now-last < int64(deadLetterLogPace) || !e.deadLogged.CompareAndSwap(last, now) {
		return
	}
	if l, err := parseLetter(letters.Records(0, 1), new(record.Arena)); err == nil {
		e.Log.Warn("records are failing, and are kept as dead letters", "so_far", total, "in", l.where(), "reason", string(l.appendWhy(nil)))
	}
}
