package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sluice/component"
	"sluice/internal/journal"
	"sluice/record"
)

const (
	// Jobs wait in memory until they are committed, so that a commit that fails
	// can be made again. One group is gathered while the last is being written.
	groupBytes = 2 << 20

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
		if err := e.commit(ctx, merge(group)); err != nil {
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

// gather adds processed jobs to group until it is full, waited for, or pace has passed,
// and then up to the next that a commit may end with.
func (e *engine) gather(group []*job, pace <-chan time.Time) []*job {
	for weight, enough := int64(0), false; ; {
		last := group[len(group)-1]
		<-last.processed
		weight += last.weight
		if enough = enough || weight >= groupBytes || last.committed != nil; enough && last.committable {
			return group
		}
		var next *job
		select {
		case next = <-e.ordered:
		default:
			if !enough {
				select {
				case next = <-e.ordered:
				case <-pace:
					enough = true
				}
			}
		}
		if next == nil && !last.committable {
			e.askCheckpoint()
			next = <-e.ordered
		}
		if next == nil {
			return group
		}
		group = append(group, next)
	}
}

func merge(group []*job) journal.Commit {
	c := journal.Commit{Chunks: map[string][]*component.Chunk{}, Notes: journal.State{}}
	for _, j := range group {
		for _, s := range j.graph.sinks {
			c.Chunks[s.Name] = j.chunks(c.Chunks[s.Name], s.id)
		}
		for _, letters := range []*component.Chunk{&j.unchanged, &j.dead} {
			if len(letters.Ends) > 0 {
				c.Chunks[deadQueue] = append(c.Chunks[deadQueue], letters)
			}
		}
		if j.replayed != 0 {
			c.Delivered = map[string]component.Mark{deadQueue: j.replayed}
		}
		for owner, notes := range j.notes {
			c.Notes.Merge(owner, notes)
		}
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
		if errors.Is(err, journal.ErrGone) {
			return err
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
