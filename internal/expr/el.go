package expr

import (
	"crypto/rand"
	"errors"
	mathrand "math/rand/v2"
	"net"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"sluice/record"
)

// elFunctions are those that only Expression Language has.
var elFunctions = slices.Concat(elSources, elSelection, elLists, elEscapes, elEncodings, elJSON, elMaths, elTimes)

// elSources make a value without a subject.
var elSources = []function{
	{el: "literal", params: takes(Text), subjectless: true, result: Text, seesNull: true, call: literal},
	{el: Quoted, params: takes(Text), subjectless: true, result: Text, build: same},
	{el: "now", subjectless: true, varies: true, result: Time, form: asDate, call: clock(time.Millisecond)},
	{el: "UUID", subjectless: true, varies: true, result: Text, call: randomUUID},
	{el: "random", subjectless: true, varies: true, result: Int, call: randomInt},
	{el: "nextInt", subjectless: true, varies: true, result: Int, call: nextInt},
	{el: "hostname", params: takes(Bool), optional: 1, subjectless: true, result: Text, call: hostname},
	{el: "ip", subjectless: true, result: Text, call: hostAddress},
	{el: "thread", subjectless: true, result: Text, build: flowName},
	{el: "getUri", params: slices.Repeat(takes(Text), 7), subjectless: true, result: Text, build: withAll(getURI)},
}

// elRefused says why each function that is left out is left out.
var elRefused = map[string]string{
	"evaluateELString": "it would run a record's text as code",
	"getStateValue":    "it reads a NiFi processor's state, and expressions here keep none",
}

// elCall compiles a call, and the chain that leads up to it.
func (c *compiler) elCall(n *Node, depth int) *Expr {
	if n.Name == "math" && !n.Subject {
		if len(n.Args) != 1 || n.Args[0].Value.Text() != "random" {
			return c.fail(n.Offset, "math needs a subject, as in ${name:math('abs')}, unless it is math('random')")
		}
		return c.apply(&function{varies: true, result: Number, call: randomFloat}, n.Offset, nil)
	}
	if n.Name == "toNumber" && n.Subject && len(n.Args) == 1 && isReducer(n.Args[0]) && n.Args[0].Name == "count" {
		n = n.Args[0] // the one call that NiFi lets follow a reducer, since it does nothing
	}
	if e := c.selection(n, depth); e != nil {
		return e
	}
	var subject *Expr
	if n.Subject {
		subject = c.compile(n.Args[0], depth+1)
	}
	return c.link(n, subject, depth, nil)
}

// link compiles one call whose subject, if it has one, is compiled already.
// The other arguments go through wrap, if that is set.
func (c *compiler) link(n *Node, subject *Expr, depth int, wrap func(*Expr) *Expr) *Expr {
	args := make([]*Expr, len(n.Args))
	for i, arg := range n.Args {
		if i == 0 && n.Subject {
			args[i] = subject
		} else if args[i] = c.compile(arg, depth+1); wrap != nil {
			args[i] = wrap(args[i])
		}
	}
	if reason := elRefused[n.Name]; reason != "" {
		return c.fail(n.Offset, "%s is not available: %s", n.Name, reason)
	}
	if n.Subject && isReducer(n.Args[0]) {
		return c.fail(n.Offset, "nothing can follow %s; go on from ${literal(${...:%[1]s(...)})}", n.Args[0].Name)
	}
	f, err := lookup(EL, n)
	if err != nil {
		return c.fail(n.Offset, "%w", err)
	}
	for i := 1; f.elStrict && i < len(args); i++ {
		args[i] = required(c.convert(args[i], f.param(i)))
	}
	e := c.apply(f, n.Offset, args)
	e.form = f.form
	return e
}

var errNullArgument = errors.New("an argument is null; put replaceNull(...) after it")

// required returns e, failing where it would be null.
func required(e *Expr) *Expr {
	if e.constant && !e.value.IsNull() {
		return e
	}
	return &Expr{typ: e.typ, offset: e.offset, eval: func(r *record.Record, a *record.Arena) (record.Value, error) {
		v, err := e.eval(r, a)
		if err == nil && v.IsNull() {
			err = errNullArgument
		}
		return v, err
	}}
}

// withAll builds a function of more values than a callFunc takes.
func withAll(call func(*record.Arena, []record.Value) (record.Value, error)) func(*compiler, []*Expr) evalFunc {
	return func(_ *compiler, args []*Expr) evalFunc {
		return func(r *record.Record, a *record.Arena) (record.Value, error) {
			values := a.Values(len(args))
			for _, arg := range args {
				v, err := arg.eval(r, a)
				if err != nil {
					return null, err
				}
				values = append(values, v)
			}
			return call(a, values)
		}
	}
}

// orEmpty returns e, with empty text for null.
func (c *compiler) orEmpty(e *Expr) *Expr {
	return c.apply(&function{params: takes(Text), result: Text, build: firstThat(notNull)}, e.offset, []*Expr{e, Const(record.Text(""))})
}

func literal(_ *record.Arena, x, _, _ record.Value) (record.Value, error) {
	if x.IsNull() {
		return record.Text("null"), nil
	}
	return x, nil
}

func randomUUID(a *record.Arena, _, _, _ record.Value) (record.Value, error) {
	var id [16]byte
	_, _ = rand.Read(id[:]) // it never fails
	return uuidText(a, id, 4), nil
}

func randomInt(*record.Arena, record.Value, record.Value, record.Value) (record.Value, error) {
	return record.Int(mathrand.Int64()), nil
}

func randomFloat(*record.Arena, record.Value, record.Value, record.Value) (record.Value, error) {
	return record.Float(mathrand.Float64()), nil
}

// sequence is one for the process, so that no two calls of nextInt agree, even across a reload.
var sequence atomic.Int64

func nextInt(*record.Arena, record.Value, record.Value, record.Value) (record.Value, error) {
	return record.Int(sequence.Add(1) - 1), nil
}

// hostname and hostAddress are constants, so they run once, at load. Neither asks a resolver.
func hostname(*record.Arena, record.Value, record.Value, record.Value) (record.Value, error) {
	name, err := os.Hostname()
	return record.Text(name), err
}

func hostAddress(*record.Arena, record.Value, record.Value, record.Value) (record.Value, error) {
	addresses, err := net.InterfaceAddrs()
	for _, address := range addresses {
		if n, ok := address.(*net.IPNet); ok && n.IP.To4() != nil && n.IP.IsGlobalUnicast() {
			return record.Text(n.IP.String()), nil
		}
	}
	return record.Text("127.0.0.1"), err
}

func flowName(c *compiler, _ []*Expr) evalFunc { return Const(record.Text(c.scope.Flow)).eval }
