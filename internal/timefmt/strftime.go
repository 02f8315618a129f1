package timefmt

import (
	"errors"
	"fmt"
	"regexp"

	"sluice/component"
)

var directives = map[string]op{
	"Y": {part: year, width: 4}, "y": {part: shortYear, width: 2},
	"G": {part: weekYear, width: 4}, "g": {part: shortWeekYear, width: 2}, "V": {part: week, width: 2},
	"m": {part: month, width: 2}, "b": {part: monthName, width: 3}, "h": {part: monthName, width: 3}, "B": {part: monthName, width: 4},
	"d": {part: day, width: 2}, "e": {part: day, width: 2, spaces: true}, "j": {part: yearDay, width: 3},
	"a": {part: dayName, width: 3}, "A": {part: dayName, width: 4}, "u": {part: weekday, width: 1}, "w": {part: sundayWeekday, width: 1},
	"H": {part: hour, width: 2}, "k": {part: hour, width: 2, spaces: true},
	"I": {part: clockHour, width: 2}, "l": {part: clockHour, width: 2, spaces: true}, "p": {part: meridiem},
	"M": {part: minute, width: 2}, "S": {part: second, width: 2}, "s": {part: epochSeconds},
	"L": {part: fraction, width: 3}, "f": {part: fraction, width: 6}, "N": {part: fraction, width: 9},
	"z": {part: offset, width: 2}, ":z": {part: offset, width: 3}, "Z": {part: zoneAbbreviation},
	"%": {part: literal, text: "%"}, "n": {part: literal, text: "\n"}, "t": {part: literal, text: "\t"},
}

var shorthands = map[string]string{
	"F": "%Y-%m-%d", "T": "%H:%M:%S", "R": "%H:%M", "D": "%m/%d/%y", "r": "%I:%M:%S %p", "c": "%a %b %e %H:%M:%S %Y",
}

// directive splits off a flag or a number of digits, as in %-d and %3N.
var directive = regexp.MustCompile(`(?s)^%([-_1-9]?)(:z|.)`)

// Strftime compiles a pattern such as %Y-%m-%d. Its errors are component.TextErrors.
func Strftime(pattern string) (*Layout, error) {
	ops, err := appendStrftime(nil, pattern)
	if err != nil {
		return nil, err
	}
	return &Layout{ops}, nil
}

func appendStrftime(ops []op, pattern string) ([]op, error) {
	var errs []error
	for at := 0; at < len(pattern); {
		if pattern[at] != '%' {
			ops = appendOp(ops, op{part: literal, text: pattern[at : at+1]})
			at++
			continue
		}
		m := directive.FindStringSubmatch(pattern[at:])
		if m == nil {
			m = []string{"%", "", ""}
		}
		flag, name := m[1], m[2]
		o, known := directives[name]
		switch {
		case flag == "" && shorthands[name] != "":
			ops, _ = appendStrftime(ops, shorthands[name])
		case known && o.modify(flag):
			ops = appendOp(ops, o)
		default:
			errs = append(errs, errorAt(at, "%s is not a time directive such as %%Y, %%m, %%d or %%H; write %%%% for a percent sign", m[0]))
		}
		at += len(m[0])
	}
	return ops, errors.Join(errs...)
}

// modify applies a directive's flag, and reports whether it suits the directive.
func (o *op) modify(flag string) bool {
	switch {
	case flag == "":
	case flag == "-" && o.part < monthName:
		o.width = 1
	case flag == "_" && o.part < monthName:
		o.spaces = true
	case o.part == fraction && isDigit(flag[0]):
		o.width = int(flag[0] - '0')
	default:
		return false
	}
	return true
}

func errorAt(offset int, format string, args ...any) error {
	return &component.TextError{Offset: offset, Err: fmt.Errorf(format, args...)}
}
