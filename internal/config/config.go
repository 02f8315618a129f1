// Package config reads a pipeline's YAML into its components' option structs,
// and remembers where each value stood, so that any later mistake can point there.
package config

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"sluice/component"
	"sluice/internal/suggest"
)

// Config is a pipeline as the user wrote it. A component whose options had a
// mistake is there with nil Options, so that references to it still resolve.
type Config struct {
	Env         component.Env
	Sources     []*Source
	Flows       []*Flow
	Sinks       []*Sink
	DeadLetters Queueing
	Tests       []*Test

	// Bounded means that the input ends, as in a pipe.
	Bounded bool
}

// Source is one entry of `sources`.
type Source struct {
	Name    string
	Options component.SourceOptions
	Place   *Place
}

// Flow is one entry of `flows`.
type Flow struct {
	Name  string
	From  []string `option:"from,required" help:"The sources, flows and side outputs to read."`
	To    []string `option:"to" help:"The sinks to send to."`
	Steps []*Step
	Place *Place
}

// Step is one item of a flow's `steps`.
type Step struct {
	Type      string
	Options   component.StepOptions
	OnFailure string `option:"on_failure" choices:"fail,keep" help:"With keep, a record that the step cannot process goes on unchanged."`
	Place     *Place

	// Identity differs if any option does. It ties a step to its stored state.
	Identity string
}

// Sink is one entry of `sinks`.
type Sink struct {
	Name    string
	Type    string
	Options component.SinkOptions
	Queueing
	Place *Place
}

// Queueing is the options of every sink, and of the dead-letter store.
type Queueing struct {
	Allowance component.Size `option:"allowance" help:"How much undelivered data the journal holds before the sources pause."`
}

// DefaultQueueing returns the options' defaults.
func DefaultQueueing() Queueing { return Queueing{Allowance: 4 << 30} }

const (
	minAllowance  = 1 << 20
	maxConfigSize = 16 << 20
)

// Load reads a config file. It returns as much of the config as it could make
// sense of, which is nil only if that is nothing, and every mistake that it found.
func Load(file string, catalog component.Catalog) (*Config, Problems) {
	doc := &document{file: file, steps: catalog.Steps}
	dir, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return nil, Problems{{File: file, Message: err.Error()}}
	}
	doc.dir = dir
	text, problems := ReadFile(file)
	if problems != nil {
		return nil, problems
	}
	root := doc.parse(text)
	if root == nil {
		return nil, doc.problems
	}
	cfg := &Config{Env: component.Env{Dir: dir}, DeadLetters: DefaultQueueing()}
	doc.config(root, cfg, catalog)
	return cfg, doc.problems
}

func (d *document) config(root *yaml.Node, cfg *Config, catalog component.Catalog) {
	d.sinks = catalog.Sinks
	var top struct {
		Sources     *yaml.Node `option:"sources,required"`
		Flows       *yaml.Node `option:"flows,required"`
		Sinks       *yaml.Node `option:"sinks"`
		Patterns    []string   `option:"patterns"`
		DeadLetters *yaml.Node `option:"dead_letters"`
		Schemas     *yaml.Node `option:"schemas"`
		Tests       *yaml.Node `option:"tests"`
	}
	// Keys that start with x- are a place for YAML anchors.
	entries := slices.DeleteFunc(d.entries(root, "the config"), func(e entry) bool { return strings.HasPrefix(e.key.Value, "x-") })
	d.decode(d.place("the config", root), entries, &top)
	for _, path := range top.Patterns {
		cfg.Env.Patterns = append(cfg.Env.Patterns, cfg.Env.Path(path))
	}
	if top.Sources != nil && top.Sources.Kind == yaml.MappingNode && len(top.Sources.Content) == 0 {
		d.fail(top.Sources, "the config needs a source")
	}
	cfg.Env.Schemas = map[string]component.Document{}
	for _, e := range d.entries(top.Schemas, "schemas") {
		cfg.Env.Schemas[e.key.Value] = d.document(e.value, "a schema")
	}
	cfg.Tests = d.tests(top.Tests)
	if top.DeadLetters != nil {
		place := d.place("dead_letters", top.DeadLetters)
		d.decode(place, d.entries(top.DeadLetters, place.Subject), &cfg.DeadLetters)
		d.checkQueueing(place, cfg.DeadLetters)
	}
	// Sources and flows share one set of names, since `from` takes either.
	inputs, outputs := map[string]string{}, map[string]string{}
	for _, e := range d.entries(top.Sources, "sources") {
		s := &Source{Name: e.key.Value, Place: d.named("source", e.key, inputs)}
		_, s.Options = endpoint(d, s.Place, e.value, catalog.Sources)
		cfg.Sources = append(cfg.Sources, s)
	}
	for _, e := range d.entries(top.Flows, "flows") {
		f := &Flow{Name: e.key.Value, Place: d.named("flow", e.key, inputs)}
		d.flow(f, e.value)
		cfg.Flows = append(cfg.Flows, f)
	}
	for _, e := range d.entries(top.Sinks, "sinks") {
		s := &Sink{Name: e.key.Value, Place: d.named("sink", e.key, outputs), Queueing: DefaultQueueing()}
		s.Type, s.Options = endpoint(d, s.Place, e.value, catalog.Sinks, &s.Queueing)
		d.checkQueueing(s.Place, s.Queueing)
		cfg.Sinks = append(cfg.Sinks, s)
	}
}

// nestedSinks reads the sinks inside a sink. Those have none inside them, so an alias cannot make this endless.
func (d *document) nestedSinks(owner *Place, path []string, node *yaml.Node, name string) (sinks component.Sinks) {
	if d.nesting > 0 {
		d.fail(node, "a member cannot have members of its own")
		return nil
	}
	d.nesting++
	defer func() { d.nesting-- }()
	taken := map[string]string{}
	for _, e := range d.entries(node, name) {
		place := d.named("member", e.key, taken)
		s := component.NamedSink{Name: e.key.Value}
		s.Type, s.Options = endpoint(d, place, e.value, d.sinks)
		owner.adopt(append(slices.Clip(path), s.Name), place)
		sinks = append(sinks, s)
	}
	return sinks
}

func (d *document) checkQueueing(place *Place, q Queueing) {
	if q.Allowance < minAllowance {
		d.problems = append(d.problems, place.At(`"allowance" must be 1MiB or more`, "allowance"))
	}
}

var validName = regexp.MustCompile(`^[\pL\pN][\pL\pN_-]*$`)

func isName(name string) bool { return len(name) <= 64 && validName.MatchString(name) }

// named checks a component's name. Names become folders, so case does not set two apart.
func (d *document) named(kind string, key *yaml.Node, taken map[string]string) *Place {
	place := d.place(fmt.Sprintf("%s %q", kind, key.Value), key)
	switch other, clash := taken[strings.ToLower(key.Value)]; {
	case !isName(key.Value):
		d.fail(key, "%q cannot be a %s's name: use up to 64 letters, digits, - and _, starting with a letter or digit", key.Value, kind)
	case clash:
		d.fail(key, "%s has the same name as %s; rename one", place.Subject, other)
	}
	taken[strings.ToLower(key.Value)] = place.Subject
	return place
}

// endpoint reads a source or a sink: its type, and then that type's options.
func endpoint[O any](d *document, place *Place, node *yaml.Node, types []component.Type[O], common ...any) (name string, none O) {
	before := len(d.problems)
	entries := d.entries(node, place.Subject)
	at := slices.IndexFunc(entries, func(e entry) bool { return e.key.Value == "type" })
	if at < 0 {
		if len(d.problems) == before {
			d.fail(place.node, `%s needs a "type"%s`, place.Subject, suggest.Hint("", typeNames(types)))
		}
		return "", none
	}
	typ, ok := findType(d, entries[at].value, "type", types)
	if !ok {
		return "", none
	}
	place.remember([]string{"type"}, entries[at].value)
	options := typ.Options()
	if !d.decode(place, slices.Delete(entries, at, at+1), append(common, options)...) {
		return "", none
	}
	return typ.Name, options
}

func findType[O any](d *document, name *yaml.Node, kind string, types []component.Type[O]) (component.Type[O], bool) {
	names := typeNames(types)
	if i := slices.Index(names, name.Value); i >= 0 {
		return types[i], true
	}
	d.fail(name, "there is no %s %q%s", kind, name.Value, suggest.Hint(name.Value, names))
	return component.Type[O]{}, false
}

func typeNames[O any](types []component.Type[O]) []string {
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = t.Name
	}
	return names
}
