package table

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"

	"sluice/internal/schema"
)

// parquetSchema maps Avro's types as parquet-avro does, and sets each node's leaves.
func parquetSchema(root *node) (*parquet.Schema, error) {
	var m parquetMapper
	mapped := m.node(root)
	if m.err != nil {
		return nil, m.err
	}
	return parquet.NewSchema("record", mapped), nil
}

type parquetMapper struct {
	open []*group // the records that the walk is inside
	err  error
}

func (m *parquetMapper) node(n *node) parquet.Node {
	var mapped parquet.Node
	switch n.Kind {
	case schema.Record:
		mapped, n.leaves = m.record(n.group)
	case schema.Union:
		members := make([]field, len(n.branches))
		for i, branch := range n.branches {
			members[i] = field{fmt.Sprint("member", i), branch}
		}
		mapped, n.leaves = m.group(members, parquet.Optional)
	case schema.Array:
		mapped = parquet.List(m.node(n.items))
		n.leaves = n.items.leaves
	case schema.Map:
		mapped = parquet.Map(parquetText(), m.node(n.items))
		n.leaves = 1 + n.items.leaves
	default:
		mapped, n.leaves = parquetLeaf(n), 1
	}
	if n.Nullable || n.Kind == schema.Null {
		return parquet.Optional(mapped)
	}
	return mapped
}

func (m *parquetMapper) record(g *group) (parquet.Node, int) {
	if slices.Contains(m.open, g) {
		m.err = errors.New("a Parquet file cannot have a record that contains itself")
		return parquet.Group{}, 0
	}
	m.open = append(m.open, g)
	defer func() { m.open = m.open[:len(m.open)-1] }()
	return m.group(g.fields, func(n parquet.Node) parquet.Node { return n })
}

func (m *parquetMapper) group(fields []field, wrap func(parquet.Node) parquet.Node) (_ parquet.Node, leaves int) {
	if len(fields) == 0 {
		m.err = errors.New("a Parquet file cannot have a record without fields, or a union of null alone")
	}
	g := orderedGroup{Group: parquet.Group{}}
	for _, f := range fields {
		mapped := wrap(m.node(f.node))
		g.Group[f.name], leaves = mapped, leaves+f.leaves
		g.fields = append(g.fields, parquet.Group{f.name: mapped}.Fields()...)
	}
	return g, leaves
}

// orderedGroup keeps its fields in our order. A parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func parquetText() parquet.Node { return parquet.Encoded(parquet.String(), &parquet.RLEDictionary) }

func parquetLeaf(n *node) parquet.Node {
	switch n.Kind {
	case schema.Boolean:
		return parquet.Leaf(parquet.BooleanType)
	case schema.Int:
		return parquet.Leaf(parquet.Int32Type)
	case schema.Long:
		return parquet.Leaf(parquet.Int64Type)
	case schema.Float:
		return parquet.Leaf(parquet.FloatType)
	case schema.Double:
		return parquet.Leaf(parquet.DoubleType)
	case schema.Decimal:
		return parquet.Decimal(n.Scale, n.Precision, parquet.FixedLenByteArrayType(n.size))
	case schema.Bytes: // the default encoding is one that older readers lack
		return parquet.Encoded(parquet.Leaf(parquet.ByteArrayType), &parquet.Plain)
	case schema.Fixed:
		return parquet.Leaf(parquet.FixedLenByteArrayType(n.size))
	case schema.Date:
		return parquet.Date()
	case schema.Timestamp:
		units := map[time.Duration]parquet.TimeUnit{
			time.Millisecond: parquet.Millisecond, time.Microsecond: parquet.Microsecond, time.Nanosecond: parquet.Nanosecond,
		}
		return parquet.TimestampAdjusted(units[n.Unit], !n.local)
	}
	return parquetText()
}
