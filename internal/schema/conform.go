package schema

import (
	"fmt"
	"slices"
	"strings"

	"sluice/internal/jsontext"
	"sluice/record"
)

// Conform returns v with the declared types, and with each record's fields in
// the declared order. A missing field gets its default, or null. Fields that
// the schema lacks are kept, after the others. What conforms already is shared
// with v, not copied.
func (s *Schema) Conform(v record.Value, arena *record.Arena) (record.Value, error) {
	c := conformer{Schema: s, arena: arena}
	v = c.value(s.Root, v)
	return v, c.err
}

// A conformer's methods return their argument itself if it conforms, which ==
// detects without a look inside.
type conformer struct {
	*Schema
	arena *record.Arena
	depth int
	err   error
}

// mismatch is a value that cannot be converted.
type mismatch struct {
	path, value, want string
}

func (m *mismatch) Error() string {
	if m.path == "" {
		return fmt.Sprintf("the schema expects %s, and this is %s", m.want, m.value)
	}
	return fmt.Sprintf("the schema expects %s in field %q, which holds %s", m.want, strings.TrimPrefix(m.path, "."), m.value)
}

func (c *conformer) fail(t *Type, v record.Value) record.Value {
	const maxQuoted = 100
	quoted := string(v.AppendJSON(nil))
	if len(quoted) > maxQuoted {
		quoted = strings.ToValidUTF8(quoted[:maxQuoted], "") + "..."
	}
	c.err = &mismatch{value: quoted, want: t.describe()}
	return record.Value{}
}

// failedIn adds the next outer part to the path in the error.
func (c *conformer) failedIn(format string, part any) record.Value {
	if m, ok := c.err.(*mismatch); ok { //nolint:errorlint // it is never wrapped here
		m.path = fmt.Sprintf(format, part) + m.path
	}
	return record.Value{}
}

func (t *Type) describe() string {
	switch t.Kind {
	case Enum:
		return "one of " + strings.Join(t.Symbols, ", ")
	case Fixed:
		return fmt.Sprintf("%d bytes", t.Size)
	case Union:
		var names []string
		for _, branch := range t.Branches {
			names = append(names, branch.describe())
		}
		return strings.Join(names, " or ")
	case Int, Array:
		return "an " + t.Kind.String()
	}
	return "a " + t.Kind.String()
}

// plain reports whether v conforms at a glance, as most values in a log do.
func (t *Type) plain(v record.Value) bool {
	return t.Kind == String && v.Kind() == record.KindText || v.IsNull()
}

func (c *conformer) value(t *Type, v record.Value) record.Value {
	if t.plain(v) {
		return v
	}
	// Wrapping a lone value could go round a recursive schema for ever.
	if c.depth++; c.depth > 4*jsontext.MaxDepth {
		c.err = fmt.Errorf("the schema nests a value more than %d deep", jsontext.MaxDepth)
		return record.Value{}
	}
	switch t.Kind {
	case Record:
		v = c.record(t, v)
	case Array:
		v = c.array(t, v)
	case Map:
		v = c.entries(t, v)
	case Union:
		v = c.union(t, v)
	default:
		if converted, ok := t.scalar(v, c.arena); ok {
			v = converted
		} else {
			v = c.fail(t, v)
		}
	}
	c.depth--
	return v
}

func (c *conformer) record(t *Type, v record.Value) record.Value {
	given := v.Map()
	if v.Kind() != record.KindMap {
		if c.Content == "" || v.Kind() == record.KindList {
			return c.fail(t, v)
		}
		given = append(c.arena.Fields(1), record.Field{Name: c.Content, Value: v})
	}
	var fields []record.Field // nil until one differs from what was given
	found := 0
	for i := range t.Fields {
		f, at := &t.Fields[i], i
		inPlace := i < len(given) && given[i].Name == f.Name
		if !inPlace {
			at = f.find(given)
		}
		value := f.Default
		if at >= 0 {
			if found++; !given[at].Value.IsNull() || f.Type.Nullable {
				value = given[at].Value
			}
		}
		if !f.Type.plain(value) {
			if value = c.value(f.Type, value); c.err != nil {
				return c.failedIn(".%s", f.Name)
			}
		}
		if fields == nil {
			if inPlace && value == given[i].Value {
				continue
			}
			fields = append(c.arena.Fields(len(t.Fields)+len(given)), given[:i]...)
		}
		fields = append(fields, record.Field{Name: f.Name, Value: value})
	}
	if fields == nil {
		return record.Map(given)
	}
	for i := 0; i < len(given) && found < len(given); i++ {
		if !t.takes(given, i) {
			fields = append(fields, given[i])
		}
	}
	return record.Map(fields)
}

// find returns the position in given of f, or else of one of its aliases, or -1.
func (f *Field) find(given []record.Field) int {
	at := record.IndexExact(given, f.Name)
	for i := 0; at < 0 && i < len(f.Aliases); i++ {
		at = record.IndexExact(given, f.Aliases[i])
	}
	return at
}

// takes reports whether one of the record's fields gets its value from given[at].
func (t *Type) takes(given []record.Field, at int) bool {
	for i := range t.Fields {
		f := &t.Fields[i]
		if f.Name == given[at].Name || slices.Contains(f.Aliases, given[at].Name) && f.find(given) == at {
			return true
		}
	}
	return false
}

func (c *conformer) array(t *Type, v record.Value) record.Value {
	items, owned := v.List(), v.Kind() != record.KindList
	if owned {
		items = append(c.arena.Values(1), v)
	}
	for i, item := range items {
		value := c.value(t.Items, item)
		if c.err != nil {
			return c.failedIn("[%d]", i)
		}
		if value != item {
			if !owned {
				items, owned = append(c.arena.Values(len(items)), items...), true
			}
			items[i] = value
		}
	}
	return record.List(items)
}

func (c *conformer) entries(t *Type, v record.Value) record.Value {
	if v.Kind() != record.KindMap {
		return c.fail(t, v)
	}
	fields := c.arena.Fields(len(v.Map()))
	for _, f := range v.Map() {
		if f.Value = c.value(t.Items, f.Value); c.err != nil {
			return c.failedIn(".%s", f.Name)
		}
		fields = append(fields, f)
	}
	return record.Map(fields)
}

// union takes a scalar branch that v is of already, else the first that it
// converts to. Among the other branches it picks one and never goes back, which
// could take exponential time.
func (c *conformer) union(t *Type, v record.Value) record.Value {
	var first record.Value
	for _, branch := range t.Branches {
		converted, ok := branch.scalar(v, c.arena)
		if ok && (c.Untyped || converted.Kind() == v.Kind()) {
			return converted
		}
		if ok && first.IsNull() {
			first = converted
		}
	}
	if !first.IsNull() {
		return first
	}
	var best *Type
	bestFit := 0
	for _, branch := range t.Branches {
		if fit := branch.fit(v); fit > bestFit {
			best, bestFit = branch, fit
		}
	}
	if best == nil {
		return c.fail(t, v)
	}
	return c.value(best, v)
}

// fit says how well a container suits v, with 0 for not at all.
func (t *Type) fit(v record.Value) int {
	switch isMap := v.Kind() == record.KindMap; {
	case t.Kind == Array:
		return 1
	case t.Kind == Map && isMap:
		return 3
	case t.Kind == Record && isMap:
		fit := 2
		for i := range t.Fields {
			if t.Fields[i].find(v.Map()) >= 0 {
				fit += 2
			}
		}
		return fit
	}
	return 0
}
