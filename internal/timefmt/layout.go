// Package timefmt reads and writes times in the spellings that logs use. Java
// and strftime patterns compile to one kind of program, a Layout. Nothing here
// allocates once compiled, and nothing depends on the host's zone or language.
package timefmt

import (
	"strconv"
	"time"
)

// Layout is a compiled pattern. It is safe for concurrent use.
type Layout struct {
	ops []op
}

// A part is one thing that a pattern can name.
type part uint8

const (
	// The parts that are plain numbers come first.
	year part = iota
	shortYear
	weekYear
	shortWeekYear
	month
	week
	day
	yearDay
	weekday       // Monday is 1, Sunday 7
	sundayWeekday // Sunday is 0
	hour
	hourFrom1 // 1 to 24
	clockHour // 1 to 12
	halfHour  // 0 to 11
	minute
	second

	monthName
	dayName
	meridiem
	fraction
	epochSeconds
	offset
	zoneAbbreviation
	zoneName
	literal
	optional
)

// numbers gives the range of each part that is a number, and its most digits.
var numbers = [monthName]struct{ low, high, digits int }{
	year: {0, 9999, 4}, shortYear: {0, 99, 2}, weekYear: {0, 9999, 4}, shortWeekYear: {0, 99, 2},
	month: {1, 12, 2}, week: {1, 53, 2}, day: {1, 31, 2}, yearDay: {1, 366, 3},
	weekday: {1, 7, 1}, sundayWeekday: {0, 6, 1},
	hour: {0, 23, 2}, hourFrom1: {1, 24, 2}, clockHour: {1, 12, 2}, halfHour: {0, 11, 2},
	minute: {0, 59, 2}, second: {0, 59, 2},
}

type op struct {
	part   part
	width  int    // digits to write; for a name, 3 is short; for an offset, 1 is +02, 2 +0200, 3 +02:00
	spaces bool   // pad with spaces, not zeros
	fixed  bool   // a number follows at once, so read exactly width digits
	text   string // a literal, or what stands for an offset of zero
	inner  []op   // an optional section
}

// appendOp keeps runs of literals in one op, and notes numbers that touch.
func appendOp(ops []op, next op) []op {
	if len(ops) > 0 {
		last := &ops[len(ops)-1]
		if last.part == literal && next.part == literal {
			last.text += next.text
			return ops
		}
		last.fixed = last.width > 1 && (next.part < monthName || next.part == fraction)
	}
	return append(ops, next)
}

// Append appends t, as its own zone shows it.
func (l *Layout) Append(dst []byte, t time.Time) []byte { return appendOps(dst, l.ops, t) }

func appendOps(dst []byte, ops []op, t time.Time) []byte {
	for i := range ops {
		switch o := &ops[i]; o.part {
		case literal:
			dst = append(dst, o.text...)
		case optional:
			dst = appendOps(dst, o.inner, t)
		case monthName:
			dst = appendName(dst, t.Month().String(), o.width)
		case dayName:
			dst = appendName(dst, t.Weekday().String(), o.width)
		case meridiem:
			dst = append(dst, meridiems[t.Hour()/12]...)
		case fraction:
			dst = appendPadded(dst, t.Nanosecond()/powers[9-o.width], o.width, false)
		case epochSeconds:
			dst = strconv.AppendInt(dst, t.Unix(), 10)
		case offset:
			dst = appendOffset(dst, o, t)
		case zoneAbbreviation:
			name, _ := t.Zone()
			dst = append(dst, name...)
		case zoneName:
			dst = append(dst, t.Location().String()...)
		default:
			dst = appendPadded(dst, numberOf(o.part, t), o.width, o.spaces)
		}
	}
	return dst
}

var (
	meridiems = [...]string{"AM", "PM"}
	powers    = [...]int{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}
)

func numberOf(p part, t time.Time) int {
	switch p {
	case year:
		return t.Year()
	case shortYear:
		return t.Year() % 100
	case weekYear:
		y, _ := t.ISOWeek()
		return y
	case shortWeekYear:
		return numberOf(weekYear, t) % 100
	case month:
		return int(t.Month())
	case week:
		_, w := t.ISOWeek()
		return w
	case day:
		return t.Day()
	case yearDay:
		return t.YearDay()
	case weekday:
		return int(t.Weekday()+6)%7 + 1
	case sundayWeekday:
		return int(t.Weekday())
	case hour:
		return t.Hour()
	case hourFrom1:
		return (t.Hour()+23)%24 + 1
	case clockHour:
		return (t.Hour()+11)%12 + 1
	case halfHour:
		return t.Hour() % 12
	case minute:
		return t.Minute()
	default:
		return t.Second()
	}
}

func appendName(dst []byte, name string, width int) []byte {
	if width <= 3 {
		name = name[:3]
	}
	return append(dst, name...)
}

func appendPadded(dst []byte, n, width int, spaces bool) []byte {
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	pad := byte('0')
	if spaces {
		pad = ' '
	}
	for ; width > 1 && n < powers[width-1]; width-- {
		dst = append(dst, pad)
	}
	return strconv.AppendInt(dst, int64(n), 10)
}

func appendOffset(dst []byte, o *op, t time.Time) []byte {
	_, seconds := t.Zone()
	if seconds == 0 && o.text != "" {
		return append(dst, o.text...)
	}
	sign, minutes := byte('+'), seconds/60
	if minutes < 0 {
		sign, minutes = '-', -minutes
	}
	dst = appendPadded(append(dst, sign), minutes/60, 2, false)
	switch {
	case o.width == 1 && minutes%60 == 0:
		return dst
	case o.width == 3:
		dst = append(dst, ':')
	}
	return appendPadded(dst, minutes%60, 2, false)
}
