package codec

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice/component"
	"sluice/record"
)

func (o Output) csv(scope *component.Scope) (Format, error) {
	refs := make([]*component.Ref, len(o.Columns))
	var errs []error
	for i, name := range o.Columns {
		var err error
		refs[i], err = scope.Ref(name)
		errs = append(errs, component.InOption(err, "columns", i))
	}
	shape := scope.Shape
	begin := func(in []*record.Record, arena *record.Arena) (string, appendRecord) {
		t := &csvTable{columns: o.Columns, refs: refs, escape: o.EscapeFormulas, arena: arena}
		if len(refs) == 0 {
			t.discover(shape, in)
		}
		return t.header(), t.appendRow
	}
	return Format{".csv", nil, begin}, errors.Join(errs...)
}

// csvTable writes one run of records.
type csvTable struct {
	columns []string
	refs    []*component.Ref // if the user listed the columns
	index   map[string]int   // otherwise
	cells   []record.Value
	escape  bool
	arena   *record.Arena
}

// discover makes a column of each field that the records may have. If the shape
// is open, that is those they do have, and AlignCSV reconciles the runs.
func (t *csvTable) discover(shape component.Shape, in []*record.Record) {
	t.index = make(map[string]int)
	add := func(name string) {
		if _, ok := t.index[name]; !ok {
			t.index[name], t.columns = len(t.columns), append(t.columns, name)
		}
	}
	if shape.Open {
		for _, r := range in {
			for i := range r.Fields {
				if i >= len(t.columns) || t.columns[i] != r.Fields[i].Name {
					add(r.Fields[i].Name)
				}
			}
		}
		return
	}
	for _, name := range shape.Fields {
		add(name)
	}
}

func (t *csvTable) header() string {
	t.cells = make([]record.Value, len(t.columns))
	for i, name := range t.columns {
		t.cells[i] = record.Text(name)
	}
	return string(t.appendCells(nil))
}

func (t *csvTable) appendRow(dst []byte, r *record.Record) ([]byte, error) {
	if len(t.refs) > 0 {
		for i, ref := range t.refs {
			t.cells[i] = ref.Get(r)
		}
		return t.appendCells(dst), nil
	}
	clear(t.cells)
	column := 0
	for _, f := range r.Fields {
		if column >= len(t.columns) || t.columns[column] != f.Name {
			var ok bool
			if column, ok = t.index[f.Name]; !ok {
				return dst, errNoColumn(f.Name)
			}
		}
		t.cells[column] = f.Value
		column++
	}
	return t.appendCells(dst), nil
}

func (t *csvTable) appendCells(dst []byte) []byte {
	start := len(dst)
	for i, v := range t.cells {
		if i > 0 {
			dst = append(dst, ',')
		}
		text := t.arena.TextOf(v)
		dst = appendCell(dst, text, t.escape && v.Kind() == record.KindText && isFormula(text))
	}
	return endRow(dst, start)
}

// endRow keeps a row of one empty cell from looking like a blank line.
func endRow(dst []byte, start int) []byte {
	if len(dst) == start {
		dst = append(dst, `""`...)
	}
	return append(dst, '\n')
}

var needsQuotes = [256]bool{',': true, '"': true, '\n': true, '\r': true}

func appendCell(dst []byte, text string, escape bool) []byte {
	quoted := false
	for i := 0; i < len(text) && !quoted; i++ {
		quoted = needsQuotes[text[i]]
	}
	if quoted {
		dst = append(dst, '"')
	}
	if escape {
		dst = append(dst, '\'')
	}
	if !quoted {
		return append(dst, text...)
	}
	for part := range strings.SplitAfterSeq(text, `"`) {
		if dst = append(dst, part...); strings.HasSuffix(part, `"`) {
			dst = append(dst, '"')
		}
	}
	return append(dst, '"')
}

// isFormula leaves numbers and a lone sign alone: logs are full of them.
func isFormula(text string) bool {
	if text == "" || strings.IndexByte("=@+-\t\r", text[0]) < 0 || text == "-" || text == "+" {
		return false
	}
	_, err := strconv.ParseFloat(text, 64)
	return err != nil
}

func errNoColumn(name string) error {
	return fmt.Errorf("the CSV header is already written and has no column %q; list the columns, or start a new file", name)
}

// AlignCSV returns the rows of c in the columns of header, which is what their
// file already starts with. A row with a value that has no place there is
// rejected. A chunk that is not CSV, or has that header, is returned as it is.
func AlignCSV(c *component.Chunk, header string, reject func(row int, err error)) *component.Chunk {
	if c.Header == "" || c.Header == header || IsContainer(c.Header) {
		return c
	}
	from, to := splitRow(nil, []byte(c.Header)), splitRow(nil, []byte(header))
	target := make([]int, len(from))
	for i, name := range from {
		target[i] = indexCell(to, name)
	}
	aligned := &component.Chunk{Dest: c.Dest, Header: header, Mark: c.Mark}
	var cells [][]byte
rows:
	for row := range c.Ends {
		clear(to)
		cells = splitRow(cells[:0], c.Records(row, row+1))
		for i, cell := range cells {
			if target[i] >= 0 {
				to[target[i]] = cell
			} else if len(cell) > 0 && string(cell) != `""` {
				reject(row, errNoColumn(string(from[i])))
				continue rows
			}
		}
		aligned.Append(joinRow(to))
	}
	return aligned
}

// WidenHeader returns header with the columns that only other has added at its end.
func WidenHeader(header, other string) string {
	if header == other {
		return header
	}
	columns := splitRow(nil, []byte(header))
	for _, name := range splitRow(nil, []byte(other)) {
		if indexCell(columns, name) < 0 {
			columns = append(columns, name)
		}
	}
	return string(joinRow(columns))
}

func indexCell(cells [][]byte, cell []byte) int {
	return slices.IndexFunc(cells, func(other []byte) bool { return bytes.Equal(other, cell) })
}

func joinRow(cells [][]byte) []byte { return endRow(bytes.Join(cells, []byte{','}), 0) }

// splitRow appends the cells of a row, as they are written, quotes and all.
func splitRow(cells [][]byte, row []byte) [][]byte {
	row = bytes.TrimRight(row, "\r\n")
	start, quoted := 0, false
	for i, c := range row {
		if c == '"' {
			quoted = !quoted
		} else if c == ',' && !quoted {
			cells, start = append(cells, row[start:i]), i+1
		}
	}
	return append(cells, row[start:])
}
