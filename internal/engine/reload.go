package engine

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/journal"
)

// NotReloaded begins the message about a config that cannot take over.
const NotReloaded = "the new config is not used; the old one runs on:\n"

// A sink that is replaced gets this long to finish before its calls are cut off.
const handover = time.Second

// reload puts g in the place of the running graph, or changes nothing.
//
// Sources and sinks whose options are the same run on untouched. Each batch goes
// through one graph or the other, and its position is committed with its output,
// so no flow has a gap or a repeat. Nothing here waits for a sink.
func (e *engine) reload(g *Graph) error {
	old, running := e.current()
	for _, s := range g.sinks {
		// Batches of the old graph may still be on their way to its queue.
		if was := formerType(e.Journal, s.Name, s); was != "" && e.deliveries[s.Name] != nil {
			return fmt.Errorf("sink %q had the type %s; give the new sink another name, and the old one will finish its backlog", s.Name, was)
		}
	}
	memories, err := e.recallFor(g, old, running)
	if err != nil {
		return err
	}
	retired, err := e.retire(old, g)
	if err != nil {
		return err
	}
	var stopping []*intake
	for name, in := range e.intakes {
		if s := g.source(name); s == nil || len(s.out.readers) == 0 || s.differs(in.source) {
			in.stop()
			stopping = append(stopping, in)
			delete(e.intakes, name)
		}
	}
	for _, in := range stopping {
		e.await(in.done)
	}
	if err := e.swap(e.reading, g, memories); err != nil {
		return err
	}
	for _, name := range retired {
		e.Log.Warn("the source is gone from the config; its positions are kept until `sluice state drop`", "source", name)
	}
	e.startSources(g)
	for _, s := range g.sinks {
		previous := e.deliveries[s.Name]
		if previous != nil {
			if old.sink(s.Name) != nil && previous.sink.Queueing == s.Queueing && reflect.DeepEqual(previous.sink.Options, s.Options) {
				continue
			}
			previous.halt.send()
			time.AfterFunc(handover, previous.abort)
		}
		e.deliveries[s.Name] = e.startSink(s, previous)
	}
	for _, s := range old.sinks {
		if d := e.deliveries[s.Name]; g.sink(s.Name) == nil {
			// It still gets what the old graph made for it.
			go func() {
				if e.flush(e.running) == nil {
					d.drain.send()
				}
			}()
		}
	}
	return nil
}

// differs reports whether s might read otherwise than old. A pattern may name one from a dictionary that has changed.
func (s *source) differs(old *source) bool {
	framed, ok := s.Options.(codec.FramedOptions)
	return s.records != old.records || !reflect.DeepEqual(s.Options, old.Options) || ok && strings.Contains(framed.Framed().Multiline.Start, "%{")
}

// recallFor is recall for a reload. A step that is new to the running graph
// starts afresh: whatever an earlier reload left of one like it is cleared first.
func (e *engine) recallFor(g, old *Graph, running []*memory) ([]*memory, error) {
	if slices.ContainsFunc(g.stateful, func(s *step) bool { return old.statefulStep(s.key) == nil }) {
		ctx, cancel := context.WithTimeout(e.reading, e.Deadline)
		defer cancel()
		if err := e.flush(ctx); err != nil {
			return nil, fmt.Errorf("the journal is not being written: %w", err)
		}
		if err := e.Journal.Commit(journal.Commit{Notes: tidy(e.Journal, old)}); err != nil {
			return nil, err
		}
	}
	return recall(g, running, e.Journal)
}

// retire records that the sources which g lacks were removed on purpose, so that
// their positions do not stop a later start. It refuses if one may have been
// renamed instead: under its new name it would send everything again.
func (e *engine) retire(old, g *Graph) ([]string, error) {
	var gone []string
	var errs []error
	notes := reinstate(e.Journal, g)
	noteTypes(notes, e.Journal, g)
	for _, s := range old.sources {
		if g.source(s.Name) != nil || len(e.Journal.Notes(ownerSource+s.Name)) == 0 {
			continue
		}
		gone = append(gone, s.Name)
		notes.Merge(ownerRetired, component.Notes{s.Name: {}})
		if successor := g.successor(e.Journal, old); successor != "" {
			errs = append(errs, &Orphan{Kind: "source", Name: s.Name, Successor: successor})
		}
	}
	if len(errs) > 0 || len(notes) == 0 {
		return nil, errors.Join(errs...)
	}
	return gone, e.Journal.Commit(journal.Commit{Notes: notes})
}
