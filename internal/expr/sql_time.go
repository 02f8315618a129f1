package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"sluice/internal/suggest"
	"sluice/internal/timefmt"
	"sluice/record"
)

// WindowEdge is the call that stands for window_start or window_end. It takes a
// time, the window's length in nanoseconds, and whether the end is meant.
const WindowEdge = "WINDOW EDGE"

// A timeUnit is a number of months, or else a length.
type timeUnit struct {
	months int64
	length time.Duration
	sunday bool // it starts on one
}

const oneDay = 24 * time.Hour

var timeUnits = map[string]timeUnit{
	"NANOSECOND": {length: time.Nanosecond}, "MICROSECOND": {length: time.Microsecond}, "MILLISECOND": {length: time.Millisecond},
	"SECOND": {length: time.Second}, "MINUTE": {length: time.Minute}, "HOUR": {length: time.Hour}, "DAY": {length: oneDay},
	"WEEK": {length: 7 * oneDay, sunday: true}, "ISOWEEK": {length: 7 * oneDay},
	"MONTH": {months: 1}, "QUARTER": {months: 3}, "YEAR": {months: 12},
}

// IsTimeUnit reports whether word names a unit that times are counted in.
func IsTimeUnit(word string) bool {
	_, ok := timeUnits[unitName(word)]
	return ok
}

// unitName takes plurals too, and ODBC's names.
func unitName(word string) string {
	return strings.TrimSuffix(strings.TrimPrefix(strings.ToUpper(word), "SQL_TSI_"), "S")
}

var timeParts = map[string]func(time.Time) int{
	"MILLENNIUM": func(t time.Time) int { return (t.Year() + 999) / 1000 },
	"CENTURY":    func(t time.Time) int { return (t.Year() + 99) / 100 },
	"DECADE":     func(t time.Time) int { return t.Year() / 10 },
	"YEAR":       time.Time.Year,
	"ISOYEAR":    func(t time.Time) int { year, _ := t.ISOWeek(); return year },
	"QUARTER":    func(t time.Time) int { return (int(t.Month()) + 2) / 3 },
	"MONTH":      func(t time.Time) int { return int(t.Month()) },
	"WEEK":       func(t time.Time) int { _, week := t.ISOWeek(); return week },
	"DOY":        time.Time.YearDay,
	"DAY":        time.Time.Day,
	"DOW":        func(t time.Time) int { return int(t.Weekday()) + 1 },
	"ISODOW":     func(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 },
	"HOUR":       time.Time.Hour,
	"MINUTE":     time.Time.Minute,
	"SECOND":     time.Time.Second,
	"EPOCH":      func(t time.Time) int { return int(t.Unix()) },

	// These count from the start of the minute.
	"MILLISECOND": func(t time.Time) int { return t.Second()*1e3 + t.Nanosecond()/1e6 },
	"MICROSECOND": func(t time.Time) int { return t.Second()*1e6 + t.Nanosecond()/1e3 },
	"NANOSECOND":  func(t time.Time) int { return t.Second()*1e9 + t.Nanosecond() },
}

var sqlTimeFunctions = []function{
	{sql: "CURRENT_TIMESTAMP,LOCALTIMESTAMP,NOW", params: takes(Int), optional: 1, result: Time, varies: true, call: clock(time.Millisecond)},
	{sql: "CURRENT_DATE", result: Time, varies: true, call: clock(oneDay)},

	{sql: "DATE_PART", params: takes(Text, Time), result: Int, build: withUnit(timeParts, extract)},
	partOfTime("YEAR", "YEAR"), partOfTime("QUARTER", "QUARTER"), partOfTime("MONTH", "MONTH"), partOfTime("WEEK", "WEEK"),
	partOfTime("DAYOFYEAR", "DOY"), partOfTime("DAYOFMONTH,DAY", "DAY"), partOfTime("DAYOFWEEK", "DOW"),
	partOfTime("HOUR", "HOUR"), partOfTime("MINUTE", "MINUTE"), partOfTime("SECOND", "SECOND"),

	{sql: "DATE_TRUNC", params: takes(Text, Time), result: Time, build: withUnit(timeUnits, floorTime)},
	{sql: "CEIL TO", params: takes(Text, Time), result: Time, build: withUnit(timeUnits, ceilTime)},
	{sql: "TIMESTAMPADD", params: takes(Text, Int, Time), result: Time, build: withUnit(timeUnits, addToTime)},
	{sql: "TIMESTAMPDIFF", params: takes(Text, Time, Time), result: Int, build: withUnit(timeUnits, timeBetween)},
	{sql: "LAST_DAY", params: takes(Time), result: Time, call: lastDay},
	{sql: "INTERVAL OF", params: takes(Any, Any), build: strayInterval},
	{sql: WindowEdge, params: takes(Time, Int, Bool), result: Time, call: windowEdge},

	{sql: "TO_TIMESTAMP", params: takes(Text, Text, Text), optional: 1, result: Time, build: readingTime},
	{sql: "DATE_FORMAT", params: takes(Time, Text, Text), optional: 1, result: Text, build: writingTime},

	toEpoch("UNIX_SECONDS,UNIX_TIMESTAMP", time.Time.Unix), toEpoch("UNIX_MILLIS", time.Time.UnixMilli), toEpoch("UNIX_MICROS", time.Time.UnixMicro),
	fromEpoch("TIMESTAMP_SECONDS,FROM_UNIXTIME", "SECOND"), fromEpoch("TIMESTAMP_MILLIS", "MILLISECOND"), fromEpoch("TIMESTAMP_MICROS", "MICROSECOND"),
}

var errTimeRange = errors.New("the time would be outside the years 0 to 9999")

func clock(unit time.Duration) callFunc {
	return func(_ *record.Arena, _, _, _ record.Value) (record.Value, error) {
		return record.Time(time.Now().Truncate(unit)), nil
	}
}

// withUnit compiles a call whose first argument is a constant key of units.
func withUnit[U any](units map[string]U, run func(unit U, x, y record.Value) (record.Value, error)) func(*compiler, []*Expr) evalFunc {
	return func(c *compiler, args []*Expr) evalFunc {
		name := args[0].value.Text()
		unit, ok := units[unitName(name)]
		switch {
		case name == "":
			return c.fail(args[0].offset, "expected a unit in quotes, such as 'hour'").eval
		case !ok:
			return c.fail(args[0].offset, "unknown unit %s%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(units)))).eval
		}
		return c.plain(&function{call: func(_ *record.Arena, x, y, _ record.Value) (record.Value, error) { return run(unit, x, y) }}, args[1:])
	}
}

func extract(part func(time.Time) int, t, _ record.Value) (record.Value, error) {
	return record.Int(int64(part(t.Time()))), nil
}

func partOfTime(names, unit string) function {
	part := timeParts[unit]
	call := func(_ *record.Arena, t, _, _ record.Value) (record.Value, error) { return extract(part, t, null) }
	return function{sql: names, params: takes(Time), result: Int, call: call}
}

func floorTime(u timeUnit, v, _ record.Value) (record.Value, error) {
	switch t := v.Time(); {
	case u.months > 0:
		month := (int64(t.Month())-1)/u.months*u.months + 1
		return record.Time(time.Date(t.Year(), time.Month(month), 1, 0, 0, 0, 0, time.UTC)), nil
	case u.sunday: // Truncate counts from a Monday
		return record.Time(t.Add(oneDay).Truncate(u.length).Add(-oneDay)), nil
	default:
		return record.Time(t.Truncate(u.length)), nil
	}
}

func ceilTime(u timeUnit, t, _ record.Value) (record.Value, error) {
	floor, err := floorTime(u, t, null)
	if floor.Time().Equal(t.Time()) {
		return t, err
	}
	return addToTime(u, record.Int(1), floor)
}

func addToTime(u timeUnit, count, v record.Value) (record.Value, error) {
	const years = 10000 // more cannot be in range, and could overflow
	n, t := count.Int(), v.Time()
	switch span := float64(n) * (float64(u.months)/12 + u.length.Hours()/24/366); {
	case span > years || span < -years:
		return null, errTimeRange
	case u.months > 0:
		t = addMonths(t, int(n*u.months))
	case u.length >= time.Second:
		t = time.Unix(t.Unix()+n*int64(u.length/time.Second), int64(t.Nanosecond())).UTC()
	default:
		perSecond := int64(time.Second / u.length)
		t = time.Unix(t.Unix()+n/perSecond, int64(t.Nanosecond())+n%perSecond*int64(u.length)).UTC()
	}
	if year := t.Year(); year < 0 || year >= years {
		return null, errTimeRange
	}
	return record.Time(t), nil
}

// addMonths stops at the end of a shorter month, where AddDate would run over.
func addMonths(t time.Time, n int) time.Time {
	moved := t.AddDate(0, n, 0)
	if moved.Day() != t.Day() {
		return moved.AddDate(0, 0, -moved.Day())
	}
	return moved
}

// timeBetween counts whole units, toward zero.
func timeBetween(u timeUnit, x, y record.Value) (record.Value, error) {
	from, to, sign := x.Time(), y.Time(), int64(1)
	if to.Before(from) {
		from, to, sign = to, from, -1
	}
	if u.months > 0 {
		months := (to.Year()-from.Year())*12 + int(to.Month()-from.Month())
		if from.AddDate(0, months, 0).After(to) {
			months--
		}
		return record.Int(sign * int64(months) / u.months), nil
	}
	seconds, nanos := to.Unix()-from.Unix(), int64(to.Nanosecond()-from.Nanosecond())
	if nanos < 0 {
		seconds, nanos = seconds-1, nanos+1e9
	}
	if u.length >= time.Second {
		return record.Int(sign * seconds / int64(u.length/time.Second)), nil
	}
	n, err := multiply(seconds, int64(time.Second/u.length))
	if err == nil {
		n, err = add(n, nanos/int64(u.length))
	}
	return record.Int(sign * n), err
}

func lastDay(_ *record.Arena, v, _, _ record.Value) (record.Value, error) {
	year, month, _ := v.Time().Date()
	return record.Time(time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC)), nil
}

// layoutOf takes a pattern with a % for strftime's, as the time step does.
func layoutOf(pattern string) (*timefmt.Layout, error) {
	if strings.Contains(pattern, "%") {
		return timefmt.Strftime(pattern)
	}
	return timefmt.Java(pattern)
}

func readingTime(c *compiler, args []*Expr) evalFunc {
	return withZone(c, args, "pattern", timefmt.Compile, func(_ *record.Arena, s record.Value, format timefmt.Format, zone *time.Location) (record.Value, error) {
		if noValue(s.Text()) {
			return null, nil
		}
		t, err := format(s.Text(), timefmt.Defaults{Zone: zone, Year: 1970})
		if err != nil {
			return null, fmt.Errorf("cannot read %s as a time with this pattern: %w", Quote(s), err)
		}
		return record.Time(t), nil
	})
}

func writingTime(c *compiler, args []*Expr) evalFunc {
	return withZone(c, args, "pattern", layoutOf, func(a *record.Arena, t record.Value, layout *timefmt.Layout, zone *time.Location) (record.Value, error) {
		return record.Text(a.Seal(layout.Append(a.Buffer(), t.Time().In(zone)))), nil
	})
}

func strayInterval(c *compiler, args []*Expr) evalFunc {
	return c.fail(args[0].offset, "an interval can only be added to a time or taken from one; TIMESTAMPDIFF measures between two").eval
}

func windowEdge(_ *record.Arena, t, nanos, isEnd record.Value) (record.Value, error) {
	length := time.Duration(nanos.Int())
	return record.Time(t.Time().Truncate(length).Add(length * time.Duration(bit(isEnd)))), nil
}

func toEpoch(names string, count func(time.Time) int64) function {
	call := func(_ *record.Arena, t, _, _ record.Value) (record.Value, error) {
		return record.Int(count(t.Time())), nil
	}
	return function{sql: names, params: takes(Time), result: Int, call: call}
}

func fromEpoch(names, unit string) function {
	u, epoch := timeUnits[unit], record.Time(time.Unix(0, 0))
	call := func(_ *record.Arena, n, _, _ record.Value) (record.Value, error) { return addToTime(u, n, epoch) }
	return function{sql: names, params: takes(Int), result: Time, call: call}
}
