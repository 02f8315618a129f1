package timefmt

import (
	"slices"
	"strings"
	"time"
)

// SimpleDate is a pattern with the exact rules of Java's SimpleDateFormat, for
// configs that were written against them. Numbers out of range roll over, S
// counts milliseconds, and what a text leaves out is as on 1 January 1970.
// Years of two digits fall in 2000 to 2099.
type SimpleDate struct{ ops []op }

// CompileSimpleDate compiles a pattern. Its errors are those of Java.
func CompileSimpleDate(pattern string) (*SimpleDate, error) {
	// Brackets are plain text here, so they hide as noncharacters while Java reads the pattern.
	hide, show := strings.NewReplacer("[", "\ufdd0", "]", "\ufdd1"), strings.NewReplacer("\ufdd0", "[", "\ufdd1", "]")
	l, err := Java(hide.Replace(pattern))
	if err != nil {
		return nil, err
	}
	for i := range l.ops {
		o := &l.ops[i]
		o.text = show.Replace(o.text)
		o.fixed = i+1 < len(l.ops) && l.ops[i+1].isNumber()
	}
	return &SimpleDate{l.ops}, nil
}

func (o *op) isNumber() bool { return o.part < monthName || o.part == fraction }

// HasNames reports whether the pattern has words that depend on a language.
func (s *SimpleDate) HasNames() bool {
	return slices.ContainsFunc(s.ops, func(o op) bool { return o.part == monthName || o.part == dayName })
}

// Append appends t, as its own zone shows it.
func (s *SimpleDate) Append(dst []byte, t time.Time) []byte {
	for i := range s.ops {
		if s.ops[i].part == fraction {
			dst = appendPadded(dst, t.Nanosecond()/1e6, s.ops[i].width, false)
		} else {
			dst = appendOps(dst, s.ops[i:i+1], t)
		}
	}
	return dst
}

// Parse reads the whole of text, which is in zone unless it names its own.
func (s *SimpleDate) Parse(text string, zone *time.Location) (time.Time, bool) {
	var r reading
	n := [fraction + 1]int{year: 1970, month: 1, day: 1}
	for i := range s.ops {
		o, ok := &s.ops[i], false
		switch {
		case o.part == literal:
			text, ok = strings.CutPrefix(text, o.text)
		case o.isNumber():
			text, ok = lenientNumber(o, strings.TrimLeft(text, " \t"), &n)
			r.seen |= 1 << o.part
		default:
			if text, ok = r.run(s.ops[i:i+1], strings.TrimLeft(text, " \t")); o.part == monthName {
				n[month] = r.get(month)
			}
		}
		if !ok {
			return time.Time{}, false
		}
	}
	if r.pm && !r.has(hour) && !r.has(hourFrom1) {
		n[hour] += 12
	}
	wall := time.Date(n[year], time.Month(n[month]), n[day], n[hour], n[minute], n[second], 0, time.UTC).Unix()
	if r.has(week) && !r.has(day) {
		wall += (firstMonday(n[year]) - monthStart(n[year], 1) + int64(n[week]-1)*7) * secondsPerDay
	}
	east, err := r.offset, error(nil)
	switch {
	case r.has(offset):
	case r.named != "":
		east, err = namedOffset(r.named, wall, zone)
	case zone != time.UTC:
		// Of a time that the clocks show twice, Java's old calendar takes the second.
		east = localOffset(wall, zone)
		if _, later := time.Unix(wall-int64(east)+3600, 0).In(zone).Zone(); later < east {
			east = later
		}
	}
	return time.UnixMilli((wall-int64(east))*1000 + int64(n[fraction])).UTC(), text == "" && err == nil
}

// lenientNumber reads a number of any size into the part of n that it counts.
func lenientNumber(o *op, text string, n *[fraction + 1]int) (string, bool) {
	most := 9
	if o.fixed {
		most = o.width
	}
	text, negative := strings.CutPrefix(text, "-")
	read, digits := readDigits(text, most)
	value, into := int(read), o.part
	if negative {
		value = -value
	}
	switch o.part {
	case shortYear, shortWeekYear:
		if into = year; digits == 2 && !negative {
			value += 2000
		}
	case weekYear:
		into = year
	case yearDay:
		into = day
	case halfHour:
		into = hour
	case clockHour, hourFrom1:
		if into = hour; value == numbers[o.part].high {
			value = 0
		}
	}
	n[into] = value
	return text[digits:], digits > 0
}
