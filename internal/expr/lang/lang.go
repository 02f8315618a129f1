// Package lang compiles the conditions and templates that users write. Every
// error is a component.TextError, or several joined.
package lang

import (
	"errors"
	"strings"

	"sluice/component"
	"sluice/internal/expr"
	"sluice/internal/expr/el"
	"sluice/internal/expr/sql"
)

// Condition compiles a SQL predicate or, if text starts with ${, Expression
// Language. Ask the result whether it Holds.
func Condition(text string, scope *component.Scope) (*expr.Expr, error) {
	trimmed := strings.TrimSpace(text)
	if !strings.HasPrefix(trimmed, "${") {
		tree, err := sql.ParseExpression(text)
		if err != nil {
			return nil, err
		}
		return expr.Compile(tree, expr.Bool, expr.SQL, scope)
	}
	pieces, err := el.Split(text)
	if err != nil {
		return nil, err
	}
	// As a template, "${a} and ${b}" would be valid and never true.
	var tree *expr.Node
	for _, piece := range pieces {
		at := piece.Offset + len(piece.Text) - len(strings.TrimLeft(piece.Text, " \t\r\n"))
		switch {
		case strings.TrimSpace(piece.Text) == "":
		case tree != nil:
			return nil, expr.ErrorAt(at, "expected the condition to end here; compare and combine inside the braces, as in ${a:equals('x'):and(${b:gt(1)})}")
		case piece.Tree == nil:
			return nil, expr.ErrorAt(at, "expected a } to close this ${")
		default:
			tree = piece.Tree
		}
	}
	return expr.Compile(tree, expr.Bool, expr.EL, scope)
}

// Template compiles text with ${...} in it. The value is text, unless the
// template is exactly one ${...}, whose value keeps its type and may be null.
func Template(text component.Template, scope *component.Scope) (*expr.Expr, error) {
	tree, err := el.Parse(string(text))
	if err != nil {
		return nil, err
	}
	return expr.Compile(tree, expr.Any, expr.EL, scope)
}

// Part is a stretch of a template: literal text, or one ${...} if Expr is set.
type Part struct {
	Offset int    // in the template
	Text   string // with its dollars unescaped; for a ${...}, as it was written
	Expr   *expr.Expr
}

// TemplateParts is Template for a caller that treats what the user wrote and
// what comes from a record differently, as a path must. Each Expr yields
// text or null.
func TemplateParts(text string, scope *component.Scope) ([]Part, error) {
	pieces, err := el.Split(text)
	errs := []error{err}
	parts := make([]Part, len(pieces))
	for i, piece := range pieces {
		parts[i] = Part{Offset: piece.Offset, Text: piece.Text}
		if piece.Tree != nil {
			parts[i].Expr, err = expr.Compile(piece.Tree, expr.Text, expr.EL, scope)
			errs = append(errs, err)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return parts, nil
}
