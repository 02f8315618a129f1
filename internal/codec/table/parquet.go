package table

import (
	"io"
	"unsafe"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"sluice/internal/schema"
)

// These bound the writer's memory, in bytes before compression.
const (
	rowGroupSize = 32 << 20 // held compressed
	allPagesSize = 4 << 20  // of one page from each column
	batchSize    = 64 << 10 // of the datums whose values are handed over at once
)

// parquetWriter cuts datums into columns.
type parquetWriter struct {
	out  *parquet.GenericWriter[any]
	root *node

	pageSize int

	in      cursor // over the batch's datums
	columns []parquetColumn
	values  int // in the batch
	grouped int // bytes in the row group
}

type parquetColumn struct {
	values []parquet.Value // of the batch, into which they point
	text   int             // bytes since we last ended its page
}

func newParquetWriter(w io.Writer, l *Layout, compression string) (fileWriter, error) {
	s, err := parquetSchema(l.root)
	if err != nil {
		return nil, err
	}
	codec := map[string]compress.Codec{
		"": &parquet.Snappy, "snappy": &parquet.Snappy, "none": &parquet.Uncompressed, "gzip": &parquet.Gzip, "zstd": &parquet.Zstd,
	}[compression]
	page := min(max(allPagesSize/l.root.leaves, 4<<10), 128<<10)
	out := parquet.NewGenericWriter[any](w, s, parquet.Compression(codec),
		parquet.DataPageVersion(1), // Impala, and older Hive and Spark, read no other
		parquet.DataPageStatistics(false), parquet.PageBufferSize(page), parquet.DictionaryMaxBytes(int64(4*page)))
	return &parquetWriter{out: out, root: l.root, pageSize: page, columns: make([]parquetColumn, l.root.leaves)}, nil
}

func (w *parquetWriter) add(datum []byte) error {
	w.in.data = append(w.in.data, datum...)
	w.value(w.root, place{})
	// One null in a datum can make a value in each of many columns.
	if len(w.in.data)+w.values < batchSize {
		return nil
	}
	return w.flush()
}

func (w *parquetWriter) flush() error {
	w.grouped, w.values = w.grouped+len(w.in.data)+w.values, 0
	for i, out := range w.out.ColumnWriters() {
		if err := w.columns[i].flush(out, w.pageSize); err != nil {
			return err
		}
	}
	if w.in = (cursor{data: w.in.data[:0]}); w.grouped < rowGroupSize {
		return nil
	}
	w.grouped = 0
	return w.out.Flush()
}

func (c *parquetColumn) flush(out *parquet.ColumnWriter, pageSize int) error {
	if len(c.values) == 0 {
		return nil
	}
	_, err := out.WriteRowValues(c.values)
	if c.values = c.values[:0]; err != nil || c.text < 4*pageSize {
		return err
	}
	// The library measures a dictionary only at the end of a page, and a page by
	// its indexes alone. Long texts would fill memory before it looked.
	c.text = 0
	return out.Flush()
}

func (w *parquetWriter) Close() error {
	if err := w.flush(); err != nil {
		return err
	}
	return w.out.Close()
}

// place is where in a row a value goes, in the terms of Parquet's levels.
type place struct {
	column     int // the first that it covers
	definition int // how many optional or repeated things around it are present
	repetition int // the depth of the list in which it starts a new item, or 0
	lists      int // how many lists are around it
}

func (w *parquetWriter) put(v parquet.Value, at place) {
	c := &w.columns[at.column]
	if c.values = append(c.values, v.Level(at.repetition, at.definition, at.column)); v.Kind() == parquet.ByteArray {
		c.text += len(v.ByteArray())
	}
	w.values++
}

func (w *parquetWriter) absent(n *node, at place) {
	for range n.leaves {
		w.put(parquet.Value{}, at)
		at.column++
	}
}

func (w *parquetWriter) value(n *node, at place) {
	branch := 0
	if n.tagged {
		branch = int(w.in.long())
	}
	if n.Kind == schema.Null || n.Nullable && branch == n.null {
		w.absent(n, at)
		return
	}
	if n.Nullable {
		if at.definition++; branch > n.null {
			branch--
		}
	}
	switch n.Kind {
	case schema.Record:
		for _, f := range n.group.fields {
			w.value(f.node, at)
			at.column += f.leaves
		}
	case schema.Union:
		for i, member := range n.branches {
			if present := at; i == branch {
				present.definition++
				w.value(member, present)
			} else {
				w.absent(member, at)
			}
			at.column += member.leaves
		}
	case schema.Array, schema.Map:
		w.items(n, at)
	default:
		w.put(w.scalar(n), at)
	}
}

// items relies on datumEncoder, which puts them all in one block.
func (w *parquetWriter) items(n *node, at place) {
	count := w.in.long()
	if count == 0 {
		w.absent(n, at)
		return
	}
	at.definition++
	at.lists++
	for range count {
		item := at
		if n.Kind == schema.Map {
			w.put(parquet.ByteArrayValue(w.in.bytes()), at)
			item.column++
		}
		w.value(n.items, item)
		at.repetition = at.lists
	}
	w.in.long()
}

func (w *parquetWriter) scalar(n *node) parquet.Value {
	switch n.Kind {
	case schema.Boolean:
		return parquet.BooleanValue(w.in.bool())
	case schema.Int, schema.Date:
		return parquet.Int32Value(int32(w.in.long()))
	case schema.Long, schema.Timestamp:
		return parquet.Int64Value(w.in.long())
	case schema.Float:
		return parquet.FloatValue(w.in.float())
	case schema.Double:
		return parquet.DoubleValue(w.in.double())
	case schema.Fixed, schema.Decimal:
		if n.Kind == schema.Decimal && n.Size == 0 {
			w.in.long() // its length, which is always n.size
		}
		return parquet.FixedLenByteArrayValue(w.in.take(n.size))
	case schema.Enum:
		symbol := n.Symbols[w.in.long()]
		return parquet.ByteArrayValue(unsafe.Slice(unsafe.StringData(symbol), len(symbol)))
	}
	return parquet.ByteArrayValue(w.in.bytes())
}
