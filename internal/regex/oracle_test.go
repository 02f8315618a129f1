package regex

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dlclark/regexp2/v2"
)

var (
	patterns = flag.Int("patterns", 2000, "how many patterns to generate")
	seed     = flag.Uint64("seed", 1, "of the generated patterns and texts")
)

// spelling is one piece of a pattern, as we read it and as regexp2 does.
type spelling struct{ ours, theirs string }

func same(s string) spelling { return spelling{s, s} }

func (s spelling) then(t spelling) spelling { return spelling{s.ours + t.ours, s.theirs + t.theirs} }
func (s spelling) in(open string) spelling  { return same(open).then(s).then(same(")")) }

// spacer always holds. It keeps regexp2 from two wrong optimisations: merging a
// loop with an atomic one right inside it, and skipping starts after a failure
// when the pattern begins with a lazy run in an atomic group.
var spacer = spelling{"", `(?<!\x00)`}

var (
	genChars = []spelling{
		same("a"), same("a"), same("b"), same("c"), same(" "), same("1"), same("é"), same("世"), same(`\n`), same(`\uFFFD`),
		same("[ab]"), same("[^a]"), same("[^ ]"), same("[^ab]"), same("[a-cé]"), same("[^é]"), same(`[^\n"1]`), same("[ -~]"),
		same(`\p{L}`), same(`\P{L}`), same("(?i:a)"), {"(?iu:é)", "(?i:é)"}, same("(?i:[^b])"), same("(?s:.)"),
		{".", `[^\n\r\u0085\u2028\u2029]`}, {"(?d:.)", "."}, {`\d`, "[0-9]"}, {`\w`, "[0-9A-Za-z_]"},
		{`\W`, "[^0-9A-Za-z_]"}, {`\S`, `[^\t-\r ]`}, {`[\w&&[^b]]`, "[0-9A-Zac-z_]"},
	}
	genLiterals = []spelling{same("ab"), same("abc"), same("(?i:ab )"), same("ab ab ab c"), same("é世a世é")}
	genAnchors  = []spelling{
		same("^"), same(`\z`), {"(?d:$)", "$"}, {"(?dm:$)", "(?m:$)"}, {"(?dm:^)", `(?:\A|(?<=\n)(?!\z))`},
		// Spelled out, since regexp2 drops backtracking too eagerly next to its own.
		{`\b`, `(?:(?<=\w)(?!\w)|(?<!\w)(?=\w))`}, {`\B`, `(?:(?<=\w)(?=\w)|(?<!\w)(?!\w))`},
	}
	genCounts = []string{"*", "*", "+", "+", "?", "{2}", "{0,2}", "{1,3}", "{2,}"}
	genText   = []string{
		"a", "a", "a", "b", "b", "c", " ", " ", "1", "A", "B", "\n", "\r", `"`, "é", "É", "世", "😀", "\u2028", "\ufffd",
		"\xff", "\xc3", "\x96", "\xe4\xb8", "ab", "abc", "ab ab ab c", "é世a世é", "aaaaaaaaa",
	}
)

type generator struct {
	*rand.Rand
	groups   int
	closed   []int
	backrefs bool
}

func pick[T any](g *generator, from []T) T { return from[g.IntN(len(from))] }

func (g *generator) pattern(depth int) spelling {
	var s spelling
	for range 1 + g.IntN(4) {
		s = s.then(g.piece(depth))
	}
	if g.IntN(4) == 0 {
		return s.then(same("|")).then(g.pattern(depth - 1))
	}
	return s
}

func (g *generator) piece(depth int) spelling {
	switch n := g.IntN(20); {
	case n < 4:
		return pick(g, genChars)
	case n < 6:
		return pick(g, genLiterals)
	case n < 7:
		return pick(g, genAnchors)
	case n < 12 || depth <= 0:
		return g.repeat(pick(g, genChars))
	case n < 15:
		return g.group(depth)
	case n < 17:
		return g.repeat(g.group(depth).then(spacer).in("(?:"))
	case n < 18:
		return g.pattern(depth - 2).in(pick(g, []string{"(?=", "(?!"}))
	case n < 19 && len(g.closed) > 0:
		g.backrefs = true
		return same(fmt.Sprintf(`(?:\%d)`, pick(g, g.closed)))
	}
	body := pick(g, genChars).then(same(pick(g, []string{"", "", "{1,2}", "b?", "|ab"})))
	return body.in(pick(g, []string{"(?<=", "(?<!", "(?=", "(?!"}))
}

func (g *generator) group(depth int) spelling {
	if g.IntN(2) == 0 {
		return g.pattern(depth - 1).in(pick(g, []string{"(?:", "(?:", "(?>"}))
	}
	g.groups++
	number := g.groups
	s := g.pattern(depth - 1).in("(")
	g.closed = append(g.closed, number)
	return s
}

func (g *generator) repeat(s spelling) spelling {
	s = s.then(same(pick(g, genCounts)))
	switch g.IntN(6) {
	case 0, 1:
		return s.then(same("?"))
	case 2:
		return spelling{s.ours + "+", "(?>" + s.theirs + ")"}
	}
	return s
}

func (g *generator) text() string {
	var b strings.Builder
	alphabet := genText[:4+g.IntN(len(genText)-3)]
	for range g.IntN(8 << g.IntN(4)) {
		b.WriteString(pick(g, alphabet))
	}
	return b.String()
}

// oracle returns the spans that regexp2 finds from the character numbered from.
func oracle(re *regexp2.Regexp, s string, offsets []int, from int) ([]int, error) {
	m, err := re.FindRunesMatchStartingAt([]rune(s), from)
	if m == nil {
		return nil, err
	}
	var spans []int
	for _, group := range m.Groups() {
		if len(group.Captures) == 0 {
			spans = append(spans, -1, -1)
		} else {
			spans = append(spans, offsets[group.RuneIndex], offsets[group.RuneIndex+group.RuneLength])
		}
	}
	return spans, nil
}

func TestAgreesWithRegexp2(t *testing.T) {
	g := &generator{Rand: rand.New(rand.NewPCG(*seed, 0))}
	for range *patterns {
		*g = generator{Rand: g.Rand}
		pattern := spacer.then(g.pattern(g.IntN(4)))
		ours, err := Compile(pattern.ours, Java)
		if err != nil {
			t.Fatalf("%s: %v", pattern.ours, err)
		}
		theirs := regexp2.MustCompile(pattern.theirs)
		theirs.MatchTimeout = 20 * time.Millisecond
		for range 12 {
			s := g.text()
			// To us two invalid bytes are the same only if they are equal.
			if g.backrefs {
				s = strings.ToValidUTF8(s, "?")
			}
			if problem := compare(ours, theirs, s, g); problem != "" {
				t.Errorf("%s on %q: %s", pattern.ours, s, problem)
				break
			}
		}
	}
}

func compare(ours *Regexp, theirs *regexp2.Regexp, s string, g *generator) string {
	var offsets []int
	for i := range s + "." {
		offsets = append(offsets, i)
	}
	from := g.IntN(2) * g.IntN(len(offsets))
	want, err := oracle(theirs, s, offsets, from)
	if err != nil {
		return "" // it timed out
	}
	holds := func(needle string) bool { return strings.Contains(strings.ToLower(s), strings.ToLower(needle)) }
	if needles := ours.Needles(); want != nil && needles != nil && !slices.ContainsFunc(needles, holds) {
		return fmt.Sprintf("it matches without any of the needles %q", needles)
	}

	m := ours.Matcher()
	defer m.Release()
	// Short texts seldom make a match careful or call for a sieve, so force both.
	hurried := func(s string, from int) (bool, error) {
		m.reset(s)
		m.steps, m.sieve = g.IntN(4), ours.sieve()
		return m.exec(s, from)
	}
	warm := func(s string, from int) (bool, error) {
		for i := range m.table.entries {
			m.table.entries[i].debt = 0
		}
		return m.Find(s, from)
	}
	for _, find := range []func(string, int) (bool, error){m.Find, hurried, warm} {
		var got []int
		found, err := find(s, offsets[from])
		if found {
			got = m.Spans()
		}
		if err == nil && !slices.Equal(got, want) {
			return fmt.Sprintf("from %d, careful %v: got %v, want %v", offsets[from], m.careful, got, want)
		}
	}
	return ""
}
