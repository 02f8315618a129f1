// Package expr is what SQL and NiFi Expression Language have in common: one
// tree, one table of functions, and one compiler. Packages sql and el parse into
// the tree and print it back. Package lang is the way in.
package expr

import "sluice/record"

// MaxDepth is how deep an expression may nest. A chain such as a + b + c nests
// too, but the operands of AND, OR and IN do not, however many there are.
const MaxDepth = 200

// Language decides what functions are called, and how values are converted.
type Language uint8

// The languages.
const (
	SQL Language = iota
	EL
)

// NodeKind says which fields of a Node count.
type NodeKind uint8

// The kinds of node. An operator is a Call too, under its own spelling.
const (
	Literal NodeKind = iota
	Field
	Call
)

// The calls that Expression Language writes without a name.
const (
	Join     = "(join)"     // the pieces of a template
	Indirect = "(indirect)" // ${${name}}
	Quoted   = "(quoted)"   // '${name}'

)

// Node is one part of a parsed expression.
type Node struct {
	Kind   NodeKind
	Offset int          // in the text, in bytes
	Value  record.Value // of a Literal
	Name   string       // of a Field or a Call
	Args   []*Node      // of a Call

	Quoted  bool // the Field was in SQL's double quotes, so a string may have been meant
	Subject bool // the Call's first argument stood before it, as in ${a:trim()}
}

// NewLiteral returns a Literal node.
func NewLiteral(offset int, v record.Value) *Node {
	return &Node{Kind: Literal, Offset: offset, Value: v}
}

// NewCall returns a Call node.
func NewCall(offset int, name string, args ...*Node) *Node {
	return &Node{Kind: Call, Offset: offset, Name: name, Args: args}
}

// Type is what is known of a value at load. A value of any type may be null.
type Type uint8

// The types.
const (
	Any Type = iota
	Bool
	Int
	Number // an int or a float
	Text
	Time
)

func (t Type) String() string {
	return [...]string{"a list or a map", "true or false", "a whole number", "a number", "text", "a time"}[t]
}

func (t Type) numeric() bool { return t == Int || t == Number }

var typeOfKind = [...]Type{
	record.KindBool: Bool, record.KindInt: Int, record.KindFloat: Number,
	record.KindText: Text, record.KindTime: Time, record.KindMap: Any,
}

func typeOf(v record.Value) Type { return typeOfKind[v.Kind()] }
