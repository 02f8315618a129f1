package expr

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"sluice/component"
	"sluice/record"
)

// ErrorAt returns a component.TextError.
func ErrorAt(offset int, format string, args ...any) error {
	return &component.TextError{Offset: offset, Err: fmt.Errorf(format, args...)}
}

// TooDeep returns the error for nesting beyond MaxDepth.
func TooDeep(offset int) error {
	return ErrorAt(offset, "the expression nests more than %d deep; split it over several steps", MaxDepth)
}

// Pasted names the trouble if s starts with a character that word processors
// and web pages put in place of a plain one. Otherwise it returns "".
func Pasted(s string) string {
	switch r, _ := utf8.DecodeRuneInString(s); r {
	case '‘', '’', '‚', '′', '´':
		return fmt.Sprintf("%c is a curly quote, as word processors make them; type a straight ' instead", r)
	case '“', '”', '„', '″':
		return fmt.Sprintf(`%c is a curly quote, as word processors make them; type a straight ' around text, or " around a name`, r)
	case '\u00a0', '\u2007', '\u202f':
		return fmt.Sprintf("this is a no-break space (%U), as web pages make them; type a plain space instead", r)
	case '\u200b', '\u2060', '\ufeff':
		return fmt.Sprintf("there is an invisible character (%U) here; delete it", r)
	case '–', '—', '−':
		return fmt.Sprintf("%c is a typographic dash; type a plain - instead", r)
	}
	return ""
}

// Quote returns v for a message: cut short if long, and in quotes if it is text.
func Quote(v record.Value) string {
	const longest = 100
	s := v.String()
	if len(s) > longest {
		s = strings.ToValidUTF8(s[:longest], "") + "..."
	}
	if v.Kind() == record.KindText {
		return strconv.Quote(s)
	}
	return s
}

func notA(want Type, v record.Value) error { return fmt.Errorf("%s is not %s", Quote(v), want) }

// blame adds the field's name to an error about its value.
func (e *Expr) blame(err error) error {
	if err == nil || e.ref == nil {
		return err
	}
	return fmt.Errorf("field %s: %w", e.ref.Name(), err)
}
