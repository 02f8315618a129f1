// Package hive describes folders of Parquet files as tables of Hive and Spark.
package hive

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"sluice/internal/codec/table"
)

// Table is an external table.
type Table struct {
	Name       string // table or database.table
	Location   string // a URL
	Partitions []string
	columns    []column
}

// column is a column, or a part of one: a field of a STRUCT, or what an ARRAY or a MAP holds.
type column struct {
	name, kind string
	parts      []column
}

// AddFile adds the columns of a Parquet file to those that the table has.
func (t *Table) AddFile(r io.ReaderAt, size int64) error {
	f, err := parquet.OpenFile(r, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	t.columns, err = merge(t.columns, describe(f.Root()).parts)
	return err
}

// AddEmpty adds the columns that such a file would have. Asking the writer keeps the two in step.
func (t *Table) AddEmpty(file table.File) error {
	var written bytes.Buffer
	if err := file.Write(&written, io.NewSectionReader(strings.NewReader(""), 0, 0)); err != nil {
		return err
	}
	return t.AddFile(bytes.NewReader(written.Bytes()), int64(written.Len()))
}

var physicalKinds = map[parquet.Kind]string{
	parquet.Boolean: "BOOLEAN", parquet.Int32: "INT", parquet.Int64: "BIGINT", parquet.Int96: "TIMESTAMP",
	parquet.Float: "FLOAT", parquet.Double: "DOUBLE", parquet.ByteArray: "BINARY", parquet.FixedLenByteArray: "BINARY",
}

func describe(source *parquet.Column) column {
	c, parts := column{name: source.Name(), kind: "STRUCT"}, source.Columns()
	if source.Leaf() {
		c.kind = physicalKinds[source.Type().Kind()]
	}
	if logical := source.Type().LogicalType(); logical != nil {
		switch value := logical.Value.(type) {
		case *format.StringType:
			c.kind = "STRING"
		case *format.DateType:
			c.kind = "DATE"
		case *format.TimestampType:
			c.kind = "TIMESTAMP"
		case *format.DecimalType:
			c.kind = fmt.Sprintf("DECIMAL(%d,%d)", value.Precision, value.Scale)
		case *format.ListType:
			c.kind = "ARRAY"
		case *format.MapType:
			c.kind = "MAP"
		}
	}
	if c.kind != "STRUCT" && len(parts) == 1 {
		parts = parts[0].Columns() // past the group that repeats
	}
	for _, part := range parts {
		c.parts = append(c.parts, describe(part))
	}
	return c
}

// merge goes by names, in any case, as Hive does.
func merge(have, more []column) (_ []column, err error) {
	for _, c := range more {
		i := slices.IndexFunc(have, func(h column) bool { return strings.EqualFold(h.name, c.name) })
		if i < 0 {
			have = append(have, c)
		} else if have[i].kind != c.kind {
			return nil, fmt.Errorf("%q is %s here and %s in another file, so no table fits both; give the sink a `schema`", c.name, c.kind, have[i].kind)
		} else if have[i].parts, err = merge(have[i].parts, c.parts); err != nil {
			return nil, err
		}
	}
	return have, nil
}

func (c column) typeText() string {
	if len(c.parts) == 0 {
		return c.kind
	}
	parts := make([]string, len(c.parts))
	for i, part := range c.parts {
		if parts[i] = part.typeText(); c.kind == "STRUCT" {
			parts[i] = quoteName(part.name) + ":" + parts[i]
		}
	}
	return c.kind + "<" + strings.Join(parts, ", ") + ">"
}

func quoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// DDL returns the statements that create the table and find its partitions.
func (t *Table) DDL() (string, error) {
	var names, columns, partitions []string
	for name := range strings.SplitSeq(t.Name, ".") {
		if names = append(names, quoteName(name)); name == "" || len(names) > 2 {
			return "", fmt.Errorf("%q is not a table's name: write table or database.table", t.Name)
		}
	}
	for _, c := range t.columns {
		// A table cannot have the name twice, and the folder holds the value.
		if !slices.ContainsFunc(t.Partitions, func(p string) bool { return strings.EqualFold(p, c.name) }) {
			columns = append(columns, "  "+quoteName(c.name)+" "+c.typeText())
		}
	}
	if len(columns) == 0 {
		return "", fmt.Errorf("a table needs a column besides its partitions (%s)", strings.Join(t.Partitions, ", "))
	}
	for _, name := range t.Partitions {
		partitions = append(partitions, quoteName(name)+" STRING")
	}
	name := strings.Join(names, ".")
	text := fmt.Sprintf("CREATE EXTERNAL TABLE IF NOT EXISTS %s (\n%s\n)\n", name, strings.Join(columns, ",\n"))
	var repair string
	if len(partitions) > 0 {
		text, repair = text+"PARTITIONED BY ("+strings.Join(partitions, ", ")+")\n", "\nMSCK REPAIR TABLE "+name+";\n"
	}
	return text + "STORED AS PARQUET\nLOCATION '" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(t.Location) + "';\n" + repair, nil
}
