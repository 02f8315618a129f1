package expr

import (
	"errors"
	"strings"

	"sluice/component"
	"sluice/record"
)

// Expr is a compiled expression. It is safe for concurrent use.
type Expr struct {
	eval   evalFunc
	typ    Type
	offset int
	form   timeForm

	constant bool
	value    record.Value   // if constant
	ref      *component.Ref // if it only reads a field
}

type evalFunc func(*record.Record, *record.Arena) (record.Value, error)

var null record.Value

// Eval returns the value for r, which may point into r or a. It allocates only
// to report an error, or to compile a pattern that came from the record.
func (e *Expr) Eval(r *record.Record, a *record.Arena) (record.Value, error) { return e.eval(r, a) }

// Holds reports whether a condition is true for r. Null is not true.
func (e *Expr) Holds(r *record.Record, a *record.Arena) (bool, error) {
	v, err := e.eval(r, a)
	return v.Bool() && err == nil, err
}

// Constant returns the value, if it is the same for every record.
func (e *Expr) Constant() (record.Value, bool) { return e.value, e.constant }

// Const returns the expression whose value is v.
func Const(v record.Value) *Expr {
	eval := func(*record.Record, *record.Arena) (record.Value, error) { return v, nil }
	return &Expr{eval: eval, typ: typeOf(v), constant: true, value: v}
}

// Compile checks a tree against scope, and compiles it to yield the type want.
// It reports every mistake that it finds, each as a component.TextError.
func Compile(tree *Node, want Type, language Language, scope *component.Scope) (*Expr, error) {
	c := &compiler{language: language, scope: scope, failedAt: make(map[int]bool)}
	e := c.convert(c.compile(tree, 0), want)
	if len(c.errs) > 0 {
		return nil, errors.Join(c.errs...)
	}
	return e, nil
}

type compiler struct {
	language Language
	scope    *component.Scope
	errs     []error
	failedAt map[int]bool
	tooDeep  bool
}

// fail notes a mistake. It returns an expression that suits any place, so that
// compiling goes on and one mistake is reported once.
func (c *compiler) fail(offset int, format string, args ...any) *Expr {
	if !c.failedAt[offset] {
		c.errs, c.failedAt[offset] = append(c.errs, ErrorAt(offset, format, args...)), true
	}
	return &Expr{offset: offset, eval: faulty}
}

var errReported = errors.New("the expression has a mistake")

// faulty stands for a part with a mistake. Only folding ever runs it.
func faulty(*record.Record, *record.Arena) (record.Value, error) { return null, errReported }

func (c *compiler) compile(n *Node, depth int) *Expr {
	switch {
	case depth > MaxDepth:
		if !c.tooDeep {
			c.errs, c.tooDeep = append(c.errs, TooDeep(n.Offset)), true
		}
		return &Expr{eval: faulty}
	case n.Kind == Literal:
		return constAt(n.Offset, n.Value)
	case n.Kind == Field:
		return c.field(n)
	case c.language == EL:
		return c.elCall(n, depth)
	}
	args := make([]*Expr, len(n.Args))
	for i, arg := range n.Args {
		args[i] = c.compile(arg, depth+1)
	}
	f, err := lookup(c.language, n)
	if err != nil {
		return c.fail(n.Offset, "%w", err)
	}
	return c.apply(f, n.Offset, args)
}

func constAt(offset int, v record.Value) *Expr {
	e := Const(v)
	e.offset = offset
	return e
}

func (c *compiler) field(n *Node) *Expr {
	ref, err := c.scope.Ref(n.Name)
	switch {
	case err != nil && n.Quoted:
		return c.fail(n.Offset, "double quotes name a field, and text goes in single quotes, as '%s': %w", strings.ReplaceAll(n.Name, "'", "''"), err)
	case err != nil:
		return c.fail(n.Offset, "%w", err)
	case n.Name == "_flow":
		return constAt(n.Offset, record.Text(c.scope.Flow))
	}
	e := &Expr{offset: n.Offset, ref: ref}
	e.eval = func(r *record.Record, _ *record.Arena) (record.Value, error) { return ref.Get(r), nil }
	if n.Name == "_time" {
		e.typ = Time
	}
	return e
}

func (c *compiler) apply(f *function, offset int, args []*Expr) *Expr {
	for i := range args {
		args[i] = c.convert(args[i], f.param(i))
	}
	e := &Expr{typ: f.result, offset: offset}
	if f.build != nil {
		e.eval = f.build(c, args)
	} else {
		e.eval = c.plain(f, args)
	}
	if f.varies {
		return e
	}
	return c.fold(e, args...)
}

// fold evaluates e now if its inputs are all constant.
func (c *compiler) fold(e *Expr, inputs ...*Expr) *Expr {
	for _, input := range inputs {
		if !input.constant {
			return e
		}
	}
	v, err := e.eval(nil, new(record.Arena))
	if errors.Is(err, errReported) {
		return e
	}
	if err != nil {
		return c.fail(e.offset, "%w", err)
	}
	return constAt(e.offset, v)
}

// plain compiles a call of f.call.
func (c *compiler) plain(f *function, args []*Expr) evalFunc {
	ifNull := null
	if c.language == EL {
		ifNull = f.elNull
	}
	call, strict := f.call, !f.seesNull
	return func(r *record.Record, a *record.Arena) (record.Value, error) {
		var in [3]record.Value
		for i, arg := range args {
			if arg.constant {
				in[i] = arg.value
			} else {
				v, err := arg.eval(r, a)
				if err != nil {
					return null, err
				}
				in[i] = v
			}
			if strict && in[i].IsNull() {
				return ifNull, nil
			}
		}
		return call(a, in[0], in[1], in[2])
	}
}

// convert returns e as the type want.
func (c *compiler) convert(e *Expr, want Type) *Expr {
	if want == Any || e.typ == want || e.typ == Int && want == Number {
		return e
	}
	fromTime := c.language == EL && e.typ == Time && want.numeric()
	if e.typ != Any && e.typ != Text && want != Text && !fromTime && (e.typ != Number || want != Int) {
		return c.fail(e.offset, "expected %s here, not %s", want, e.typ)
	}
	convert := conversions[c.language][want]
	if want == Text && e.form != 0 {
		convert = e.form.text
	}
	converted := &Expr{typ: want, offset: e.offset}
	converted.eval = func(r *record.Record, a *record.Arena) (record.Value, error) {
		v, err := e.eval(r, a)
		if err != nil || v.IsNull() || typeOf(v) == want {
			return v, err
		}
		v, err = convert(a, v)
		return v, e.blame(err)
	}
	return c.fold(converted, e)
}
