package component

import (
	"slices"
	"strings"

	"sluice/record"
)

// Shape is what is known at load of the records at one point of a flow. It
// settles the default format and CSV columns, and catches misspelt fields.
// Its methods return new shapes and leave the receiver alone.
type Shape struct {
	Fields     []string // the fields that records may have, in order
	Open       bool     // they may have others too, as after a json step
	Attributes bool     // they may have attributes, of any name
}

// LineShape is the shape of lines that no step has parsed.
func LineShape() Shape { return Shape{Fields: []string{record.Message}} }

// IsLine reports whether the records have no field but the message.
func (s Shape) IsLine() bool {
	return !s.Open && len(s.Fields) == 1 && s.Fields[0] == record.Message
}

// Index finds a field as record.Index does, or returns -1.
func (s Shape) Index(name string) int {
	if i := slices.Index(s.Fields, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(s.Fields, func(f string) bool { return strings.EqualFold(f, name) })
}

// MayHave reports whether record.Record.Get could find name in some record.
func (s Shape) MayHave(name string) bool {
	for i := range len(name) {
		if name[i] == '.' && s.Index(name[:i]) >= 0 {
			return true
		}
	}
	return s.Open || s.Attributes || s.Index(name) >= 0
}

// With adds names at the end, unless they are there already.
func (s Shape) With(names ...string) Shape {
	s.Fields = slices.Clone(s.Fields)
	for _, name := range names {
		if !slices.Contains(s.Fields, name) {
			s.Fields = append(s.Fields, name)
		}
	}
	return s
}

// Replace puts names where the field old is, or at the end if there is none.
// Fields that had those names are gone.
func (s Shape) Replace(old string, names ...string) Shape {
	before, after := s.Fields, []string(nil)
	if i := s.Index(old); i >= 0 {
		before, after = s.Fields[:i], s.Fields[i+1:]
	}
	s.Fields = slices.DeleteFunc(slices.Clone(before), func(f string) bool { return slices.Contains(names, f) })
	return s.With(names...).With(after...)
}

// Union returns the shape of records that have either shape.
func (s Shape) Union(other Shape) Shape {
	s = s.With(other.Fields...)
	s.Open = s.Open || other.Open
	s.Attributes = s.Attributes || other.Attributes
	return s
}
