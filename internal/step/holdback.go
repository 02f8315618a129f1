package step

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"sluice/component"
	"sluice/internal/expr"
	"sluice/internal/keyed"
	"sluice/internal/stored"
	"sluice/record"
)

const (
	repeatsField = "repeats"
	clockNote    = "clock"

	defaultMaxKeys = 100_000
	maxHeldBytes   = 64 << 20 // of the _raw of the records that wait to be reports

	// Work that falls due all at once is spread out, to keep memory flat.
	closesPerRecord = 16
	reportsPerTick  = 256
)

// Holdback is the options that dedupe and throttle share.
type Holdback struct {
	Period  time.Duration `option:"period" help:"How long a key's period lasts from its first record, by the records' _time."`
	Report  string        `option:"report" choices:"field,message,none" help:"How to tell what was held back: by the last such record with the count in a repeats field, or at the end of its message, or not at all."`
	MaxKeys int           `option:"max_keys" help:"How many keys to remember. Beyond that the oldest is reported and forgotten."`
}

func defaultHoldback(period time.Duration) Holdback {
	return Holdback{Period: period, Report: "field", MaxKeys: defaultMaxKeys}
}

// keyFunc returns the key of a record, or false to let it pass uncounted.
type keyFunc func(*record.Record, *record.Arena) (keyed.Key, bool)

func (o Holdback) build(limit int, key keyFunc, scope *component.Scope) (component.Step, error) {
	var errs []error
	if o.Period < time.Millisecond {
		errs = append(errs, component.InOption(errors.New("the period must be 1ms or more"), "period"))
	}
	if o.MaxKeys < 1 {
		errs = append(errs, component.InOption(errors.New("max_keys must be 1 or more"), "max_keys"))
	}
	if o.Report == "message" && !scope.Shape.Open && scope.Shape.Index(record.Message) < 0 {
		errs = append(errs, component.InOption(errors.New("parsing has replaced the message here; use `report: field`"), "report"))
	}
	if o.Report == "field" {
		scope.Shape = scope.Shape.With(repeatsField)
	}
	return &holdbackStep{
		key: key, limit: int64(limit), style: o.Report,
		clock: keyed.Clock{Period: o.Period.Microseconds()}, keys: keyed.NewTable[keyState](o.MaxKeys),
	}, errors.Join(errs...)
}

// holdbackStep passes the first records of each key in each period, drops the
// rest, and later sends on a copy of the last one dropped, with their number.
//
// Whether a record passes is decided by its own time and its key's. The clock
// only says when to report and forget a key that has fallen silent.
type holdbackStep struct {
	key   keyFunc
	limit int64
	style string

	clock      keyed.Clock
	clockMoved bool // since Changes
	keys       *keyed.Table[keyState]
	holding    int   // keys with something to report
	heldBytes  int64 // the sum of their sizes

	busy      bool // records came since the last tick
	idleSince time.Time
	unswept   *keyEntry // where Tick goes on; no older key holds anything

	borrowing []*keyEntry // those that were given a borrowed record in this Process
	spare     [][]byte    // memory for keyState.last
	origin    *record.Origin
}

type keyEntry = keyed.Entry[keyState]

type keyState struct {
	// The period before is kept so that a record with a wrong time does not
	// give the records after it a fresh allowance.
	current, before keyPeriod
	opened          int64 // on the clock, which is ahead of records that lag

	held     int64          // records dropped and not yet reported
	last     []byte         // the last of them, encoded
	size     int64          // of its _raw
	borrowed *record.Record // it, until Process returns: a run of repeats is copied once
}

type keyPeriod struct{ start, passed int64 }

func (s *holdbackStep) Process(in []*record.Record, out *component.Output) {
	for _, r := range in {
		at := keyed.Instant(r.Time)
		s.clock.Observe(at)
		s.closeSilentKeys(out)
		key, counted := s.key(r, out.Arena)
		if !counted {
			out.Keep(r)
			continue
		}
		e := s.enter(key, at, out)
		s.keys.Touch(e)
		if e.Value.current.passed < s.limit {
			e.Value.current.passed++
			out.Keep(r)
		} else {
			out.Drop(r)
			s.hold(e, r, out)
		}
	}
	s.copyBorrowed()
	s.busy, s.clockMoved, s.unswept = true, true, s.keys.Oldest()
}

func (s *holdbackStep) closeSilentKeys(out *component.Output) {
	recent := func(at int64) bool { return s.clock.Near(s.clock.Now(), at) }
	for range closesPerRecord {
		e := s.keys.Oldest()
		if e == nil || recent(e.Value.opened) || recent(e.Value.current.start) || e.Value.before.passed > 0 && recent(e.Value.before.start) {
			return
		}
		s.report(e, out)
		s.keys.Remove(e)
	}
}

// enter returns the entry of key, with the period that at falls in as its current one.
func (s *holdbackStep) enter(key keyed.Key, at int64, out *component.Output) *keyEntry {
	next, opened := keyPeriod{start: at}, max(at, s.clock.Now())
	e := s.keys.Get(key)
	if e == nil {
		return s.keys.Add(key, keyState{current: next, opened: opened}, func(oldest *keyEntry) { s.report(oldest, out) })
	}
	if k := &e.Value; !s.clock.Near(at, k.current.start) {
		s.report(e, out)
		if k.before.passed > 0 && s.clock.Near(at, k.before.start) {
			next = k.before
		}
		k.current, k.before, k.opened = next, k.current, opened
		s.keys.Renew(e)
	}
	return e
}

// hold counts r, which was dropped, for e's report.
func (s *holdbackStep) hold(e *keyEntry, r *record.Record, out *component.Output) {
	if s.style == "none" {
		return
	}
	k, size := &e.Value, int64(len(r.Raw))
	if k.held == 0 {
		s.holding++
	}
	if k.borrowed == nil {
		s.borrowing = append(s.borrowing, e)
	}
	s.heldBytes += size - k.size
	// A report from an earlier step stands for many records.
	k.held, k.size, k.borrowed = k.held+standsFor(r, repeatsField), size, r
	for s.heldBytes > maxHeldBytes {
		oldest := s.keys.Oldest()
		s.report(oldest, out)
		s.keys.Remove(oldest)
	}
}

// standsFor returns the count that an earlier step left in a field, or 1.
func standsFor(r *record.Record, field string) int64 {
	i := record.IndexExact(r.Fields, field)
	if i < 0 {
		return 1
	}
	v := r.Fields[i].Value
	if v.Kind() == record.KindText { // as after CSV
		v = expr.ParseNumber(v.Text())
	}
	if n := v.Int(); n >= 1 && n < 1<<40 { // beyond that it is someone else's field, and would overflow
		return n
	}
	return 1
}

func (s *holdbackStep) copyBorrowed() {
	for _, e := range s.borrowing {
		k := &e.Value
		if k.borrowed == nil {
			continue
		}
		if n := len(s.spare); k.last == nil && n > 0 {
			k.last, s.spare = s.spare[n-1], s.spare[:n-1]
		}
		k.last, k.borrowed = keyed.AppendRecord(k.last[:0], k.borrowed), nil
	}
	s.borrowing = s.borrowing[:0]
}

// report sends on what e has held back, if anything.
func (s *holdbackStep) report(e *keyEntry, out *component.Output) {
	k := &e.Value
	if k.held == 0 {
		return
	}
	last := s.lastHeld(k, out.Arena)
	r := out.Make(nil, last.Time)
	r.Fields = s.withCount(last.Fields, k.held, out.Arena)
	r.Raw, r.Attributes, r.Origin, r.JSON = last.Raw, component.WithoutID(last.Attributes), last.Origin, ""
	out.Keep(r)

	if k.last != nil && cap(k.last) <= 4<<10 && len(s.spare) < 1024 {
		s.spare = append(s.spare, k.last)
	}
	s.holding, s.heldBytes = s.holding-1, s.heldBytes-k.size
	k.held, k.last, k.size, k.borrowed = 0, nil, 0, nil
	s.keys.Touch(e)
}

func (s *holdbackStep) lastHeld(k *keyState, arena *record.Arena) record.Record {
	if k.borrowed != nil {
		return *k.borrowed
	}
	r, origin := keyed.ReadRecord(stored.NewReader(arena.Seal(append(arena.Buffer(), k.last...))), arena)
	if s.origin == nil || *s.origin != origin {
		s.origin = &record.Origin{Source: strings.Clone(origin.Source), File: strings.Clone(origin.File), Host: strings.Clone(origin.Host)}
	}
	r.Origin = s.origin
	return r
}

func (s *holdbackStep) withCount(fields []record.Field, n int64, arena *record.Arena) []record.Field {
	fields = append(arena.Fields(len(fields)+1), fields...)
	if s.style == "field" {
		return record.Set(fields, repeatsField, record.Int(n))
	}
	text := arena.Buffer()
	if i := record.IndexExact(fields, record.Message); i >= 0 {
		text = append(fields[i].Value.AppendText(text), ' ')
	}
	text = append(strconv.AppendInt(append(text, "[repeats: "...), n, 10), ']')
	return record.Set(fields, record.Message, record.Text(arena.Seal(text)))
}

// Tick reports the periods that would have ended had records kept coming. It
// forgets no key, so a pause or a restart does not change which records pass.
func (s *holdbackStep) Tick(now time.Time, final bool, out *component.Output) (more bool) {
	if s.busy || s.idleSince.IsZero() {
		s.busy, s.idleSince = false, now
	}
	idle := now.Sub(s.idleSince).Microseconds()
	all := final || idle >= s.clock.Period
	if !all && idle < time.Second.Microseconds() {
		return false // a gap between batches
	}
	for sent := len(out.Kept); s.holding > 0 && s.unswept != nil; s.unswept = s.unswept.Newer() {
		if !all && s.clock.Latest()+idle < s.unswept.Value.opened+s.clock.Period {
			break
		}
		if len(out.Kept)-sent == reportsPerTick {
			return true
		}
		s.report(s.unswept, out)
	}
	return false
}

func (s *holdbackStep) Changes() (component.Notes, bool) {
	notes := s.keys.Changes(func(dst []byte, k *keyState) []byte {
		dst = keyed.AppendInts(dst, k.current.start, k.current.passed, k.before.start, k.before.passed, k.opened-k.current.start, k.held, k.size)
		return stored.AppendText(dst, string(k.last))
	})
	if s.clockMoved {
		notes[clockNote], s.clockMoved = s.clock.Note(), false
	}
	return notes, s.holding > 0
}

func (s *holdbackStep) Restore(notes component.Notes) error {
	err := s.keys.Restore(notes, func(r *stored.Reader) keyState {
		k := keyState{current: keyPeriod{r.Int(), r.Int()}, before: keyPeriod{r.Int(), r.Int()}}
		k.opened, k.held, k.size = k.current.start+r.Int(), r.Int(), r.Int()
		if last := r.Text(); k.held > 0 {
			k.last, s.holding, s.heldBytes = []byte(last), s.holding+1, s.heldBytes+k.size
		}
		return k
	})
	s.unswept = s.keys.Oldest()
	return errors.Join(err, s.clock.Restore(notes[clockNote]))
}
