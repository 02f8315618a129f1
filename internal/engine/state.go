package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"sluice/component"
	"sluice/internal/journal"
	"sluice/internal/suggest"
)

// Status is what a data directory holds.
type Status struct {
	Sources     []SourceStatus
	Sinks       []SinkStatus
	DeadLetters []LetterGroup
	Orphans     []error // what would stop a start
}

// SourceStatus is how far one source has read.
type SourceStatus struct {
	Name      string
	Positions []string
}

// SinkStatus is what waits for one sink.
type SinkStatus struct {
	Name             string
	Backlog, Damaged int64 // bytes
}

// Inspect describes a journal, which may be in use.
func Inspect(j *journal.Journal, g *Graph) (status Status, err error) {
	status.Orphans = orphans(j, g)
	for _, name := range j.Owners(ownerSource) {
		notes := j.Notes(ownerSource + name)
		positions := []string{fmt.Sprintf("%d stored positions", len(notes))}
		if s := g.source(name); s != nil {
			if describer, ok := s.component.(component.Describer); ok {
				positions = positions[:0]
				for key, value := range notes {
					if text := describer.Describe(key, value); text != "" {
						positions = append(positions, text)
					}
				}
				slices.Sort(positions)
			}
		}
		status.Sources = append(status.Sources, SourceStatus{name, positions})
	}
	for _, name := range sinkNames(j) {
		q := j.Queue(name)
		status.Sinks = append(status.Sinks, SinkStatus{name, q.Backlog, q.Damaged})
	}
	status.DeadLetters, err = groupLetters(j)
	return status, err
}

func sinkNames(j *journal.Journal) []string {
	return slices.DeleteFunc(j.Queues(), func(name string) bool { return name == deadQueue })
}

func mustHold(kind, name string, stored []string) error {
	if slices.Contains(stored, name) {
		return nil
	}
	return fmt.Errorf("the data directory holds nothing of a %s %q%s", kind, name, suggest.Hint(name, stored))
}

// erase returns the changes that delete all of an owner's notes.
func erase(j *journal.Journal, owner string) journal.State {
	changes := journal.State{}
	for key := range maps.Keys(j.Notes(owner)) {
		changes.Set(owner, key, nil)
	}
	return changes
}

// MoveSource gives one source's positions to another, or forgets them if to is "".
func MoveSource(j *journal.Journal, g *Graph, from, to string) error {
	if err := mustHold("source", from, j.Owners(ownerSource)); err != nil {
		return err
	}
	changes := erase(j, ownerSource+from)
	changes.Set(ownerRetired, from, nil)
	switch {
	case to == "":
	case g.source(to) == nil:
		return fmt.Errorf("the config has no source %q", to)
	case len(j.Notes(ownerSource+to)) > 0:
		return fmt.Errorf("source %q has positions of its own; drop those first", to)
	default:
		changes.Merge(ownerSource+to, j.Notes(ownerSource+from))
	}
	return j.Commit(journal.Commit{Notes: changes})
}

// DropStep gives up the state of a stateful step, by the key that an error named.
func DropStep(j *journal.Journal, key string) error {
	if err := mustHold("step", key, j.Owners(ownerStep)); err != nil {
		return err
	}
	changes := erase(j, ownerStep+key)
	changes.Set(ownerHolding, key, nil)
	return j.Commit(journal.Commit{Notes: changes})
}

// MoveSink gives one sink's backlog and notes to another, or gives them up if
// to is "". If it is cut short, doing it again finishes it.
func MoveSink(j *journal.Journal, g *Graph, from, to string) error {
	if err := mustHold("sink", from, sinkNames(j)); err != nil {
		return err
	}
	switch {
	case to != "" && g.sink(to) == nil:
		return fmt.Errorf("the config has no sink %q", to)
	case to == from:
		return errors.New("the two sinks are the same")
	case to != "" && formerType(j, from, g.sink(to)) != "":
		return fmt.Errorf("the records of sink %q were encoded for the type %s, and a sink like %q cannot take them", from, formerType(j, from, g.sink(to)), to)
	case to != "" && formerType(j, to, g.sink(to)) != "" && unsent(j, to):
		return fmt.Errorf("sink %q holds records that were encoded for another type; drop those first", to)
	}
	if to != "" {
		changes := journal.State{}
		noteTypes(changes, j, &Graph{sinks: []*sink{g.sink(to)}})
		if err := j.Commit(journal.Commit{Notes: changes}); err != nil {
			return err
		}
	}
	if err := moveQueue(j, from, to); err != nil {
		return err
	}
	// Last, because files that are left behind stop the next start.
	return j.MoveSpool(from, to)
}

func moveQueue(j *journal.Journal, from, to string) error {
	changes := erase(j, ownerSink+from)
	changes.Set(ownerUnfinished, from, nil)
	if to == "" {
		return j.Commit(journal.Commit{Notes: changes, Delivered: map[string]component.Mark{from: j.Queue(from).End}})
	}
	changes.Merge(ownerSink+to, j.Notes(ownerSink+from))
	changes.Merge(ownerSink+to, j.Notes(ownerSink+to))
	for reader := j.Read(from); ; changes = nil {
		chunks, err := reader.Next()
		if err != nil {
			return err
		}
		err = j.Commit(journal.Commit{
			Chunks:    map[string][]*component.Chunk{to: chunks},
			Delivered: map[string]component.Mark{from: reader.Position()},
			Notes:     changes,
		})
		if err != nil || len(chunks) == 0 {
			return err
		}
	}
}
