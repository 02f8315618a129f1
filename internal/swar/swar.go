// Package swar scans text eight bytes at a time, in ordinary integers. For the
// short runs between the quotes of a log line that is faster than a call into
// the assembly behind package bytes.
package swar

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// Load returns s[i:i+8], with s[i] as the lowest byte.
func Load(s string, i int) uint64 {
	// This form is cheap enough that its callers can be inlined in turn.
	return binary.LittleEndian.Uint64(unsafe.Slice(unsafe.StringData(s[i:i+8]), 8))
}

// First returns the position of the first byte that a mask marks. Only the
// first mark of a mask is reliable.
func First(mask uint64) int { return bits.TrailingZeros64(mask) >> 3 }

// Equal marks the bytes of w that are c.
func Equal(w uint64, c byte) uint64 {
	w ^= ones * uint64(c)
	return (w - ones) &^ w & highs
}

// JSONSpecial marks the quotes, backslashes and control bytes in w.
func JSONSpecial(w uint64) uint64 {
	// Flipping one bit moves the quote to just above the control bytes.
	return ((w ^ ones*0x02 - ones*0x21) | (w ^ ones*'\\' - ones)) &^ w & highs
}

// PlainASCII returns the length of the start of s that JSON takes unescaped
// and that is ASCII.
func PlainASCII(s string) int {
	i := 0
	for ; i+8 <= len(s); i += 8 {
		w := Load(s, i)
		if mask := JSONSpecial(w) | w&highs; mask != 0 {
			return i + First(mask)
		}
	}
	for i < len(s) && s[i] >= ' ' && s[i] < 0x80 && s[i] != '"' && s[i] != '\\' {
		i++
	}
	return i
}

// IndexJSONSpecial returns the offset of the first quote, backslash or control
// byte of s from i on, or len(s).
func IndexJSONSpecial(s string, i int) int {
	for ; i+8 <= len(s); i += 8 {
		if mask := JSONSpecial(Load(s, i)); mask != 0 {
			return i + First(mask)
		}
	}
	for i < len(s) && s[i] >= ' ' && s[i] != '"' && s[i] != '\\' {
		i++
	}
	return i
}

// CopyPlainASCII copies s to dst, which is as long, and reports whether all of
// it is as PlainASCII wants it. The last word overlaps the one before, so most
// lengths take the same few branches.
func CopyPlainASCII(dst []byte, s string) bool {
	var w, marks uint64
	switch n := len(s); {
	case n >= 8:
		for i := 0; i < n-8; i += 8 {
			w = Load(s, i)
			binary.LittleEndian.PutUint64(dst[i:], w)
			marks |= JSONSpecial(w) | w
		}
		w = Load(s, n-8)
		binary.LittleEndian.PutUint64(dst[n-8:], w)
	case n >= 4:
		first, last := load32(s, 0), load32(s, n-4)
		binary.LittleEndian.PutUint32(dst, first)
		binary.LittleEndian.PutUint32(dst[n-4:], last)
		w = uint64(first) | uint64(last)<<32
	case n > 0:
		dst[0], dst[n/2], dst[n-1] = s[0], s[n/2], s[n-1]
		w = uint64(s[0]) | uint64(s[n/2])<<8 | uint64(s[n-1])*(ones>>16<<16)
	default:
		return true
	}
	return (marks|JSONSpecial(w)|w)&highs == 0
}

func load32(s string, i int) uint32 {
	s = s[i : i+4]
	return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24
}
