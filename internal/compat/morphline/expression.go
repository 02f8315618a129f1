package morphline

import (
	"errors"
	"slices"
	"strings"

	"sluice/internal/hocon"
	"sluice/internal/jvm"
	"sluice/record"
)

// What one expression may give, since it gives every combination of its fields' values.
const maxCombinations, maxCombinedText = 1 << 20, 64 << 20

var errCombinations = errors.New("the fields in @{...} have too many combinations of values")

// An expression is a list of constants, or text with @{field} in it.
type expression struct {
	constants []record.Value
	pieces    []string // texts, with the name of a field between each two
}

func (p *params) expression(v *hocon.Value) expression {
	if v.Kind == hocon.List {
		return expression{constants: v.Record().List()}
	}
	var e expression
	for rest := v.Record().String(); ; {
		before, after, found := strings.Cut(rest, "@{")
		if !found && e.pieces == nil {
			return expression{constants: []record.Value{record.Text(rest)}}
		}
		if e.pieces = append(e.pieces, before); !found {
			return e
		}
		name, after, closed := strings.Cut(after, "}")
		if !closed {
			p.failAt(v.Pos, "@{ is never closed with }")
		}
		e.pieces, rest = append(e.pieces, name), after
	}
}

// reads reports whether the expression depends on a field.
func (e *expression) reads(name string) bool {
	for i := 1; i < len(e.pieces); i += 2 {
		if e.pieces[i] == name || e.pieces[i] == "" {
			return true
		}
	}
	return false
}

func (e *expression) values(x *run, r *row) ([]record.Value, error) {
	switch {
	case e.pieces == nil:
		return e.constants, nil
	case len(e.pieces) == 3 && e.pieces[0] == "" && e.pieces[1] != "" && e.pieces[2] == "":
		return r.values(e.pieces[1], x.arena), nil
	}
	results, size := append(x.arena.Values(1), record.Text(e.pieces[0])), 0
	for i := 1; i < len(e.pieces); i += 2 {
		values := r.values(e.pieces[i], x.arena)
		if e.pieces[i] == "" {
			values = append(x.arena.Values(1), record.Text(x.arena.Seal(r.appendText(x.arena.Buffer(), x.arena))))
		}
		if len(results)*len(values) > maxCombinations {
			return nil, errCombinations
		}
		longer := x.arena.Values(len(results) * len(values))
		for _, start := range results {
			for _, v := range values {
				text := x.arena.Seal(append(v.AppendText(append(x.arena.Buffer(), start.Text()...)), e.pieces[i+1]...))
				if size += len(text); size > maxCombinedText {
					return nil, errCombinations
				}
				longer = append(longer, record.Text(text))
			}
		}
		results = longer
	}
	return results, nil
}

// An assignment is one entry of setValues, equals and their kin.
type assignment struct {
	field string
	expression
}

// assignments reads all of a command's parameters. They keep the order of the
// file, unless one reads the field of another. Then the order matters, and is Kite's.
func (p *params) assignments() []assignment {
	p.all = true
	var list []assignment
	for _, f := range entries(p.object) {
		list = append(list, assignment{f.Key, p.expression(f.Value)})
	}
	dependent := slices.ContainsFunc(list, func(a assignment) bool {
		return a.pieces != nil && slices.ContainsFunc(list, func(b assignment) bool { return a.field != b.field && a.reads(b.field) })
	})
	if dependent {
		slices.SortStableFunc(list, func(a, b assignment) int { return jvm.Bucket(a.field, len(list)) - jvm.Bucket(b.field, len(list)) })
	}
	return list
}

// same is Java's equals: the text "5" is not the number 5.
func same(a, b record.Value) bool {
	switch {
	case a.Kind() != b.Kind():
		return false
	case a.Kind() >= record.KindTime:
		return a.String() == b.String()
	}
	return a.Text() == b.Text() && a.Int() == b.Int() && a.Float() == b.Float() && a.Bool() == b.Bool()
}

func holds(values []record.Value, v record.Value) bool {
	return slices.ContainsFunc(values, func(other record.Value) bool { return same(v, other) })
}
