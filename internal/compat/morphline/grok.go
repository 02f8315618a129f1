package morphline

import (
	"unicode/utf8"

	"sluice/internal/regex"
)

type grokExpression struct {
	pattern
	field    string
	captures []capture
	mismatch error
}

type capture struct {
	field string
	span  int
}

type grokker struct {
	*params
	expressions                    []grokExpression
	extracts, substrings, addEmpty bool
	once, every                    bool
}

func grokCommand(p *params, next command) command {
	g := &grokker{params: p, substrings: p.flag("findSubstrings", false), addEmpty: p.flag("addEmptyStrings", false)}
	inPlace := p.text("extract", "") == "inplace"
	g.extracts = inPlace || p.flag("extract", true)
	matches := p.choice("numRequiredMatches", "atLeastOnce", "once", "all")
	g.once, g.every = matches == "once", matches == "all"

	d := p.dictionary()
	options := regex.Options{Whole: !g.substrings, Capture: func(name string) bool { return g.extracts && name != "" }}
	for _, f := range p.textEntries("expressions") {
		e := grokExpression{pattern: d.compile(f.Value.Pos, f.Value.Text, options), field: f.Key}
		e.mismatch = p.failure("the field %s does not match", f.Key)
		if matches != "atLeastOnce" {
			e.mismatch = p.failure("the field %s does not match as numRequiredMatches : %s asks", f.Key, matches)
		}
		for group, name := range e.Names() {
			if options.Capture(name) {
				e.captures = append(e.captures, capture{name, 2 * group})
			}
		}
		g.expressions = append(g.expressions, e)
	}

	return func(x *run, r *row) error {
		own := x.fork(r)
		for i := range g.expressions {
			if err := g.match(x, &g.expressions[i], r, own); err != nil {
				x.discard()
				return err
			}
		}
		if g.extracts && !inPlace {
			return x.pass(next)
		}
		r.cells, own.cells = own.cells, r.cells
		x.discard()
		return next(x, r)
	}
}

// match tries each value of a field of in, and adds what it captures to out.
func (g *grokker) match(x *run, e *grokExpression, in, out *row) error {
	values, matched := 0, 0
	for i := range in.cells {
		if in.cells[i].Name != e.field {
			continue
		}
		found, err := g.matchText(x.matcher(e.pattern), e.captures, x.text(in.cells[i].Value), out)
		if err != nil {
			return g.exception(err)
		}
		if values++; found {
			matched++
		}
	}
	if g.every && matched < values || !g.every && matched == 0 || g.once && matched > 1 {
		return e.mismatch
	}
	return nil
}

func (g *grokker) matchText(m *regex.Matcher, captures []capture, text string, out *row) (matched bool, err error) {
	for from := 0; from <= len(text); matched = true {
		if found, err := m.Find(text, from); !found {
			return matched, err
		}
		spans := m.Spans()
		for _, c := range captures {
			if start, end := spans[c.span], spans[c.span+1]; start < end || start >= 0 && start == end && g.addEmpty {
				out.addText(c.field, text[start:end])
			}
		}
		if !g.substrings || len(captures) == 0 {
			return true, nil
		}
		if from = spans[1]; from == spans[0] {
			from = afterCharacter(text, from)
		}
	}
	return matched, nil
}

// afterCharacter returns the offset after the character at i, which is past the end if there is none.
func afterCharacter(text string, i int) int {
	_, size := utf8.DecodeRuneInString(text[i:])
	return i + max(size, 1)
}
