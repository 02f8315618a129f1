package timefmt

import (
	"errors"
	"slices"
	"strings"
	"time"
)

// The errors are made once, since trying formats in turn fails for most records.
var (
	// ErrMismatch means that the text is not in the format. Any other error
	// means that it is, but names no instant.
	ErrMismatch = errors.New("it is not in that format")

	errNoSuchDate   = errors.New("there is no such date")
	errNoYear       = errors.New("it has no year")
	errZoneName     = errors.New("its time zone is unknown")
	errAbbreviation = errors.New("its zone abbreviation is unknown or ambiguous; set `timezone` to the zone that uses it")
)

// Defaults supplies what a text leaves out.
type Defaults struct {
	Zone *time.Location // nil is UTC
	Year int            // 0 takes the year that puts the time nearest to Near
	Near time.Time      // if zero, a text needs a year
}

// A reading is what has been read of one text.
type reading struct {
	values [monthName]int16
	seen   uint32 // a bit for each part
	pm     bool
	nanos  int
	offset int
	epoch  int64
	named  string // the zone, by name or abbreviation
}

func (r *reading) has(p part) bool { return r.seen&(1<<p) != 0 }
func (r *reading) get(p part) int  { return int(r.values[p]) }

func (r *reading) set(p part, n int) {
	r.values[p] = int16(n)
	r.seen |= 1 << p
}

// Parse reads the whole of text, and returns the instant in UTC.
func (l *Layout) Parse(text string, d Defaults) (time.Time, error) {
	var r reading
	if rest, ok := r.run(l.ops, text); !ok || rest != "" {
		return time.Time{}, ErrMismatch
	}
	return r.instant(d)
}

// run, like the methods that it calls, returns what is left of s.
func (r *reading) run(ops []op, s string) (string, bool) {
	for i := range ops {
		o, ok := &ops[i], true
		// Most of a pattern is single separators and two-digit numbers.
		if o.part == literal && len(o.text) == 1 && len(s) > 1 && s[0] == o.text[0] && s[1] != ' ' {
			s = s[1:]
			continue
		}
		if o.part < monthName && o.width == 2 && len(s) > 1 && isDigit(s[0]) && isDigit(s[1]) {
			if n, limits := int(s[0]-'0')*10+int(s[1]-'0'), &numbers[o.part]; limits.digits == 2 && n >= limits.low && n <= limits.high {
				r.set(o.part, n)
				s = s[2:]
				continue
			}
		}
		switch o.part {
		case literal:
			s, ok = skipLiteral(s, o.text)
		case optional:
			before := *r
			if rest, matched := r.run(o.inner, s); matched {
				s = rest
			} else {
				*r = before
			}
		case monthName:
			s, ok = r.name(month, s, monthNames)
		case dayName:
			s, ok = r.name(weekday, s, dayNames)
		case meridiem:
			if ok = len(s) >= 2 && s[1]|0x20 == 'm' && (s[0]|0x20 == 'a' || s[0]|0x20 == 'p'); ok {
				r.pm, s = s[0]|0x20 == 'p', s[2:]
			}
		case fraction:
			most := len(s)
			if o.fixed {
				most = min(most, o.width)
			}
			var n int
			r.nanos, n = readFraction(s[:most])
			s, ok = s[n:], n > 0
		case epochSeconds:
			var n int
			r.epoch, n = readDigits(s, 11)
			r.seen |= 1 << epochSeconds
			s, ok = s[n:], n > 0
		case offset, zoneAbbreviation, zoneName:
			s, ok = r.zone(s)
		default:
			s, ok = r.number(o, s)
		}
		if !ok {
			return s, false
		}
	}
	return s, true
}

// skipLiteral lets a space stand for several, as syslog pads its days with them.
func skipLiteral(s, text string) (string, bool) {
	for text != "" {
		if s == "" || s[0] != text[0] {
			return s, false
		}
		if s[0] == ' ' {
			s, text = skipSpaces(s), skipSpaces(text)
		} else {
			s, text = s[1:], text[1:]
		}
	}
	return s, true
}

func skipSpaces(s string) string {
	for s != "" && s[0] == ' ' {
		s = s[1:]
	}
	return s
}

func (r *reading) number(o *op, s string) (string, bool) {
	limits := &numbers[o.part]
	least, most := 1, max(limits.digits, o.width)
	switch {
	case o.spaces && s != "" && s[0] == ' ':
		s, most = s[1:], most-1
	case o.fixed || o.part <= shortWeekYear:
		least, most = o.width, o.width
		if o.width == 1 {
			most = limits.digits
		}
	}
	value, n := readDigits(s, most)
	if o.part == second && value == 60 {
		value = 59 // a leap second
	}
	r.set(o.part, int(value))
	return s[n:], n >= least && int(value) >= limits.low && int(value) <= limits.high
}

func readDigits(s string, most int) (value int64, n int) {
	for most = min(most, len(s)); n < most && isDigit(s[n]); n++ {
		value = value*10 + int64(s[n]-'0')
	}
	return value, n
}

// readFraction reads the digits after a point, and ignores those past the ninth.
func readFraction(s string) (nanos, n int) {
	value, n := readDigits(s, 9)
	nanos = int(value) * powers[9-n]
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return nanos, n
}

// names are words in lower case, and the first three letters of each as one number.
type names struct {
	words []string
	keys  []uint32
}

var (
	monthNames = newNames("january february march april may june july august september october november december")
	dayNames   = newNames("monday tuesday wednesday thursday friday saturday sunday")
)

func newNames(list string) *names {
	n := &names{words: strings.Fields(list)}
	for _, word := range n.words {
		n.keys = append(n.keys, nameKey(word))
	}
	return n
}

func nameKey(s string) uint32 { return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | 0x202020 }

// name reads one of known, in any case, whole or cut to three letters or more.
func (r *reading) name(p part, s string, known *names) (string, bool) {
	if len(s) < 3 {
		return s, false
	}
	i := slices.Index(known.keys, nameKey(s))
	if i < 0 {
		return s, false
	}
	word, n := known.words[i], 3
	for n < len(word) && n < len(s) && s[n]|0x20 == word[n] {
		n++
	}
	r.set(p, i+1)
	return s[n:], true
}

// zone reads a zone however it is spelt: +02, +0200, +02:00, Z, UTC, GMT+2,
// CEST or Europe/Berlin.
func (r *reading) zone(s string) (string, bool) {
	n := 0
	for n < len(s) && isLetter(s[n]) {
		n++
	}
	if n > 0 && n < len(s) && s[n] == '/' {
		for n < len(s) && (isLetter(s[n]) || isDigit(s[n]) || strings.IndexByte("/_+-", s[n]) >= 0) {
			n++
		}
	}
	switch name := s[:n]; name {
	case "", "Z", "z", "UT", "UTC", "utc", "GMT", "gmt":
		s = s[n:]
	default:
		r.named = name
		return s[n:], true
	}
	r.seen |= 1 << offset
	if s == "" || s[0] != '+' && s[0] != '-' {
		return s, n > 0
	}
	hours, n := readDigits(s[1:], 2)
	rest := s[1+n:]
	afterColon := strings.TrimPrefix(rest, ":")
	minutes, m := readDigits(afterColon, 2)
	if m > 0 {
		rest = afterColon[m:]
	}
	r.offset = int(hours*3600 + minutes*60)
	if s[0] == '-' {
		r.offset = -r.offset
	}
	return rest, n > 0 && m != 1 && hours <= 18 && minutes < 60
}
