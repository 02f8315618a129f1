package grok

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/component"
	"sluice/internal/regex"
	"sluice/record"
)

// script returns the lines of a test script, without comments and blank lines.
func script(t *testing.T, name string) (lines []string) {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.SplitSeq(string(data), "\n") {
		if line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

func load(t testing.TB) Dictionary {
	d, err := Load(component.Env{})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func compile(t *testing.T, d Dictionary, pattern string) *Pattern {
	t.Helper()
	p, err := d.Compile(pattern)
	if err != nil {
		t.Fatalf("%s: %v", pattern, err)
	}
	return p
}

// parse returns the fields that p extracts from text, or null if it does not match.
func parse(t *testing.T, p *Pattern, text string) record.Value {
	t.Helper()
	spans := make([]int, 2*len(p.Names()))
	found, err := p.Find(text, 0, spans)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	if !found {
		return record.Value{}
	}
	fields, err := p.Extract(text, spans, new(record.Arena))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return record.Map(fields)
}

func TestBundledPatterns(t *testing.T) {
	d, tested := load(t), make(map[string]bool)
	lookup := func(name string) (string, error) {
		tested[name] = true
		return d.lookup(name)
	}
	reference := func(name string) string {
		pattern := "%{" + name + "}"
		if _, err := (regex.Options{Lookup: lookup}).Compile(pattern); err != nil {
			t.Fatal(err)
		}
		return pattern
	}

	for _, line := range script(t, "parts.test") {
		name, rest, _ := strings.Cut(line, "  ")
		text, want, _ := strings.Cut(rest, " =>")
		if want = strings.TrimSpace(want); want == "=" {
			want = text
		}
		got, span := "no", make([]int, 2)
		if found, _ := compile(t, d, reference(name)).Find(text, 0, span); found {
			got = text[span[0]:span[1]]
		}
		if got != want {
			t.Errorf("%s on %q: got %q, want %q", name, text, got, want)
		}
	}
	visible := strings.NewReplacer("⇥", "\t", "⏎", "\n")
	for lines := script(t, "lines.test"); len(lines) > 0; lines = lines[3:] {
		if got := parse(t, compile(t, d, reference(lines[0])), visible.Replace(lines[1])).String(); got != lines[2] {
			t.Errorf("%s on %s\n got %s\nwant %s", lines[0], lines[1], got, lines[2])
		}
	}
	for name := range d {
		if !tested[name] {
			t.Errorf("no case in testdata uses %s", name)
		}
	}
}

func TestUserDictionaries(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"a":         "\ufeffCODE\t\t[a-z]+\r\n\r\n  # CODE never\r\n  LEAD > \r\nSITE old",
		"b":         "SITE \\h+\nWORD [xy]+\n",
		".swap":     "CODE never",
		"inner/old": "CODE never",
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	env := component.Env{Patterns: []string{dir}}
	d, err := Load(env)
	if err != nil {
		t.Fatal(err)
	}
	got := parse(t, compile(t, d, `^%{LEAD}%{CODE:code}/%{SITE:site}/%{WORD:word}`), "> ab/f0/xyz").String()
	if want := `{"code":"ab","site":"f0","word":"xy"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if load(t)["WORD"] == d["WORD"] {
		t.Error("a user's definition changed the bundled dictionary")
	}

	// A definition keeps its dialect: \h is a hexadecimal digit there, and a space here.
	re, err := CompileMatch(`^%{SITE}\h(.)\1 5%{2}`, env)
	if err != nil {
		t.Fatal(err)
	}
	if found, _ := re.Match("f0 zz 5%%"); !found {
		t.Error("no match")
	}

	if _, err := Load(component.Env{Patterns: []string{filepath.Join(dir, "absent")}}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v for a missing file", err)
	}
}

func TestMistakes(t *testing.T) {
	d := load(t)
	d["PING"], d["PONG"], d["OPEN"], d["LOST"], d["X0"] = "a%{PONG}", "b%{PING}?", "(a", "%{NOTSPAC}", "x"
	for i := range 40 {
		d[fmt.Sprint("X", i+1)] = fmt.Sprintf("%%{X%d}%%{X%[1]d}", i)
	}
	f := func(pattern string, offset int, want string) {
		t.Helper()
		_, err := d.Compile(pattern)
		var at *component.TextError
		if !errors.As(err, &at) || at.Offset != offset || err.Error() != want {
			t.Errorf("%s: got %#v (%v), want %q at %d", pattern, at, err, want, offset)
		}
	}
	f(`a %{IPORHOTS:x}`, 2, `there is no grok pattern "IPORHOTS"; did you mean "IPORHOST"?`)
	f(`a %{LOST}`, 2, `in the definition of LOST: there is no grok pattern "NOTSPAC"; did you mean "NOTSPACE"?`)
	f(`%{PING}`, 0, `in the definition of PONG: PING refers to itself: PING -> PONG -> PING`)
	f(`%{INT} %{OPEN})`, 7, `in the definition of OPEN: missing ); write \( for the character`)
	f(`%{INT} (`, 7, `missing ); write \( for the character`)
	f(`a%{X40}`, 1, `with X40 expanded, the pattern is too large`)
	f(`%{INT:n`, 1, `missing }`)
	f(`%{INT:n %{WORD:w}`, 0, `%{INT: needs a field name and then }`)
	f(`[%{WORD:level}]`, 1, `a %{...} reference cannot be inside [...]; write \[ and \] for the characters`)
	f(`%{INT:n:flaot}`, 6, `a capture cannot have the type "flaot"; did you mean "float"?`)
	f(`%{INT:[a]b}`, 6, `"[a]b" is not a field name; write name or [outer][inner]`)
	f(`%{INT:a} %{INT:[a][b]}`, 15, `the field "a" cannot both be a value and hold other fields`)
}
