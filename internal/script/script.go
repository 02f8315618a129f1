// Package script runs users' Starlark on records, with a limit on its steps and no way out to the world.
package script

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"sluice/component"
	"sluice/record"
)

const (
	entryPoint = "process"
	parameter  = "record"
	fileName   = "script"
)

// Program is a compiled script. Its globals are frozen, so it is safe for
// concurrent use, and no record can affect another.
type Program struct {
	process  *starlark.Function
	maxSteps uint64
	builtins []*component.Ref // those that the script mentions
}

// Compile parses a script and runs its top level. A mistake at a known place is a *component.TextError.
func Compile(code string, maxSteps int, scope *component.Scope) (*Program, error) {
	p := &Program{maxSteps: uint64(maxSteps)}
	options := &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true}
	file, err := options.Parse(fileName, code, 0)
	if err != nil {
		return nil, placed(code, err)
	}
	if err := p.inspect(file, scope); err != nil {
		return nil, placed(code, err)
	}
	if !slices.ContainsFunc(file.Stmts, definesEntryPoint) {
		wrap(file)
	}
	modules := predeclared(maxSteps)
	compiled, err := starlark.FileProgram(file, modules.Has)
	if err != nil {
		return nil, placed(code, err)
	}
	globals, err := compiled.Init(p.NewThread(), modules)
	if err != nil {
		return nil, placed(code, err)
	}
	globals.Freeze()
	if p.process, _ = globals[entryPoint].(*starlark.Function); p.process == nil || p.process.NumParams() == 0 {
		return nil, errors.New("process must be a function that takes the record: def process(record)")
	}
	return p, nil
}

// inspect refuses load, and notes which built-ins the script names. Only those
// are put in the dict, so one that walks over the fields meets no strangers.
func (p *Program) inspect(file *syntax.File, scope *component.Scope) error {
	for _, stmt := range file.Stmts {
		if load, ok := stmt.(*syntax.LoadStmt); ok {
			return syntax.Error{Pos: load.Load, Msg: "a script cannot load others; json, math, re and time are there already"}
		}
	}
	for _, name := range component.Builtins {
		if mentions(file, name) {
			ref, err := scope.Ref(name)
			if err != nil {
				return err
			}
			p.builtins = append(p.builtins, ref)
		}
	}
	return nil
}

func mentions(file *syntax.File, text string) (found bool) {
	syntax.Walk(file, func(n syntax.Node) bool {
		if literal, ok := n.(*syntax.Literal); ok && literal.Value == text {
			found = true
		}
		return !found
	})
	return found
}

func definesEntryPoint(stmt syntax.Stmt) bool {
	def, ok := stmt.(*syntax.DefStmt)
	return ok && def.Name.Name == entryPoint
}

// wrap makes a bare body the body of process. Done to the tree and not the
// text, it leaves every line and column where the user wrote it.
func wrap(file *syntax.File) {
	at := syntax.MakePosition(&file.Path, 1, 1)
	name := func(s string) *syntax.Ident { return &syntax.Ident{NamePos: at, Name: s} }
	file.Stmts = []syntax.Stmt{&syntax.DefStmt{
		Def: at, Name: name(entryPoint), Params: []syntax.Expr{name(parameter)},
		Body: append(file.Stmts, &syntax.ReturnStmt{Return: at, Result: name(parameter)}),
	}}
}

// placed turns Starlark's errors into ones that know their offset in code.
func placed(code string, err error) error {
	at := func(pos syntax.Position, message string) error {
		lines := strings.SplitAfter(code, "\n")
		row := min(max(int(pos.Line), 1), len(lines)) - 1
		line := []rune(lines[row])
		offset := len(strings.Join(lines[:row], "")) + len(string(line[:min(max(int(pos.Col)-1, 0), len(line))]))
		return &component.TextError{Offset: offset, Err: errors.New(message)}
	}
	if e, ok := errors.AsType[syntax.Error](err); ok {
		return at(e.Pos, e.Msg)
	}
	if e, ok := errors.AsType[*starlark.EvalError](err); ok {
		return at(innermost(e), e.Msg)
	}
	list, ok := errors.AsType[resolve.ErrorList](err)
	if !ok {
		return err
	}
	var errs []error
	for _, e := range list {
		errs = append(errs, at(e.Pos, e.Msg))
	}
	return errors.Join(errs...)
}

// innermost returns the place in the script, not in a built-in, where e arose.
func innermost(e *starlark.EvalError) syntax.Position {
	for _, frame := range slices.Backward(e.CallStack) {
		if frame.Pos.Filename() == fileName {
			return frame.Pos
		}
	}
	return syntax.Position{}
}

// NewThread returns what one goroutine needs to Run the program.
func (p *Program) NewThread() *starlark.Thread {
	thread := &starlark.Thread{
		Print:      func(_ *starlark.Thread, message string) { slog.Info("script: " + message) },
		OnMaxSteps: func(t *starlark.Thread) { t.Cancel(fmt.Sprintf("it took more than max_steps (%d)", p.maxSteps)) },
	}
	thread.SetMaxExecutionSteps(p.maxSteps)
	return thread
}

// Run appends to dst the records that the script makes of r. After an error it appends none.
func (p *Program) Run(dst []*record.Record, r *record.Record, thread *starlark.Thread, arena *record.Arena) ([]*record.Record, error) {
	dict := toDict(r.Fields)
	for _, ref := range p.builtins {
		setKey(dict, ref.Name(), ref.Get(r))
	}
	thread.Steps = 0
	thread.Uncancel()
	result, err := starlark.Call(thread, p.process, starlark.Tuple{dict}, nil)
	if e, ok := errors.AsType[*starlark.EvalError](err); ok {
		return dst, fmt.Errorf("line %d: %s", innermost(e).Line, strings.TrimPrefix(e.Msg, "Starlark computation cancelled: "))
	} else if err != nil || result == starlark.None {
		return dst, err
	}
	var results starlark.Indexable = starlark.Tuple{result}
	switch list := result.(type) {
	case *starlark.List:
		results = list
	case starlark.Tuple:
		results = list
	}
	c, made := converter{arena: arena, budget: maxValues}, dst
	for i := range results.Len() {
		dict, ok := results.Index(i).(*starlark.Dict)
		if !ok {
			return dst, fmt.Errorf("it must return a dict, a list of dicts or None, and returned a value of type %s", results.Index(i).Type())
		}
		fields, err := c.fields(dict, r.Fields, 0)
		if err == nil {
			fields, err = p.withoutBuiltins(fields, r)
		}
		if err != nil {
			return dst, err
		}
		made = append(made, arena.Derive(r, fields))
	}
	return made, nil
}

// withoutBuiltins takes out what Run put in the dict, and brings back any field that it covered.
func (p *Program) withoutBuiltins(fields []record.Field, r *record.Record) ([]record.Field, error) {
	for _, ref := range p.builtins {
		i := record.IndexExact(fields, ref.Name())
		if i < 0 {
			continue
		}
		if got, given := fields[i].Value, ref.Get(r); got.Kind() != given.Kind() || got.Text() != given.Text() || !got.Time().Equal(given.Time()) {
			return nil, fmt.Errorf("%s is a built-in, which a script can read but not set", ref.Name())
		}
		if covered := record.IndexExact(r.Fields, ref.Name()); covered >= 0 {
			fields[i] = r.Fields[covered]
		} else {
			fields = slices.Delete(fields, i, i+1)
		}
	}
	return fields, nil
}
