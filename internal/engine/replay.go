package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"sluice/component"
	"sluice/internal/journal"
	"sluice/record"
)

// Letters picks dead letters by what failed them. The zero value picks all.
type Letters struct {
	Flow, Sink string
}

func (f Letters) picks(l letter) bool {
	return (f.Flow == "" || f.Flow == l.flow) && (f.Sink == "" || f.Sink == l.sink)
}

// eachLetter visits the dead letters that are stored when it is called, and
// calls done after each run of them with the mark that the run ends at.
func eachLetter(j *journal.Journal, visit func(l letter, line []byte) error, done func(component.Mark) error) error {
	var arena record.Arena
	reader, end := j.Read(deadQueue), j.Queue(deadQueue).End
	for reader.Position() < end {
		chunks, err := reader.Next()
		if err != nil {
			return err
		}
		for _, c := range chunks {
			for i := 0; i < len(c.Ends) && c.Mark <= end; i++ {
				arena.Reset()
				l, err := parseLetter(c.Records(i, i+1), &arena)
				if err != nil {
					return fmt.Errorf("a dead letter is unreadable: %w", err)
				}
				if err := visit(l, c.Records(i, i+1)); err != nil {
					return err
				}
			}
		}
		if done != nil {
			if err := done(min(reader.Position(), end)); err != nil {
				return err
			}
		}
	}
	return nil
}

// LetterGroup is the dead letters of one step, sink or source.
type LetterGroup struct {
	Where  string
	Count  int64
	Reason string // of the first
}

func groupLetters(j *journal.Journal) ([]LetterGroup, error) {
	var groups []LetterGroup
	index := map[string]int{}
	err := eachLetter(j, func(l letter, _ []byte) error {
		key := l.where() + "\x00" + l.step + l.sink
		if _, ok := index[key]; !ok {
			index[key], groups = len(groups), append(groups, LetterGroup{Where: l.where(), Reason: string(l.appendWhy(nil))})
		}
		groups[index[key]].Count++
		return nil
	}, nil)
	slices.SortStableFunc(groups, func(a, b LetterGroup) int { return cmp.Compare(b.Count, a.Count) })
	return groups, err
}

// WriteLetters writes dead letters as they are stored: a JSON object on each line.
func WriteLetters(j *journal.Journal, which Letters, w io.Writer) error {
	return eachLetter(j, func(l letter, line []byte) (err error) {
		if which.picks(l) {
			_, err = w.Write(line)
		}
		return err
	}, nil)
}

// DropLetters deletes dead letters, and returns how many.
func DropLetters(j *journal.Journal, which Letters) (dropped int64, err error) {
	kept := new(component.Chunk)
	err = eachLetter(j, func(l letter, line []byte) error {
		if which.picks(l) {
			dropped++
		} else {
			kept.Append(line)
		}
		return nil
	}, func(through component.Mark) error {
		c := journal.Commit{Delivered: map[string]component.Mark{deadQueue: through}}
		if len(kept.Ends) > 0 {
			c.Chunks, kept = map[string][]*component.Chunk{deadQueue: {kept}}, new(component.Chunk)
		}
		return j.Commit(c)
	})
	return dropped, err
}

// Replay takes dead letters through the flow or to the sink that failed them,
// and nothing before it, and delivers the result. If into is not "", it names
// that flow or sink in place of the name in the letters. Those that fail again
// are dead letters again. Each run of letters is taken out in the commit that
// stores what came of it, so a crash neither loses nor doubles one.
func Replay(ctx context.Context, g *Graph, o Options, which Letters, into string) (Summary, error) {
	o.Once = true
	var replayed int64
	homeless := map[string]int{}
	summary, err := run(ctx, g, o, func(e *engine) error {
		letters := new(component.Chunk)
		return eachLetter(o.Journal, func(_ letter, line []byte) error {
			letters.Append(line)
			return nil
		}, func(through component.Mark) error {
			err := e.submit(e.reading, 0, func(j *job) bool {
				j.replayed, j.task = through, func(w *worker) { replayed += w.replayAll(letters, which, into, homeless) }
				return true
			})
			// One at a time, so the task has these variables to itself.
			err = cmp.Or(err, e.flush(e.running))
			letters.Data, letters.Ends = letters.Data[:0], letters.Ends[:0]
			return err
		})
	})
	summary.Replayed = replayed
	for _, why := range slices.Sorted(maps.Keys(homeless)) {
		summary.Notices = append(summary.Notices, fmt.Sprintf("%d dead letters of %s", homeless[why], why))
	}
	if replayed == 0 && len(homeless) == 0 && which != (Letters{}) {
		summary.Notices = append(summary.Notices, "no dead letter is of that flow or sink; `sluice state` lists those that there are")
	}
	return summary, err
}

// replayAll returns how many of letters it replayed. It keeps the rest, and
// counts in homeless those that were picked and have nowhere to go.
func (w *worker) replayAll(letters *component.Chunk, which Letters, into string, homeless map[string]int) (replayed int64) {
	for i := range letters.Ends {
		w.arena.Reset()
		w.clearPorts()
		line := letters.Records(i, i+1)
		l, _ := parseLetter(line, &w.arena) // eachLetter has read it already
		picked := which.picks(l)
		if into != "" && which.Flow != "" {
			l.flow = into
		} else if into != "" {
			l.sink = into
		}
		w.firstEvent, l.record.Event = i, i
		if !picked {
			w.job.unchanged.Append(line)
		} else if obstacle := w.replay(l); obstacle != "" {
			w.job.unchanged.Append(line)
			homeless[l.where()+" are kept, because "+obstacle]++
		} else {
			replayed++
		}
	}
	return replayed
}

const placeGone = "the config no longer has their flow or sink; name it with --flow or --sink, and its successor with --to"

// replay returns why l cannot be replayed, or "" once it has been.
func (w *worker) replay(l letter) (obstacle string) {
	g, in := w.graph, []*record.Record{l.record}
	if l.after != "" {
		// Its siblings from a split are not here to set its id apart from theirs.
		l.record.Attributes = component.WithoutID(l.record.Attributes)
	}
	f, sink := g.flow(l.flow), g.sink(l.sink)
	switch {
	case l.rejected() && sink != nil:
		out := &w.job.out[sink.id]
		c := out.To(l.dest, l.header)
		c.Data = append(c.Data, l.record.Raw...)
		out.End(c, l.record)
	case l.flow == "" && l.sink == "":
		return "they are pieces of input, not whole records; `sluice state dead-letters` prints them"
	case f != nil && l.after != "" && f.boundary(l.after) < 0:
		return "they had passed a step that splits, masks or remembers, and the flow has changed up to there; undo that change for the replay"
	case f != nil && l.sink == "":
		w.run(f, in, rawSize(in), route{l.after, f.targets})
		w.runAll(g.flows[f.id+1:])
	case f != nil:
		i := slices.IndexFunc(f.targets, func(t target) bool { return t.sink == sink })
		if i < 0 {
			return placeGone
		}
		// The flow's other sinks and its readers had the record the first time.
		w.run(f, in, rawSize(in), route{l.after, f.targets[i : i+1]})
		for _, p := range append([]*port{f.out, f.dropped}, f.routes...) {
			w.publish(p, nil)
		}
		w.runAll(g.flows[f.id+1:])
	default:
		return placeGone
	}
	return ""
}
