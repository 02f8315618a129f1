package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/twmb/avro/ocf"
)

// This file reads files back with the libraries, into plain maps, slices and scalars.

type tester interface {
	Helper()
	Fatal(...any)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func readBack(t tester, format string, file []byte) []any {
	t.Helper()
	read := readAvro
	if format == Parquet {
		read = readParquet
	}
	rows, err := read(file)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func readAvro(file []byte) (rows []any, err error) {
	r, err := ocf.NewReader(bytes.NewReader(file))
	for err == nil {
		var row any
		if err = r.Decode(&row); err == nil {
			rows = append(rows, row)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return rows, err
}

func readParquet(file []byte) (rows []any, err error) {
	f, err := parquet.OpenFile(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, err
	}
	r := parquet.NewReader(f)
	for range f.NumRows() {
		row := make([]parquet.Row, 1)
		if n, err := r.ReadRows(row); n == 0 {
			return nil, err
		}
		var a assembler
		row[0].Range(func(_ int, values []parquet.Value) bool {
			a.columns = append(a.columns, values)
			return true
		})
		rows = append(rows, a.value(f.Root(), 0, 0))
	}
	return rows, nil
}

// assembler puts a row together from its levels. The library does that only for Go types that fit.
type assembler struct{ columns [][]parquet.Value }

func leavesOf(c *parquet.Column) (leaves []int) {
	if c.Leaf() {
		return []int{c.Index()}
	}
	for _, child := range c.Columns() {
		leaves = append(leaves, leavesOf(child)...)
	}
	return leaves
}

// missing steps over c if it is not defined to that level.
func (a *assembler) missing(c *parquet.Column, level int) bool {
	leaves := leavesOf(c)
	if a.columns[leaves[0]][0].DefinitionLevel() >= level {
		return false
	}
	for _, leaf := range leaves {
		a.columns[leaf] = a.columns[leaf][1:]
	}
	return true
}

func (a *assembler) value(c *parquet.Column, definition, lists int) any {
	if c.Optional() {
		if definition++; a.missing(c, definition) {
			return nil
		}
	}
	if c.Leaf() {
		v := a.columns[c.Index()][0]
		a.columns[c.Index()] = a.columns[c.Index()][1:]
		return plainValue(v, c.Type().String())
	}
	if repeated := c.Columns()[0]; repeated.Repeated() {
		items := []any{}
		for more := !a.missing(c, definition+1); more; {
			item := a.fields(repeated, definition+1, lists+1)
			if element, ok := item["element"]; ok {
				items = append(items, element)
			} else {
				items = append(items, item)
			}
			rest := a.columns[leavesOf(c)[0]]
			more = len(rest) > 0 && rest[0].RepetitionLevel() == lists+1
		}
		return items
	}
	return a.fields(c, definition, lists)
}

func (a *assembler) fields(c *parquet.Column, definition, lists int) map[string]any {
	fields := map[string]any{}
	for _, child := range c.Columns() {
		fields[child.Name()] = a.value(child, definition, lists)
	}
	return fields
}

func plainValue(v parquet.Value, typ string) any {
	switch v.Kind() {
	case parquet.Boolean:
		return v.Boolean()
	case parquet.Int32:
		return v.Int32()
	case parquet.Int64:
		if strings.Contains(typ, "MICROS") {
			return time.UnixMicro(v.Int64()).UTC()
		}
		return v.Int64()
	case parquet.Float:
		return v.Float()
	case parquet.Double:
		return v.Double()
	case parquet.FixedLenByteArray:
		return fmt.Sprintf("%x", v.ByteArray())
	}
	return string(v.ByteArray())
}

// show writes rows as JSON, with sorted keys and without null fields.
func show(rows []any) string {
	var lines []string
	for _, row := range rows {
		lines = append(lines, string(must(json.Marshal(withoutNulls(row)))))
	}
	return strings.Join(lines, " ")
}

func withoutNulls(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for name, value := range v {
			if v[name] = withoutNulls(value); value == nil {
				delete(v, name)
			}
		}
	case []any:
		for _, item := range v {
			withoutNulls(item)
		}
	}
	return v
}

func openParquet(t *testing.T, file []byte) *parquet.File {
	t.Helper()
	f, err := parquet.OpenFile(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	return f
}
