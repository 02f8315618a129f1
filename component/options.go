package component

import (
	"fmt"

	"sluice/record"
)

// Size is a number of bytes, which users write as 4096, 10MB or 1GiB.
type Size int64

// Secret is a password or a key. It prints as [hidden]; string(s) is its text.
// For an option x of this type the user may give x_file instead.
type Secret string

// Format implements fmt.Formatter.
func (Secret) Format(f fmt.State, _ rune) { fmt.Fprint(f, "[hidden]") }

// Template is text in which ${...} is Expression Language. What ${env:NAME}
// put into it has been escaped, so that it stays literal.
type Template string

// PathTemplate is a Template in which %Y and its kin format _time.
type PathTemplate string

// Pairs is a map option that keeps the order in which the user wrote it.
type Pairs []Pair

// Pair is one entry of Pairs. Value is text, as a Template, unless the user
// wrote a number, a bool or null.
type Pair struct {
	Key   string
	Value record.Value
}

// Document is an option that holds structured data, such as a Jolt spec. If the
// user wrote it in place as a YAML map or list, it is that as JSON. Otherwise it
// is their text: JSON, or a file's path. Env.Read returns the JSON either way.
type Document string

// OptionError is a mistake in one option. It lets the message point at the
// option's line and column. Build returns several with errors.Join.
type OptionError struct {
	// Path is the option's name, then any keys and list positions below it.
	Path []string
	Err  error
}

func (e *OptionError) Error() string { return e.Err.Error() }
func (e *OptionError) Unwrap() error { return e.Err }

// InOption blames err on the option at path, as in InOption(err, "paths", 2).
// It returns nil if err is nil.
func InOption(err error, path ...any) error {
	if err == nil {
		return nil
	}
	e := &OptionError{Err: err}
	for _, p := range path {
		e.Path = append(e.Path, fmt.Sprint(p))
	}
	return e
}

// TextError is a mistake at one place in an expression or a pattern. Inside an
// OptionError, it moves the reported column there.
type TextError struct {
	Offset int // in bytes
	Err    error
}

func (e *TextError) Error() string { return e.Err.Error() }
func (e *TextError) Unwrap() error { return e.Err }
