package timefmt

import (
	"errors"
	"regexp"
	"strings"
)

var javaLetters = map[byte]part{
	'y': year, 'Y': year, 'u': year, 'M': month, 'L': month, 'w': week, 'd': day, 'D': yearDay,
	'E': dayName, 'e': weekday, 'a': meridiem, 'H': hour, 'k': hourFrom1, 'h': clockHour, 'K': halfHour,
	'm': minute, 's': second, 'S': fraction, 'n': fraction,
	'Z': offset, 'X': offset, 'x': offset, 'z': zoneAbbreviation, 'O': zoneAbbreviation, 'V': zoneName,
}

var javaQuoted = regexp.MustCompile(`^'((?:[^']|'')*)'`)

// Java compiles a pattern such as yyyy-MM-dd. It takes those of SimpleDateFormat,
// DateTimeFormatter and Joda alike. Its errors are component.TextErrors.
func Java(pattern string) (*Layout, error) {
	// What Y, x and D mean depends on the other letters. Odd pieces are quoted.
	var letters string
	for i, piece := range strings.Split(pattern, "'") {
		if i%2 == 0 {
			letters += piece
		}
	}
	var (
		errs  []error
		ops   []op
		outer [][]op // the sections that a [ has interrupted
	)
	for at, n := 0, 0; at < len(pattern); at += n {
		rest := pattern[at:]
		n = 1
		switch c := rest[0]; {
		case c == '\'':
			m := javaQuoted.FindStringSubmatch(rest)
			if m == nil {
				return nil, errors.Join(append(errs, errorAt(at, "this quote is never closed; write '' for a quote"))...)
			}
			text := strings.ReplaceAll(m[1], "''", "'")
			if text == "" {
				text = "'"
			}
			ops, n = appendOp(ops, op{part: literal, text: text}), len(m[0])
		case c == '[':
			outer, ops = append(outer, ops), nil
		case c == ']' && len(outer) > 0:
			last := len(outer) - 1
			outer, ops = outer[:last], appendOp(outer[last], op{part: optional, inner: ops})
		case isLetter(c):
			n = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			if _, known := javaLetters[c]; !known {
				errs = append(errs, errorAt(at, "%c is not a letter of a date pattern; quote it, as '%[1]c', to match it as it is", c))
			} else if c == 'D' && strings.Contains(letters, "M") {
				errs = append(errs, errorAt(at, "D is the day of the year; write d for the day of the month"))
			}
			ops = appendOp(ops, javaOp(c, min(n, 9), letters))
		default:
			ops = appendOp(ops, op{part: literal, text: rest[:1]})
		}
	}
	if len(outer) > 0 {
		errs = append(errs, errorAt(len(pattern), "expected ] to close the optional section; write '[' for a bracket"))
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return &Layout{ops}, nil
}

// javaOp settles the letters on which the three libraries disagree.
func javaOp(letter byte, count int, letters string) op {
	o := op{part: javaLetters[letter], width: count}
	switch {
	case strings.Contains(letters, "w") && (letter == 'Y' || letter == 'x' && !strings.ContainsAny(letters, "Yy")):
		o.part = weekYear
	case letter == 'u' && count == 1:
		o.part = weekday
	case letter == 'e' && count >= 3:
		o.part = dayName
	case letter == 'n':
		o.width = 9
	case o.part == month && count >= 3:
		o.part = monthName
	case letter == 'Z' && count < 5:
		o.width = 2
	case letter == 'x':
		o.width = min(count, 3)
	case o.part == offset:
		o.width, o.text = min(count, 3), "Z"
	}
	if o.part == year || o.part == weekYear {
		if count == 2 {
			o.part++ // its short form
		} else {
			o.width = 4
		}
	}
	return o
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func isDigit(c byte) bool  { return c-'0' < 10 }
