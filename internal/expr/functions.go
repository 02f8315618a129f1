package expr

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"sluice/internal/suggest"
	"sluice/record"
)

// A function is one row of the table. Its arguments reach it converted to the
// types of params, by the rules of the language that called it.
type function struct {
	sql, el string // its names in each language, with commas between

	params   []Type // in Expression Language, the subject is the first
	optional int    // how many of the last params may be left out; call gets null for them
	variadic bool   // the last param repeats
	result   Type

	subjectless bool // Expression Language calls it without a subject
	varies      bool // constant arguments do not make it constant

	elStrict bool     // in Expression Language, a null after the subject fails the record
	form     timeForm // how Expression Language prints the time that it yields

	// A function of up to three values has call. A null argument makes its
	// result null in SQL and elNull in Expression Language, unless it seesNull.
	call     callFunc
	seesNull bool
	elNull   record.Value

	// Any other has build. It runs at load, and reports mistakes to c.
	build func(c *compiler, args []*Expr) evalFunc
}

type callFunc func(a *record.Arena, x, y, z record.Value) (record.Value, error)

func takes(types ...Type) []Type { return types }

// table holds every function and operator, by language and name.
var table = index(logicFunctions, comparisons, textFunctions, patternFunctions, numberFunctions, valueFunctions, elFunctions, sqlFunctions)

func index(groups ...[]function) [2]map[string]*function {
	byName := [2]map[string]*function{{}, {}}
	all := slices.Concat(groups...)
	for i, f := range all {
		for language, names := range [...]string{SQL: f.sql, EL: f.el} {
			for name := range strings.SplitSeq(names, ",") {
				byName[language][name] = &all[i]
			}
		}
	}
	return byName
}

func (f *function) param(i int) Type { return f.params[min(i, len(f.params)-1)] }

// lookup returns the function that a call names, if the call suits it.
func lookup(language Language, n *Node) (*function, error) {
	f := table[language][n.Name]
	if f == nil {
		return nil, fmt.Errorf("unknown function %q%s", n.Name, suggest.Hint(n.Name, Functions(language)))
	}
	least, most, given := len(f.params)-f.optional, len(f.params), len(n.Args)
	switch {
	case n.Subject && f.subjectless:
		return nil, fmt.Errorf("%s takes no subject; expected it first, as in ${%[1]s(...)}", n.Name)
	case n.Subject:
		least, most, given = least-1, most-1, given-1
	case language == EL && !f.subjectless:
		return nil, fmt.Errorf("%s needs a subject, as in ${name:%[1]s(...)}", n.Name)
	}
	expected := strconv.Itoa(least)
	switch {
	case f.variadic:
		expected, most = "at least "+expected, math.MaxInt
	case most > least:
		expected += " to " + strconv.Itoa(most)
	}
	if given >= least && given <= most {
		return f, nil
	}
	noun := "arguments"
	if least == 1 && f.optional == 0 {
		noun = "argument"
	}
	return nil, fmt.Errorf("%s takes %s %s, not %d", n.Name, expected, noun, given)
}

// Functions returns the names that a language can call as name(...), in order.
func Functions(language Language) []string {
	var names []string
	for name := range table[language] {
		if name != "" && !strings.ContainsAny(name, " (<>=+-*/|") && !slices.Contains(keywordOperators, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

var keywordOperators = []string{"AND", "OR", "NOT", "IN", "BETWEEN", "LIKE", "CASE"}
