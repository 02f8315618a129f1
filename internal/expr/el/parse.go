// Package el parses NiFi Expression Language into expr's tree, and prints it back.
package el

import (
	"errors"
	"fmt"
	"strings"

	"sluice/internal/expr"
	"sluice/record"
)

// Piece is a stretch of a template: literal text, or one ${...} if Tree is set.
type Piece struct {
	Offset int
	Text   string // with its dollars unescaped; for a ${...}, as it was written
	Tree   *expr.Node
}

// Split parses a template into its pieces. Its errors are component.TextErrors.
func Split(template string) ([]Piece, error) {
	p := &parser{text: template, locate: func(at int) int { return at }}
	return p.template()
}

// Parse parses a template into one tree. If it is just one ${...}, that is the tree.
func Parse(template string) (*expr.Node, error) {
	pieces, err := Split(template)
	if err != nil {
		return nil, err
	}
	return join(0, pieces), nil
}

func join(offset int, pieces []Piece) *expr.Node {
	nodes := make([]*expr.Node, len(pieces))
	for i, piece := range pieces {
		if nodes[i] = piece.Tree; piece.Tree == nil {
			nodes[i] = expr.NewLiteral(offset, record.Text(piece.Text))
		}
	}
	switch len(nodes) {
	case 0:
		return expr.NewLiteral(offset, record.Text(""))
	case 1:
		return nodes[0]
	}
	return expr.NewCall(offset, expr.Join, nodes...)
}

type parser struct {
	text   string
	at     int
	depth  int
	locate func(int) int // from text, which may be an unescaped string, to the user's template
}

func (p *parser) rest() string { return p.text[p.at:] }
func (p *parser) offset() int  { return p.locate(p.at) }

// template follows NiFi's rule for dollars: in a run of them before a closed
// {...}, each pair stands for one, and one left over opens an expression.
func (p *parser) template() ([]Piece, error) {
	var (
		pieces []Piece
		errs   []error
	)
	addText := func(text string) {
		if last := len(pieces) - 1; last >= 0 && pieces[last].Tree == nil {
			pieces[last].Text += text
		} else if text != "" {
			pieces = append(pieces, Piece{Offset: p.offset(), Text: text})
		}
	}
	for {
		before, after, _ := strings.Cut(p.rest(), "${")
		plain := strings.TrimRight(before, "$")
		dollars := len(before) - len(plain) + 1
		inside, _, closed := strings.Cut(after, "}")
		if !closed {
			addText(p.rest())
			return pieces, errors.Join(errs...)
		}
		addText(plain + strings.Repeat("$", dollars/2))
		p.at += len(before)
		if dollars%2 == 0 {
			addText("{" + inside + "}")
			p.at += len("${}") + len(inside)
			continue
		}
		start := p.at
		tree, err := p.expression()
		if err != nil {
			if p.depth > 0 {
				return nil, err
			}
			errs = append(errs, err)
			p.skipExpression(start)
			continue
		}
		pieces = append(pieces, Piece{Offset: p.locate(start), Text: p.text[start:p.at], Tree: tree})
	}
}

// skipExpression moves past a faulty ${...}, so that later ones are checked too.
func (p *parser) skipExpression(start int) {
	failedAt, open := p.at, 0
	for p.at = start; p.at < len(p.text) && (open > 0 || p.at <= failedAt); p.at++ {
		switch p.text[p.at] {
		case '{':
			open++
		case '}':
			open--
		}
	}
}

// expression parses ${subject:call():call()}.
func (p *parser) expression() (*expr.Node, error) {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > expr.MaxDepth {
		return nil, expr.TooDeep(p.offset())
	}
	p.at += len("${")
	n, err := p.subject()
	for err == nil && !p.accept("}") {
		if !p.accept(":") {
			return nil, p.expected(`":" and a function, or "}"`)
		}
		p.skipSpace()
		call := expr.NewCall(p.offset(), "", n)
		if call.Name, call.Subject = p.name(), true; call.Name == "" {
			return nil, p.expected("the name of a function")
		}
		if !p.accept("(") {
			return nil, p.expected(fmt.Sprintf(`"(" after %s`, call.Name))
		}
		n, err = call, p.arguments(call)
	}
	return n, err
}

func (p *parser) subject() (*expr.Node, error) {
	p.skipSpace()
	offset := p.offset()
	if n, err := p.nested(); n != nil || err != nil {
		if err == nil && n.Kind == expr.Literal {
			return &expr.Node{Kind: expr.Field, Offset: offset, Name: n.Value.Text()}, nil
		}
		return expr.NewCall(offset, expr.Indirect, n), err
	}
	name := p.name()
	switch {
	case name == "":
		return nil, p.expected("a name")
	case p.accept("("):
		call := expr.NewCall(offset, name)
		return call, p.arguments(call)
	}
	return &expr.Node{Kind: expr.Field, Offset: offset, Name: name}, nil
}

// nested parses a string or an expression. It returns nil if neither is next.
func (p *parser) nested() (*expr.Node, error) {
	switch rest := p.rest(); {
	case strings.HasPrefix(rest, "${"):
		return p.expression()
	case strings.HasPrefix(rest, "#{"):
		return nil, expr.ErrorAt(p.offset(), "there are no NiFi parameters here; write the value, or take it from the environment with '${env:NAME}'")
	case strings.HasPrefix(rest, "'"), strings.HasPrefix(rest, `"`):
		return p.quoted()
	}
	return nil, nil
}

func (p *parser) arguments(call *expr.Node) error {
	for first := true; !p.accept(")"); first = false {
		if !first && !p.accept(",") {
			return p.expected(`"," or ")"`)
		}
		arg, err := p.argument()
		if err != nil {
			return err
		}
		call.Args = append(call.Args, arg)
	}
	return nil
}

var keywords = map[string]record.Value{"true": record.Bool(true), "false": record.Bool(false), "null": {}}

func (p *parser) argument() (*expr.Node, error) {
	p.skipSpace()
	if n, err := p.nested(); n != nil || err != nil {
		return n, err
	}
	start, offset := p.at, p.offset()
	word := p.name()
	if v, ok := keywords[word]; ok {
		return expr.NewLiteral(offset, v), nil
	}
	switch v := expr.ParseNumber(word); {
	case v.Spelling() != "":
		return nil, expr.ErrorAt(offset, "%s does not fit a 64-bit whole number; put it in quotes", word)
	case !v.IsNull():
		return expr.NewLiteral(offset, v), nil
	case word != "":
		return nil, expr.ErrorAt(offset, "expected an argument; write '%s' for text or ${%[1]s} for a field", word)
	}
	p.at = start
	return nil, p.expected("an argument")
}

var escapes = map[byte]byte{'\'': '\'', '"': '"', '\\': '\\', 'n': '\n', 'r': '\r', 't': '\t'}

// quoted parses a string, which is a template in its turn.
func (p *parser) quoted() (*expr.Node, error) {
	var (
		offset  = p.offset()
		quote   = p.text[p.at]
		text    []byte
		offsets []int
	)
	for p.at++; ; p.at++ {
		if p.at == len(p.text) {
			return nil, expr.ErrorAt(offset, "expected a closing %c for this string", quote)
		}
		offsets = append(offsets, p.offset())
		c := p.text[p.at]
		if c == quote {
			break
		}
		if c == '\n' || c == '\r' || c == '\t' {
			return nil, expr.ErrorAt(p.offset(), `expected a closing %c; a tab or a line break in a string is written \t, \n or \r`, quote)
		}
		// Any other pair stays as it is, so that '\d' works in a pattern.
		if c == '\\' && p.at+1 < len(p.text) && escapes[p.text[p.at+1]] != 0 {
			p.at++
			c = escapes[p.text[p.at]]
		}
		text = append(text, c)
	}
	p.at++
	inner := &parser{text: string(text), depth: p.depth, locate: func(at int) int { return offsets[at] }}
	pieces, err := inner.template()
	n := join(offset, pieces)
	if len(pieces) == 1 && pieces[0].Tree != nil {
		n = expr.NewCall(offset, expr.Quoted, n)
	}
	return n, err
}

// name reads a bare name, or a number.
func (p *parser) name() string {
	name := p.rest()[:nameLength(p.rest())]
	p.at += len(name)
	return name
}

func nameLength(s string) int {
	for i, r := range s {
		if r <= ' ' || strings.ContainsRune(`${}()[],:;/*'"#`, r) || expr.Pasted(s[i:]) != "" {
			return i
		}
	}
	return len(s)
}

// skipSpace skips comments too.
func (p *parser) skipSpace() {
	for {
		rest := strings.TrimLeft(p.rest(), " \t\r\n")
		p.at = len(p.text) - len(rest)
		end := strings.IndexByte(rest, '\n')
		if !strings.HasPrefix(rest, "#") || strings.HasPrefix(rest, "#{") || end < 0 {
			return
		}
		p.at += end
	}
}

func (p *parser) accept(token string) bool {
	p.skipSpace()
	found := strings.HasPrefix(p.rest(), token)
	if found {
		p.at += len(token)
	}
	return found
}

func (p *parser) expected(what string) error {
	rest := p.rest()
	if cause := expr.Pasted(rest); cause != "" {
		return expr.ErrorAt(p.offset(), "%s", cause)
	}
	if rest == "" {
		return expr.ErrorAt(p.offset(), "expected %s, but the text ends", what)
	}
	return expr.ErrorAt(p.offset(), "expected %s, not %q", what, rest[:max(nameLength(rest), 1)])
}
