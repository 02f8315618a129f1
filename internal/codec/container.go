package codec

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"sluice/component"
	"sluice/internal/codec/table"
)

// Container says how to make a file in a format that is more than its records
// end to end: parquet, avro, sequence_file, xml or json_array. Chunks in those formats hold rows,
// and have the Container as their Header. So what is in the journal or in an
// unfinished file can be finished whatever the config has come to say.
type Container struct {
	Format      string `json:"container"`
	Version     int    `json:"version"`
	Compression string `json:"compression,omitempty"`
	Root        string `json:"root,omitempty"`   // XML's outer element
	Schema      string `json:"schema,omitempty"` // if one is declared
	Value       string `json:"value,omitempty"`  // the type of a SequenceFile's values

	columns []string // of a table that has no rows
}

// No CSV header starts like this, since a cell that holds a quote starts with one.
const containerPrefix = `{"container":`

// IsContainer reports whether the chunks that have this Header hold a Container's rows.
func IsContainer(header string) bool { return strings.HasPrefix(header, containerPrefix) }

// RejectRows is for a writer that makes no containers, and may be given the
// backlog of one that did. It makes dead letters of c if c holds rows, and says so.
func RejectRows(c *component.Chunk, ledger component.Ledger) bool {
	if !IsContainer(c.Header) {
		return false
	}
	for i := range c.Ends {
		ledger.Reject(c, i, errNeedsFolder)
	}
	return true
}

var errNeedsFolder = errors.New("the record was encoded for a rolled file, and the sink no longer writes those; give it a path that ends in / again, and replay")

func (c *Container) header() string {
	line, _ := json.Marshal(c) // strings and numbers always encode
	return string(line) + "\n"
}

// ContainerOf returns the Container that a chunk's Header describes, or nil.
func ContainerOf(header string) (*Container, error) {
	if !IsContainer(header) {
		return nil, nil
	}
	c := new(Container)
	if err := json.Unmarshal([]byte(header), c); err != nil {
		return nil, errBadHeader
	}
	if c.Version != table.Version {
		return nil, fmt.Errorf("the rows are stored in version %d, and this Sluice reads version %d; let the one that stored them deliver them", c.Version, table.Version)
	}
	return c, nil
}

// IsTable reports whether the format is Avro, Parquet or SequenceFile, which are made from all their rows at once.
func (c *Container) IsTable() bool { return isTable(c.Format) }

func isTable(format string) bool {
	return format == table.Avro || format == table.Parquet || format == sequenceFile
}

// Packing returns the compression around the whole file, or nil. A table packs its own blocks.
func (c *Container) Packing() *Compression {
	if c.IsTable() {
		return nil
	}
	return CompressionNamed(c.Compression)
}

// ErrDamaged means that stored rows are not as they were written.
var ErrDamaged = table.ErrDamaged

var errBadHeader = fmt.Errorf("%w: the line that says what to make of them is unreadable", ErrDamaged)

// Assemble makes a file of a spool: a Container's Header, and then its rows.
// If the error is ErrDamaged, w holds a whole file of the rows before the damage, or nothing.
func Assemble(w io.Writer, spool io.ReaderAt, size int64) error {
	header, err := bufio.NewReader(io.NewSectionReader(spool, 0, size)).ReadString('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	c, err := ContainerOf(header)
	if c == nil {
		return cmp.Or(err, errBadHeader)
	}
	return c.Write(w, io.NewSectionReader(spool, int64(len(header)), size-int64(len(header))))
}

// Write makes a file of rows, in constant memory.
func (c *Container) Write(w io.Writer, rows *io.SectionReader) error {
	if c.Format == sequenceFile {
		return c.writeSequence(w, rows)
	}
	if c.IsTable() {
		return table.File{Format: c.Format, Compression: c.Compression, Schema: c.Schema, Columns: c.columns}.Write(w, rows)
	}
	stream := c.Stream(w)
	if _, err := io.CopyBuffer(stream, rows, make([]byte, 128<<10)); err != nil {
		return err
	}
	return stream.Close()
}

// Stream is Write for rows as they come, if the format is no table. Close ends the file.
func (c *Container) Stream(w io.Writer) io.WriteCloser {
	e := &envelope{w: w, head: "[", skip: len(","), tail: "\n]\n"}
	if c.Format == "xml" {
		e = &envelope{w: w, head: `<?xml version="1.0" encoding="UTF-8"?>` + "\n<" + c.Root + ">\n", tail: "</" + c.Root + ">\n"}
	}
	if packing := c.Packing(); packing != nil {
		e.packer = packing.NewWriter()
		e.packer.Reset(w)
		e.w = e.packer
	}
	return e
}

// envelope puts text around rows.
type envelope struct {
	w          io.Writer
	packer     Packer // or nil
	head, tail string
	skip       int // bytes of the first row, which has nothing to be parted from
}

func (e *envelope) Write(rows []byte) (int, error) {
	if e.head != "" {
		if _, err := io.WriteString(e.w, e.head); err != nil {
			return 0, err
		}
		e.head = ""
	}
	skip := min(e.skip, len(rows))
	e.skip -= skip
	n, err := e.w.Write(rows[skip:])
	return skip + n, err
}

func (e *envelope) Close() error {
	if _, err := io.WriteString(e.w, e.head+e.tail); err != nil || e.packer == nil {
		return err
	}
	return e.packer.Close()
}
