package lookup

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"sluice/internal/jsontext"
	"sluice/record"
)

// isJSON is not fooled by a CSV title in brackets.
func isJSON(text string) bool {
	text = strings.TrimSpace(text)
	inner := strings.TrimSpace(text[1:])
	return text[0] == '{' || text[0] == '[' && (inner == "" || strings.ContainsRune(`{["]`, rune(inner[0])))
}

// jsonReader has encoding/json find where each row is, so that a message can
// name its line, and jsontext make values of it.
type jsonReader struct {
	sheet
	text    string
	decoder *json.Decoder
	parser  jsontext.Parser
	arena   record.Arena

	line, counted int // the line at that offset
}

// readJSON reads a list of objects, objects one after another, or one object
// whose keys are the table's.
func readJSON(text, key string) (sheet, error) {
	r := &jsonReader{text: text, decoder: json.NewDecoder(strings.NewReader(text)), line: 1}
	var err error
	switch whole, _, notOne := r.parser.Parse(text, &r.arena); {
	case strings.TrimSpace(text)[0] == '[':
		err = r.enclosed(r.object)
	case notOne == nil && (key == "" || record.Index(whole.Map(), key) < 0): // else it is one row
		err = r.enclosed(func() error { return r.member(cmp.Or(key, "key")) })
	default:
		for err == nil && r.decoder.More() {
			err = r.object()
		}
	}
	if _, end := r.decoder.Token(); err == nil && !errors.Is(end, io.EOF) {
		err = errors.New("there is more after the end of the table")
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return sheet{}, errors.New("its JSON is cut short")
	} else if err != nil {
		return sheet{}, fmt.Errorf("from line %d: %w", r.lineAt(int(r.decoder.InputOffset())), err)
	}
	return r.sheet, nil
}

func (r *jsonReader) lineAt(offset int) int {
	r.line, r.counted = r.line+strings.Count(r.text[r.counted:offset], "\n"), offset
	return r.line
}

// enclosed reads each item between a pair of brackets.
func (r *jsonReader) enclosed(item func() error) error {
	_, err := r.decoder.Token()
	for err == nil && r.decoder.More() {
		err = item()
	}
	if err == nil {
		_, err = r.decoder.Token()
	}
	return err
}

func (r *jsonReader) value() (v record.Value, line int, err error) {
	var raw json.RawMessage
	if err := r.decoder.Decode(&raw); err != nil {
		return v, 0, err
	}
	end := int(r.decoder.InputOffset())
	v, _, err = r.parser.Parse(r.text[end-len(raw):end], &r.arena)
	return v, r.lineAt(end - len(raw)), err
}

func (r *jsonReader) object() error {
	v, line, err := r.value()
	if err == nil && v.Kind() != record.KindMap {
		return fmt.Errorf("a row must be an object, and this is of type %s", v.Kind())
	}
	r.add(line, v.Map())
	return err
}

// member reads "key": {columns}, or "key": value.
func (r *jsonReader) member(keyColumn string) error {
	key, err := r.decoder.Token()
	if err != nil {
		return err
	}
	v, line, err := r.value()
	cells := v.Map()
	if v.Kind() != record.KindMap {
		cells = []record.Field{{Name: "value", Value: v}}
	}
	r.add(line, append([]record.Field{{Name: keyColumn, Value: record.Text(fmt.Sprint(key))}}, cells...))
	return err
}

func (r *jsonReader) add(line int, cells []record.Field) {
	var fields []record.Field
	for _, cell := range cells {
		if findColumn(r.columns, cell.Name) < 0 {
			r.columns = append(r.columns, cell.Name)
		}
		if !cell.Value.IsNull() {
			fields = append(fields, cell)
		}
	}
	r.rows = append(r.rows, row{line, fields})
}
