// Package group is the sink that shares records among other sinks, for failover or to spread load.
package group

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"sluice/component"
	"sluice/internal/secure"
)

// SinkType is the group sink.
var SinkType = component.Type[component.SinkOptions]{
	Name:    "group",
	Summary: "Give each record to one of several sinks: the first that works, or each in turn.",
	Options: func() component.SinkOptions {
		return &Options{Policy: failover, Turn: 100, MaxBackoff: 30 * time.Second}
	},
}

// Options is the options of the group sink.
type Options struct {
	Members    component.Sinks `option:"members,required" help:"Names, each with the type and options of a sink. For failover, the preferred one comes first."`
	Policy     string          `option:"policy" choices:"failover,round_robin,random" help:"Which member a record goes to, while that one works."`
	Turn       int             `option:"turn" help:"For round_robin and random: the most records that go to a member before the next is chosen."`
	MaxBackoff time.Duration   `option:"max_backoff" help:"A member that fails rests for a second, and twice as long after each further failure, up to this."`
}

const (
	failover = "failover"
	random   = "random"

	firstBackoff = time.Second
)

type sink struct {
	Options
	members []*member
	turns   atomic.Uint64
}

// member is what outlives a writer, so that an outage is not found anew by each.
type member struct {
	name, kind string
	component.Sink

	backoff time.Duration // zero unless its last try failed
	resting time.Time     // until then; zero while it is in use

	// A member has marks of its own, because it may get a chunk after a later one. One that
	// is given a chunk again gets the same mark, by which it may know what it has sent.
	marks map[component.Mark]component.Mark
	last  component.Mark
}

// Build implements component.SinkOptions.
func (o *Options) Build(env component.Env) (component.Sink, error) {
	s := &sink{Options: *o}
	var errs []error
	if len(o.Members) == 0 {
		errs = append(errs, component.InOption(errors.New("a group needs a member"), "members"))
	}
	if o.Turn == 0 {
		errs = append(errs, component.InOption(errors.New("a turn is 1 record or more"), "turn"))
	}
	env.Handles /= max(1, len(o.Members))
	for _, m := range o.Members {
		env.Name = m.Name
		built, err := m.Options.Build(env)
		if _, spools := built.(component.Spooler); spools && err == nil {
			err = fmt.Errorf("a sink of type %s keeps records on this host until a file is whole, where no other member could take them; make it a sink of its own", m.Type)
		}
		errs = append(errs, component.InOption(err, "members", m.Name))
		s.members = append(s.members, &member{name: m.Name, kind: m.Type, Sink: built, marks: map[component.Mark]component.Mark{}})
	}
	return s, errors.Join(errs...)
}

// Probe implements component.Prober. A standby that would not work is worth knowing of, so all must pass.
func (s *sink) Probe(ctx context.Context) error {
	var errs []error
	for _, m := range s.members {
		errs = append(errs, m.blame(m.probe(ctx)))
	}
	return errors.Join(errs...)
}

// SamplePaths implements component.FileWriter.
func (s *sink) SamplePaths(scope *component.Scope) (paths []string) {
	for _, m := range s.members {
		if files, ok := m.Sink.(component.FileWriter); ok {
			paths = append(paths, files.SamplePaths(scope)...)
		}
	}
	return paths
}

func (m *member) probe(ctx context.Context) error {
	if prober, ok := m.Sink.(component.Prober); ok {
		return prober.Probe(ctx)
	}
	return nil
}

func (m *member) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("member %q: %w", m.name, secure.Explain(err))
}

func (m *member) rest(longest time.Duration) {
	m.backoff = min(max(2*m.backoff, firstBackoff), longest)
	m.resting = time.Now().Add(m.backoff)
}
