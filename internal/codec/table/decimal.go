package table

import (
	"strconv"
	"strings"
)

// putDecimal fills the zeros in dst with a number times 10^scale, big-endian in
// two's complement. It works on the digits, so nothing is rounded on the way,
// and reports whether they all fit.
func putDecimal(dst []byte, number string, precision, scale int) bool {
	number, negative := strings.CutPrefix(number, "-")
	zeros := scale // to append, or if negative, to take off
	if e := strings.IndexAny(number, "eE"); e >= 0 {
		exponent, err := strconv.ParseInt(number[e+1:], 10, 32)
		if err != nil {
			return false
		}
		number, zeros = number[:e], zeros+int(exponent)
	}
	whole, fraction, _ := strings.Cut(number, ".")
	if fraction = strings.TrimRight(fraction, "0"); fraction == "" {
		trimmed := strings.TrimRight(whole, "0")
		whole, zeros = trimmed, zeros+len(whole)-len(trimmed)
	}
	zeros -= len(fraction)
	if whole = strings.TrimLeft(whole, "0"); whole == "" {
		fraction = strings.TrimLeft(fraction, "0")
	}
	digits := len(whole) + len(fraction)
	if digits == 0 {
		return true
	} else if zeros < 0 || digits+zeros > precision {
		return false
	}
	for _, part := range [...]string{whole, fraction} {
		for _, c := range []byte(part) {
			if c < '0' || c > '9' {
				return false // NaN or an infinity
			}
			multiplyAdd(dst, 10, uint(c-'0'))
		}
	}
	for range zeros {
		multiplyAdd(dst, 10, 0)
	}
	if negative {
		for i := range dst {
			dst[i] = ^dst[i]
		}
		multiplyAdd(dst, 1, 1)
	}
	return true
}

func multiplyAdd(number []byte, factor, carry uint) {
	for i := len(number) - 1; i >= 0; i-- {
		carry += uint(number[i]) * factor
		number[i], carry = byte(carry), carry>>8
	}
}
