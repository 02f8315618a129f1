package regex

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"sluice/component"
)

func mustCompile(t *testing.T, pattern string, d Dialect) *Regexp {
	t.Helper()
	re, err := Compile(pattern, d)
	if err != nil {
		t.Fatalf("%s: %v", pattern, err)
	}
	return re
}

// groups returns the groups of the first match, with | between them and ~ for
// one that took no part, or "no".
func groups(re *Regexp, s string) string {
	spans := make([]int, 2*(re.Groups()+1))
	found, err := re.Find(s, 0, spans)
	switch {
	case err != nil:
		return err.Error()
	case !found:
		return "no"
	}
	var texts []string
	for span := range slices.Chunk(spans, 2) {
		if span[0] < 0 {
			texts = append(texts, "~")
		} else {
			texts = append(texts, s[span[0]:span[1]])
		}
	}
	return strings.Join(texts, "|")
}

func TestDialects(t *testing.T) {
	const refused = "refused"
	for _, c := range []struct{ pattern, text, java, oniguruma string }{
		{`\d+\s\w+`, "٣7 abé", "7 ab", "7 ab"},
		{`a\b`, "aé", "no", "no"},
		{`\h+`, "x \tf0", " \t", "f0"},
		{`\v+`, "\n\v", "\n\v", "\v"},
		{`a.b`, "a\rb", "no", "a\rb"},
		{`^b$`, "a\nb\nc", "no", "b"},
		{`a$`, "a\r\n", "a", "no"},
		{`a\Z`, "a\n", "a", "a"},
		{`(?m)^b$`, "a\r\nb\r\n", "b", "no"},
		{`(?m)^$`, "a\n", "no", "no"},
		{`(?m)a.b`, "a\nb", "no", "a\nb"},
		{`(?s)a.b`, "a\nb", "a\nb", "a\nb"},
		{`a\Rb`, "a\r\nb", "a\r\nb", "a\r\nb"},
		{`(?i)é`, "É", "no", "É"},
		{`(?iu)é`, "É", "É", "É"},
		{`(?U)\w`, "é", "é", refused},
		{`(?i)[^a]`, "A", "no", "no"},
		{`(?i)\p{Lower}`, "A", "A", "A"},
		{`a(?i)b|c`, "C", "C", "no"},
		{`(?:(?i)a)b`, "AB Ab", "Ab", "Ab"},
		{`(?i)a(?-i:b)`, "AB Ab", "Ab", "Ab"},
		{"(?x) a + # one\n b", "aab", "aab", "aab"},
		{`(?x)[a b]`, " ", "no", " "},
		{`a(?#note)+`, "aa", "aa", "aa"},
		{`\p{Alpha}+`, "éa", "a", "éa"},
		{`[[:alnum:]_]+`, "é_1", "_1", "é_1"},
		{`[[:^digit:]]+`, "1ab", "ab", "ab"},
		{`\p{IsGreek}\pL\P{Lu}`, "αβγ", "αβγ", "αβγ"},
		{`[a-z&&[^aeiou]]+`, "abcde", "bcd", "bcd"},
		{`[^a[b]]`, "abc", "c", "c"},
		{`[]a]+[\w-.]+`, "]a-.", "]a-.", "]a-."},
		{`[a-c-e]+`, "a-ed", "a-e", "a-e"},
		{`\Q[a.b]\E+\_`, "[a.b]]_", "[a.b]]_", "[a.b]]_"},
		{`[\Q^]\E]+`, "a^]", "^]", "^]"},
		{`\x41\u00e9\x{1F600}\uD83D\uDE00\011\cA\e`, "Aé😀😀\t\x01\x1b", "Aé😀😀\t\x01\x1b", "Aé😀😀\t\x01\x1b"},
		{`\xe9`, "é", "é", refused},
		{`a{2}+a`, "aaaaa", "aaa", "aaaaa"},
		{`ba{2}?`, "ba", "no", "b"},
		{`a{,2}`, "aaa", refused, "aa"},
		{`{"a":{x}`, `{"a":{x}`, `{"a":{x}`, `{"a":{x}`},
		{`a++a`, "aaa", "no", "no"},
		{`(a)|(b)`, "b", "b|~|b", "b|~|b"},
		{`(a*)*b`, "aab", "aab|", "aab|"},
		{`(?<a.b>x)(y)(?P<[c][d]>z)`, "xyz", "xyz|x|y|z", "xyz|x|y|z"},
		{`(?:(?<q>")|(?<q>'))a\k<q>`, `'a" 'a'`, "'a'|~|'", "'a'|~|'"},
		{`(?i)(a)\1`, "aA", "aA|a", "aA|a"},
		{`(?<n>x)(y)\1`, "xyx", "xyx|x|y", refused},
		{`(?<=id=|key=é?)\d`, "1 key=é2", "2", "2"},
		{`^.{3}$`, "\xff\xe4\xb8", "\xff\xe4\xb8", "\xff\xe4\xb8"},
	} {
		for d, want := range map[Dialect]string{Java: c.java, Oniguruma: c.oniguruma} {
			got := refused
			if re, err := Compile(c.pattern, d); err == nil {
				got = groups(re, c.text)
			}
			if got != want {
				t.Errorf("%s on %q in dialect %d: got %q, want %q", c.pattern, c.text, d, got, want)
			}
		}
	}
}

func TestMistakes(t *testing.T) {
	f := func(pattern string, offset int, want string) {
		t.Helper()
		_, err := Compile(pattern, Java)
		var at *component.TextError
		if !errors.As(err, &at) || at.Offset != offset || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %#v (%v), want %q at %d", pattern, at, err, want, offset)
		}
	}
	f(`é(b`, 2, "missing )")
	f(`ab)`, 2, "unmatched )")
	f(`a[b`, 1, "missing ]")
	f(`a[b-`, 1, "missing ]")
	f(`*.log`, 0, "nothing to repeat")
	f(`a**`, 2, "repeats a repeat")
	f(`a{3,2}`, 1, "wrong order")
	f(`a{99999999999999999999}`, 1, "is over")
	f(`[z-a]`, 1, "not a range")
	f(`[&&a]`, 0, "both sides")
	f(`a\`, 1, "ends in a backslash")
	f(`a\K`, 1, "not a supported escape")
	f(`\x{110000}`, 0, "not the code")
	f(`\p{InGreek}`, 0, "not a supported class")
	f(`a(?(1)b)`, 1, "not a supported kind of group")
	f(`(?<=a+)b`, 0, "look-behind")
	f(`(a\1)`, 2, "no group")
	f(`(?<>a)`, 3, "needs a name")
	f("a\xff", 0, "not valid UTF-8")
	f(strings.Repeat("(", 100_000), maxDepth, "nested")
	f(strings.Repeat("[", 100_000), maxDepth-1, "nested")

	for _, huge := range []string{`((ab|c){1000}){1000}`, `(((){9999}){9999}){9999}`} {
		if _, err := Compile(huge, Java); !errors.Is(err, errTooLarge) {
			t.Errorf("%s: got %v", huge, err)
		}
	}
}

func TestOptions(t *testing.T) {
	whole, err := CompileWhole(`a|ab`, Oniguruma)
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{"ab": "ab", "ab\n": "no", "x\nab": "no"} {
		if got := groups(whole, text); got != want {
			t.Errorf("whole match of %q: got %q, want %q", text, got, want)
		}
	}
	some, err := Options{Capture: func(name string) bool { return name == "b" }}.Compile(`(a)(?<b>b)`)
	if err != nil {
		t.Fatal(err)
	}
	if got := groups(some, "ab"); got != "ab|~|b" || !slices.Equal(some.Names(), []string{"", "", "b"}) {
		t.Errorf("got %q, names %q", got, some.Names())
	}
}

func TestNeedles(t *testing.T) {
	f := func(pattern string, want ...string) {
		t.Helper()
		if got := mustCompile(t, pattern, Java).Needles(); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
	f(` WARN `, " WARN ")
	f(`^\d+ .*connection reset\w*`, "connection reset")
	f(`user=(alice|bob)\b`, "user=alice", "user=bob")
	f(`(?i)Fatal|time(d )?out`, "fatal", "time")
	f(`(?=.*disk)\w`, "disk")
	f(`error|\d`)
	f(`(?!error)`)
	f(`(abc)?`)
}

// Each of these is quadratic or worse for a plain backtracking matcher.
func TestLongLinesStayWithinBudget(t *testing.T) {
	line := strings.Repeat("one two=2 é ", 20_000)
	f := func(pattern, text string, want bool) {
		t.Helper()
		if got, err := mustCompile(t, pattern, Oniguruma).Match(text); got != want || err != nil {
			t.Errorf("%s: got %v, %v", pattern, got, err)
		}
	}
	f(`(.*) (.*) (.*) (.*)\d$`, line, false)
	f(`(.*?) (.*?) (.*?) (.*?)\d$`, line, false)
	f(`^(.*) (.*) (.*)=1(.*)$`, "a b c=1"+line, true)
	f(`(.*?)=(.*?) (.*?)[!?]`, line+"\na=b c!", true)
	f(`(?:\S+\s*)+\d$`, line, false)
	f(`^(\w+ ?)*$`, strings.Repeat("a", 100_000)+"!", false)
	f(`^(a|aa)+$`, strings.Repeat("a", 100_000)+"!", false)
	f(`[ab]?\w+\.\w\w\d`, strings.Repeat("a", 100_000)+".a", false)
	f(`^(?:[^"\\]|\\.)*$`, line, true)
	f(`(?=.*two)(?=.*=\d\d)`, line, false)
}

func TestBudget(t *testing.T) {
	re := mustCompile(t, `^(a|aa)+\1$`, Java)
	if _, err := re.Match(strings.Repeat("a", 200) + "!"); !errors.Is(err, ErrBudget) {
		t.Errorf("got %v, want ErrBudget", err)
	}
	if got := groups(re, "aa"); got != "aa|a" {
		t.Errorf("after giving up, got %q", got)
	}
}

// With more states than a table holds, the instructions take over.
func TestShortcutsOutgrowTheirTable(t *testing.T) {
	m := mustCompile(t, `^([01]*1[01]{12}(?:x|yz)\b)$`, Java).Matcher()
	for n := range 1 << 14 {
		clear(m.table.entries)
		text := fmt.Sprintf("%014bx", n)
		if found, err := m.Find(text, 0); found != (text[1] == '1') || err != nil {
			t.Fatalf("%s: got %v, %v", text, found, err)
		}
	}
	if len(m.table.states) != maxStates {
		t.Errorf("the table has %d states, want it full", len(m.table.states))
	}
}

func TestConcurrentUse(t *testing.T) {
	re := mustCompile(t, `(\d{1,3}(?:\.\d{1,3}){3})(?::(\d+))?`, Java)
	var wg sync.WaitGroup
	for worker := range 4 {
		wg.Go(func() {
			for i := range 3000 {
				ip := fmt.Sprintf("10.%d.0.%d", worker, i%256)
				if got := groups(re, "1 2.3 from "+ip); got != ip+"|"+ip+"|~" {
					t.Errorf("got %q for %s", got, ip)
					return
				}
			}
		})
	}
	wg.Wait()
}

func FuzzCompile(f *testing.F) {
	f.Add(`(?i)(?<n>[a-c&&[^b]]+?)\k<n>|\Qa\E{2,}+(?<!\p{L}\x41)$`, "aAcc\xff")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		for _, d := range []Dialect{Java, Oniguruma} {
			re, err := Compile(pattern, d)
			if err != nil {
				continue
			}
			var spans [2]int
			if found, _ := re.Find(text, 0, spans[:]); found && (spans[0] > spans[1] || spans[1] > len(text)) {
				t.Errorf("spans %v", spans)
			}
		}
	})
}
