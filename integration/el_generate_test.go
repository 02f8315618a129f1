//go:build integration

package integration

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// An elCase is one expression. Its subject and each of its arguments are cases
// too, so that a difference is blamed on the innermost call that shows it.
type elCase struct {
	Expression string            `json:"expression"`
	Attributes map[string]string `json:"attributes"`

	function string
	kind     string    // of its value: a key of elValues, or date or instant
	subject  *elCase   // if it has one
	args     []*elCase // for a literal, one with only ours.Value set

	ours, theirs elAnswer
	differs      bool // it, or one of its parts
}

type elAnswer struct{ Value, Error string }

// elValues are what attributes and string arguments hold, by kind.
var elValues = map[string][]string{
	"text": {
		"", " ", "a", "abc", "Hello World", " padded\t", "a,b,,c,", ",a,a,b", `x,"y,z",w\,v`, `"quoted ""twice"""`, `"plain"`, `"`, "a.b.c", "/user/hive/x.log",
		"é", "Ünïcödé ñ", "日本語", "a😀b", "straße", "ΟΔΟΣ", "\u2003", "\u00a0", "line\nbreak\r", "\x01\b\x7f\u0085\u009f", "<a href='x'>&\"€™α</a>", "50% + ~*",
		"&lt;&amp;amp;&apos;&eacute;&euro;&#65;&#x1F600;&#55357;&#56832;&bogus;&#;&", `\n\u00e9\ud83d\ude00\101\477\q\/\\\`, `\u12`, "a%20b+c%C3%A9", "%zz", "YWJj", "w6k=", "w6k", "YQ=", "$1", "null",
	},
	"number": {
		"0", "1", "-1", "2", "7", "42", " 12 ", "+5", "007", "-0", "0x1F", "-0X10", "0x1.8p1", "ff", "1.5", "-2.5", "0.1", ".5", "5.", "1.0", "-0.0", "1e3", "1.5E-7", "1.e3", "2.5e3", "1,000", "0.001", "9999999.5", "1.0e7",
		"2147483647", "2147483648", "9007199254740993", "9007199254740992.0", "9223372036854775807", "-9223372036854775808", "9223372036854775808", "1.0e19", "1.7976931348623157e308", "4.9e-324", "1.0e999", "NaN", "-NaN", "-Infinity",
	},
	"bool": {"true", "false", "TRUE", " true ", "yes", ""},
	"time": {
		"0", "1772366400123", "951782400000", "1711846800000", "1706659200000", "2026/03/01 12:00:00", "2024/02/29 23:59:59.250", "Sun Mar 01 12:00:00 UTC 2026", "Mon Jul 04 01:02:03 PDT 2022",
		"2026-03-01T12:00:00Z", "2026-03-01T12:00:00.123456789Z", "2026-03-29T02:30:00.120+02:00", "Sun, 1 Mar 2026 12:00:00 GMT", "2026-03-01", "2026-02-30", "2026-03-29 02:30:00", "01/Mar/2026:12:00:00 +0100", "13:14:15",
	},
	"json": {
		`{"a":1,"b":{"c":"é/\"\b\u001f","d":null},"l":[1,2.50,1e7,"x"],"o":[{"k":1},{"k":2,"l":[]}]}`, `[1,[2],{"a":true}]`, `[["x"]]`, `{}`, ` {"a":12345678901234567890} `, `7`, `{"a":}`, `{"a":[{"a":[]}]}`,
	},

	"small":     {"0", "1", "2", "3", "5", "10", "16", "36", "37", "-1", "1.9", "x"},
	"mark":      {",", ".", " ", "a", "b", "/", "", `"`, `\`, "é", ",,", "😀"},
	"regex":     {`\d+`, `[a-c]`, `(\w)(\w)`, `^`, `.*`, `\s*`, `(?i)hello.*`, `,`, `\.`, `(?<=a).`, `\p{L}+`, `(.)\1`, ``, `(`},
	"with":      {"", "-", "$0$0", "<$1>", `\$`, "é", "$"},
	"rules":     {`a:one,\d+:digits`, `.*c:ends, .:single`},
	"algorithm": {"MD5", "SHA", "sha-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512", "SHA-512/256", "SHA3-256", "nope"},
	"uuid":      {"6ba7b810-9dad-11d1-80b4-00c04fd430c8", "B9E81DE3-7047-4B5E-A822-8FFF5B49F808", "nope"},
	"path":      {"$", "$.a", "$.b", "$.b.c", "$.b.d", "$.l", "$.l[1]", "$.l[9]", "$.l[*]", "$.l.length()", "$.l.sum()", "$..k", "$..a", "$..l", "$.o[?(@.k > 1)]", "$.o[*].k", "$[1]", "$.x", "$.x.y", "$['a','l']", "$["},
	"pattern":   {"yyyy-MM-dd", "yyyy/MM/dd HH:mm:ss", "yyyy-MM-dd HH:mm:ss", "yyyy/MM/dd HH:mm:ss.SSS", "yyyy-MM-dd'T'HH:mm:ssXXX", "dd/MMM/yyyy:HH:mm:ss Z", "HH:mm:ss", "EEE MMM dd HH:mm:ss zzz yyyy", "EEEE, d MMMM yy h:mm a", "D k K"},
	"zone":      {"UTC", "Europe/Berlin", "America/Los_Angeles", "Asia/Kolkata", "GMT+02:00", "Nowhere/Land"},
	"method1":   strings.Fields("abs ceil floor rint round signum sqrt cbrt exp log log10 sin tanh toRadians toDegrees ulp nextUp getExponent negateExact incrementExact toIntExact nope"),
	"method2":   strings.Fields("pow max min atan2 hypot copySign IEEEremainder nextAfter scalb floorDiv floorMod addExact multiplyExact multiplyHigh"),
	"scheme":    {"https", "s3a", "a b"},
	"host":      {"example.com", "10.0.0.1", "::1", "a b"},
	"port":      {"-1", "8443", "x"},
	"uriPath":   {"", "/", "/a b/é?#", "/100%/%20", "relative"},
	"name":      {"text1", "text2", "number1", "bool1", "missing"},
	"names":     {"text1", `number\d`, "bool.*", "none"},
}

// elSignatures have a line for each group of functions: the kind of subject
// that suits them, their names, the kinds of their arguments, and their result.
const elSignatures = `
text isNull,notNull,isEmpty,isJson bool
text replaceNull,replaceEmpty,append,prepend text text
text equals,equalsIgnoreCase text bool
text in text number text bool
text toUpper,toLower,trim,toString,urlEncode,urlDecode,base64Encode,base64Decode text
text escapeJson,escapeXml,escapeCsv,escapeHtml3,escapeHtml4,unescapeJson,unescapeXml,unescapeCsv,unescapeHtml3,unescapeHtml4 text
text length,count number
text substring,padLeft,padRight,repeat,getDelimitedField small text
text substring small small text
text padLeft,padRight,getDelimitedField small mark text
text getDelimitedField small mark mark mark bool text
text substringBefore,substringBeforeLast,substringAfter,substringAfterLast,join mark text
text startsWith,endsWith,contains mark bool
text indexOf,lastIndexOf mark number
text replace mark with text
text replaceAll,replaceFirst regex with text
text find,matches regex bool
text hash algorithm text
text UUID3,UUID5 uuid text
number equals,gt,ge,lt,le number bool
number plus,minus,multiply,divide,mod number number
number toNumber,toDecimal number
number toString text
number toRadix small text
number toRadix small small text
number fromRadix small number
number math method1 number
number math method2 number number
bool and,or,equals bool bool
bool not bool
bool ifElse text number text
json isJson bool
json jsonPath,jsonPathDelete path json
json jsonPathSet,jsonPathAdd path number json
json jsonPathPut path mark text json
time toDate date
time toDate pattern date
time toDate pattern zone date
time toInstant instant
time toInstant pattern zone instant
time format pattern text
time formatInstant pattern zone text
date format pattern zone text
date format pattern text
date toNumber,toDecimal number
date toString text
date equals,gt time bool
instant formatInstant pattern zone text
instant toMicros,toNanos,toNumber number
instant toString text
instant equals time bool`

// elSignatures2 is what NiFi 2.7 adds. The functions of later versions are
// tested in internal/expr/lang/testdata/el.test alone.
const elSignatures2 = `
text replaceByPattern rules text`

type elSignature struct {
	subject, name, result string
	args                  []string
}

type elGenerator struct {
	*rand.Rand
	signatures []elSignature
	attributes map[string]string
	cases      []*elCase // each after its parts
}

func elGenerate(signatures string, n int) []*elCase {
	g := &elGenerator{Rand: rand.New(rand.NewPCG(4, 1))}
	for line := range strings.Lines(strings.TrimSpace(signatures)) {
		words := strings.Fields(line)
		for name := range strings.SplitSeq(words[1], ",") {
			g.signatures = append(g.signatures, elSignature{words[0], name, words[len(words)-1], words[2 : len(words)-1]})
		}
	}
	for len(g.cases) < n {
		g.attributes = map[string]string{"key": g.value("name")}
		for _, kind := range elSubjects {
			g.attributes[kind+"1"], g.attributes[kind+"2"] = g.value(kind), g.value(kind)
		}
		switch g.IntN(20) {
		case 0, 1:
			g.selection(0)
		case 2:
			first, second := g.chain("text", 1), g.chain("number", 1)
			g.add(&elCase{function: "template", args: []*elCase{first, second}, Expression: g.pick("", "a ", "$", "$$", "{", "$ ") +
				"${" + g.pick("", " ") + elBody(first) + "}" + g.pick("", "}", " $$", "$${x}") + second.Expression + g.pick("", "$", " ${open")})
		case 3:
			g.call(nil, elSignature{name: "getUri", args: []string{"scheme", "mark", "host", "port", "uriPath", "text", "mark"}, result: "text"}, 2)
		default:
			g.chain(g.pick(elSubjects...), 0)
		}
	}
	return g.cases
}

var elSubjects = []string{"text", "number", "bool", "time", "json"}

func (g *elGenerator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }
func (g *elGenerator) value(kind string) string      { return g.pick(elValues[kind]...) }

func (g *elGenerator) add(c *elCase) *elCase {
	c.Attributes, g.cases = g.attributes, append(g.cases, c)
	return c
}

func elBody(c *elCase) string { return c.Expression[2 : len(c.Expression)-1] }

var elQuoter = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

var elIsNumber = regexp.MustCompile(`^-?\d{1,18}(\.\d+)?(E-?\d+)?$`)

func (g *elGenerator) chain(kind string, depth int) *elCase {
	var c *elCase
	switch g.IntN(20) {
	case 0:
		c = g.add(&elCase{Expression: g.pick("${missing}", "${${key}}", "${'text1'}"), kind: kind})
	case 1, 2:
		c = g.call(nil, elSignature{name: "literal", args: []string{kind}, result: kind}, depth)
	default:
		// A bare attribute is not worth a case: its value is known.
		name := kind + g.pick("1", "2")
		c = &elCase{Expression: "${" + name + "}", kind: kind, ours: elAnswer{Value: g.attributes[name]}}
	}
	for range g.IntN(4-depth) + 1 - min(depth, 1) {
		c = g.call(c, g.signature(c.kind, ""), depth)
	}
	return c
}

// signature mostly picks one that suits the subject.
func (g *elGenerator) signature(subject, result string) elSignature {
	for anything := g.IntN(10) == 0; ; {
		s := g.signatures[g.IntN(len(g.signatures))]
		if (anything || s.subject == subject) && (result == "" || s.result == result) {
			return s
		}
	}
}

func (g *elGenerator) call(subject *elCase, s elSignature, depth int) *elCase {
	return g.add(g.link(subject, s, depth))
}

func (g *elGenerator) link(subject *elCase, s elSignature, depth int) *elCase {
	c := &elCase{function: s.name, kind: s.result, subject: subject, Expression: "${"}
	if subject != nil {
		c.Expression += elBody(subject) + g.pick(":", ":", " : ")
	}
	var args []string
	for _, kind := range s.args {
		arg := g.argument(kind, depth)
		c.args, args = append(c.args, arg), append(args, arg.Expression)
	}
	c.Expression += s.name + "(" + strings.Join(args, g.pick(",", ", ")) + ")}"
	return c
}

func (g *elGenerator) argument(kind string, depth int) *elCase {
	value := g.value(kind)
	quote := g.pick("'", "'", `"`)
	literal := &elCase{Expression: quote + strings.ReplaceAll(elQuoter.Replace(value), quote, `\`+quote) + quote, ours: elAnswer{Value: value}}
	switch n := g.IntN(30); {
	case kind == "name" || kind == "names":
	case n == 0:
		return &elCase{Expression: "${missing}"}
	case n < 10 && depth < 2 && kind == "bool" && n%2 == 0:
		return g.selection(depth + 1)
	case n < 10 && depth < 2 && slices.Contains(elSubjects, kind):
		return g.chain(kind, depth+1)
	case n == 10 && kind == "text":
		return &elCase{Expression: g.pick(`"${text1}"`, `'<${number1}$${x}>'`, `'${missing}'`)}
	case n < 25 && (kind == "bool" && value == strings.ToLower(value) && len(value) > 3 && value[0] != ' ' || elIsNumber.MatchString(value)):
		literal.Expression = value
	}
	return literal
}

// selection makes a chain on a selector. Only the whole of it is an expression.
func (g *elGenerator) selection(depth int) *elCase {
	selectors := []elSignature{
		{name: "Attribute", args: []string{"name", "name"}}, {name: "MatchingAttribute", args: []string{"names"}},
		{name: "DelineatedValue", args: []string{"text", "regex"}},
	}
	s, every := selectors[g.IntN(len(selectors))], g.IntN(3) > 0
	ordered := s.name != "MatchingAttribute" // NiFi finds those in the order of a hash table
	if s.name = "any" + s.name; every {
		s.name = "all" + s.name[3:] + "s"
	}
	c := g.link(nil, s, depth+1)
	for !strings.ContainsAny(c.args[0].Expression[:1], `'"$`) || !strings.ContainsAny(c.args[len(c.args)-1].Expression[:1], `'"$`) {
		c = g.link(nil, s, depth+1) // NiFi's grammar takes no bare numbers here
	}
	parts := c.args
	extend := func(s elSignature) {
		c = g.link(c, s, depth+1)
		parts = append(parts, c.args...)
	}
	if g.IntN(2) == 0 {
		extend(elSignature{name: g.pick("trim", "length", "urlEncode", "toNumber", "isEmpty")})
	}
	switch n := g.IntN(3); {
	case every && n == 0 && ordered:
		extend(elSignature{name: "join", args: []string{"mark"}})
	case every && n == 1:
		extend(elSignature{name: "count"})
	default:
		extend(g.signature(g.pick("text", "number", "bool"), "bool"))
	}
	return g.add(&elCase{Expression: c.Expression, function: s.name, kind: "bool", args: parts})
}
