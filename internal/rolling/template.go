package rolling

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"sluice/component"
	"sluice/internal/naming"
	"sluice/record"
)

const (
	maxName = 255
	maxPath = 2048
)

// template is a compiled path: a fixed folder, and what comes below it. Values
// from records are escaped, so each stays inside one name of the path.
type template struct {
	base  string
	limit int  // on the bytes below base
	gaps  bool // values may be empty
	*naming.Template
}

func (s *Sink) template(scope *component.Scope) (t *template, err error) {
	t = &template{limit: cmp.Or(s.PathLimit, maxPath), gaps: s.AllowEmpty}
	rules := naming.Rules{Noun: "path", Zone: s.zone, Escape: appendEscaped, Round: s.Round, AllowEmpty: s.AllowEmpty}
	if s.Name.Prefix != "" {
		if _, err := naming.Compile(s.Name.Prefix, scope, rules); err != nil {
			return t, component.InOption(err, "name", "prefix")
		}
	}
	rules.Edit = t.cutBase
	t.Template, err = naming.Compile(s.Path+s.Name.Prefix, scope, rules)
	return t, component.InOption(err, "path")
}

func (t *template) cutBase(text string, first bool) (string, error) {
	if first {
		fixed := text[:naming.FirstDirective(text)]
		cut := strings.LastIndexByte(fixed, '/') + 1
		t.base, text = strings.ReplaceAll(fixed[:cut], "%%", "%"), text[cut:]
		if strings.HasPrefix(t.base, "~/") {
			return "", errors.New("~ is a shell's shorthand; write ${env:HOME}")
		}
	}
	if slices.Contains(strings.Split(text, "/"), "..") {
		return "", errors.New("a path cannot hold .. after its fixed folder")
	}
	return text, nil
}

// render is a codec.Destination. It takes a nil record unless PerRecord.
func (t *template) render(dst []byte, r *record.Record, arena *record.Arena) ([]byte, error) {
	dst, err := t.Append(dst, r, arena)
	if err == nil && t.gaps && (bytes.HasPrefix(dst, []byte("../")) || bytes.Contains(dst, []byte("/../"))) {
		return dst, fmt.Errorf("the path %.60q would leave its fixed folder", dst)
	}
	if err == nil && len(dst) > t.limit {
		return dst, fmt.Errorf("the path %.60q... is too long: it can have %d bytes after its fixed folder", dst, t.limit)
	} else if err == nil && len(dst) > maxName {
		for name := range bytes.SplitSeq(dst, []byte{'/'}) {
			if len(name) > maxName {
				return dst, fmt.Errorf("the path %.60q... is too long: a name in it can have %d bytes", dst, maxName)
			}
		}
	}
	return dst, err
}

// appendEscaped writes as %XX the bytes that would change what a path means,
// and % itself, so that different values keep different names. A leading dot
// would make a name hidden, or the parent folder, and Hive and Spark skip one
// that starts with an underscore.
func appendEscaped(dst []byte, text string) []byte {
	const hex = "0123456789ABCDEF"
	valid := utf8.ValidString(text)
	for i := range len(text) {
		c := text[i]
		if c < ' ' || c == 0x7f || c == '/' || c == '\\' || c == '%' || (c == '.' || c == '_') && i == 0 || c >= utf8.RuneSelf && !valid {
			dst = append(dst, '%', hex[c>>4], hex[c&15])
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

// sample renders the template for no record in particular.
func (t *template) sample() string { return t.Sample(time.Now()) }
