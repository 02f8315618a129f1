package regex

import (
	"strings"
	"unicode/utf8"
)

// An anchor is a test of a position that consumes nothing.
type anchor uint8

const (
	textStart anchor = iota
	textEnd
	wordBoundary
	notWordBoundary

	// In these, only \n ends a line.
	lineStart
	lineEnd
	lastLineEnd

	// In these, so do \r, \r\n, U+0085, U+2028 and U+2029.
	javaLineStart
	javaLineEnd
	javaLastLineEnd
)

func (a anchor) holds(s string, pos int) bool {
	switch a {
	case textStart:
		return pos == 0
	case textEnd:
		return pos == len(s)
	case wordBoundary, notWordBoundary:
		return (wordBefore(s, pos) != wordAt(s, pos)) == (a == wordBoundary)
	case lineStart:
		return pos == 0 || pos < len(s) && s[pos-1] == '\n'
	case lineEnd:
		return pos == len(s) || s[pos] == '\n'
	case lastLineEnd:
		return pos == len(s) || s[pos:] == "\n"
	case javaLineStart:
		before, _ := utf8.DecodeLastRuneInString(s[:pos])
		return pos == 0 || pos < len(s) && !notJavaNewline.has(before) && !insideCRLF(s, pos)
	}
	if pos == len(s) {
		return true
	}
	r, size := utf8.DecodeRuneInString(s[pos:])
	last := pos+size == len(s) || s[pos:] == "\r\n"
	return (last || a == javaLineEnd) && !notJavaNewline.has(r) && !insideCRLF(s, pos)
}

// first returns the bytes that may be at a position where a holds.
func (a anchor) first() byteSet {
	switch a {
	case textEnd:
		return bytesOf("").with(endOfText)
	case lineEnd, lastLineEnd:
		return bytesOf("\n").with(endOfText)
	case javaLineEnd, javaLastLineEnd:
		return bytesOf("\n\r\xc2\xe2").with(endOfText)
	}
	return everyByte
}

func insideCRLF(s string, pos int) bool { return pos > 0 && strings.HasPrefix(s[pos-1:], "\r\n") }

var wordClass = newClass(asciiWord)

// To \b, unlike \w, letters beyond ASCII are part of a word in both dialects.
func wordAt(s string, pos int) bool {
	if pos == len(s) {
		return false
	}
	if s[pos] < utf8.RuneSelf {
		return wordClass.pass[s[pos]]
	}
	r, _ := utf8.DecodeRuneInString(s[pos:])
	return unicodeWord().has(r)
}

func wordBefore(s string, pos int) bool { return pos > 0 && wordAt(s, charBefore(s, pos)) }

// charBefore returns where the character that ends at pos starts.
func charBefore(s string, pos int) int {
	_, size := utf8.DecodeLastRuneInString(s[:pos])
	return pos - size
}

// atCharStart reports whether pos is not inside a character. A byte that is
// not valid UTF-8 is a character by itself.
func atCharStart(s string, pos int) bool {
	if pos == len(s) || utf8.RuneStart(s[pos]) {
		return true
	}
	for i := pos - 1; i >= max(0, pos-utf8.UTFMax+1); i-- {
		if utf8.RuneStart(s[i]) {
			_, size := utf8.DecodeRuneInString(s[i:])
			return i+size <= pos
		}
	}
	return true
}
