package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"sluice/internal/journal"
)

// Options says how to run a graph.
type Options struct {
	Journal *journal.Journal
	Log     *slog.Logger

	// Once reads what is there, delivers it and returns. Patience is how long
	// it then waits for a sink or a journal that fails.
	Once     bool
	Patience time.Duration

	// Deadline is how long a stop may take. Sinks go on delivering for half of it.
	Deadline time.Duration

	// Reloads brings graphs that are to take the place of the running one.
	Reloads <-chan *Graph

	// Started, if set, is handed the way to look at the run.
	Started func(func() Snapshot)
}

// engine is one run. Run's goroutine owns the maps.
type engine struct {
	Options
	*pool

	running     context.Context // ends when the deadline for stopping has passed
	reading     context.Context // ends when the sources are to stop
	stopReading context.CancelCauseFunc

	intakes    map[string]*intake
	deliveries map[string]*delivery

	stuck      atomic.Bool // commits are failing
	givenUp    sync.Map    // names of sinks, with Once
	deadLogged atomic.Int64
}

// noticePace is how often a running pipeline looks for Summary.Notices to log.
const noticePace = time.Minute

// Run runs g until ctx ends or, with Once, until all is delivered. However it
// ends, what was not delivered is in the journal or still at its source.
func Run(ctx context.Context, g *Graph, o Options) (Summary, error) {
	return run(ctx, g, o, func(e *engine) error {
		e.startSources(g)
		if o.Once {
			err := e.awaitSources()
			e.close(err == nil && e.reading.Err() == nil)
			return err
		}
		e.serve()
		return nil
	})
}

// run starts the sinks and the commits, calls feed, and then stops them in order.
func run(ctx context.Context, g *Graph, o Options, feed func(*engine) error) (Summary, error) {
	if found := orphans(o.Journal, g); len(found) > 0 {
		return Summary{}, errors.Join(found...)
	}
	if err := o.Journal.Commit(journal.Commit{Notes: tidy(o.Journal, g)}); err != nil {
		return Summary{}, err
	}
	p, err := newPool(g, o.Journal)
	if err != nil {
		return Summary{}, err
	}
	e := &engine{Options: o, pool: p, intakes: map[string]*intake{}, deliveries: map[string]*delivery{}}
	var abort context.CancelFunc
	e.running, abort = context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	e.reading, e.stopReading = context.WithCancelCause(ctx)
	defer e.stopReading(nil)
	defer context.AfterFunc(ctx, func() { time.AfterFunc(o.Deadline, abort) })()

	for _, s := range g.sinks {
		e.deliveries[s.Name] = e.startSink(s, nil)
	}
	if o.Started != nil {
		o.Started(e.snapshots())
	}
	commits := make(chan error, 1)
	go func() {
		err := e.commitAll(e.running)
		if commits <- err; err != nil {
			e.stopReading(context.Canceled)
			abort()
		}
	}()

	errs := []error{feed(e)}
	if cause := context.Cause(e.reading); ctx.Err() == nil && !errors.Is(cause, context.Canceled) {
		errs = append(errs, cause)
	}
	e.stopReading(nil)
	_ = e.awaitSources() // with Once, feed has returned their errors
	e.close(false)
	select {
	case err := <-commits:
		errs = append(errs, err)
	case <-e.running.Done():
		errs = append(errs, lateCommits(commits))
	}
	errs = append(errs, e.stopSinks(ctx))
	if o.Once && ctx.Err() != nil {
		errs = append(errs, errors.New("stopped before the end; the next run goes on from here"))
	}
	g, _ = e.current()
	return e.stats.summary(g), errors.Join(errs...)
}

func lateCommits(commits <-chan error) error {
	select {
	case err := <-commits:
		return err
	case <-time.After(100 * time.Millisecond):
		return errors.New("the journal did not finish its last commit in time")
	}
}

func (e *engine) startSources(g *Graph) {
	for _, s := range g.sources {
		if e.intakes[s.Name] == nil && len(s.out.readers) > 0 {
			e.intakes[s.Name] = e.startSource(s)
		}
	}
}

func (e *engine) awaitSources() error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(e.intakes)) {
		if in := e.intakes[name]; e.await(in.done) {
			errs = append(errs, in.err)
		}
	}
	return errors.Join(errs...)
}

// await reports whether done was closed before the deadline.
func (e *engine) await(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-e.running.Done():
		return false
	}
}

// serve takes reloads until the sources are to stop.
func (e *engine) serve() {
	notices, logged := time.NewTicker(noticePace), map[string]bool{}
	defer notices.Stop()
	for {
		select {
		case <-e.reading.Done():
			return
		case g := <-e.Reloads:
			if err := e.reload(g); err != nil {
				e.Log.Error(NotReloaded + err.Error())
			} else {
				e.Log.Info("reloaded the config")
			}
		case <-notices.C:
			g, _ := e.current()
			for _, notice := range g.notices() {
				if !logged[notice] {
					logged[notice] = true
					e.Log.Warn(notice)
				}
			}
		}
	}
}

// stopSinks lets the sinks deliver what they can. Only with Once is what they
// leave an error: a daemon's backlog is simply work for its next start.
func (e *engine) stopSinks(ctx context.Context) error {
	var errs []error
	for _, d := range e.deliveries {
		d.drain.send()
		defer context.AfterFunc(ctx, func() {
			d.lastTry.send()
			time.AfterFunc(e.Deadline/2, d.halt.send)
		})()
	}
	for _, name := range slices.Sorted(maps.Keys(e.deliveries)) {
		err := fmt.Errorf("sink %q did not finish in time", name)
		if d := e.deliveries[name]; e.await(d.done) {
			err = d.err
		}
		if backlog := e.Journal.Queue(name).Backlog; backlog > 0 {
			if err == nil {
				err = fmt.Errorf("sink %q was stopped", name)
			}
			err = fmt.Errorf("%w; %s wait in the journal for the next run", err, humanize.Bytes(uint64(backlog)))
		}
		if e.Once {
			errs = append(errs, err)
		} else if err != nil {
			e.Log.Warn(err.Error())
		}
	}
	return errors.Join(errs...)
}
