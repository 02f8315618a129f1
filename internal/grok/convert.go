package grok

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"sluice/internal/suggest"
	"sluice/record"
)

// A converter gives captured text its type. Where Logstash would quietly make
// 1 of "1.5" or 0 of "-", it fails.
type converter func(string) (record.Value, error)

var (
	errNotInt   = errors.New("is not a whole number")
	errNotFloat = errors.New("is not a number")
)

func converterTo(typeName string) (converter, error) {
	switch typeName {
	case "", "string":
		return nil, nil
	case "int":
		return toInt, nil
	case "float":
		return toFloat, nil
	}
	return nil, fmt.Errorf("a capture cannot have the type %q%s", typeName, suggest.Hint(typeName, []string{"int", "float", "string"}))
}

func toInt(s string) (record.Value, error) {
	whole, fraction, _ := strings.Cut(strings.TrimSpace(s), ".")
	n, err := strconv.ParseInt(whole, 10, 64)
	switch {
	case strings.Trim(fraction, "0") != "":
		return record.Value{}, errNotInt
	case err == nil:
		return record.Int(n), nil
	}
	// Beyond 64 bits a number keeps its digits, if JSON can take them as they are.
	whole = strings.TrimLeft(strings.TrimPrefix(whole, "+"), "0")
	digits := strings.TrimPrefix(whole, "-")
	v, notFloat := toFloat(whole)
	if !errors.Is(err, strconv.ErrRange) || notFloat != nil || digits[0] == '0' || strings.Trim(digits, "0123456789") != "" {
		return record.Value{}, errNotInt
	}
	return v.Spelled(whole), nil
}

func toFloat(s string) (record.Value, error) {
	s = strings.TrimSpace(s)
	f, err := strconv.ParseFloat(s, 64)
	if err != nil || strings.ContainsAny(s, "nNxX") { // Go also reads NaN, Inf and hexadecimal
		return record.Value{}, errNotFloat
	}
	return record.Float(f), nil
}
