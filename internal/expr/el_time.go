package expr

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"sluice/internal/timefmt"
	"sluice/record"
)

// A timeForm is the Java class that a computed time would have in NiFi. It
// settles the time's precision, and how it is read from text and printed.
type timeForm uint8

const (
	asDate timeForm = iota + 1
	asInstant
)

var elTimes = []function{
	{el: "toDate", params: takes(Any, Text, Text), optional: 2, result: Time, form: asDate, build: asDate.parsing},
	{el: "toInstant", params: takes(Any, Text, Text), optional: 2, result: Time, form: asInstant, build: asInstant.parsing},
	{el: "format", params: takes(Any, Text, Text), optional: 1, result: Text, build: asDate.formatting},
	{el: "formatInstant", params: takes(Any, Text, Text), result: Text, build: asInstant.formatting},
	{el: "toMicros", params: takes(Any), result: Int, build: sinceEpoch(time.Microsecond)},
	{el: "toNanos", params: takes(Any), result: Int, build: sinceEpoch(time.Nanosecond)},
	{el: "isValidDate", params: takes(Text, Text, Text), optional: 1, result: Bool, build: validDate},
	{el: "isValidInstant", params: takes(Text), result: Bool, elNull: record.Bool(false), call: validInstant},
	{el: "plusDuration", params: takes(Any, Text, Text), optional: 1, result: Time, form: asDate, build: asDate.shifting(1)},
	{el: "minusDuration", params: takes(Any, Text, Text), optional: 1, result: Time, form: asDate, build: asDate.shifting(-1)},
	{el: "plusInstantDuration", params: takes(Any, Text), result: Time, form: asInstant, build: asInstant.shifting(1)},
	{el: "minusInstantDuration", params: takes(Any, Text), result: Time, form: asInstant, build: asInstant.shifting(-1)},
}

func fixedLayout(pattern string) *timefmt.Layout {
	layout, err := timefmt.Java(pattern)
	if err != nil {
		panic(err)
	}
	return layout
}

var (
	javaDate = fixedLayout("EEE MMM dd HH:mm:ss zzz yyyy")

	// What each form reads without being given a pattern, besides milliseconds since 1970.
	implicitTimes = [...]timefmt.Format{
		asDate:    timefmt.First(fixedLayout("yyyy/MM/dd HH:mm:ss[.SSS]").Parse, javaDate.Parse),
		asInstant: timefmt.First(fixedLayout("yyyy-MM-dd'T'HH:mm[:ss[.S]]X").Parse, fixedLayout("[EEE, ]d MMM yyyy HH:mm[:ss] z").Parse),
	}
	implicitExamples = [...]string{asDate: "2026/03/01 12:00:00; read it with toDate(pattern)", asInstant: "2026-03-01T12:00:00Z; read it with toInstant(pattern, zone)"}
)

func (f timeForm) value(t time.Time) record.Value {
	if f == asDate {
		t = t.Truncate(time.Millisecond)
	}
	return record.Time(t)
}

// text prints a time as Java prints its class.
func (f timeForm) text(a *record.Arena, v record.Value) (record.Value, error) {
	t := v.Time()
	if f == asDate {
		return record.Text(a.Seal(javaDate.Append(a.Buffer(), t))), nil
	}
	layout := "2006-01-02T15:04:05.000000000Z"
	switch nanos := t.Nanosecond(); {
	case nanos == 0:
		layout = time.RFC3339
	case nanos%1e6 == 0:
		layout = "2006-01-02T15:04:05.000Z"
	case nanos%1e3 == 0:
		layout = "2006-01-02T15:04:05.000000Z"
	}
	return record.Text(a.Seal(t.AppendFormat(a.Buffer(), layout))), nil
}

// coerce reads a subject that is not null where a time is wanted.
func (f timeForm) coerce(a *record.Arena, v record.Value) (time.Time, error) {
	switch s := trimControls(v.Text()); {
	case v.Kind() == record.KindTime:
		return v.Time(), nil
	case typeOf(v).numeric() || s != "" && skipDigits(s, 0) == len(s):
		n, err := elWhole(a, v)
		return time.UnixMilli(n.Int()), err
	default:
		if t, err := implicitTimes[f](s, timefmt.Defaults{}); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%s is not a time such as %s", Quote(v), implicitExamples[f])
}

// withZone compiles a call on a subject, a text that compile prepares, and
// perhaps a zone. No zone, or a null one, is UTC.
func withZone[P any](c *compiler, args []*Expr, what string, compile func(string) (P, error),
	run func(a *record.Arena, subject record.Value, p P, zone *time.Location) (record.Value, error),
) evalFunc {
	zoneName := Const(record.Text(""))
	if args[0].typ == Bool {
		return c.convert(args[0], Time).eval // which reports it
	}
	if len(args) == 3 {
		zoneName = c.orEmpty(args[2])
	}
	second, third := prepared(c, args[1], what, compile), prepared(c, zoneName, "zone", timefmt.Zone)
	return c.plain(&function{call: func(a *record.Arena, subject, text, zoneName record.Value) (record.Value, error) {
		p, err := second(text.Text())
		if err != nil {
			return null, err
		}
		zone, err := third(zoneName.Text())
		if err != nil {
			return null, err
		}
		v, err := run(a, subject, p, zone)
		return v, args[0].blame(err)
	}}, []*Expr{args[0], args[1], zoneName})
}

// readTime fills in what the pattern leaves out from 1 January 1970, as Java does.
func readTime(layout *timefmt.Layout, s string, zone *time.Location) (time.Time, error) {
	return layout.Parse(s, timefmt.Defaults{Zone: zone, Year: 1970, Near: time.Date(1970, 1, 1, 12, 0, 0, 0, zone)})
}

// parsing takes a number, or any subject without a pattern, for milliseconds since 1970.
func (f timeForm) parsing(c *compiler, args []*Expr) evalFunc {
	if t := args[0].typ; len(args) == 1 || t != Any && t != Text {
		return c.plain(&function{call: fromMillis}, []*Expr{c.convert(args[0], Int)})
	}
	return withZone(c, args, "pattern", timefmt.Java, func(a *record.Arena, v record.Value, layout *timefmt.Layout, zone *time.Location) (record.Value, error) {
		if v.Kind() == record.KindTime {
			return f.value(v.Time()), nil
		}
		t, err := readTime(layout, a.TextOf(v), zone)
		if err != nil {
			return null, fmt.Errorf("cannot read %s as a time with this pattern: %w", Quote(v), err)
		}
		return f.value(t), nil
	})
}

func fromMillis(_ *record.Arena, n, _, _ record.Value) (record.Value, error) {
	return record.Time(time.UnixMilli(n.Int())), nil
}

func (f timeForm) formatting(c *compiler, args []*Expr) evalFunc {
	args[1] = required(args[1])
	return withZone(c, args, "pattern", timefmt.Java, func(a *record.Arena, v record.Value, layout *timefmt.Layout, zone *time.Location) (record.Value, error) {
		t, err := f.coerce(a, v)
		return record.Text(a.Seal(layout.Append(a.Buffer(), t.In(zone)))), err
	})
}

func sinceEpoch(unit time.Duration) func(*compiler, []*Expr) evalFunc {
	call := func(_ *record.Arena, v, _, _ record.Value) (record.Value, error) {
		if v.Kind() != record.KindTime {
			return null, fmt.Errorf("%s is not a time; put toInstant(...) before this", Quote(v))
		}
		whole, overflow := multiply(v.Time().Unix(), int64(time.Second/unit))
		n, carried := add(whole, int64(v.Time().Nanosecond())/int64(unit))
		return record.Int(n), errors.Join(overflow, carried)
	}
	return func(c *compiler, args []*Expr) evalFunc {
		if t := args[0].typ; t != Time && t != Any {
			return c.fail(args[0].offset, "expected a time here, not %s; put toInstant(...) after it", t).eval
		}
		return c.plain(&function{call: call}, args)
	}
}

func validDate(c *compiler, args []*Expr) evalFunc {
	valid := withZone(c, args, "pattern", timefmt.Java, func(_ *record.Arena, v record.Value, layout *timefmt.Layout, zone *time.Location) (record.Value, error) {
		s := trimControls(v.Text())
		t, err := readTime(layout, s, zone)
		wall, _ := readTime(layout, s, time.UTC)
		_, east := t.In(zone).Zone()
		skipped := !t.Equal(wall) && t.Unix()+int64(east) != wall.Unix() // by a change of clocks
		return record.Bool(err == nil && !skipped), nil
	})
	return func(r *record.Record, a *record.Arena) (record.Value, error) {
		v, err := valid(r, a)
		return record.Bool(v.Bool()), err
	}
}

func validInstant(_ *record.Arena, v, _, _ record.Value) (record.Value, error) {
	_, err := implicitTimes[asInstant](trimControls(v.Text()), timefmt.Defaults{})
	return record.Bool(err == nil), nil
}

// An amount is a duration such as '3 months'. Months and days follow the calendar.
type amount struct{ months, days, seconds, nanos int64 }

var amountUnits = map[string]amount{
	"year": {months: 12}, "month": {months: 1}, "week": {days: 7}, "day": {days: 1},
	"hour": {seconds: 3600}, "minute": {seconds: 60}, "second": {seconds: 1}, "nanosecond": {nanos: 1},
}

func parseAmount(text string) (amount, error) {
	if words := strings.Fields(text); len(words) == 2 {
		count, err := strconv.ParseUint(words[0], 10, 63)
		unit, known := amountUnits[strings.TrimSuffix(strings.ToLower(words[1]), "s")]
		switch n := int64(count); {
		case err != nil || !known:
		case unit.nanos == 0 && n > 1<<31:
			return amount{}, errors.New("it is too large")
		default:
			return amount{n * unit.months, n * unit.days, n * unit.seconds, n * unit.nanos}, nil
		}
	}
	return amount{}, errors.New("expected a count of years, months, weeks, days, hours, minutes, seconds or nanoseconds, as in '3 months'")
}

func (f timeForm) shifting(sign int64) func(*compiler, []*Expr) evalFunc {
	return func(c *compiler, args []*Expr) evalFunc {
		args[1] = required(args[1])
		return withZone(c, args, "duration", parseAmount, func(a *record.Arena, v record.Value, by amount, zone *time.Location) (record.Value, error) {
			t, err := f.coerce(a, v)
			t = timefmt.MoveWall(t.In(zone), func(wall time.Time) time.Time {
				return addMonths(wall, int(sign*by.months)).AddDate(0, 0, int(sign*by.days))
			})
			return f.value(time.Unix(t.Unix()+sign*by.seconds, int64(t.Nanosecond())).Add(time.Duration(sign * by.nanos))), err
		})
	}
}
