package jolt

import (
	"fmt"
	"strconv"

	"sluice/record"
)

// A node is a value that can be changed. It starts as a plain value, which is
// shared. Only a map or list that is written to is copied into a box.
type node struct {
	key   string // in its map
	value record.Value
	box   *box // if set, it holds the contents, and value only their kind
}

// A box is a map or list under construction. Runners reuse them.
type box struct {
	items []node
	seen  [8]uint64      // a bit for each key's hash, which spares most new keys a search
	index map[string]int // of the keys past maxSearched
}

const maxSearched = 64

// maxPadding bounds the nulls that one record can make lists grow by, since an
// index may come from the data.
const maxPadding = 100_000

var (
	emptyMap  = record.Map(nil)
	emptyList = record.List(nil)
)

func (n *node) isMap() bool  { return n.value.Kind() == record.KindMap }
func (n *node) isList() bool { return n.value.Kind() == record.KindList }

// A view is a node to read. Without the key, it is passed in registers.
type view struct {
	value record.Value
	box   *box
}

func (n *node) view() view { return view{n.value, n.box} }

// size returns the number of members of a map or a list.
func (v view) size() int {
	if v.box != nil {
		return len(v.box.items)
	}
	return len(v.value.List()) + len(v.value.Map())
}

// get returns a member of a map.
func (v view) get(key string) (view, bool) {
	if v.box != nil {
		if i := v.box.find(key); i >= 0 {
			return v.box.items[i].view(), true
		}
	} else if i := record.IndexExact(v.value.Map(), key); i >= 0 {
		return view{value: v.value.Map()[i].Value}, true
	}
	return view{}, false
}

// item returns an item of a list.
func (v view) item(i int) (view, bool) {
	switch {
	case v.value.Kind() != record.KindList || i >= v.size():
		return view{}, false
	case v.box != nil:
		return v.box.items[i].view(), true
	}
	return view{value: v.value.List()[i]}, true
}

// open returns the box of the map or list n.
func (r *Runner) open(n *node) *box {
	if n.box == nil {
		r.unpack(n)
	}
	return n.box
}

func (r *Runner) unpack(n *node) {
	if r.used == len(r.boxes) {
		r.boxes = append(r.boxes, new(box))
	}
	b := r.boxes[r.used]
	r.used++
	b.items, b.seen, b.index = b.items[:0], [8]uint64{}, nil
	for _, f := range n.value.Map() {
		b.add(f.Name).value = f.Value
	}
	for _, item := range n.value.List() {
		b.push().value = item
	}
	n.box = b
}

// freeze returns what n holds now, as a value.
func (r *Runner) freeze(n *node) record.Value {
	if n.box == nil {
		return n.value
	}
	return r.pack(n)
}

func (r *Runner) pack(n *node) record.Value {
	items := n.box.items
	if n.isList() {
		values := r.arena.Values(len(items))[:len(items)]
		for i := range items {
			values[i] = r.freeze(&items[i])
		}
		return record.List(values)
	}
	fields := r.arena.Fields(len(items))[:len(items)]
	for i := range items {
		fields[i].Name, fields[i].Value = items[i].key, r.freeze(&items[i])
	}
	return record.Map(fields)
}

func (n *node) set(v record.Value) { n.value, n.box = v, nil }

func hash(key string) uint32 {
	n := len(key)
	if n == 0 {
		return 0
	}
	return (uint32(n) | uint32(key[0])<<8 | uint32(key[n/2])<<16 | uint32(key[n-1])<<24) * 0x9e3779b1 >> 23
}

func (b *box) find(key string) int {
	if h := hash(key); b.seen[h>>6]>>(h&63)&1 == 0 {
		return -1
	}
	for i := range min(len(b.items), maxSearched) {
		if b.items[i].key == key {
			return i
		}
	}
	if i, ok := b.index[key]; ok {
		return i
	}
	return -1
}

// push appends a null. Like every pointer to an item, the result is valid until the box grows.
func (b *box) push() *node {
	b.items = append(b.items, node{})
	return &b.items[len(b.items)-1]
}

// add appends a key that the map does not have.
func (b *box) add(key string) *node {
	h := hash(key)
	b.seen[h>>6] |= 1 << (h & 63)
	if len(b.items) >= maxSearched {
		if b.index == nil {
			b.index = map[string]int{}
		}
		b.index[key] = len(b.items)
	}
	n := b.push()
	n.key = key
	return n
}

// member returns the node of key, which it adds as null if need be.
func (b *box) member(key string) *node {
	if i := b.find(key); i >= 0 {
		return &b.items[i]
	}
	return b.add(key)
}

// extend makes a list at least size long, or fails the run.
func (r *Runner) extend(list *box, size int) bool {
	if r.padded += max(size-1-len(list.items), 0); r.padded > maxPadding {
		if r.err == nil {
			r.err = fmt.Errorf("the list index %d is too large: lists may have %d unfilled places in all", size-1, maxPadding)
		}
		return false
	}
	for len(list.items) < size {
		list.push()
	}
	return true
}

// indexKey returns a list index as a key.
func (r *Runner) indexKey(i int) string {
	if i < 100 {
		return strconv.Itoa(i) // from a table
	}
	return r.arena.TextOf(record.Int(int64(i)))
}

// parseIndex returns the list index that a key spells, or -1.
func parseIndex(key string) int {
	const limit = 1 << 31
	n := 0
	for i := range len(key) {
		if n = n*10 + int(key[i]-'0'); key[i]-'0' > 9 || n >= limit {
			return -1
		}
	}
	if key == "" {
		return -1
	}
	return n
}
