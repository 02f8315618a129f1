package timefmt

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/internal/suggest"
)

// Format reads the whole of a text as a time, which it returns in UTC.
type Format func(text string, d Defaults) (time.Time, error)

var named = map[string]Format{
	"ISO8601": ISO8601,
	"UNIX":    epoch(1), "UNIX_MS": epoch(1e3), "UNIX_US": epoch(1e6), "UNIX_NS": epoch(1e9),
	"EPOCH": epoch(1), "EPOCH_MS": epoch(1e3), "EPOCH_US": epoch(1e6), "EPOCH_NS": epoch(1e9),
}

// Compile returns the format that a user means: a name such as ISO8601 or
// UNIX_MS, a strftime pattern if it holds a %, and otherwise a Java pattern.
func Compile(format string) (Format, error) {
	upper := strings.ToUpper(format)
	if f := named[upper]; f != nil {
		return f, nil
	}
	for _, prefix := range []string{"ISO", "UNIX", "EPOCH", "RFC", "TAI"} {
		if strings.HasPrefix(upper, prefix) {
			return nil, errorAt(0, "there is no format called %q%s", format, suggest.Hint(format, slices.Sorted(maps.Keys(named))))
		}
	}
	compile := Java
	if strings.Contains(format, "%") {
		compile = Strftime
	}
	layout, err := compile(format)
	if err != nil {
		return nil, err
	}
	// A pattern that writes well may still say too little to read back.
	switch r := (reading{seen: partsOf(layout.ops)}); {
	case r.seen&^(1<<literal|1<<optional) == 0:
		return nil, errors.New("the format has no part of a time in it; expected a pattern such as yyyy-MM-dd HH:mm:ss")
	case (r.has(clockHour) || r.has(halfHour)) && !r.has(meridiem):
		return nil, errors.New("the format has a 12-hour clock but no AM or PM; write HH or %H for a 24-hour clock")
	case r.has(day) && !r.has(month) && !r.has(monthName):
		return nil, errors.New("the format has a day but no month; the month is MM or %m, and the minute mm or %M")
	}
	return layout.Parse, nil
}

func partsOf(ops []op) (parts uint32) {
	for _, o := range ops {
		parts |= 1<<o.part | partsOf(o.inner)
	}
	return parts
}

// First returns the format that tries each of formats in turn.
func First(formats ...Format) Format {
	if len(formats) == 1 {
		return formats[0]
	}
	return func(text string, d Defaults) (time.Time, error) {
		reason := ErrMismatch
		for _, f := range formats {
			t, err := f(text, d)
			if err == nil {
				return t, nil
			}
			if !errors.Is(err, ErrMismatch) {
				reason = err
			}
		}
		return time.Time{}, reason
	}
}

// Auto reads the spellings that can mean only one thing.
var Auto = First(
	ISO8601,
	mustJava("dd/MMM/yyyy:HH:mm:ss[.S] Z").Parse,      // Apache's access log
	mustJava("MMM d[ yyyy] HH:mm:ss[.S]").Parse,       // syslog
	mustJava("[EEE, ]d MMM yyyy HH:mm[:ss] z").Parse,  // RFC 1123
	mustJava("EEE MMM d HH:mm:ss[.S][ z] yyyy").Parse, // Apache's error log, date(1), java.util.Date
	epochBySize,
)

func mustJava(pattern string) *Layout {
	layout, err := Java(pattern)
	if err != nil {
		panic("bug: " + err.Error())
	}
	return layout
}

var (
	isoDate  = mustJava("yyyy-MM-dd").ops
	isoClock = mustJava("HH:mm").ops
	isoBasic = mustJava("yyyyMMdd'T'HHmmss[.S][,S][X]")
)

// ISO8601 reads a date, then perhaps a time after a T or a space, a fraction
// after a point or a comma, and a zone. As one pattern of optional sections, it
// would take several times as long.
func ISO8601(text string, d Defaults) (time.Time, error) {
	var r reading
	s, ok := r.run(isoDate, text)
	if !ok {
		return isoBasic.Parse(text, d)
	}
	if s != "" && (s[0]|0x20 == 't' || s[0] == ' ') {
		s, ok = r.run(isoClock, s[1:])
		if ok && s != "" && s[0] == ':' {
			s, ok = r.number(&op{part: second, width: 2, fixed: true}, s[1:])
		}
		if r.has(second) && len(s) > 1 && (s[0] == '.' || s[0] == ',') && isDigit(s[1]) {
			var n int
			r.nanos, n = readFraction(s[1:])
			s = s[1+n:]
		}
		if ok && s != "" {
			s, ok = r.zone(skipSpaces(s))
		}
		if r.has(offset) && strings.HasPrefix(s, "[") && strings.HasSuffix(s, "]") {
			s = "" // Java adds the zone's name, but the offset has said it all
		}
	}
	if !ok || s != "" {
		return time.Time{}, ErrMismatch
	}
	return r.instant(d)
}

// epoch reads a count since 1970, with or without a fraction.
func epoch(perSecond int64) Format {
	return func(text string, _ Defaults) (time.Time, error) { return parseEpoch(text, perSecond) }
}

// epochBySize takes only the lengths that recent times have, so that neither a
// small count nor a date such as 20260301 passes for one.
func epochBySize(text string, _ Defaults) (time.Time, error) {
	whole, _, _ := strings.Cut(text, ".")
	switch n := len(whole); n {
	case 9, 10, 13, 16, 19:
		if whole[0] >= '1' && whole[0] <= '9' {
			return parseEpoch(text, int64(powers[max(n-10, 0)]))
		}
	}
	return time.Time{}, ErrMismatch
}

func parseEpoch(text string, perSecond int64) (time.Time, error) {
	const lastSecond = 253402300799 // of the year 9999
	digits, negative := strings.CutPrefix(text, "-")
	whole, decimals, _ := strings.Cut(digits, ".")
	billionths, n := readFraction(decimals)
	if _, w := readDigits(whole, 19); w == 0 || w < len(whole) || n < len(decimals) {
		return time.Time{}, ErrMismatch
	}
	count, err := strconv.ParseUint(whole, 10, 63)
	seconds := int64(count) / perSecond
	nanos := (int64(count)%perSecond*1e9 + int64(billionths)) / perSecond
	if err != nil || seconds > lastSecond || negative && seconds > math.MaxUint32 {
		return time.Time{}, errNoSuchDate
	}
	if negative {
		seconds, nanos = -seconds, -nanos
	}
	return time.Unix(seconds, nanos).UTC(), nil
}
