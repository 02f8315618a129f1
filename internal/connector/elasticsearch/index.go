package elasticsearch

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"sluice/component"
	"sluice/internal/naming"
)

const (
	maxIndex = 255
	illegal  = `\/*?"<>|,#: `
)

// compileIndex refuses a template that could make an illegal name, or that would
// let a record choose any index it likes.
func (s *sink) compileIndex(scope *component.Scope) (*naming.Template, error) {
	t, err := naming.Compile(s.Index, scope, naming.Rules{Noun: "index", Zone: s.zone, Escape: appendLegal})
	if err != nil {
		return nil, component.InOption(err, "index")
	}
	switch name := t.Sample(naming.Padded); {
	case t.StartsWithValue():
		err = errors.New("a record could name any index; start with fixed text, as in logs-${app}")
	case name == "" || name == "." || name == ".." || strings.ContainsAny(name[:1], "-_+"):
		err = fmt.Errorf("an index cannot be named %q: it may not start with -, _ or +, or be only dots", name)
	case name[0] == '.' && t.HasValues():
		err = errors.New("a record could name a hidden or system index; do not start with a dot")
	case string(appendLegal(nil, name)) != name:
		err = fmt.Errorf("an index cannot be named %q: use lower case, and no space or any of %s", name, illegal[:len(illegal)-1])
	case len(name) > maxIndex:
		err = errTooLong
	}
	return t, component.InOption(err, "index")
}

var errTooLong = fmt.Errorf("the name of an index can have %d bytes, and this one is longer", maxIndex)

// appendLegal appends text in lower case, with _ for each character that no
// index can have. The result needs no escaping in JSON.
func appendLegal(dst []byte, text string) []byte {
	for _, r := range text {
		if r == utf8.RuneError || !unicode.IsPrint(r) || strings.ContainsRune(illegal, r) {
			r = '_'
		}
		dst = utf8.AppendRune(dst, unicode.ToLower(r))
	}
	return dst
}
