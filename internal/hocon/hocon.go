// Package hocon reads HOCON, the configuration syntax of Typesafe Config, and
// keeps the place of every value. It reads no file and no environment variable
// itself: the caller decides, through Options, what a document may reach.
package hocon

import (
	"fmt"
	"slices"
	"strings"
)

// The limits keep a small document from taking all memory or all the stack.
const (
	maxNesting  = 128     // of objects and lists, as written
	maxIncludes = 100     // in all
	maxDepth    = 4096    // of substitutions and merges that wait for one another
	maxValues   = 2 << 20 // that merges and substitutions may handle
	maxText     = 64 << 20
)

// Kind is the type of a Value.
type Kind uint8

// The kinds of value. Parse returns only the exported ones.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Object

	space         // between the pieces of a concatenation
	substitution  // ${path}
	concatenation // of Items
	override      // Items[1] over Items[0], to be merged once both are known
)

func (k Kind) String() string {
	return [...]string{"null", "a boolean", "a number", "text", "a list", "an object"}[min(k, Object)]
}

// Pos is a place in a document. Line and Column count from 1, in characters.
type Pos struct {
	File         string
	Line, Column int
}

func (p Pos) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// Value is one value of a document. What a substitution gives has the place
// where it was defined.
type Value struct {
	Kind Kind
	Pos
	Text   string // of any kind but List and Object; a number as it was spelt
	Items  []*Value
	Fields []Field // in the order of their first mention

	sealed   bool           // an object that replaced something else, and so hides all before it
	index    map[string]int // of Fields
	path     []string       // of a substitution
	prefix   []string       // where the file that holds a substitution was included
	optional bool
}

// Field is one member of an object. Pos is the place of its key.
type Field struct {
	Key string
	Pos
	Value *Value
}

// Get returns the member of an object, or nil. v may be nil.
func (v *Value) Get(key string) *Value {
	if v == nil {
		return nil
	}
	if i, ok := v.index[key]; ok {
		return v.Fields[i].Value
	}
	return nil
}

// Error is a mistake in a document.
type Error struct {
	Pos
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %s", e.Pos, e.Message) }

// Options say what a document may reach outside itself. The zero value allows nothing.
type Options struct {
	// Include returns the name and the text of the file that an include in the
	// file called from names. If it is nil, an include is an error.
	Include func(from, name string) (file, text string, err error)

	// Env is asked for a substitution that the document does not define.
	Env func(name string, optional bool, at Pos) (string, bool)

	// Overrides are texts by dotted path, which take the place of the document's own.
	Overrides map[string]string
}

// Parse reads a document and resolves its substitutions. Its error is an *Error.
func (o Options) Parse(file, text string) (root *Value, err error) {
	defer func() {
		switch e := recover().(type) {
		case nil:
		case *Error:
			root, err = nil, e
		default:
			panic(e)
		}
	}()
	s := &session{Options: o, shapes: map[*Value]*Value{}, shaping: map[*Value]bool{}, filling: map[*Value]bool{}}
	s.root = s.document(file, text, nil, 0)
	paths := make([]string, 0, len(o.Overrides))
	for path := range o.Overrides {
		paths = append(paths, path)
	}
	slices.Sort(paths)
	for _, path := range paths {
		v := &Value{Kind: String, Pos: s.root.Pos, Text: o.Overrides[path]}
		s.root = s.merge(s.root, nest(strings.Split(path, "."), v.Pos, v))
	}
	return s.resolve(s.root), nil
}

// A session is one call of Parse.
type session struct {
	Options
	root *Value

	shapes           map[*Value]*Value
	shaping, filling map[*Value]bool

	includes, depth, values, text int
}

// fail ends the session: Parse recovers.
func fail(at Pos, format string, args ...any) {
	panic(&Error{at, fmt.Sprintf(format, args...)})
}

func (s *session) spend(at Pos, values, text int) {
	if s.values += values; s.values > maxValues {
		fail(at, "with its substitutions written out, the document has too many values")
	}
	if s.text += text; s.text > maxText {
		fail(at, "with its substitutions written out, the document has more than %d MiB of text", maxText>>20)
	}
}

// nest returns the object {a: {b: v}} for the path a.b.
func nest(path []string, at Pos, v *Value) *Value {
	for _, key := range slices.Backward(path) {
		v = &Value{Kind: Object, Pos: at, Fields: []Field{{key, at, v}}, index: map[string]int{key: 0}}
	}
	return v
}

// put gives an object of the caller's own one more member.
func (s *session) put(object *Value, f Field) {
	s.spend(f.Pos, 1, 0)
	if i, ok := object.index[f.Key]; ok {
		object.Fields[i].Value = s.merge(object.Fields[i].Value, f.Value)
		return
	}
	if object.index == nil {
		object.index = map[string]int{}
	}
	object.index[f.Key] = len(object.Fields)
	object.Fields = append(object.Fields, f)
}

// merge returns what a key holds that was given both values. It changes neither.
func (s *session) merge(older, newer *Value) *Value {
	defer s.descend(newer.Pos)()
	switch {
	case newer.Kind < Object || newer.sealed:
		return newer
	case newer.Kind == override:
		return s.merge(s.merge(older, newer.Items[0]), newer.Items[1])
	case newer.Kind != Object || older.Kind > Object:
		return &Value{Kind: override, Pos: newer.Pos, Items: []*Value{older, newer}}
	}
	merged := &Value{Kind: Object, Pos: newer.Pos, sealed: older.sealed || older.Kind != Object}
	for _, f := range slices.Concat(older.Fields, newer.Fields) {
		s.put(merged, f)
	}
	return merged
}

func (s *session) descend(at Pos) (ascend func()) {
	if s.depth++; s.depth > maxDepth {
		fail(at, "values depend on one another more than %d deep", maxDepth)
	}
	return func() { s.depth-- }
}
