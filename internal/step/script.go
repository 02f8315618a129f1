package step

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"sluice/component"
	"sluice/internal/script"
	"sluice/record"
)

// ScriptType is the script step.
var ScriptType = component.Type[component.StepOptions]{
	Name:    "script",
	Summary: "Change, drop or split records with Starlark, a dialect of Python.",
	Options: func() component.StepOptions { return &Script{MaxSteps: 1_000_000} },
}

// Script holds the options of the script step.
type Script struct {
	Code     string `option:"code,main" help:"Starlark that defines process(record), or a bare body that uses record. It returns a dict, a list of dicts, or None to drop."`
	File     string `option:"file" help:"A file that holds the code."`
	MaxSteps int    `option:"max_steps" help:"How many of the interpreter's steps one record may take before it fails."`
}

// Build implements component.StepOptions.
func (o *Script) Build(scope *component.Scope) (component.Step, error) {
	defer func() { scope.Shape.Open = true }()
	switch {
	case (o.Code == "") == (o.File == ""):
		return nil, errors.New(`it needs "code" or "file", and not both`)
	case o.MaxSteps < 1:
		return nil, component.InOption(errors.New("max_steps must be 1 or more"), "max_steps")
	case o.File == "":
		program, err := script.Compile(o.Code, o.MaxSteps, scope)
		return scriptStep{program}, component.InOption(err, "code")
	}
	data, err := os.ReadFile(scope.Path(o.File))
	if err != nil {
		return nil, component.InOption(err, "file")
	}
	code := strings.TrimPrefix(string(data), "\ufeff")
	program, err := script.Compile(code, o.MaxSteps, scope)
	// The place is in the script's file, not in the option's text.
	if at, ok := errors.AsType[*component.TextError](err); ok {
		before := code[:min(at.Offset, len(code))]
		column := len([]rune(before[strings.LastIndexByte(before, '\n')+1:])) + 1
		err = fmt.Errorf("%s:%d:%d: %w", o.File, strings.Count(before, "\n")+1, column, at.Err)
	}
	return scriptStep{program}, component.InOption(err, "file")
}

type scriptStep struct {
	program *script.Program
}

func (s scriptStep) Process(in []*record.Record, out *component.Output) {
	thread := s.program.NewThread()
	var made []*record.Record
	for _, r := range in {
		var err error
		switch made, err = s.program.Run(made[:0], r, thread, out.Arena); {
		case err != nil:
			out.Fail(r, err)
		case len(made) == 0:
			out.Drop(r)
		}
		for _, m := range made {
			if len(made) > 1 {
				m = out.Arena.Piece(m, m.Fields)
			}
			out.Keep(m)
		}
	}
}

// IsBoundary implements component.Boundary: any script may split a record.
func (scriptStep) IsBoundary() bool { return true }
