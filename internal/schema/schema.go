// Package schema reads an Avro schema as a tree of types, and makes values conform to it.
package schema

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/twmb/avro"

	"sluice/component"
	"sluice/internal/suggest"
	"sluice/record"
)

// Schema is an Avro schema. It is safe for concurrent use.
type Schema struct {
	JSON string // as the user wrote it, for writers
	Root *Type

	// Untyped says that the input is all text, so that a union takes its
	// first branch that can read a value, even if a later one is string.
	Untyped bool

	// Content, if set, is the field that takes a lone value where a record is declared.
	Content string
}

// Kind is what a Type holds.
type Kind uint8

// Avro's types, and the logical types that change how a value is read.
const (
	Null Kind = iota
	Boolean
	Int
	Long
	Float
	Double
	Decimal
	String
	Bytes
	Fixed
	Enum
	Date
	Timestamp
	Record
	Array
	Map
	Union
)

var kindNames = []string{
	"null", "boolean", "int", "long", "float", "double", "decimal", "string", "bytes", "fixed", "enum",
	"date", "timestamp", "record", "array", "map", "union",
}

func (k Kind) String() string { return kindNames[k] }

// Type is one node of a schema. A recursive schema makes a cycle. Null is no
// branch of a union but sets Nullable, so ["null", "long"] is of kind Long.
type Type struct {
	Kind     Kind
	Nullable bool

	Fields   []Field       // of a record
	Items    *Type         // of an array or a map
	Branches []*Type       // of a union
	Symbols  []string      // of an enum
	Size     int           // of a fixed
	Unit     time.Duration // of a timestamp

	Precision, Scale int // of a decimal
}

// Field is one field of a record.
type Field struct {
	Name    string
	Aliases []string
	Type    *Type
	Default record.Value // null if it has none
}

// Load reads the schema that an option holds: the name of one in the config, a
// file's path, or the schema itself. It returns nil if the option is not set.
func Load(doc component.Document, env component.Env) (*Schema, error) {
	if doc == "" {
		return nil, nil
	}
	named, isName := env.Schemas[string(doc)]
	if isName {
		doc = named
	}
	text, err := env.Read(doc)
	if errors.Is(err, fs.ErrNotExist) && !isName {
		return nil, fmt.Errorf("there is no schema or file called %q%s", doc, suggest.Hint(string(doc), slices.Sorted(maps.Keys(env.Schemas))))
	} else if err != nil {
		return nil, err
	}
	return Parse(text)
}

// Parse reads a schema from JSON. It accepts names that Avro forbids, since
// logs have fields such as user-agent.
func Parse(text string) (*Schema, error) {
	parsed, err := avro.Parse(text, avro.WithLaxNames(func(string) error { return nil }))
	if err != nil {
		return nil, fmt.Errorf("not a valid Avro schema: %s", strings.TrimPrefix(err.Error(), "avro: "))
	}
	b := builder{named: map[string]*Type{}}
	s := &Schema{JSON: text, Root: b.build(parsed.Root(), "")}
	return s, b.err
}

// Names returns the names of the fields, if the schema is a record.
func (s *Schema) Names() []string {
	names := make([]string, len(s.Root.Fields))
	for i, f := range s.Root.Fields {
		names[i] = f.Name
	}
	return names
}

type builder struct {
	named map[string]*Type // by full name
	err   error
}

var timestampUnits = map[string]time.Duration{
	"timestamp-millis": time.Millisecond, "timestamp-micros": time.Microsecond, "timestamp-nanos": time.Nanosecond,
}

func (b *builder) build(n *avro.SchemaNode, namespace string) *Type {
	if len(n.Branches) > 0 {
		return b.union(n, namespace)
	}
	t := &Type{Symbols: n.Symbols, Size: n.Size, Precision: n.Precision, Scale: n.Scale}
	switch n.Type {
	case "record", "error", "enum", "fixed":
		namespace = n.Namespace
		b.named[fullName(n.Name, namespace)] = t
	case "null", "boolean", "int", "long", "float", "double", "string", "bytes", "array", "map", "union":
	default:
		return b.reference(n.Type, namespace)
	}
	t.Unit = timestampUnits[strings.TrimPrefix(n.LogicalType, "local-")]
	switch {
	case n.Type == "long" && t.Unit != 0:
		t.Kind = Timestamp
	case n.Type == "int" && n.LogicalType == "date":
		t.Kind = Date
	case n.Precision > 0:
		t.Kind = Decimal
	case n.Type == "array":
		t.Kind, t.Items = Array, b.build(n.Items, namespace)
	case n.Type == "map":
		t.Kind, t.Items = Map, b.build(n.Values, namespace)
	case n.Type == "record" || n.Type == "error":
		// The slice has its full length from the start, because a nullable
		// reference to t from inside it copies t.
		t.Kind, t.Fields = Record, make([]Field, len(n.Fields))
		for i, f := range n.Fields {
			if f.Name == "" {
				b.err = fmt.Errorf("field %d of the record %q has no name", i+1, n.Name)
			}
			t.Fields[i] = Field{f.Name, f.Aliases, b.build(&f.Type, namespace), valueOf(f.Default)}
			if unscaled, ok := f.Default.([]byte); ok && t.Fields[i].Type.Kind == Decimal {
				t.Fields[i].Default = decimalOf(unscaled, t.Fields[i].Type.Scale)
			}
		}
	default:
		t.Kind = Kind(slices.Index(kindNames, n.Type))
	}
	return t
}

func (b *builder) reference(name, namespace string) *Type {
	for _, full := range []string{fullName(name, namespace), name} {
		if t := b.named[full]; t != nil {
			return t
		}
	}
	b.err = fmt.Errorf("the schema uses the type %q before it defines it", name)
	return new(Type)
}

func fullName(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}

func (b *builder) union(n *avro.SchemaNode, namespace string) *Type {
	t := &Type{Kind: Union}
	for i := range n.Branches {
		if branch := b.build(&n.Branches[i], namespace); branch.Kind != Null {
			t.Branches = append(t.Branches, branch)
		}
	}
	nullable := len(t.Branches) < len(n.Branches)
	if len(t.Branches) == 1 {
		*t = *t.Branches[0]
	}
	t.Nullable = nullable
	return t
}

// valueOf converts a default as package avro gives it.
func valueOf(x any) record.Value {
	switch x := x.(type) {
	case bool:
		return record.Bool(x)
	case int32:
		return record.Int(int64(x))
	case int64:
		return record.Int(x)
	case float32:
		return record.Text(fmt.Sprint(x)) // widening would add digits
	case float64:
		return record.Float(x)
	case string:
		return record.Text(x)
	case []byte:
		return record.Text(string(x))
	case []any:
		items := make([]record.Value, len(x))
		for i, item := range x {
			items[i] = valueOf(item)
		}
		return record.List(items)
	case map[string]any:
		var fields []record.Field
		for _, name := range slices.Sorted(maps.Keys(x)) {
			fields = append(fields, record.Field{Name: name, Value: valueOf(x[name])})
		}
		return record.Map(fields)
	}
	return record.Value{}
}

// decimalOf reads Avro's form of a decimal: its digits in two's complement.
func decimalOf(unscaled []byte, scale int) record.Value {
	n := new(big.Int).SetBytes(unscaled)
	if len(unscaled) > 0 && unscaled[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
	}
	divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return record.Text(new(big.Rat).SetFrac(n, divisor).FloatString(scale))
}
