package el

import (
	"regexp"
	"strings"

	"sluice/internal/expr"
	"sluice/record"
)

var (
	dollars = regexp.MustCompile(`\$+\{[^}]*\}`)
	escaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`, "\t", `\t`)
)

// Print returns a template that parses to tree.
func Print(tree *expr.Node) string {
	switch {
	case tree.Kind == expr.Literal:
		return dollars.ReplaceAllStringFunc(tree.Value.Text(), func(s string) string { return s[:strings.IndexByte(s, '{')] + s })
	case !isText(tree):
		return "${" + chain(tree) + "}"
	}
	var text string
	for _, piece := range tree.Args {
		if piece.Kind != expr.Literal { // dollars just before an expression are doubled too
			text += text[len(strings.TrimRight(text, "$")):]
		}
		text += Print(piece)
	}
	return text
}

// isText reports whether n can be written only as a template or a string.
func isText(n *expr.Node) bool {
	return n.Value.Kind() == record.KindText || n.Kind == expr.Call && (n.Name == expr.Join || n.Name == expr.Quoted)
}

func chain(n *expr.Node) string {
	switch {
	case n.Kind == expr.Field && n.Name != "" && nameLength(n.Name) == len(n.Name):
		return n.Name
	case n.Kind == expr.Field:
		return argument(expr.NewLiteral(0, record.Text(n.Name)))
	case n.Name == expr.Indirect:
		return argument(n.Args[0])
	}
	subject, args := "", n.Args
	if n.Subject {
		subject, args = chain(args[0])+":", args[1:]
	}
	printed := make([]string, len(args))
	for i, arg := range args {
		printed[i] = argument(arg)
	}
	return subject + n.Name + "(" + strings.Join(printed, ", ") + ")"
}

func argument(n *expr.Node) string {
	switch {
	case isText(n):
		return "'" + escaper.Replace(Print(n)) + "'"
	case n.Kind == expr.Literal:
		return string(n.Value.AppendJSON(nil))
	}
	return Print(n)
}
