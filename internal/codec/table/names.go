package table

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Hive's metastore takes 128 characters, and this leaves room for a number.
const maxColumnName = 120

// ColumnNames returns a name for each field that Avro and Hive both take, and no
// two that differ only by case. Fields whose names are legal choose first.
func ColumnNames(fields []string) []string {
	columns, taken := make([]string, len(fields)), map[string]bool{}
	claim := func(i int, name string) bool {
		key := strings.ToLower(name)
		if taken[key] {
			return false
		}
		columns[i], taken[key] = name, true
		return true
	}
	for i, name := range fields {
		if legalName(name) == name {
			claim(i, name)
		}
	}
	for i, name := range fields {
		if name = legalName(name); columns[i] != "" || claim(i, name) {
			continue
		}
		for n := 2; columns[i] == ""; n++ {
			claim(i, fmt.Sprintf("%s_%d", name, n))
		}
	}
	return columns
}

func legalName(name string) string {
	var b []byte
	if name == "" || name[0] >= '0' && name[0] <= '9' {
		b = append(b, '_')
	}
	for _, r := range name {
		switch {
		case r >= utf8.RuneSelf:
			// Names in other scripts would otherwise all come out alike.
			b = fmt.Appendf(b, "_u%04x", r)
		case r >= 'a' && r <= 'z', r >= 'A' && r <= 'Z', r >= '0' && r <= '9':
			b = append(b, byte(r))
		default:
			b = append(b, '_')
		}
	}
	return string(b[:min(len(b), maxColumnName)])
}
