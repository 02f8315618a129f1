package flume

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"sluice/internal/config"
)

// property is one entry of a Java properties file.
type property struct {
	key, value string
	line       int // where it starts
	read       bool
}

const blanks = " \t\f"

var lineEnd = regexp.MustCompile(`\r\n|\r|\n`)

// parseProperties returns the entries in order, repeated keys included. The
// text is UTF-8 if it can be, and otherwise ISO-8859-1.
func parseProperties(data []byte) (entries []*property, problems config.Problems) {
	if !utf8.Valid(data) {
		data, _ = charmap.ISO8859_1.NewDecoder().Bytes(data) // every byte is a character
	}
	lines := lineEnd.Split(strings.TrimPrefix(string(data), "\ufeff"), -1)
	for i := 0; i < len(lines); i++ {
		start, line := i+1, strings.TrimLeft(lines[i], blanks)
		if line == "" || line == `\` || line[0] == '#' || line[0] == '!' {
			continue
		}
		var joined strings.Builder
		for continues(line) {
			joined.WriteString(line[:len(line)-1])
			if line = ""; i+1 < len(lines) {
				i++
				line = strings.TrimLeft(lines[i], blanks)
			}
		}
		key, value := splitEntry(joined.String() + line)
		key, keyOK := unescape(key)
		value, valueOK := unescape(value)
		if keyOK && valueOK {
			entries = append(entries, &property{key: key, value: value, line: start})
		} else {
			problems = append(problems, config.Problem{Line: start, Column: 1,
				Message: fmt.Sprintf(`%s must be followed by four hex digits; write a backslash as \\`, `\u`)})
		}
	}
	return entries, problems
}

// continues reports whether line ends in a backslash that is not itself escaped.
func continues(line string) bool { return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 }

func splitEntry(line string) (key, value string) {
	for i := 0; i < len(line); i++ {
		if line[i] == '\\' {
			i++
		} else if strings.IndexByte("=:"+blanks, line[i]) >= 0 {
			value = strings.TrimLeft(line[i:], blanks)
			if value != "" && (value[0] == '=' || value[0] == ':') {
				value = strings.TrimLeft(value[1:], blanks)
			}
			return line[:i], value
		}
	}
	return line, ""
}

// unescape works in UTF-16, so that two \u escapes can make one character.
func unescape(s string) (string, bool) {
	if !strings.Contains(s, `\`) {
		return s, true
	}
	var units []uint16
	for rest := []rune(s); len(rest) > 0; rest = rest[1:] {
		r := rest[0]
		if r == '\\' && len(rest) > 1 {
			rest = rest[1:]
			r = rest[0]
			if i := strings.IndexRune("tnrf", r); i >= 0 {
				r = rune("\t\n\r\f"[i])
			} else if r == 'u' {
				unit, err := strconv.ParseUint(string(rest[1:min(5, len(rest))]), 16, 16)
				if err != nil || len(rest) < 5 {
					return "", false
				}
				units, rest = append(units, uint16(unit)), rest[4:]
				continue
			}
		}
		units = utf16.AppendRune(units, r)
	}
	return string(utf16.Decode(units)), true
}
