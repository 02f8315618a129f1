package rolling

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"sluice/component"
	"sluice/internal/expr"
	"sluice/internal/expr/lang"
	"sluice/internal/timefmt"
	"sluice/record"
)

const (
	maxName = 255
	maxPath = 2048
)

// template is a compiled path: a fixed folder, and what comes below it. Values
// from records are escaped, so each stays inside one name of the path.
type template struct {
	base     string
	parts    []part
	variable bool // it has a ${...} or a time
	zone     *time.Location
}

// part is one of: literal text, a time, or an expression, whose source is then in text.
type part struct {
	text   string
	layout *timefmt.Layout
	value  *expr.Expr
}

func (s *Sink) template(scope *component.Scope) (*template, error) {
	parts, err := lang.TemplateParts(string(s.Path), scope)
	t := &template{zone: s.zone}
	for _, p := range parts {
		if p.Expr != nil {
			t.variable = true
			t.add(part{text: p.Text, value: p.Expr})
		} else if timeErr := t.addText(p.Text); timeErr != nil {
			err = errors.Join(err, &component.TextError{Offset: p.Offset, Err: timeErr})
		}
	}
	if err == nil && len(parts) == 0 {
		err = errors.New("the path is empty")
	}
	return t, component.InOption(err, "path")
}

func (t *template) add(p part) { t.parts = append(t.parts, p) }

func (t *template) addText(text string) error {
	if !t.variable {
		fixed := text[:firstDirective(text)]
		cut := strings.LastIndexByte(fixed, '/') + 1
		t.base, text = strings.ReplaceAll(fixed[:cut], "%%", "%"), text[cut:]
		if strings.HasPrefix(t.base, "~/") {
			return errors.New("~ is a shell's shorthand; write ${env:HOME}")
		}
	}
	if slices.Contains(strings.Split(text, "/"), "..") {
		return errors.New("a path cannot hold .. after its fixed folder")
	}
	if firstDirective(text) == len(text) {
		t.add(part{text: strings.ReplaceAll(text, "%%", "%")})
		return nil
	}
	layout, err := timefmt.Strftime(text)
	if err == nil {
		t.variable = true
		t.add(part{layout: layout})
	}
	return err
}

// firstDirective returns the offset of the first % that is not part of a %%, or len(text).
func firstDirective(text string) int {
	return strings.IndexByte(strings.ReplaceAll(text, "%%", "  ")+"%", '%')
}

func (t *template) perRecord() bool {
	return slices.ContainsFunc(t.parts, func(p part) bool {
		if p.value == nil {
			return p.layout != nil
		}
		_, constant := p.value.Constant()
		return !constant
	})
}

// render is a codec.Destination. It takes a nil record unless perRecord.
func (t *template) render(dst []byte, r *record.Record, arena *record.Arena) ([]byte, error) {
	if arena == nil {
		arena = new(record.Arena)
	}
	for _, p := range t.parts {
		switch {
		case p.layout != nil:
			dst = p.layout.Append(dst, r.Time.In(t.zone))
		case p.value != nil:
			v, err := p.value.Eval(r, arena)
			if err != nil {
				return dst, err
			}
			text := arena.TextOf(v)
			if text == "" {
				return dst, fmt.Errorf("the path needs %s, which is missing or empty", p.text)
			}
			dst = appendEscaped(dst, text)
		default:
			dst = append(dst, p.text...)
		}
	}
	if len(dst) > maxName {
		for name := range bytes.SplitSeq(dst, []byte{'/'}) {
			if len(name) > maxName || len(dst) > maxPath {
				return dst, fmt.Errorf("the path %.60q... is too long: a name in it can have %d bytes", dst, maxName)
			}
		}
	}
	return dst, nil
}

// appendEscaped writes as %XX the bytes that would change what a path means,
// and % itself, so that different values keep different names. A leading dot
// would make a name hidden, or the parent folder.
func appendEscaped(dst []byte, text string) []byte {
	const hex = "0123456789ABCDEF"
	valid := utf8.ValidString(text)
	for i := range len(text) {
		c := text[i]
		if c < ' ' || c == 0x7f || c == '/' || c == '\\' || c == '%' || c == '.' && i == 0 || c >= utf8.RuneSelf && !valid {
			dst = append(dst, '%', hex[c>>4], hex[c&15])
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

// sample renders the template for no record in particular.
func (t *template) sample() string {
	var path []byte
	for _, p := range t.parts {
		switch {
		case p.layout != nil:
			path = p.layout.Append(path, time.Now())
		case p.value == nil:
			path = append(path, p.text...)
		default:
			v, constant := p.value.Constant()
			if !constant {
				v = record.Text("x")
			}
			path = appendEscaped(path, v.String())
		}
	}
	return string(path)
}
