package mask

import "strings"

// Each rule looks around one byte of a text, and returns what it finds there or an empty span.

// emailAt looks around an @.
func emailAt(text string, i int) span {
	start := skip(text, skipBack(text, i, alnum|wide|local), local)
	if start == i {
		return span{}
	}
	end := 0
	for dot, labels := i, 1; dot == i || at(text, dot) == '.'; labels++ {
		first := dot + 1
		if name := skip(text, first, letter|wide); labels > 1 && name-first >= 2 {
			end = name // the last label is letters, so pkg@1.2.3 is no address
		}
		for dot = first; is(text, dot, alnum|wide) || at(text, dot) == '-'; {
			dot++
		}
		if dot == first {
			break
		}
	}
	return span{start, end}
}

// cardAt looks at a digit from 2 to 6, with which the payment networks' numbers
// start and epoch times do not. A number is 13 to 19 digits, whole or in groups.
func cardAt(text string, start int) span {
	end := skip(text, start, digit)
	if n := end - start; n != 4 && (n < 13 || n > 19) || is(text, start-1, digit) {
		return span{}
	}
	if end-start > 4 && (at(text, start-1) == '.' && at(text, start-2) == '0' && !is(text, start-3, alnum) || inHexID(text, start, end)) {
		return span{}
	}
	found, digits, separator := span{}, end-start, at(text, end)
	for digits <= 19 {
		// Those that start with 2 are long, unlike 20260301120000.
		if digits >= 13 && (text[start] != '2' || digits >= 16 && text[start+1] >= '2') && luhn(text[start:end]) {
			found = span{start, end}
		}
		next := skip(text, end+1, digit)
		if at(text, end) != separator || !strings.ContainsRune(" -+.", rune(separator)) || next == end+1 || next-end-1 < 3 && digits < 12 {
			break
		}
		digits, end = digits+next-end-1, next
	}
	return found
}

// inHexID reports whether digits are part of a longer word of hex digits, such as a trace id.
func inHexID(text string, start, end int) bool {
	const longest = 128
	from := max(0, start-longest)
	text, start, end = text[from:min(len(text), end+longest)], start-from, end-from
	first, last := skipBack(text, start, hexDigit), skip(text, end, hexDigit)
	return last-first > end-start && !is(text, first-1, alnum) && !is(text, last, alnum)
}

func luhn(number string) bool {
	sum, double := 0, false
	for i := len(number) - 1; i >= 0; i-- {
		if !is(number, i, digit) {
			continue
		}
		d := int(number[i] - '0')
		if double {
			d = d*2%10 + d/5
		}
		sum, double = sum+d, !double
	}
	return sum%10 == 0
}

// ipv4At looks around what may be the first dot of an address.
func ipv4At(text string, i int) span {
	start := skipBack(text, i, digit)
	if start == i || at(text, start-1) == '.' && is(text, start-2, digit) {
		return span{}
	}
	end := ipv4End(text, start)
	// One more part may be a port. Two make it an OID or a version.
	if port := skip(text, end+1, digit); at(text, end) == '.' && port > end+1 && at(text, port) == '.' && is(text, port+1, digit) {
		return span{}
	}
	return span{start, end}
}

// ipv4End returns the end of the address at i, or 0.
func ipv4End(text string, i int) int {
	for part := 1; ; part++ {
		end := skip(text, i, digit)
		if end == i || end-i > 3 || end-i == 3 && text[i:end] > "255" {
			return 0
		}
		if part == 4 {
			return end
		}
		if at(text, end) != '.' {
			return 0
		}
		i = end + 1
	}
}

// ipv6At looks around what may be the first colon of an address.
func ipv6At(text string, i int) span {
	start := skipBack(text, i, hexDigit)
	if is(text, start-1, letter) {
		return span{}
	}
	end := ipv6End(text, start)
	if end == 0 || !strings.ContainsAny(text[start:end], "0123456789") { // as in Face::add
		return span{}
	}
	return span{start, end}
}

// ipv6End returns the end of the longest address at i, or 0. What follows may be a port.
func ipv6End(text string, i int) (end int) {
	groups, gap := 0, false
	for groups < 8 {
		switch {
		case !gap && strings.HasPrefix(text[i:], "::"):
			if i, gap = i+2, true; !is(text, i, alnum) {
				return i
			}
		case groups > 0 && at(text, i) != ':':
			return end
		case groups > 0:
			i++
		}
		next := skip(text, i, hexDigit)
		if next == i || next-i > 4 || is(text, next, letter) {
			return end
		}
		if at(text, next) == '.' && (gap || groups == 6) {
			if v4 := ipv4End(text, i); v4 > 0 {
				return v4
			}
		}
		if i, groups = next, groups+1; gap || groups == 8 {
			end = i
		}
	}
	return end
}
