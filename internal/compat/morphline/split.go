package morphline

import (
	"strings"

	"sluice/internal/hocon"
)

// A separator is plain text, or else a pattern.
type separator struct {
	text string
	re   pattern
}

func (p *params) separator(otherwise string) separator {
	text := p.text("separator", otherwise)
	if v := p.object.Get("separator"); v != nil && v.Kind == hocon.String && text == "" {
		p.fail("separator", "separator must not be empty")
	}
	if re, isRegex := p.searchPattern("separator", otherwise); isRegex {
		return separator{re: re}
	}
	return separator{text: text}
}

// find returns where the first separator at or after from is. If there is none, start is -1.
func (s separator) find(x *run, text string, from int) (start, end int, err error) {
	if s.text != "" {
		if i := strings.Index(text[from:], s.text); i >= 0 {
			return from + i, from + i + len(s.text), nil
		}
		return -1, -1, nil
	}
	m := x.matcher(s.re)
	if found, err := m.Find(text, from); !found {
		return -1, -1, err
	}
	return m.Spans()[0], m.Spans()[1], nil
}

func split(p *params, next command) command {
	p.need("separator")
	field, fields, positional := p.text("outputField", ""), p.texts("outputFields"), p.has("outputFields")
	if p.has("outputField") == positional {
		p.fail("outputField", "give either outputField or outputFields")
	}
	sep, limit := p.separator(""), p.count("limit", -1)
	addEmpty, trims := p.flag("addEmptyStrings", false), p.flag("trim", true)
	clean := func(piece string) string {
		if trims {
			return strings.TrimSpace(piece) // here Kite's white space is Unicode's
		}
		return piece
	}
	return eachValue(p, next, func(x *run, r *row, text string) error {
		for n, from := 0, 0; from >= 0 && (!positional || n < len(fields)); {
			start, end, err := sep.find(x, text, from)
			if end == from { // an empty match cuts nothing off, so look further
				if start, end = -1, -1; from < len(text) {
					start, end, err = sep.find(x, text, afterCharacter(text, from))
				}
			}
			if err != nil {
				return err
			}
			piece := text[from:]
			if start >= 0 {
				piece = text[from:start]
			}
			if piece = clean(piece); piece == "" && !addEmpty && !positional {
				from = end
				continue
			}
			if n == limit-1 {
				piece, end = clean(text[from:]), -1
			}
			if !positional {
				r.addText(field, piece)
			} else if fields[n] != "" && (piece != "" || addEmpty) {
				r.addText(fields[n], piece)
			}
			n, from = n+1, end
		}
		return nil
	})
}

func splitKeyValue(p *params, next command) command {
	sep, prefix := p.separator("="), p.text("outputFieldPrefix", "")
	addEmpty, trims := p.flag("addEmptyStrings", false), p.flag("trim", true)
	return eachValue(p, next, func(x *run, r *row, text string) error {
		key, value := text, ""
		start, end, err := sep.find(x, text, 0)
		if start >= 0 {
			key, value = text[:start], text[end:]
		}
		if trims {
			key, value = trim(key), trim(value)
		}
		if value != "" || addEmpty {
			r.addText(x.join(prefix, key), value)
		}
		return err
	})
}
