package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"sluice/internal/schema"
	"sluice/record"
)

// Data can hold any number of names, and each column costs memory and time.
const (
	maxFields      = 1000 // at all depths together
	maxGroupFields = 250  // past this the keys of a nested map are taken for data
	maxDepth       = 16
	maxName        = 255

	otherColumn = "_other"
)

// seen is what the rows have held in one place.
type seen struct {
	kinds   uint // a bit for each record.Kind but null
	wideInt bool // an int that a float would round

	items  *seen
	names  names
	fields []*seen
}

const (
	seenInt   = 1 << record.KindInt
	seenFloat = 1 << record.KindFloat
	seenText  = 1 << record.KindText
)

// isText reports whether only text can hold all that was seen. That is final.
func (s *seen) isText() bool {
	if s.kinds == seenInt|seenFloat {
		return s.wideInt
	}
	return s.kinds == seenText || s.kinds&(s.kinds-1) != 0
}

// size counts the fields below s.
func (s *seen) size() int {
	if s.items != nil {
		return s.items.size()
	}
	size := len(s.fields)
	for _, f := range s.fields {
		size += f.size()
	}
	return size
}

type inference struct {
	root     seen
	fields   int
	overflow bool // some fields of the root have no column
	records  int  // named in the schema so far
}

// infer returns a layout that holds every value of the rows, up to any damage.
func infer(rows *io.SectionReader, columns []string) (*Layout, error) {
	var in inference
	err := eachRecord(rows, new(record.Arena), func(fields []record.Field) error {
		in.addFields(&in.root, fields, 0)
		return nil
	})
	if err != nil && !errors.Is(err, ErrDamaged) {
		return nil, err
	}
	if len(in.root.fields) == 0 {
		if len(columns) == 0 {
			columns = []string{record.Message} // readers refuse a file without any
		}
		for _, name := range columns {
			in.root.names.add(name)
			in.root.fields = append(in.root.fields, new(seen))
		}
	}
	g, source := in.group(&in.root, in.overflow)
	text, err := json.Marshal(source)
	return &Layout{JSON: string(text), root: &node{Type: &schema.Type{Kind: schema.Record}, group: g}}, err
}

func (in *inference) addFields(s *seen, fields []record.Field, depth int) {
	at := -1
	for _, f := range fields {
		if at = s.names.find(f.Name, at); at < 0 {
			full := in.fields >= maxFields || len(f.Name) > maxName
			if depth > 0 && (full || len(s.fields) >= maxGroupFields) {
				in.makeText(s)
				return
			}
			// Once a field was turned away none is added, even if there is room
			// again: its type would not account for the values that went by.
			if depth == 0 && (full || in.overflow) {
				in.overflow = true
				continue
			}
			at = len(s.fields)
			s.names.add(strings.Clone(f.Name))
			s.fields = append(s.fields, new(seen))
			in.fields++
		}
		in.add(s.fields[at], f.Value, depth+1)
	}
}

func (in *inference) add(s *seen, v record.Value, depth int) {
	if s.kinds == seenText || v.IsNull() {
		return
	}
	s.kinds |= 1 << v.Kind()
	s.wideInt = s.wideInt || v.Int() > 1<<53 || v.Int() < -1<<53
	if s.isText() || needsText(v, depth) {
		in.makeText(s)
		return
	}
	switch v.Kind() {
	case record.KindList:
		if s.items == nil {
			s.items = new(seen)
		}
		for _, item := range v.List() {
			in.add(s.items, item, depth+1)
		}
	case record.KindMap:
		in.addFields(s, v.Map(), depth)
	}
}

// needsText reports whether a column of v's own kind could not hold it.
func needsText(v record.Value, depth int) bool {
	switch v.Kind() {
	case record.KindFloat: // it may be a whole number that was too long for an int
		digits := v.Spelling()
		return digits != "" && (math.IsInf(v.Float(), 0) || math.Abs(v.Float()) >= 1<<63 && !strings.ContainsAny(digits, ".eE"))
	case record.KindTime:
		_, ok := ticks(v.Time(), time.Microsecond)
		return !ok
	case record.KindList, record.KindMap:
		return depth > maxDepth
	}
	return false
}

func (in *inference) makeText(s *seen) {
	in.fields -= s.size()
	*s = seen{kinds: seenText}
}

// The parts of an Avro schema's JSON.
type (
	typeSource struct {
		Type        string        `json:"type"`
		LogicalType string        `json:"logicalType,omitempty"`
		Name        string        `json:"name,omitempty"`
		Fields      []fieldSource `json:"fields,omitempty"`
		Items       any           `json:"items,omitempty"`
	}
	fieldSource struct {
		Name    string `json:"name"`
		Type    any    `json:"type"`
		Default any    `json:"default"`
		Doc     string `json:"doc,omitempty"`
	}
)

// node returns the nullable type that holds what was seen, and its source.
func (in *inference) node(s *seen) (*node, any) {
	n := &node{Type: &schema.Type{Kind: schema.String, Nullable: true}, tagged: true}
	var source any
	switch {
	case s.kinds == 1<<record.KindBool:
		n.Kind = schema.Boolean
	case s.kinds == seenInt:
		n.Kind = schema.Long
	case s.kinds&seenFloat != 0:
		n.Kind = schema.Double
	case s.kinds == 1<<record.KindTime:
		n.Kind, n.Unit, source = schema.Timestamp, time.Microsecond, typeSource{Type: "long", LogicalType: "timestamp-micros"}
	case s.items != nil:
		n.items, source = in.node(s.items)
		n.Kind, source = schema.Array, typeSource{Type: "array", Items: source}
	case len(s.fields) > 0:
		n.Kind = schema.Record
		n.group, source = in.group(s, false)
	}
	if source == nil {
		source = n.Kind.String()
	}
	return n, []any{"null", source}
}

func (in *inference) group(s *seen, other bool) (*group, typeSource) {
	in.records++
	g, source := &group{index: s.names, other: other}, typeSource{Type: "record", Name: fmt.Sprint("Record", in.records)}
	given, fields := s.names.list, s.fields
	if other {
		given, fields = append(slices.Clone(given), otherColumn), append(fields, new(seen))
	}
	for i, name := range ColumnNames(given) {
		n, typ := in.node(fields[i])
		f := fieldSource{Name: name, Type: typ}
		if name != given[i] {
			f.Doc = given[i]
		}
		g.fields, source.Fields = append(g.fields, field{name, n}), append(source.Fields, f)
	}
	return g, source
}
