package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/twmb/avro"

	"sluice/internal/schema"
	"sluice/record"
)

// Layout is a schema as the writers need it. It is safe for concurrent use.
type Layout struct {
	JSON     string
	root     *node
	declared *schema.Schema // or nil
}

// node is one type. As in package schema, null is no branch of a union.
type node struct {
	*schema.Type      // for its kind and what describes a scalar
	local        bool // a timestamp with no zone
	size         int  // of a fixed or a decimal

	tagged   bool // the schema has a union here, so a datum starts with a branch's number
	null     int  // that of null, if the node is Nullable
	branches []*node
	items    *node
	group    *group

	leaves int // how many Parquet columns it makes
}

// group is the fields of a record.
type group struct {
	fields []field
	index  names
	other  bool // one more field, the last, takes all that the others do not
}

type field struct {
	name string // in the file
	*node
}

// names finds fields by the names that they have in records.
type names struct {
	list []string
	at   map[string]int
}

func (n *names) add(name string) {
	if n.at == nil {
		n.at = map[string]int{}
	}
	n.at[name], n.list = len(n.list), append(n.list, name)
}

// find returns the position of name, or -1. Most records have their fields in
// the same order, so it first looks behind the one that was found before.
func (n *names) find(name string, previous int) int {
	if next := previous + 1; next < len(n.list) && n.list[next] == name {
		return next
	}
	if at, ok := n.at[name]; ok {
		return at
	}
	return -1
}

// Declare returns the layout of files that have exactly the schema s, or says
// why the format cannot have it.
func Declare(s *schema.Schema, format string) (*Layout, error) {
	if s.Root.Kind != schema.Record || s.Root.Nullable {
		return nil, errors.New("the schema of a file must be of type record")
	}
	if format == Avro {
		if _, err := avro.Parse(s.JSON); err != nil {
			return nil, fmt.Errorf("an Avro file cannot have this schema: %s; give the field a legal name, and list the record's name for it under aliases",
				strings.TrimPrefix(err.Error(), "avro: "))
		}
	}
	parsed, err := avro.Parse(s.JSON, avro.WithLaxNames(func(string) error { return nil }))
	if err != nil {
		return nil, err
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(s.JSON)); err != nil {
		return nil, err
	}
	l := &Layout{JSON: compact.String(), root: declarer{}.node(s.Root, parsed.Root()), declared: s}
	if format == Parquet {
		_, err = parquetSchema(l.root)
	}
	return l, err
}

// declarer walks a schema beside its source, which knows the order of a union's
// branches. It holds the records met so far, for references to them.
type declarer map[*schema.Field]*group

func (d declarer) node(t *schema.Type, source *avro.SchemaNode) *node {
	n := &node{Type: t, size: t.Size, tagged: len(source.Branches) > 0}
	var branches []*avro.SchemaNode
	for i := range source.Branches {
		if source.Branches[i].Type == "null" {
			n.null = i
		} else {
			branches = append(branches, &source.Branches[i])
		}
	}
	if len(branches) == 1 {
		source = branches[0]
	}
	switch t.Kind {
	case schema.Union:
		for i, branch := range t.Branches {
			n.branches = append(n.branches, d.node(branch, branches[i]))
		}
	case schema.Array:
		n.items = d.node(t.Items, source.Items)
	case schema.Map:
		n.items = d.node(t.Items, source.Values)
	case schema.Record:
		n.group = d.group(t.Fields, source)
	case schema.Timestamp:
		n.local = strings.HasPrefix(source.LogicalType, "local-")
	case schema.Decimal:
		if n.size == 0 {
			n.size = int(math.Ceil((float64(t.Precision)*math.Log2(10) + 1) / 8))
		}
	}
	return n
}

func (d declarer) group(fields []schema.Field, source *avro.SchemaNode) *group {
	if len(fields) == 0 {
		return new(group)
	}
	if g := d[&fields[0]]; g != nil {
		return g
	}
	g := new(group)
	d[&fields[0]] = g
	for i, f := range fields {
		g.index.add(f.Name)
		g.fields = append(g.fields, field{f.Name, d.node(f.Type, &source.Fields[i].Type)})
	}
	return g
}

// AppendRow appends the row of a record that conforms to the declared schema.
// On an error it appends nothing.
func (l *Layout) AppendRow(dst []byte, fields []record.Field, arena *record.Arena) ([]byte, error) {
	v, err := l.declared.Conform(record.Map(fields), arena)
	if err != nil {
		return dst, err
	}
	e := datumEncoder{beginRow(dst), arena}
	if err := e.value(l.root, v); err != nil {
		return dst, err
	}
	sealRow(e.out[len(dst):])
	return e.out, nil
}
