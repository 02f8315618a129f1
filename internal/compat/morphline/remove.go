package morphline

import (
	"regexp"
	"strings"

	"sluice/record"
)

// A nameList is entries such as literal:a, glob:a* and regex:a.+, each for a whole text.
type nameList struct {
	all      bool
	literals map[string]bool
	patterns []pattern
}

var globSyntax = strings.NewReplacer(`\*`, ".*", `\?`, ".", `\[!`, "[^", `\[`, "[", `\]`, "]")

var globChoice = regexp.MustCompile(`\\\{[^{}]*\\\}`)

func globToRegex(glob string) string {
	return globChoice.ReplaceAllStringFunc(globSyntax.Replace(regexp.QuoteMeta(glob)), func(choice string) string {
		return "(?:" + strings.ReplaceAll(choice[2:len(choice)-2], ",", "|") + ")"
	})
}

func (p *params) nameList(key string, otherwise ...string) nameList {
	l := nameList{literals: map[string]bool{}}
	for _, entry := range p.texts(key, otherwise...) {
		switch kind, text, cut := strings.Cut(entry, ":"); {
		case entry == "*":
			l.all = true
		case cut && kind == "literal":
			l.literals[text] = true
		case cut && kind == "glob":
			l.patterns = append(l.patterns, p.pattern(p.place(key), globToRegex(text), true))
		case cut && kind == "regex":
			l.patterns = append(l.patterns, p.pattern(p.place(key), text, true))
		default:
			p.fail(key, "%q must start with literal:, glob: or regex:", entry)
		}
	}
	return l
}

func (l *nameList) has(x *run, text string) (bool, error) {
	if l.all || l.literals[text] {
		return true, nil
	}
	for _, p := range l.patterns {
		if found, err := x.matcher(p).Find(text, 0); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// A selection is what is on its blacklist and not on its whitelist.
type selection struct{ black, white nameList }

func (p *params) selection(black, white string) *selection {
	return &selection{p.nameList(black, "*"), p.nameList(white)}
}

func (s *selection) has(x *run, text string) (bool, error) {
	if found, err := s.black.has(x, text); !found {
		return false, err
	}
	spared, err := s.white.has(x, text)
	return !spared, err
}

func removeFields(p *params, next command) command {
	p.count("cacheCapacity", 0) // it tunes a cache that is not needed here
	return rewrite(p, next, p.selection("blacklist", "whitelist"), nil, record.Value{})
}

func removeValues(p *params, next command) command { return rewriteValues(p, next, record.Value{}) }

func replaceValues(p *params, next command) command {
	return rewriteValues(p, next, record.Text(p.required("replacement")))
}

func rewriteValues(p *params, next command, replacement record.Value) command {
	p.count("nameCacheCapacity", 0)
	p.count("valueCacheCapacity", 0)
	return rewrite(p, next, p.selection("nameBlacklist", "nameWhitelist"), p.selection("valueBlacklist", "valueWhitelist"), replacement)
}

// rewrite replaces the selected values of the selected fields or, for null, removes them.
func rewrite(p *params, next command, names, values *selection, replacement record.Value) command {
	return func(x *run, r *row) error {
		kept := x.arena.Fields(len(r.cells))
		for _, cell := range r.cells {
			selected, err := names.has(x, cell.Name)
			if selected && err == nil && values != nil {
				selected, err = values.has(x, x.text(cell.Value))
			}
			switch {
			case err != nil:
				return p.exception(err)
			case !selected:
				kept = append(kept, cell)
			case !replacement.IsNull():
				kept = append(kept, record.Field{Name: cell.Name, Value: replacement})
			}
		}
		r.cells = append(r.cells[:0], kept...)
		return next(x, r)
	}
}
