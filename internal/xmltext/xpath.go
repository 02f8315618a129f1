package xmltext

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/antchfx/xpath"
)

// Query is an XPath 1.0 expression. It keeps state as it runs, so it is for
// one goroutine at a time.
type Query struct {
	expr *xpath.Expr
}

// CompileQuery compiles an expression. Its prefixes match those in the text as
// they are written.
func CompileQuery(source string) (*Query, error) {
	expr, err := xpath.Compile(source)
	if err != nil {
		return nil, fmt.Errorf("not valid XPath: %w", err)
	}
	return &Query{expr}, nil
}

// Text returns the string value of the query's result in d: for a set of nodes,
// that of the first one, or "". It is valid for as long as d's text and arena are.
func (q *Query) Text(d *Document) (text string, err error) {
	defer func() {
		// The library panics on an argument of the wrong type.
		if reason := recover(); reason != nil {
			q.expr, err = xpath.MustCompile(q.expr.String()), fmt.Errorf("cannot evaluate %s: %v", q.expr, reason)
		}
	}()
	switch result := q.expr.Evaluate(&navigator{d: d}).(type) {
	case *xpath.NodeIterator:
		// Unions and reverse axes do not give their nodes in document order.
		first := navigator{d, math.MaxInt32}
		for result.MoveNext() {
			first.at = min(first.at, result.Current().(*navigator).at)
		}
		if first.at != math.MaxInt32 {
			text = first.Value()
		}
	case string:
		text = result
	case bool:
		text = strconv.FormatBool(result)
	case float64:
		text = formatNumber(result)
	default:
		text = fmt.Sprint(result)
	}
	return text, nil
}

func formatNumber(f float64) string {
	switch {
	case f == 0:
		return "0"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

// navigator implements xpath.NodeNavigator.
type navigator struct {
	d  *Document
	at int32
}

var nodeTypes = [...]xpath.NodeType{
	rootNode: xpath.RootNode, elementNode: xpath.ElementNode, attributeNode: xpath.AttributeNode,
	textNode: xpath.TextNode, commentNode: xpath.CommentNode,
}

func (n *navigator) node() *node              { return &n.d.nodes[n.at] }
func (n *navigator) NodeType() xpath.NodeType { return nodeTypes[n.node().kind] }
func (n *navigator) LocalName() string        { return n.d.localName(n.node()) }
func (n *navigator) Identity() uint64         { return uint64(n.at) }
func (n *navigator) MoveToRoot()              { n.at = 0 }

func (n *navigator) Prefix() string {
	return strings.TrimSuffix(n.d.text[n.node().name.from:n.node().local], ":")
}

// Copy is called several times for each node that a predicate looks at, so
// copies are allocated in blocks. None is reused: a query may keep one.
func (n *navigator) Copy() xpath.NodeNavigator {
	d := n.d
	if d.copied == len(d.copies) {
		d.copies, d.copied = make([]navigator, 256), 0
	}
	c := &d.copies[d.copied]
	*c = *n
	d.copied++
	return c
}

func (n *navigator) MoveTo(other xpath.NodeNavigator) bool {
	o, ok := other.(*navigator)
	if ok {
		*n = *o
	}
	return ok
}

func (n *navigator) Value() string {
	if n.node().kind > elementNode {
		return n.d.at(n.node().value)
	}
	inside := n.d.nodes[n.at+1 : n.node().end]
	var text string
	buf := n.d.arena.Buffer()
	for i := range inside {
		if inside[i].kind == textNode {
			buf, text = append(buf, text...), n.d.at(inside[i].value)
		}
	}
	if len(buf) == 0 {
		return text
	}
	return n.d.arena.Seal(append(buf, text...))
}

func (n *navigator) MoveToParent() bool {
	return n.at > 0 && n.moveWithin(n.node().parent, 0)
}

func (n *navigator) MoveToNextAttribute() bool {
	if k := n.node().kind; k != elementNode && k != attributeNode {
		return false
	}
	owner := n.at
	if n.node().kind == attributeNode {
		owner = n.node().parent
	}
	for i := n.at + 1; i < n.d.nodes[owner].end && n.d.isAttribute(i); i++ {
		if n.d.nodes[i].kind == attributeNode {
			n.at = i
			return true
		}
	}
	return false
}

func (n *navigator) MoveToChild() bool { return n.moveWithin(n.d.firstChild(n.at), n.at) }

func (n *navigator) MoveToNext() bool {
	return n.hasSiblings() && n.moveWithin(n.node().end, n.node().parent)
}

func (n *navigator) MoveToFirst() bool {
	return n.hasSiblings() && n.moveWithin(n.d.firstChild(n.node().parent), n.node().parent)
}

func (n *navigator) MoveToPrevious() bool {
	parent := n.node().parent
	if !n.hasSiblings() || n.at == n.d.firstChild(parent) {
		return false
	}
	for n.at--; n.node().parent != parent; {
		n.at = n.node().parent
	}
	return true
}

func (n *navigator) hasSiblings() bool { return n.at > 0 && !n.d.isAttribute(n.at) }

// moveWithin moves to a node, unless that is past the end of outer.
func (n *navigator) moveWithin(to, outer int32) bool {
	ok := to < n.d.nodes[outer].end
	if ok {
		n.at = to
	}
	return ok
}

func (d *Document) isAttribute(i int32) bool {
	return d.nodes[i].kind == attributeNode || d.nodes[i].kind == namespaceNode
}

// firstChild returns the node after the attributes of parent.
func (d *Document) firstChild(parent int32) int32 {
	i := parent + 1
	for i < d.nodes[parent].end && d.isAttribute(i) {
		i++
	}
	return i
}
