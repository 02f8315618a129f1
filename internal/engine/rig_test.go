package engine_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/config"
	"sluice/internal/engine"
	"sluice/internal/journal"
	"sluice/internal/step"
	"sluice/internal/vfs"
	"sluice/record"
)

// rig runs configs whose source is a list of lines, and whose sinks are lists too.
type rig struct {
	t   *testing.T
	dir string

	mu     sync.Mutex
	lines  []string
	read   int // the furthest that the source has emitted
	got    map[string][]string
	broken map[string]string // by sink: "refuses" or "hangs"
	log    bytes.Buffer
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	return &rig{t: t, dir: t.TempDir(), got: map[string][]string{}, broken: map[string]string{}}
}

func (r *rig) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *rig) Write(p []byte) (n int, err error) {
	r.locked(func() { n, err = r.log.Write(p) })
	return n, err
}

func (r *rig) add(lines ...string) { r.locked(func() { r.lines = append(r.lines, lines...) }) }

func (r *rig) set(sink, state string) { r.locked(func() { r.broken[sink] = state }) }

func (r *rig) received(sink string) (lines []string) {
	r.locked(func() { lines = slices.Clone(r.got[sink]) })
	return lines
}

func (r *rig) await(what string, done func() bool) {
	r.t.Helper()
	for deadline, ok := time.Now().Add(time.Minute), false; ; time.Sleep(2 * time.Millisecond) {
		if r.locked(func() { ok = done() }); ok {
			return
		} else if time.Now().After(deadline) {
			r.t.Fatalf("never saw %s; the log:\n%s", what, r.log.String())
		}
	}
}

func (r *rig) awaitLog(text string) {
	r.t.Helper()
	r.await(text, func() bool { return strings.Contains(r.log.String(), text) })
}

func (r *rig) expect(sink string, want ...string) {
	r.t.Helper()
	if got := r.received(sink); !slices.Equal(got, want) {
		r.t.Errorf("sink %s got %d lines, want %d:\n got %.300q\nwant %.300q", sink, len(got), len(want), strings.Join(got, "|"), strings.Join(want, "|"))
	}
}

// graph builds flows and sinks, in YAML, on the source "in".
func (r *rig) graph(yaml string) *engine.Graph {
	r.t.Helper()
	file := filepath.Join(r.dir, "config.yaml")
	if err := os.WriteFile(file, []byte("sources: {in: {type: list}}\n"+yaml), 0o600); err != nil {
		r.t.Fatal(err)
	}
	cfg, problems := config.Load(file, component.Catalog{
		Sources: []component.Type[component.SourceOptions]{{Name: "list", Options: func() component.SourceOptions { return &listSource{r} }}},
		Sinks:   []component.Type[component.SinkOptions]{{Name: "list", Options: func() component.SinkOptions { return &listSink{rig: r} }}},
		Steps: []component.Type[component.StepOptions]{
			step.MatchType, step.GrokType, step.WhereType,
			{Name: "tally", Options: func() component.StepOptions { return new(tally) }},
			{Name: "words", Options: func() component.StepOptions { return new(words) }},
		},
	})
	if len(problems) > 0 {
		r.t.Fatal(problems)
	}
	g, problems := engine.Build(cfg)
	if len(problems) > 0 {
		r.t.Fatal(problems)
	}
	return g
}

func (r *rig) withJournal(use func(engine.Options) error) error {
	log := slog.New(slog.NewTextHandler(r, nil))
	j, err := journal.Open(vfs.Disk{}, filepath.Join(r.dir, "data"), log)
	if err != nil {
		return err
	}
	return errors.Join(use(engine.Options{Journal: j, Log: log, Deadline: 4 * time.Second, Patience: 100 * time.Millisecond}), j.Close())
}

func (r *rig) once(yaml string) (summary engine.Summary, err error) {
	g := r.graph(yaml)
	err = r.withJournal(func(o engine.Options) (err error) {
		o.Once = true
		summary, err = engine.Run(r.t.Context(), g, o)
		return err
	})
	return summary, err
}

func (r *rig) mustOnce(yaml string) engine.Summary {
	r.t.Helper()
	summary, err := r.once(yaml)
	if err != nil {
		r.t.Fatal(err)
	}
	return summary
}

func (r *rig) start(yaml string) (reload func(yaml string), stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	g, reloads, done := r.graph(yaml), make(chan *engine.Graph), make(chan error)
	go func() {
		done <- r.withJournal(func(o engine.Options) error {
			o.Reloads = reloads
			_, err := engine.Run(ctx, g, o)
			return err
		})
	}()
	return func(yaml string) { reloads <- r.graph(yaml) }, func() {
		r.t.Helper()
		cancel()
		if err := <-done; err != nil {
			r.t.Fatal(err)
		}
	}
}

type listSource struct{ rig *rig }

func (s *listSource) Build(component.Env) (component.Source, error) { return s, nil }
func (*listSource) Shape() component.Shape                          { return component.LineShape() }

func (s *listSource) Run(ctx context.Context, in component.Intake) error {
	at, _ := strconv.Atoi(string(in.Positions()["at"]))
	for ctx.Err() == nil {
		var lines []string
		s.rig.locked(func() { lines = s.rig.lines[at:min(at+1+at%701, len(s.rig.lines))] })
		if len(lines) == 0 && in.Once() {
			break
		} else if len(lines) == 0 {
			time.Sleep(time.Millisecond)
			continue
		}
		b := in.Batch()
		for _, line := range lines {
			b.Data = append(b.Data, line...)
			b.Add(len(b.Data)-len(line), len(b.Data))
		}
		at += len(lines)
		if err := in.Emit(ctx, b, component.Notes{"at": []byte(strconv.Itoa(at))}); err != nil {
			return err
		}
		s.rig.locked(func() { s.rig.read = at })
	}
	return nil
}

// listSink takes each chunk exactly once. It rejects records that say "poison".
type listSink struct {
	Into string `option:"into"`

	rig    *rig
	ledger component.Ledger
}

func (o *listSink) Build(env component.Env) (component.Sink, error) {
	if o.Into == "" {
		return &listSink{Into: env.Name, rig: o.rig}, nil
	}
	return &listSink{Into: o.Into, rig: o.rig}, nil
}

func (*listSink) Encoder(scope *component.Scope) (component.Encoder, error) {
	format, err := codec.Output{}.For(scope)
	return format.Encoder("", nil), err
}

func (o *listSink) Open(_ context.Context, ledger component.Ledger) (component.Writer, error) {
	return &listSink{o.Into, o.rig, ledger}, nil
}

func (o *listSink) Write(ctx context.Context, chunks []*component.Chunk) error {
	var state string
	switch o.rig.locked(func() { state = o.rig.broken[o.Into] }); state {
	case "refuses":
		return errors.New("refused")
	case "hangs":
		<-ctx.Done()
		return ctx.Err()
	}
	for _, c := range chunks {
		for i := range c.Ends {
			if line := strings.TrimSuffix(string(c.Records(i, i+1)), "\n"); state == "picky" && line == "poison" {
				o.ledger.Reject(c, i, errors.New("not that"))
			} else {
				o.rig.locked(func() { o.rig.got[o.Into] = append(o.rig.got[o.Into], line) })
			}
		}
	}
	return o.ledger.Delivered(chunks[len(chunks)-1].Mark, nil)
}

func (*listSink) Sync(context.Context) (time.Time, error) { return time.Time{}, nil }
func (*listSink) Finish(context.Context) error            { return nil }
func (*listSink) Close()                                  {}

// tally takes in lines that count up from 0, and sends on how many after each
// so many, or at the end. A line out of its turn fails.
type tally struct {
	Every int `option:"every,main"`

	next, held int
}

func (s *tally) Build(scope *component.Scope) (component.Step, error) {
	scope.Shape = component.Shape{Fields: []string{"n"}}
	return &tally{Every: s.Every, next: -1}, nil
}

func (s *tally) Process(in []*record.Record, out *component.Output) {
	for _, r := range in {
		n, _ := strconv.Atoi(r.Raw)
		if s.next >= 0 && n != s.next {
			out.Fail(r, errors.New("out of turn"))
		}
		if s.next, s.held = n+1, s.held+1; s.held == s.Every {
			s.Tick(time.Time{}, true, out)
		}
	}
}

func (s *tally) Tick(now time.Time, final bool, out *component.Output) bool {
	if final && s.held > 0 {
		out.Keep(out.Make(append(out.Arena.Fields(1), record.Field{Name: "n", Value: record.Int(int64(s.held))}), now))
		s.held = 0
	}
	return false
}

func (s *tally) Restore(notes component.Notes) (err error) {
	if notes["held"] != nil {
		s.next, _ = strconv.Atoi(string(notes["next"]))
		s.held, err = strconv.Atoi(string(notes["held"]))
	}
	return err
}

func (s *tally) Changes() (component.Notes, bool) {
	return component.Notes{"next": []byte(strconv.Itoa(s.next)), "held": []byte(strconv.Itoa(s.held))}, s.held > 0
}

// words makes a record of each word.
type words struct{}

func (o *words) Build(*component.Scope) (component.Step, error) { return o, nil }
func (*words) IsBoundary() bool                                 { return true }

func (*words) Process(in []*record.Record, out *component.Output) {
	for _, r := range in {
		for word := range strings.FieldsSeq(r.Line()) {
			out.Keep(out.Arena.Derive(r, append(out.Arena.Fields(1), record.Field{Name: record.Message, Value: record.Text(word)})))
		}
	}
}

func numbers(from, to int) []string {
	var lines []string
	for i := from; i < to; i++ {
		lines = append(lines, strconv.Itoa(i))
	}
	return lines
}
