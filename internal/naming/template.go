// Package naming compiles the templates that name where a record goes: a path,
// an index, a topic. In them ${...} is Expression Language, and %Y and its kin
// format _time. What the user wrote is kept apart from what a record brings,
// and only the second is escaped.
package naming

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sluice/component"
	"sluice/internal/expr"
	"sluice/internal/expr/lang"
	"sluice/internal/timefmt"
	"sluice/record"
)

// Rules are what differs from one kind of name to another.
type Rules struct {
	Noun   string // for messages
	Zone   *time.Location
	Escape func(dst []byte, value string) []byte

	// Round, if set, takes times down to a multiple of it within their minute, hour or day.
	Round time.Duration

	// AllowEmpty lets a value be missing or empty.
	AllowEmpty bool

	// Edit, if set, checks or changes each stretch of the user's own text.
	Edit func(text string, first bool) (string, error)
}

// Template is a compiled name. It is safe for concurrent use.
type Template struct {
	rules Rules
	parts []part
}

// part is one of: literal text, a time, or an expression, whose source is then in text.
type part struct {
	text   string
	layout *timefmt.Layout
	value  *expr.Expr
}

func (p part) fromFields() bool {
	if p.value == nil {
		return false
	}
	_, constant := p.value.Constant()
	return !constant
}

// Compile compiles text for the records that scope describes.
func Compile(text component.PathTemplate, scope *component.Scope, rules Rules) (*Template, error) {
	parts, err := lang.TemplateParts(string(text), scope)
	t := &Template{rules: rules}
	for _, p := range parts {
		if p.Expr != nil {
			t.parts = append(t.parts, part{text: p.Text, value: p.Expr})
		} else if textErr := t.addText(p.Text); textErr != nil {
			err = errors.Join(err, &component.TextError{Offset: p.Offset, Err: textErr})
		}
	}
	if err == nil && len(parts) == 0 {
		err = fmt.Errorf("the %s is empty", rules.Noun)
	}
	return t, err
}

func (t *Template) addText(text string) (err error) {
	if t.rules.Edit != nil {
		if text, err = t.rules.Edit(text, len(t.parts) == 0); err != nil {
			return err
		}
	}
	if FirstDirective(text) == len(text) {
		t.Add(strings.ReplaceAll(text, "%%", "%"))
		return nil
	}
	layout, err := timefmt.Strftime(text)
	if err == nil {
		t.parts = append(t.parts, part{layout: layout})
	}
	return err
}

// FirstDirective returns the offset of the first % that is not part of a %%, or len(text).
func FirstDirective(text string) int {
	return strings.IndexByte(strings.ReplaceAll(text, "%%", "  ")+"%", '%')
}

// Add puts literal text at the end.
func (t *Template) Add(text string) { t.parts = append(t.parts, part{text: text}) }

// Literal reports whether the template has no ${...} and no time.
func (t *Template) Literal() bool {
	return !slices.ContainsFunc(t.parts, func(p part) bool { return p.layout != nil || p.value != nil })
}

// PerRecord reports whether records can differ in their names.
func (t *Template) PerRecord() bool {
	return slices.ContainsFunc(t.parts, func(p part) bool { return p.layout != nil || p.fromFields() })
}

// HasValues reports whether more of a record than its time goes into the name.
func (t *Template) HasValues() bool { return slices.ContainsFunc(t.parts, part.fromFields) }

// StartsWithValue reports whether a record chooses the start of the name.
func (t *Template) StartsWithValue() bool { return len(t.parts) > 0 && t.parts[0].fromFields() }

// Append appends r's name. It takes a nil record and arena unless PerRecord.
func (t *Template) Append(dst []byte, r *record.Record, arena *record.Arena) ([]byte, error) {
	if arena == nil {
		arena = new(record.Arena)
	}
	for _, p := range t.parts {
		switch {
		case p.layout != nil:
			dst = p.layout.Append(dst, roundDown(r.Time.In(t.rules.Zone), t.rules.Round))
		case p.value != nil:
			v, err := p.value.Eval(r, arena)
			if err != nil {
				return dst, err
			}
			text := arena.TextOf(v)
			if text == "" && !t.rules.AllowEmpty {
				return dst, fmt.Errorf("the %s needs %s, which is missing or empty", t.rules.Noun, p.text)
			}
			dst = t.rules.Escape(dst, text)
		default:
			dst = append(dst, p.text...)
		}
	}
	return dst, nil
}

// roundDown goes by the clock on the wall, which a zone may have set off by half an hour, or moved that night.
func roundDown(t time.Time, step time.Duration) time.Time {
	if step == 0 {
		return t
	}
	into := time.Duration(t.Second())*time.Second + time.Duration(t.Nanosecond())
	if step >= time.Hour {
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour()-t.Hour()%int(step/time.Hour), 0, 0, 0, t.Location())
	} else if step >= time.Minute {
		into += time.Duration(t.Minute()) * time.Minute
	}
	return t.Add(-(into % step))
}

// CheckRound refuses a Round that no clock shows.
func CheckRound(step time.Duration) error {
	if step > 24*time.Hour || step%time.Second != 0 || step > time.Minute && step%time.Minute != 0 || step > time.Hour && step%time.Hour != 0 {
		return errors.New("round is whole seconds up to 60, whole minutes up to 60, or whole hours up to 24")
	}
	return nil
}

// Sample is the name of some record of that time.
func (t *Template) Sample(at time.Time) string {
	var name []byte
	for _, p := range t.parts {
		switch {
		case p.layout != nil:
			name = p.layout.Append(name, at)
		case p.value == nil:
			name = append(name, p.text...)
		default:
			v, constant := p.value.Constant()
			if !constant {
				v = record.Text("x")
			}
			name = t.rules.Escape(name, v.String())
		}
	}
	return string(name)
}

// Padded is a time at which every directive that pads its number shows the padding.
var Padded = time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC)
