package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"sluice/internal/journal"
)

// The owners of notes in the journal.
const (
	ownerSource  = "source/"
	ownerSink    = "sink/"
	ownerStep    = "step/"
	ownerHolding = "holding" // a key for each step whose state holds records
	ownerRetired = "retired" // a key for each source that a reload removed
	ownerType    = "type"    // a key for each sink, with the type that its queue is encoded for

	// A key for each sink that has stored notes since it last finished.
	ownerUnfinished = "unfinished"
)

// Orphan is stored state that the config does not account for.
type Orphan struct {
	Kind, Name string // "source", "sink" or "step"
	Backlog    int64
	Successor  string // what it may have been renamed to
}

func (o *Orphan) Error() string {
	if o.Kind == "step" {
		flow, rest, _ := strings.Cut(o.Name, "/")
		step, _, _ := strings.Cut(rest, "/")
		return fmt.Sprintf("the data directory holds records that the %s step of flow %q has yet to send on, and that step is changed or gone;\n"+
			"  to send them:    run the config as it was with --once, or change it while it runs\n"+
			"  to give them up: sluice state drop CONFIG --step %s", step, flow, o.Name)
	}
	what, restore := "read positions", ""
	if o.Kind == "sink" {
		restore = "  to send them:      put the sink back in the config until it has caught up\n"
	}
	if o.Backlog > 0 {
		what = humanize.Bytes(uint64(o.Backlog)) + " of undelivered records"
	} else if o.Kind == "sink" {
		what = "unfinished files"
	}
	return fmt.Sprintf("the data directory holds %[1]s of %[2]s %[3]q, which the config does not have; with sluice stopped,\n%[5]s"+
		"  if it was renamed: sluice state move CONFIG --%[2]s %[3]s --to %[4]s\n"+
		"  to give them up:   sluice state drop CONFIG --%[2]s %[3]s",
		what, o.Kind, o.Name, cmp.Or(o.Successor, "NEW_NAME"), restore)
}

// orphans returns the state that a start would strand, or send again.
func orphans(j *journal.Journal, g *Graph) []error {
	var found []error
	retired := j.Notes(ownerRetired)
	for _, name := range j.Owners(ownerSource) {
		if retired[name] == nil && g.source(name) == nil {
			found = append(found, &Orphan{Kind: "source", Name: name, Successor: g.successor(j, &Graph{})})
		}
	}
	for _, name := range j.Queues() {
		if name == deadQueue || !unsent(j, name) {
			continue
		}
		if s := g.sink(name); s == nil {
			found = append(found, &Orphan{Kind: "sink", Name: name, Backlog: j.Queue(name).Backlog})
		} else if was := formerType(j, name, s); was != "" {
			found = append(found, fmt.Errorf("the data directory holds records that were encoded for sink %q when its type was %s;\n"+
				"  to send them:    run the config as it was with --once\n"+
				"  to give them up: sluice state drop CONFIG --sink %[1]s", name, was))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(j.Notes(ownerHolding))) {
		if g.statefulStep(key) == nil {
			found = append(found, &Orphan{Kind: "step", Name: key})
		}
	}
	return found
}

// unsent reports whether a sink has a backlog or unfinished files.
func unsent(j *journal.Journal, name string) bool {
	return j.Queue(name).Backlog > 0 || j.Spooled(name) || j.Notes(ownerUnfinished)[name] != nil && len(j.Notes(ownerSink+name)) > 0
}

// formerType returns the type that a queue was encoded for, or "" if s can read it.
func formerType(j *journal.Journal, queue string, s *sink) string {
	if was := string(j.Notes(ownerType)[queue]); was != s.Type {
		return was
	}
	return ""
}

// noteTypes adds the types of g's sinks to changes. What a sink of another type noted goes.
func noteTypes(changes journal.State, j *journal.Journal, g *Graph) {
	for _, s := range g.sinks {
		if was := string(j.Notes(ownerType)[s.Name]); was != s.Type {
			if was != "" {
				maps.Copy(changes, erase(j, ownerSink+s.Name))
			}
			changes.Set(ownerType, s.Name, []byte(s.Type))
		}
	}
}

// tidy returns the changes that bring the journal's bookkeeping into line with g.
// The state of a step that g lacks goes; orphans has made sure that it holds no records.
func tidy(j *journal.Journal, g *Graph) journal.State {
	changes := reinstate(j, g)
	noteTypes(changes, j, g)
	for _, key := range j.Owners(ownerStep) {
		if g.statefulStep(key) == nil {
			maps.Copy(changes, erase(j, ownerStep+key))
		}
	}
	return changes
}

// reinstate forgets the retirement of the sources that g has again.
func reinstate(j *journal.Journal, g *Graph) journal.State {
	back := journal.State{}
	for name := range j.Notes(ownerRetired) {
		if g.source(name) != nil {
			back.Set(ownerRetired, name, nil)
		}
	}
	return back
}

// successor returns a source of g that old lacks and that has no positions, or "".
func (g *Graph) successor(j *journal.Journal, old *Graph) string {
	for _, s := range g.sources {
		if old.source(s.Name) == nil && len(j.Notes(ownerSource+s.Name)) == 0 {
			return s.Name
		}
	}
	return ""
}
