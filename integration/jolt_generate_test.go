//go:build integration

package integration

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// joltGenerator writes specs and inputs over few keys, so that they often meet.
type joltGenerator struct{ *rand.Rand }

var (
	joltKeys    = []string{"a", "b", "c", "a-b", "b-a-c", "0", "1"}
	joltStars   = []string{"*", "*", "*", "a*", "*b", "*-*", "b-*-*", "*-*-*"}
	joltScalars = []string{`"a"`, `"b"`, `"a-b"`, `"1"`, `"2.5"`, `" X y "`, `""`, `"true"`, `0`, `1`, `2`, `-3`, `1.5`, `2.0`, `true`, `null`}
)

func (g joltGenerator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// object writes a map of up to n members, at least one, with no key twice.
func (g joltGenerator) object(n int, member func() (key, value string)) string {
	var keys, members []string
	for range 1 + g.IntN(n) {
		if key, value := member(); !slices.Contains(keys, key) {
			keys, members = append(keys, key), append(members, strconv.Quote(key)+":"+value)
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (g joltGenerator) repeat(n int, separator string, item func() string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item()
	}
	return strings.Join(items, separator)
}

func (g joltGenerator) input(depth int) string {
	return g.object(5, func() (string, string) {
		return g.pick(append([]string{"~c", "x.y"}, joltKeys...)...), g.value(depth - 1)
	})
}

func (g joltGenerator) value(depth int) string {
	switch n := g.IntN(10); {
	case depth > 0 && n < 4:
		return g.input(depth)
	case depth > 0 && n < 6:
		return "[" + g.repeat(g.IntN(4), ",", func() string { return g.value(depth - 1) }) + "]"
	}
	return g.pick(joltScalars...)
}

func (g joltGenerator) test(kind string) (chain, input string) {
	switch kind {
	case "function":
		scalars := func() string {
			return "[" + g.repeat(g.IntN(4), ",", func() string { return g.pick(joltScalars...) }) + "]"
		}
		input = fmt.Sprintf(`{"a":%s,"b":%s,"c":%s}`, g.pick(joltScalars...), scalars(), g.value(2))
		return fmt.Sprintf(`[{"operation":"modify-overwrite-beta","spec":{%q:%q}}]`, g.pick("a", "b", "c", "d"), g.call()), input
	case "chain":
		// Those that order keys differently come last, since a shift can make a list of that order.
		return "[" + g.repeat(1+g.IntN(2), ",", func() string { return g.operation(g.pick("shift", "remove", "sort", "modify")) }) +
			"," + g.operation(g.pick("shift", "default", "cardinality", "modify")) + "]", g.input(3)
	}
	return "[" + g.operation(kind) + "]", g.input(3)
}

func (g joltGenerator) operation(kind string) string {
	spec := "{}"
	switch kind {
	case "shift":
		spec = g.shift([]int{0})
	case "default":
		spec = g.defaults(2, false)
	case "remove":
		spec = g.remove(2)
	case "cardinality":
		spec = g.cardinality(2)
	case "modify":
		kind, spec = "modify-"+g.pick("overwrite", "default", "define")+"-beta", g.modify(1)
	}
	return fmt.Sprintf(`{"operation":%q,"spec":%s}`, kind, spec)
}

func (g joltGenerator) key() string { return g.pick(g.pick(joltKeys...), g.pick(joltStars...)) }

func (g joltGenerator) remove(depth int) string {
	return g.object(3, func() (string, string) {
		key := g.pick(g.key(), g.key(), g.key()+"|"+g.key())
		if depth > 0 && g.IntN(2) == 0 {
			return key, g.remove(depth - 1)
		}
		return key, `""`
	})
}

func (g joltGenerator) cardinality(depth int) string {
	star := g.pick(joltStars...) // Jolt cannot load two in one map
	return g.object(3, func() (string, string) {
		key := g.pick(star, g.pick(joltKeys...))
		if depth > 0 && g.IntN(2) == 0 {
			return key, g.cardinality(depth - 1)
		} else if depth < 2 && g.IntN(4) == 0 {
			key = "@"
		}
		return key, g.pick(`"ONE"`, `"MANY"`)
	})
}

// reference writes what follows & or $. For each level, stars has how many its key can refer to.
func (g joltGenerator) reference(stars []int) string {
	up := g.IntN(len(stars))
	if n := stars[len(stars)-1-up]; n > 0 && g.IntN(2) == 0 {
		return fmt.Sprintf("(%d,%d)", up, 1+g.IntN(n))
	} else if up == 0 {
		return g.pick("", "0", "(0)")
	}
	return fmt.Sprintf(g.pick("%d", "(%d)", "(%d,0)"), up)
}

func (g joltGenerator) lookup(stars []int) string {
	up, key := g.IntN(len(stars)), g.pick("a", "b", "c", "a-b")
	return g.pick(
		fmt.Sprintf("@(%d,%s)", up, key), fmt.Sprintf("@(%d,%s)", up, key), fmt.Sprintf("@%d", up), "@"+key,
		fmt.Sprintf("@(%d,%s)", up, g.pick(key+".a", key+"[0]", "[1]", `x\.y`, "&"+g.reference(stars))),
	)
}

func (g joltGenerator) shift(stars []int) string {
	return g.object(3, func() (string, string) {
		key, leaf, own := g.key(), len(stars) > 3 || g.IntN(2) == 0, 0
		switch g.IntN(16) {
		case 0:
			key, leaf = "@", true
		case 1:
			key, leaf = "$"+g.reference(stars), true
		case 2:
			key = "#" + g.pick("a", "text")
		case 3:
			key = g.lookup(stars)
		case 4:
			key = g.pick("", "a-") + "&" + g.reference(stars)
		case 5:
			key += "|" + g.pick(g.key(), `x\.y`)
		default:
			if key != "*" {
				own = strings.Count(key, "*")
			}
		}
		inner := append(slices.Clone(stars), own)
		if !leaf {
			return key, g.shift(inner)
		}
		out := func() string { return strconv.Quote(g.output(inner)) }
		return key, g.pick(out(), out(), out(), out(), out(), out(), "["+out()+","+out()+"]", "null")
	})
}

func (g joltGenerator) output(stars []int) string {
	return g.repeat(g.IntN(12)%4+g.IntN(2), ".", func() string {
		ref := "&" + g.reference(stars)
		name := g.pick("p", "q", "r", `s\.t`, `\@u`, ref, ref, "k-"+ref+"-"+ref, g.lookup(stars))
		if name[0] == '@' && strings.Contains(name, "&(") { // Jolt cannot read that in an output path
			name = "p"
		}
		if g.IntN(4) > 0 || name[0] == '@' && name[1] != '(' {
			return name
		}
		index := g.pick("", "", "1", ref, fmt.Sprintf("#%d", g.IntN(len(stars))), fmt.Sprintf("@(%d,a)", g.IntN(len(stars))))
		return name + "[" + index + "]"
	})
}

func (g joltGenerator) defaults(depth int, inList bool) string {
	keys := joltKeys
	if inList {
		keys = []string{"0", "1", "3"}
	}
	var used []string
	return g.object(3, func() (string, string) {
		key := g.pick(g.pick(keys...), g.pick(keys...), "*", g.pick(keys...)+"|"+g.pick(keys...))
		if slices.Contains(used, key) { // as a and a[], whose order Jolt leaves to chance
			return keys[0] + "|" + keys[1] + "|" + keys[2], "1"
		}
		used = append(used, key)
		switch n := g.IntN(6); {
		case depth > 0 && n < 2:
			return key, g.defaults(depth-1, false)
		case depth > 0 && n == 2:
			return key + "[]", g.defaults(depth-1, true)
		}
		return key, g.pick(g.pick(joltScalars...), g.pick(joltScalars...), "[1]", "{}")
	})
}

func (g joltGenerator) modify(depth int) string {
	inList := depth > 1 && g.IntN(3) == 0
	return g.object(3, func() (string, string) {
		key := g.key()
		if inList {
			key = g.pick("[0]", "[1]", "[3]", "*")
		}
		key = g.pick("", "", "", "", "", "+", "~", "_") + key + g.pick("", "", "", "", "?")
		if depth < 3 && g.IntN(3) == 0 {
			return key, g.modify(depth + 1)
		}
		// Lookups go through functions that make a new value, since Jolt would share the old one.
		source := func() string {
			lookup := fmt.Sprintf("@(%d,%s)", 1+g.IntN(depth), g.pick("a", "b", "a.b", "[0]", "&0"))
			return g.pick(g.pick(joltScalars...), g.pick(joltScalars...), `"=toString"`, `"=isPresent"`, `"=notNull"`, `"=size"`,
				`"^b"`, `"^a.b"`, `"^a.c[1]"`, `"^none"`, `"=concat(`+lookup+`,'!')"`, `"=size(`+lookup+`)"`)
		}
		return key, g.pick(source(), source(), source(), "["+source()+","+source()+"]")
	})
}

func (g joltGenerator) call() string {
	name := g.pick(strings.Fields(`toLower toUpper trim concat join split substring leftPad rightPad abs min max avg
		intSum longSum doubleSum intSubtract doubleSubtract divide divideAndRound toInteger toLong toDouble
		toBoolean toString size toList sort firstElement lastElement elementAt squashNulls recursivelySquashNulls
		squashDuplicates noop isPresent notNull isNull`)...)
	argument := func() string {
		return g.pick("@(1,a)", "@(1,a)", "@(1,b)", "@(1,b)", "@(1,c)", "@(1,none)", "0", "1", "2", "8", "-1", "2.5", "'-'", "' '", "''", "'a-b'", "'3'", "word", "true")
	}
	switch n := g.IntN(8); {
	case n == 0 && name != "min" && name != "max":
		return "=" + name
	case name == "min" || name == "max": // with no whole part twice
		return "=" + name + "(" + g.repeat(1+n%3, ",", func() string { return g.pick("0", "8", "-1", "2.5", "'3'", "'4.5'", "word", "@(1,none)") }) + ")"
	case strings.HasSuffix(name, "Nulls"): // Jolt changes the argument itself
		return "=" + name
	case n < 5 && (name == "substring" || strings.HasSuffix(name, "Pad")):
		return fmt.Sprintf("=%s(@(1,a),%d,%s)", name, g.IntN(6), g.pick("2", "3", "'-'"))
	case n < 5 && name == "divideAndRound":
		return fmt.Sprintf("=%s(%d,%s,%s)", name, g.IntN(4)-1, argument(), g.pick("8", "3", "0.1", argument()))
	}
	return "=" + name + "(" + g.repeat(1+g.IntN(5)%3, g.pick(",", ", "), argument) + ")"
}
