// Package pipeline runs Sluice inside a Go program: a whole config with Load
// and Run, or only some steps over files or a reader with Pipe.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"sluice/component"
	"sluice/internal/compat/flume"
	"sluice/internal/config"
	"sluice/internal/engine"
	"sluice/internal/journal"
	"sluice/internal/vfs"
)

type (
	// Problems is the error for a bad config or bad steps: all the mistakes, each with its place.
	Problems = config.Problems

	// Summary is what a run did.
	Summary = engine.Summary
)

// Pipeline is a config that has been checked and is ready to run.
type Pipeline struct {
	file    string
	catalog component.Catalog
	config  *config.Config
	graph   *engine.Graph
	loaded  vfs.Info // of the file, from before it was read

	choice   *Agent                      // nil unless it is a Flume file
	agent    atomic.Pointer[flume.Agent] // as last loaded
	snapshot atomic.Pointer[func() engine.Snapshot]
}

// Load reads and checks a config. It touches no network and writes nothing.
// Its error is Problems. The file is YAML, or a Flume file with one agent.
func Load(file string, catalog component.Catalog) (*Pipeline, error) { return load(file, nil, catalog) }

func load(file string, choice *Agent, catalog component.Catalog) (*Pipeline, error) {
	p := &Pipeline{file: file, catalog: catalog, choice: choice}
	p.loaded, _ = vfs.Disk{}.Stat(file) // reading it reports the error
	cfg, problems := p.read()
	if cfg != nil {
		var more Problems
		p.config = cfg
		p.graph, more = engine.Build(cfg)
		problems = append(problems, more...)
	}
	if len(problems) == 0 {
		problems = p.checkTests()
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return p, nil
}

// Warnings returns what the config may do, and probably did not mean to.
func (p *Pipeline) Warnings() Problems {
	if agent := p.agent.Load(); agent != nil {
		return slices.Concat(agent.Warnings, p.graph.Warnings)
	}
	return p.graph.Warnings
}

// Size returns how many sources, flows and sinks the config has.
func (p *Pipeline) Size() (sources, flows, sinks int) { return p.graph.Size() }

// Options says how to run a pipeline. The zero value runs it as a daemon.
type Options struct {
	DataDir string       // by default .sluice/<config name> beside the config
	Log     *slog.Logger // by default slog.Default

	// Once reads what is there, delivers it, and returns.
	Once bool

	// The config is loaded again when its file is saved, unless NoWatch is set, and at each value on Reload.
	Reload  <-chan struct{}
	NoWatch bool
}

const (
	stopDeadline = 8 * time.Second
	oncePatience = 5 * time.Second
)

// Run runs the pipeline until ctx ends or, with Once, until all is delivered.
// It returns within ten seconds of the end of ctx.
func (p *Pipeline) Run(ctx context.Context, o Options) (summary Summary, err error) {
	err = p.withJournal(o, func(run engine.Options) (err error) {
		if run.Once = o.Once; !o.Once {
			watching, stop := context.WithCancel(ctx)
			defer stop()
			run.Reloads = p.watch(watching, o)
		}
		run.Started = func(snapshot func() engine.Snapshot) { p.snapshot.Store(&snapshot) }
		summary, err = engine.Run(ctx, p.graph, run)
		return err
	})
	return summary, err
}

func (o Options) log() *slog.Logger { return cmp.Or(o.Log, slog.Default()) }

func (p *Pipeline) dataDir(o Options) (string, error) {
	dir := p.stateOfFile()
	if p.choice != nil { // one file may describe several agents
		dir = filepath.Join(dir, "agent-"+url.PathEscape(p.choice.Name))
	}
	return filepath.Abs(cmp.Or(o.DataDir, dir))
}

func (p *Pipeline) stateOfFile() string {
	return filepath.Join(filepath.Dir(p.file), ".sluice", stem(filepath.Base(p.file)))
}

// checkDataDir refuses a config that would read its own journal.
func (p *Pipeline) checkDataDir(dir string) error {
	for _, path := range journal.SamplePaths(dir) {
		if source := p.graph.Reader(path); source != "" {
			return Problems{{File: p.file, Message: fmt.Sprintf(
				"source %q would read the data directory %s; choose another with --data-dir, or add it to the source's `exclude`", source, dir)}}
		}
	}
	return nil
}

// checkRenamed refuses to start afresh beside the state of a config that is no
// longer there. This one is probably it, and would send everything again.
func (p *Pipeline) checkRenamed(o Options) error {
	dir, _ := filepath.Abs(p.stateOfFile()) // dataDir has reported the error
	if _, err := os.Stat(dir); o.DataDir != "" || !errors.Is(err, fs.ErrNotExist) {
		return nil //nolint:nilerr // opening it reports any other error
	}
	states, _ := os.ReadDir(filepath.Dir(dir)) // there may be none
	files, _ := os.ReadDir(filepath.Dir(p.file))
	for _, state := range states {
		if state.IsDir() && !slices.ContainsFunc(files, func(f fs.DirEntry) bool { return !f.IsDir() && stem(f.Name()) == state.Name() }) {
			old := filepath.Join(filepath.Dir(dir), state.Name())
			return fmt.Errorf("%s is the state of a config that is gone; if this is that config renamed, move it to %s, and otherwise delete it", old, dir)
		}
	}
	return nil
}

func stem(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }

func (p *Pipeline) withJournal(o Options, use func(engine.Options) error) error {
	dir, err := p.dataDir(o)
	if err := cmp.Or(err, p.checkDataDir(dir), p.checkRenamed(o)); err != nil {
		return err
	}
	j, err := journal.Open(vfs.Disk{Private: true}, dir, o.log())
	if err != nil {
		return err
	}
	err = use(engine.Options{Journal: j, Log: o.log(), Deadline: stopDeadline, Patience: oncePatience})
	// A commit that hangs on a dead disk must not hold up the stop.
	closed := make(chan error, 1)
	go func() { closed <- j.Close() }()
	select {
	case closeErr := <-closed:
		return errors.Join(err, closeErr)
	case <-time.After(stopDeadline / 10):
		return err
	}
}
