package regex

import (
	"strings"
	"sync"
	"unicode"
)

var (
	anyChar         = runeSet{{0, unicode.MaxRune}}
	notNewline      = single('\n').negate()
	notJavaNewline  = ranges("\n\n\r\r\u0085\u0085\u2028\u2029").negate()
	verticalSpace   = ranges("\n\r\u0085\u0085\u2028\u2029")
	horizontalSpace = ranges("\t\t  \u00a0\u00a0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000")
	asciiWord       = ranges("09AZ__az")
)

// posixClass is a class such as alpha, which has a narrow and a wide meaning.
type posixClass struct {
	ascii   runeSet
	unicode func() runeSet // nil if there is no more to it
}

func tables(t ...*unicode.RangeTable) func() runeSet {
	return sync.OnceValue(func() runeSet { return fromTables(t...) })
}

var (
	unicodeWord  = tables(unicode.L, unicode.M, unicode.Nd, unicode.Nl, unicode.Pc)
	unicodeAlpha = tables(unicode.L, unicode.Nl, unicode.Other_Alphabetic)
)

var posixClasses = map[string]posixClass{
	"alnum":  {ranges("09AZaz"), tables(unicode.L, unicode.Nl, unicode.Other_Alphabetic, unicode.Nd)},
	"alpha":  {ranges("AZaz"), unicodeAlpha},
	"ascii":  {ranges("\x00\x7f"), nil},
	"blank":  {ranges("\t\t  "), tables(unicode.Zs)},
	"cntrl":  {ranges("\x00\x1f\x7f\x7f"), tables(unicode.Cc)},
	"digit":  {ranges("09"), tables(unicode.Nd)},
	"graph":  {ranges("!~"), tables(unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Cf, unicode.Co)},
	"lower":  {ranges("az"), tables(unicode.Ll, unicode.Other_Lowercase)},
	"print":  {ranges(" ~"), tables(unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Cf, unicode.Co, unicode.Zs)},
	"punct":  {ranges("!/:@[`{~"), tables(unicode.P)},
	"space":  {ranges("\t\r  "), tables(unicode.White_Space)},
	"upper":  {ranges("AZ"), tables(unicode.Lu, unicode.Other_Uppercase)},
	"word":   {asciiWord, unicodeWord},
	"xdigit": {ranges("09AFaf"), nil},
}

func (c posixClass) runes(wide bool) runeSet {
	if wide && c.unicode != nil {
		return c.ascii.union(c.unicode())
	}
	return c.ascii
}

var looseName = strings.NewReplacer("_", "", "-", "", " ", "")

// property looks up the name in \p{name}: a POSIX class, or a Unicode
// category, script or property. wide chooses the meaning of a POSIX class.
func property(name string, wide bool) (runeSet, bool) {
	loose := func(s string) string { return strings.ToLower(looseName.Replace(s)) }
	name = loose(name)
	for _, prefix := range []string{"is", "gc=", "generalcategory=", "sc=", "script="} {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			name, wide = rest, true
			break
		}
	}
	switch name {
	case "alphabetic":
		return unicodeAlpha(), true
	case "lowercase", "uppercase":
		return posixClasses[strings.TrimSuffix(name, "case")].runes(true), true
	}
	if class, ok := posixClasses[name]; ok {
		return class.runes(wide), true
	}
	for alias, category := range unicode.CategoryAliases {
		if loose(alias) == name {
			return fromTables(unicode.Categories[category]), true
		}
	}
	for _, known := range []map[string]*unicode.RangeTable{unicode.Categories, unicode.Scripts, unicode.Properties} {
		for key, table := range known {
			if loose(key) == name {
				return fromTables(table), true
			}
		}
	}
	return nil, false
}
