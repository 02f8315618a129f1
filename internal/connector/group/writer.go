package group

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"sluice/component"
)

// writer keeps a copy of each chunk until a member has delivered it. When a
// member fails, the others get what it had not delivered. Only when all have
// failed does the engine hear of it.
type writer struct {
	*sink
	ledger  component.Ledger
	links   []*link
	parcels []*parcel      // all that the ledger has not given up, in order
	settled map[stamp]bool // by an earlier writer, out of order

	// broken is the journal's error. That is no member's fault, and what is stored is then unknown.
	broken error

	probing context.Context
	hangUp  context.CancelFunc
	probes  sync.WaitGroup
}

// link is one writer's use of a member.
type link struct {
	*member
	group  *writer
	writer component.Writer // nil while it is closed
	given  component.Mark   // the latest that this writer has had
	probed chan error       // while a probe runs
	err    error            // why it last failed
	failed bool             // in the present call
}

// parcel is a chunk on its way.
type parcel struct {
	component.Chunk
	stamp   stamp
	holder  *link          // or nil, if it needs one
	mark    component.Mark // the holder's
	rejects []reject
	done    bool
}

type reject struct {
	index int
	err   error
}

var errNoMember = errors.New("the record was encoded for members of a type that the group no longer has; add one again, and replay")

// Open implements component.Sink. A member is opened when it is first needed.
func (s *sink) Open(ctx context.Context, ledger component.Ledger) (component.Writer, error) {
	w := &writer{sink: s, ledger: ledger, settled: readSettled(ledger.Notes())}
	w.probing, w.hangUp = context.WithCancel(ctx)
	for _, m := range s.members {
		l := &link{member: m, group: w}
		if w.links = append(w.links, l); m.resting.IsZero() {
			l.tidy(ctx)
		}
	}
	return w, nil
}

func (w *writer) Write(ctx context.Context, chunks []*component.Chunk) error {
	for _, c := range chunks {
		p := &parcel{Chunk: *c, stamp: stampOf(c)}
		p.Data, p.Ends, p.done = slices.Clone(c.Data), slices.Clone(c.Ends), w.settled[p.stamp]
		delete(w.settled, p.stamp)
		w.parcels = append(w.parcels, p)
	}
	w.begin(ctx)
	return w.place(ctx)
}

// begin starts a call by taking back the members that have rested.
func (w *writer) begin(ctx context.Context) {
	for _, l := range w.links {
		l.failed = false
		l.revive(ctx)
	}
}

// place writes each parcel that has no holder to some member.
func (w *writer) place(ctx context.Context) error {
	for again := true; again && w.broken == nil; {
		again = false
		views := map[*link][]*component.Chunk{}
		for _, p := range w.parcels {
			if p.done || p.holder != nil {
				continue
			}
			if err := w.assign(ctx, p, views); err != nil {
				return err
			}
		}
		for _, l := range w.links {
			if len(views[l]) > 0 && !l.worked(l.writer.Write(ctx, views[l])) {
				again = true
			}
		}
	}
	return cmp.Or(w.broken, ctx.Err())
}

func (w *writer) assign(ctx context.Context, p *parcel, views map[*link][]*component.Chunk) error {
	var errs []error
	for _, l := range w.candidates(p) {
		view := l.view(&p.Chunk)
		if view == nil {
			continue
		}
		if l.failed || !l.open(ctx) {
			errs = append(errs, l.blame(l.err))
			continue
		}
		if l.marks[p.Mark] <= l.given {
			l.last++
			l.marks[p.Mark] = l.last
		}
		l.given = l.marks[p.Mark]
		view.Mark, view.Fresh = l.given, p.Fresh
		p.holder, p.mark, views[l] = l, l.given, append(views[l], view)
		return nil
	}
	if len(errs) == 0 {
		for i := range p.Ends {
			p.rejects = append(p.rejects, reject{i, errNoMember})
		}
		p.done = true
	}
	return errors.Join(errs...)
}

// candidates lists the members from the one whose turn p is. Those that rest come last, and are better than none.
func (w *writer) candidates(p *parcel) []*link {
	first := slices.IndexFunc(w.links, func(l *link) bool { return l.name == p.Dest })
	if first < 0 || w.Policy == failover {
		first = 0
	}
	links := slices.Concat(w.links[first:], w.links[:first])
	slices.SortStableFunc(links, func(a, b *link) int { return a.resting.Compare(b.resting) })
	return links
}

func (w *writer) Sync(ctx context.Context) (again time.Time, err error) {
	soon := func(at time.Time) {
		if !at.IsZero() && (again.IsZero() || at.Before(again)) {
			again = at
		}
	}
	err = w.each(ctx, func(l *link) error {
		at, err := l.writer.Sync(ctx)
		soon(at)
		return err
	})
	if slices.ContainsFunc(w.links, func(l *link) bool { return !l.resting.IsZero() }) {
		soon(time.Now().Add(firstBackoff))
	}
	return again, err
}

// Finish leaves the files in progress of a member that is down. They are finished when it is next opened.
func (w *writer) Finish(ctx context.Context) error {
	return w.each(ctx, func(l *link) error {
		defer l.close() // so that it is opened anew if it has to stand in for another
		return l.writer.Finish(ctx)
	})
}

// each calls every open member, and goes round again while one leaves its parcels to the others.
func (w *writer) each(ctx context.Context, call func(*link) error) error {
	w.begin(ctx)
	for again := true; again; {
		again = false
		for _, l := range w.links {
			if l.writer != nil && !l.worked(call(l)) {
				again = true
			}
		}
		if err := w.place(ctx); err != nil {
			return err
		}
	}
	if len(w.parcels) > 0 && w.parcels[0].done {
		return w.store(nil, component.Notes{})
	}
	return nil
}

func (w *writer) Close() {
	w.hangUp()
	w.probes.Wait()
	for _, l := range w.links {
		l.close()
	}
}

func (l *link) open(ctx context.Context) bool {
	if l.writer != nil {
		return true
	}
	if l.probed != nil { // a sink need not bear a probe and a writer at once
		<-l.probed
		l.probed = nil
	}
	writer, err := l.Open(ctx, ledger{l})
	if err == nil {
		l.writer = writer
	}
	return l.worked(err)
}

// tidy opens a member that has notes, so that it finishes what it left.
func (l *link) tidy(ctx context.Context) {
	if len(ledger{l}.Notes()) > 0 {
		l.open(ctx)
	}
}

func (l *link) close() {
	if l.writer != nil {
		l.writer.Close()
	}
	l.writer, l.given = nil, 0
}

// worked reports whether err is nil. If not, the member rests and gives up its parcels.
func (l *link) worked(err error) bool {
	if err == nil {
		return true
	}
	if l.group.broken != nil {
		l.close()
		l.err, l.failed = err, true
		return false
	}
	if l.backoff == 0 {
		l.group.ledger.Log().Warn("a member has failed; the others take its records", "error", l.blame(err))
	}
	l.close()
	l.rest(l.group.MaxBackoff)
	l.err, l.failed = err, true
	for _, p := range l.group.parcels {
		if p.holder == l && !p.done {
			p.holder, p.rejects, p.Fresh = nil, nil, false
		}
	}
	return false
}

// revive probes a member that has rested. That happens aside, so one that hangs holds up nothing.
func (l *link) revive(ctx context.Context) {
	if l.resting.IsZero() || l.writer != nil || time.Now().Before(l.resting) {
		return
	}
	if l.probed == nil {
		probed := make(chan error, 1)
		l.probed = probed
		l.group.probes.Go(func() { probed <- l.probe(l.group.probing) })
	}
	select {
	case err := <-l.probed:
		if l.probed, l.err = nil, cmp.Or(err, l.err); err != nil {
			l.rest(l.group.MaxBackoff)
			return
		}
		l.resting = time.Time{}
		l.tidy(ctx)
	default:
	}
}
