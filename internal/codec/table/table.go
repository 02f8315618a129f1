// Package table writes Avro container files and Parquet files.
//
// Both need their schema before the first value and are useless until they are
// closed, so writing has two halves. Workers turn each record into a row, which
// stands alone and can be stored. Write then makes one file of any number of rows.
//
// With a declared schema a row is the record's Avro encoding, its datum. Without
// one it carries its own names and types, and Write infers a schema from all the
// rows before it makes datums of them. Parquet's columns are cut from the same
// datums, so what a value becomes is decided in one place.
package table

import (
	"errors"
	"io"

	"sluice/internal/schema"
	"sluice/record"
)

// The formats.
const (
	Avro    = "avro"
	Parquet = "parquet"
)

// File describes a file to write.
type File struct {
	Format      string
	Compression string // none, gzip, snappy or zstd; "" is the format's default
	Schema      string // the JSON of the Layout that made the rows, or "" for those of AppendRow

	// Columns are those of a file that has no rows to infer them from.
	Columns []string
}

// ErrDamaged means that a row is cut off or fails its checksum.
var ErrDamaged = errors.New("the stored rows are damaged")

// fileWriter is the part of writing that differs between the formats.
type fileWriter interface {
	io.Closer
	add(datum []byte) error
}

// Write makes a file of rows, in constant memory. If the error is ErrDamaged,
// the file is complete and holds the rows before the damage.
func (f File) Write(w io.Writer, rows *io.SectionReader) error {
	layout, err := f.layout(rows)
	if err != nil {
		return err
	}
	newWriter := newAvroWriter
	if f.Format == Parquet {
		newWriter = newParquetWriter
	}
	out, err := newWriter(w, layout, f.Compression)
	if err != nil {
		return err
	}
	if f.Schema != "" {
		err = eachRow(rows, out.add)
	} else {
		e := datumEncoder{arena: new(record.Arena)}
		err = eachRecord(rows, e.arena, func(fields []record.Field) error {
			e.out = e.out[:0]
			if err := e.record(layout.root.group, fields); err != nil {
				return err
			}
			return out.add(e.out)
		})
	}
	if closeErr := out.Close(); closeErr != nil && (err == nil || errors.Is(err, ErrDamaged)) {
		return closeErr
	}
	return err
}

func (f File) layout(rows *io.SectionReader) (*Layout, error) {
	if f.Schema == "" {
		return infer(rows, f.Columns)
	}
	s, err := schema.Parse(f.Schema)
	if err != nil {
		return nil, err
	}
	return Declare(s, f.Format)
}
