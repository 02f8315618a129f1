package expr

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"sluice/internal/timefmt"
	"sluice/record"
)

// conversions turn a value that is not null into each type. Where they cannot,
// SQL fails the record and Expression Language mostly yields null.
var conversions = [...][Time + 1]func(*record.Arena, record.Value) (record.Value, error){
	SQL: {Bool: sqlBool, Int: whole(sqlNumber), Number: sqlNumber, Text: sqlText, Time: sqlTime},
	EL:  {Bool: elBool, Int: elWhole, Number: elNumber, Text: elText},
}

// noValue reports whether text is how logs write that there is none.
func noValue(text string) bool { return text == "" || text == "-" }

func sqlText(a *record.Arena, v record.Value) (record.Value, error) {
	return record.Text(a.TextOf(v)), nil
}

func sqlBool(_ *record.Arena, v record.Value) (record.Value, error) {
	if v.Kind() == record.KindText {
		switch s := trimControls(v.Text()); {
		case noValue(s):
			return null, nil
		case strings.EqualFold(s, "true"), strings.EqualFold(s, "false"):
			return record.Bool(len(s) == len("true")), nil
		}
	}
	return null, notA(Bool, v)
}

func sqlNumber(_ *record.Arena, v record.Value) (record.Value, error) {
	switch v.Kind() {
	case record.KindInt, record.KindFloat:
		return v, nil
	case record.KindText:
		s := trimControls(v.Text())
		if n := ParseNumber(s); !n.IsNull() || noValue(s) {
			return n, nil
		}
	}
	return null, notA(Number, v)
}

func sqlTime(a *record.Arena, v record.Value) (record.Value, error) {
	s := trimControls(a.TextOf(v))
	if noValue(s) {
		return null, nil
	}
	t, err := timefmt.Auto(s, timefmt.Defaults{})
	if err != nil {
		return null, fmt.Errorf("%s is not a time such as 2026-03-01 12:00:00", Quote(v))
	}
	return record.Time(t), nil
}

func elBool(_ *record.Arena, v record.Value) (record.Value, error) {
	return record.Bool(strings.EqualFold(trimControls(v.Text()), "true")), nil
}

func elNumber(_ *record.Arena, v record.Value) (record.Value, error) {
	switch v.Kind() {
	case record.KindInt, record.KindFloat:
		return v, nil
	case record.KindTime:
		return record.Int(v.Time().UnixMilli()), nil
	}
	s := trimControls(v.Text())
	switch n, digits := ParseNumber(s), unsigned(s); {
	case n.Spelling() != "":
		return null, tooLarge(v)
	case n.Kind() == record.KindInt:
		return n, nil
	case !n.IsNull(): // NiFi wants digits after a point, so 5. and 1e3 are no numbers
		if point := strings.IndexByte(s, '.'); point >= 0 && skipDigits(s, point+1) > point+1 {
			return n, nil
		}
	case len(digits) > 4 && strings.EqualFold(digits[:2], "0x") && strings.ContainsAny(digits, "pP"):
		if f, err := strconv.ParseFloat(s, 64); err == nil {
			return record.Float(f), nil
		}
	case digits == "NaN":
		return record.Float(math.NaN()), nil
	case digits == "Infinity":
		f, err := strconv.ParseFloat(s, 64)
		return record.Float(f), err
	case len(digits) > 2 && strings.EqualFold(digits[:2], "0x") && strings.Trim(digits[2:], "0123456789abcdefABCDEF") == "":
		i, err := strconv.ParseInt(s, 0, 64)
		if err != nil {
			return null, tooLarge(v)
		}
		return record.Int(i), nil
	}
	return null, nil
}

// elWhole cuts toward zero, and like Java takes the nearest whole number that there is.
func elWhole(a *record.Arena, v record.Value) (record.Value, error) {
	n, err := elNumber(a, v)
	if n.Kind() == record.KindFloat {
		n = record.Int(saturate(n.Float()))
	}
	return n, err
}

// elText prints computed decimals as Java does. One that was read keeps its spelling.
func elText(a *record.Arena, v record.Value) (record.Value, error) {
	if v.Kind() != record.KindFloat || v.Spelling() != "" {
		return sqlText(a, v)
	}
	return record.Text(a.Seal(appendJavaFloat(a.Buffer(), v.Float()))), nil
}

func appendJavaFloat(dst []byte, f float64) []byte {
	switch abs := math.Abs(f); {
	case f == 0 || math.IsNaN(f) || abs >= 1e-3 && abs < 1e7:
		return record.Float(f).AppendText(dst)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case abs == math.SmallestNonzeroFloat64: // Java prints at least two digits
		return append(strconv.AppendFloat(dst, math.Copysign(4.9, f), 'f', 1, 64), "E-324"...)
	}
	var scratch [32]byte
	mantissa, exponent := scientific(scratch[:0], f)
	dst = append(dst, mantissa...)
	if !bytes.ContainsRune(mantissa, '.') {
		dst = append(dst, ".0"...)
	}
	return strconv.AppendInt(append(dst, 'E'), exponent, 10)
}

// scientific splits the shortest decimal that stands for the finite f.
func scientific(scratch []byte, f float64) (mantissa []byte, exponent int64) {
	mantissa, tail, _ := bytes.Cut(strconv.AppendFloat(scratch, f, 'e', -1, 64), []byte("e"))
	exponent, _ = strconv.ParseInt(string(tail), 10, 64)
	return mantissa, exponent
}

// whole makes a conversion to a number cut its result toward zero.
func whole(number func(*record.Arena, record.Value) (record.Value, error)) func(*record.Arena, record.Value) (record.Value, error) {
	return func(a *record.Arena, v record.Value) (record.Value, error) {
		n, err := number(a, v)
		if n.Kind() != record.KindFloat {
			return n, err
		}
		if f := n.Float(); math.Abs(f) < 1<<63 {
			return record.Int(int64(f)), nil
		}
		return null, tooLarge(v)
	}
}

func tooLarge(v record.Value) error {
	return fmt.Errorf("%s does not fit a 64-bit whole number", Quote(v))
}

// ParseNumber reads a decimal number, or returns null. A whole number too large
// for an int is a float that keeps its digits as its spelling.
func ParseNumber(s string) record.Value {
	if n, ok := plainInt(s); ok {
		return record.Int(n)
	}
	body := unsigned(s)
	if body == "" || NumberLength(body) < len(body) {
		return null
	}
	if skipDigits(body, 0) < len(body) {
		f, _ := strconv.ParseFloat(s, 64) // out of range, it is infinite
		return record.Float(f)
	}
	// Asking ParseInt whether it fits would cost an allocation when it does not.
	digits, largest := strings.TrimLeft(body, "0"), "9223372036854775807"
	if s[0] == '-' {
		largest = "9223372036854775808"
	}
	if len(digits) < len(largest) || len(digits) == len(largest) && digits <= largest {
		n, _ := strconv.ParseInt(s, 10, 64)
		return record.Int(n)
	}
	f, _ := strconv.ParseFloat(s, 64)
	switch { // a spelling is JSON, which has neither a plus nor leading zeros
	case s[0] != '-':
		s = digits
	case digits != body:
		s = "-" + digits
	}
	return record.Float(f).Spelled(s)
}

// plainInt reads what nearly all numbers in logs are: a few digits.
func plainInt(s string) (n int64, ok bool) {
	for i := range len(s) {
		if s[i]-'0' >= 10 {
			return 0, false
		}
		n = n*10 + int64(s[i]-'0')
	}
	return n, s != "" && len(s) <= 18
}

// NumberLength returns the length of the unsigned number that s starts with.
func NumberLength(s string) int {
	n := skipDigits(s, 0)
	if n < len(s) && s[n] == '.' {
		if n = skipDigits(s, n+1); n == 1 {
			return 0
		}
	}
	if n > 0 && n < len(s) && s[n]|0x20 == 'e' {
		start := len(s) - len(unsigned(s[n+1:]))
		if end := skipDigits(s, start); end > start {
			return end
		}
	}
	return n
}

func skipDigits(s string, i int) int {
	for i < len(s) && s[i]-'0' < 10 {
		i++
	}
	return i
}

func unsigned(s string) string {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[1:]
	}
	return s
}

// trimControls is Java's trim: it drops everything up to and including the space.
func trimControls(s string) string {
	for s != "" && s[0] <= ' ' {
		s = s[1:]
	}
	for s != "" && s[len(s)-1] <= ' ' {
		s = s[:len(s)-1]
	}
	return s
}

// float returns an int or a float as a float.
func float(v record.Value) float64 {
	if v.Kind() == record.KindInt {
		return float64(v.Int())
	}
	return v.Float()
}
