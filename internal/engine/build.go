package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/config"
	"sluice/internal/suggest"
	"sluice/internal/vfs"
	"sluice/record"
)

// Build makes every component of cfg and wires them up. It goes on past
// mistakes, to report them all; with any, the graph cannot be run.
func Build(cfg *config.Config) (*Graph, config.Problems) {
	b := &builder{
		Graph: &Graph{deadLetters: cfg.DeadLetters, named: map[string]*port{}}, cfg: cfg, env: cfg.Env,
		begun: map[*config.Flow]bool{}, unsure: map[string]bool{},
	}
	// Half of the handles are left for the journal, and for the program around the pipeline.
	b.env.Handles = vfs.HandleLimit() / 2 / max(1, len(cfg.Sources)+len(cfg.Sinks))
	for _, s := range cfg.Sources {
		b.buildSource(s)
	}
	for _, s := range cfg.Sinks {
		b.buildSink(s)
	}
	for _, f := range cfg.Flows {
		b.buildFlow(f)
	}
	if len(b.problems) == 0 {
		b.warnOfLooseEnds()
	}
	b.plan()
	return b.Graph, b.problems
}

type builder struct {
	*Graph
	cfg      *config.Config
	env      component.Env
	problems config.Problems

	begun  map[*config.Flow]bool
	path   []string        // the flows being built, each waiting for the next
	unsure map[string]bool // flows whose routes are unknown, because the last step is broken
}

// After a mistake the shape is unknown, and this one lets no second mistake follow from it.
var anyShape = component.Shape{Open: true}

func (b *builder) explain(place *config.Place, err error) bool {
	b.problems = append(b.problems, place.Explain(err)...)
	return err == nil
}

func (b *builder) newPort(name string, shape component.Shape) *port {
	p := &port{id: b.ports, shape: shape}
	b.ports++
	b.named[name] = p
	return p
}

func (b *builder) envOf(name string) component.Env {
	env := b.env
	env.Name, env.Reader = name, b.Reader
	return env
}

func (b *builder) buildSource(cfg *config.Source) {
	s, shape := &source{Source: cfg}, anyShape
	if cfg.Options != nil {
		env := b.envOf(cfg.Name)
		s.records = b.recordsFor(cfg.Name, map[*config.Flow]bool{})
		env.Records = s.records
		if built, err := cfg.Options.Build(env); b.explain(cfg.Place, err) {
			s.component, shape = built, built.Shape()
		}
	}
	s.out, s.failed = b.newPort(cfg.Name, shape), b.newPort(cfg.Name+".failed", shape.With(record.ErrorField))
	b.sources = append(b.sources, s)
}

// recordsFor returns how what name gives must be cut up, if all that read it
// agree by starting with a step that parses it so. Otherwise some flow wants
// every line as it is, and the answer is "".
func (b *builder) recordsFor(name string, seen map[*config.Flow]bool) string {
	var wishes []string
	for _, f := range b.cfg.Flows {
		if seen[f] || !slices.Contains(f.From, name) {
			continue
		}
		seen[f] = true
		var wish string
		if len(f.Steps) == 0 && len(f.To) == 0 {
			wish = b.recordsFor(f.Name, seen)
		}
		for _, s := range f.Steps {
			parser, ok := s.Options.(component.Parser)
			if !ok {
				break
			} else if parser.Records() != "any" {
				wish = parser.Records()
				break
			}
		}
		wishes = append(wishes, wish)
	}
	if wishes = slices.Compact(wishes); len(wishes) != 1 {
		b.warnOfLines(name, wishes)
		return ""
	}
	return wishes[0]
}

// warnOfLines speaks up where XML or CSV, which seldom come a record to a line, will be cut so.
func (b *builder) warnOfLines(name string, wishes []string) {
	source := find(b.cfg.Sources, func(s *config.Source) bool { return s.Name == name })
	at := slices.IndexFunc(wishes, func(wish string) bool { return wish == "xml" || wish == "csv" })
	if source == nil || at < 0 {
		return
	}
	if framed, ok := source.Options.(codec.FramedOptions); ok && framed.Framed().Records == "auto" {
		b.Warnings = append(b.Warnings, source.Place.At(fmt.Sprintf(
			"one flow parses it as %s and another does not, so it is read as lines; say `records: %[1]s` or `records: lines`", wishes[at])))
	}
}

func (b *builder) buildSink(cfg *config.Sink) {
	s := &sink{Sink: cfg, id: len(b.sinks)}
	if cfg.Options != nil {
		if built, err := cfg.Options.Build(b.envOf(cfg.Name)); b.explain(cfg.Place, err) {
			s.component = built
		}
	}
	b.sinks = append(b.sinks, s)
}

func (b *builder) buildFlow(cfg *config.Flow) {
	if b.begun[cfg] {
		return
	}
	b.begun[cfg], b.path = true, append(b.path, cfg.Name)
	f := &flow{Flow: cfg}
	shape := b.connect(f)
	b.path = b.path[:len(b.path)-1]

	var dropped, failed component.Shape
	var routes []string
	for i, stepCfg := range cfg.Steps {
		failed, dropped = failed.Union(shape), dropped.Union(shape)
		s, after := b.buildStep(f, stepCfg, shape)
		shape = after
		if router, ok := s.component.(component.Router); ok {
			routes = router.Routes()
			if i < len(cfg.Steps)-1 {
				b.problems = append(b.problems, s.Place.At("it must be the last step; put those after it in a flow that reads a route"))
			}
		}
	}
	f.out = b.newPort(f.Name, shape)
	f.failed = b.newPort(f.Name+".failed", failed.Union(shape).With(record.ErrorField))
	if len(cfg.Steps) == 0 {
		dropped = shape
	}
	f.dropped = b.newPort(f.Name+".dropped", dropped)
	for _, name := range routes {
		f.routes = append(f.routes, b.newPort(f.Name+"."+name, shape))
	}
	for i, name := range cfg.To {
		b.target(f, name, i)
	}
	f.id, b.flows = len(b.flows), append(b.flows, f)
}

func (b *builder) scope(f *flow, shape component.Shape) *component.Scope {
	scope := &component.Scope{Env: b.env, Flow: f.Name, Bounded: b.cfg.Bounded, Shape: shape}
	f.scopes = append(f.scopes, scope)
	return scope
}

func (b *builder) buildStep(f *flow, cfg *config.Step, before component.Shape) (*step, component.Shape) {
	s := &step{Step: cfg, id: b.steps}
	b.steps++
	f.steps = append(f.steps, s)
	if cfg.Options != nil {
		scope := b.scope(f, before)
		if built, err := cfg.Options.Build(scope); b.explain(cfg.Place, err) {
			if s.component = built; s.keepsFailed() {
				return s, scope.Shape.Union(before)
			}
			return s, scope.Shape
		}
	}
	b.unsure[f.Name] = cfg == f.Steps[len(f.Steps)-1]
	return s, anyShape
}

func (s *step) keepsFailed() bool { return s.OnFailure == "keep" }

// connect resolves f's inputs, building first the flows that they belong to,
// and returns the shape of what arrives.
func (b *builder) connect(f *flow) component.Shape {
	var shape component.Shape
	for i, name := range f.From {
		owner, _, _ := strings.Cut(name, ".")
		if upstream := find(b.cfg.Flows, func(f *config.Flow) bool { return f.Name == owner }); upstream != nil {
			b.buildFlow(upstream)
		}
		var message string
		switch p, loop := b.named[name], slices.Index(b.path, owner); {
		case p != nil && slices.Contains(f.inputs, p):
			message = fmt.Sprintf("it reads %q twice", name)
		case p != nil:
			f.inputs, p.readers, shape = append(f.inputs, p), append(p.readers, f), shape.Union(p.shape)
			continue
		case loop >= 0:
			message = fmt.Sprintf("flows cannot read each other in a cycle: %s reads %s", strings.Join(b.path[loop:], " reads "), owner)
		case !b.unsure[owner]:
			message = fmt.Sprintf("there is no source, flow or side output %q%s", name, suggest.Hint(name, b.readable(owner, f)))
		}
		if shape = anyShape; message != "" {
			b.problems = append(b.problems, f.Place.At(message, "from", i))
		}
	}
	if len(f.From) == 0 {
		return anyShape
	}
	return shape
}

// readable lists what f may have meant: owner's side outputs if it exists, else every source and flow.
func (b *builder) readable(owner string, f *flow) []string {
	if b.named[owner] != nil {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(b.named)), func(name string) bool { return !strings.HasPrefix(name, owner+".") })
	}
	var names []string
	for _, s := range b.cfg.Sources {
		names = append(names, s.Name)
	}
	for _, other := range b.cfg.Flows {
		if other != f.Flow {
			names = append(names, other.Name)
		}
	}
	return names
}

func (b *builder) target(f *flow, name string, i int) {
	complain := func(format string, args ...any) {
		b.problems = append(b.problems, f.Place.At(fmt.Sprintf(format, args...), "to", i))
	}
	switch s := b.sink(name); {
	case s == nil && find(b.cfg.Flows, func(f *config.Flow) bool { return f.Name == name }) != nil:
		complain("%q is a flow, and `to` takes sinks; give that flow `from: %s`", name, f.Name)
	case s == nil:
		var names []string
		for _, s := range b.sinks {
			names = append(names, s.Name)
		}
		complain("there is no sink %q%s", name, suggest.Hint(name, names))
	case slices.Index(f.To, name) < i:
		complain("it sends to %q twice", name)
	case s.component != nil:
		scope := b.scope(f, f.out.shape)
		encoder, err := s.component.Encoder(scope)
		for _, problem := range s.Place.Explain(err) {
			if len(b.cfg.Flows) > 1 {
				problem.Message += fmt.Sprintf(" (in flow %q)", f.Name)
			}
			b.problems = append(b.problems, problem)
		}
		f.targets = append(f.targets, target{s, encoder})
		b.checkFeedback(s, f)
	}
}

// checkFeedback refuses an output that would be read again as input, for ever.
func (b *builder) checkFeedback(s *sink, f *flow) {
	files, ok := s.component.(component.FileWriter)
	if !ok {
		return
	}
	for _, path := range files.SamplePaths(&component.Scope{Env: b.env, Flow: f.Name, Shape: f.out.shape}) {
		if reader := b.Reader(path); reader != "" {
			b.problems = append(b.problems, s.Place.At(fmt.Sprintf(
				"it writes %s, which source %q would read again; write elsewhere, or add it to the source's `exclude`",
				b.env.Portable(path), reader), "path"))
		}
	}
}

func (b *builder) warnOfLooseEnds() {
	used := map[*sink]bool{}
	for _, s := range b.sources {
		if len(s.out.readers) == 0 {
			b.Warnings = append(b.Warnings, s.Place.At("no flow reads it, so it is not started"))
		}
	}
	for _, f := range b.flows {
		if len(f.targets) == 0 && !slices.ContainsFunc(f.ports(), func(p *port) bool { return len(p.readers) > 0 }) {
			b.Warnings = append(b.Warnings, f.Place.At("it has no `to` and no flow reads it, so its records are only counted"))
		}
		for _, t := range f.targets {
			used[t.sink] = true
		}
	}
	for _, s := range b.sinks {
		if !used[s] {
			b.Warnings = append(b.Warnings, s.Place.At("no flow sends to it"))
		}
	}
}
