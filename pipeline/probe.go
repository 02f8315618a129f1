package pipeline

import (
	"context"
	"slices"
	"strings"
	"time"

	"sluice/component"
	"sluice/record"
)

// probe is the sink that shows a test what its outputs gave. Each record comes
// as two: its line, and its fields.
type probe struct {
	got map[string][]string // by flow
}

func (p *probe) Build(component.Env) (component.Sink, error) { return p, nil }

func (p *probe) Encoder(scope *component.Scope) (component.Encoder, error) {
	return probeEncoder(scope.Flow), nil
}

type probeEncoder string

func (flow probeEncoder) Encode(in []*record.Record, out *component.Chunks) {
	c := out.To(string(flow), "")
	for _, r := range in {
		for _, v := range []record.Value{record.Text(r.Line()), record.Map(r.Fields)} {
			c.Data = sorted(v).AppendJSON(c.Data)
			out.End(c, r)
		}
	}
}

// sorted orders every map by name, since a test's order of fields means nothing.
func sorted(v record.Value) record.Value {
	switch v.Kind() {
	case record.KindMap:
		fields := slices.Clone(v.Map())
		for i := range fields {
			fields[i].Value = sorted(fields[i].Value)
		}
		slices.SortFunc(fields, func(a, b record.Field) int { return strings.Compare(a.Name, b.Name) })
		return record.Map(fields)
	case record.KindList:
		items := slices.Clone(v.List())
		for i := range items {
			items[i] = sorted(items[i])
		}
		return record.List(items)
	case record.KindFloat:
		return record.Float(v.Float()) // 1.50 is 1.5
	default:
		return v
	}
}

func (p *probe) Open(context.Context, component.Ledger) (component.Writer, error) {
	p.got = map[string][]string{}
	return p, nil
}

func (p *probe) Write(_ context.Context, chunks []*component.Chunk) error {
	for _, c := range chunks {
		for i := range c.Ends {
			p.got[c.Dest] = append(p.got[c.Dest], string(c.Records(i, i+1)))
		}
	}
	return nil
}

func (*probe) Sync(context.Context) (time.Time, error) { return time.Time{}, nil }
func (*probe) Finish(context.Context) error            { return nil }
func (*probe) Close()                                  {}

// compare returns what was wanted of a flow and what it gave, a record to a
// line. Each is shown in the form that the test gives the record in its place.
func (p *probe) compare(flow string, want []record.Value) (expected, actual string) {
	var wanted, got strings.Builder
	for _, v := range want {
		if v.Kind() != record.KindMap {
			v = record.Text(v.String())
		}
		wanted.Write(append(sorted(v).AppendJSON(nil), '\n'))
	}
	i := 0
	for forms := range slices.Chunk(p.got[flow], 2) {
		if len(want) > 0 && want[min(i, len(want)-1)].Kind() == record.KindMap {
			forms = forms[1:]
		}
		got.WriteString(forms[0] + "\n")
		i++
	}
	return wanted.String(), got.String()
}
