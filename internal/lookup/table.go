// Package lookup reads lookup tables, in CSV or JSON, as people save them.
package lookup

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sluice/internal/suggest"
	"sluice/record"
)

// Query says what is wanted of a table. Names match in any case.
type Query struct {
	Key     string   // the column to index by; by default the first
	Columns []string // to keep, under these spellings; by default all but the key
}

// Table is a table's rows by their keys. It is safe for concurrent use.
type Table struct {
	Key     string   // the name of the key column
	Columns []string // those that were kept
	Unused  []string // the others
	rows    map[string]row
}

type row struct {
	line   int
	fields []record.Field
}

// Row returns the cells of the row with that key, less the empty ones. They must not be changed.
func (t *Table) Row(key string) []record.Field { return t.rows[key].fields }

// Len returns the number of rows.
func (t *Table) Len() int { return len(t.rows) }

// A sheet is what a file says, before it is indexed.
type sheet struct {
	columns []string
	rows    []row
}

// Read parses a file's content. What it starts with says whether it is JSON or CSV.
func Read(data []byte, q Query) (*Table, error) {
	text, err := decode(data)
	if err != nil {
		return nil, err
	}
	var s sheet
	if isJSON(text) {
		s, err = readJSON(text, q.Key)
	} else {
		s, err = readCSV(text)
		if err != nil && (strings.Contains(text, "\n[") || strings.Contains(text, "\n{")) {
			err = fmt.Errorf("%w (it is read as CSV; if it is JSON, remove what stands above the first bracket)", err)
		}
	}
	if err != nil {
		return nil, err
	}
	return s.index(q)
}

func decode(data []byte) (string, error) {
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")) {
		return "", errors.New("it is a workbook or an archive; save the table as CSV")
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return "", err
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for i, line := range strings.Split(text, "\n") {
		if strings.ContainsRune(line, 0) {
			return "", fmt.Errorf("line %d holds a NUL byte; if the table is UTF-16, save it as UTF-8 or with a byte-order mark", i+1)
		}
		if !utf8.ValidString(line) {
			return "", fmt.Errorf("line %d is not UTF-8; save the table as UTF-8", i+1)
		}
	}
	if strings.TrimSpace(text) == "" {
		return "", errors.New("it is empty")
	}
	return text, nil
}

// findColumn finds a name as record.Index does, or returns -1.
func findColumn(columns []string, name string) int {
	if i := slices.Index(columns, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(columns, func(c string) bool { return strings.EqualFold(c, name) })
}

// ColumnError is a name in a Query that the table does not have.
type ColumnError struct {
	Name    string
	Columns []string // that it has
}

func (e *ColumnError) Error() string {
	return fmt.Sprintf("it has no column %q%s", e.Name, suggest.Hint(e.Name, e.Columns))
}

func (s sheet) index(q Query) (*Table, error) {
	if len(s.columns) == 0 {
		return nil, errors.New("it has no rows")
	}
	t := &Table{Key: s.columns[0], Columns: q.Columns, rows: make(map[string]row, len(s.rows))}
	if q.Key != "" {
		i := findColumn(s.columns, q.Key)
		if i < 0 {
			return nil, &ColumnError{q.Key, s.columns}
		}
		t.Key = s.columns[i]
	}
	t.Unused = slices.DeleteFunc(slices.Clone(s.columns), func(c string) bool { return c == t.Key })
	if q.Columns == nil {
		t.Columns = slices.Clone(t.Unused)
	}
	for _, name := range t.Columns {
		if findColumn(s.columns, name) < 0 {
			return nil, &ColumnError{name, s.columns}
		}
		t.Unused = slices.DeleteFunc(t.Unused, func(c string) bool { return strings.EqualFold(c, name) })
	}
	for _, r := range s.rows {
		i := record.Index(r.fields, t.Key)
		if i < 0 {
			continue // no record could find it
		}
		key, kept := strings.TrimSpace(r.fields[i].Value.String()), row{r.line, choose(r.fields, t.Columns)}
		if first, taken := t.rows[key]; !taken {
			t.rows[key] = kept
		} else if record.Map(first.fields).String() != record.Map(kept.fields).String() {
			return nil, fmt.Errorf("lines %d and %d have the same key %q and different values", first.line, r.line, key)
		}
	}
	return t, nil
}

func choose(cells []record.Field, names []string) []record.Field {
	fields := make([]record.Field, 0, len(names))
	for _, name := range names {
		if i := record.Index(cells, name); i >= 0 {
			fields = record.Set(fields, name, cells[i].Value)
		}
	}
	return fields
}
