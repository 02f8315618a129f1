package xmltext

import "sluice/record"

// Fields returns the attributes and children of the element that Parse read,
// by their names without prefixes. A name that repeats has a list. An element
// with neither is its text, or null if that is blank; any other is a map, with
// its text in the field called content.
func (d *Document) Fields(content string) record.Value {
	top := int32(1)
	for d.nodes[top].kind != elementNode {
		top++
	}
	v := d.value(top, content)
	switch v.Kind() {
	case record.KindMap:
		return v
	case record.KindNull:
		return record.Map(nil)
	}
	return record.Map(append(d.arena.Fields(1), record.Field{Name: content, Value: v}))
}

func (d *Document) value(element int32, content string) record.Value {
	nodes := d.nodes[:d.nodes[element].end]
	var fields []record.Field
	if n := nodes[element].members; n > 0 {
		fields = d.arena.Fields(int(n) + 1)
	}
	// Filling a field in place is much faster than appending one, which copies it through the stack.
	add := func(name string, v record.Value) {
		fields = fields[:len(fields)+1]
		f := &fields[len(fields)-1]
		f.Name, f.Value = name, v
	}
	var text string
	pieces, hasChildren := 0, false
	for i := element + 1; int(i) < len(nodes); i = nodes[i].end {
		switch n := &nodes[i]; n.kind {
		case attributeNode:
			add(d.localName(n), record.Text(d.at(n.value)))
		case elementNode:
			add(d.localName(n), d.value(i, content))
			hasChildren = true
		case textNode:
			if piece := d.at(n.value); !isBlank(piece) {
				text = piece
			}
			pieces++
		}
	}
	if text != "" && pieces > 1 {
		text = d.ownText(element, hasChildren)
	}
	switch {
	case text == "" && len(fields) == 0:
		return record.Value{}
	case len(fields) == 0:
		return record.Text(text)
	case text != "":
		add(content, record.Text(text))
	}
	return record.Map(d.merger.Merge(fields, d.arena))
}

// ownText joins the text that comments or children have cut into pieces. Among
// children, a blank piece is indentation.
func (d *Document) ownText(element int32, hasChildren bool) string {
	buf := d.arena.Buffer()
	for i := element + 1; i < d.nodes[element].end; i = d.nodes[i].end {
		if piece := d.at(d.nodes[i].value); d.nodes[i].kind == textNode && (!hasChildren || !isBlank(piece)) {
			buf = append(buf, piece...)
		}
	}
	return d.arena.Seal(buf)
}
