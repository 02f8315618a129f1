package record

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func TestJSON(t *testing.T) {
	check := func(v Value, want string) {
		t.Helper()
		if got := string(v.AppendJSON(nil)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	check(Value{}, "null")
	check(Int(math.MinInt64), "-9223372036854775808")
	check(Float(2), "2.0")
	check(Float(1e21), "1e+21")
	check(Float(math.NaN()), `"NaN"`)
	check(Float(math.Inf(1)).Spelled("1e999"), "1e999")
	check(Time(time.Date(9999, 12, 31, 23, 0, 0, 5e8, time.FixedZone("", 3600))), `"9999-12-31T22:00:00.5Z"`)
	check(Map([]Field{{"a\"", List([]Value{Bool(true), Text("\x1b[0m caf\xe9")})}}), `{"a\"":[true,"\u001b[0m caf�"]}`)
}

func TestAnyTextMakesValidJSON(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"abcdefg", " ", "!", "#", `"`, `\`, "]", "\n", "\x00", "\x1f", "\x7f", "é", "東", "😀", "\xff", "\xe6\x9d"}
	for range 20000 {
		var text strings.Builder
		for range rng.IntN(12) {
			text.WriteString(pieces[rng.IntN(1+rng.IntN(len(pieces)))])
		}
		encoded := Text(text.String()).AppendJSON(make([]byte, 0, rng.IntN(100)))
		var got string
		if err := json.Unmarshal(encoded, &got); err != nil || !utf8.Valid(encoded) || got != string([]rune(text.String())) {
			t.Fatalf("%q became %q: %v", text.String(), encoded, err)
		}
	}
}

func TestGet(t *testing.T) {
	r := &Record{
		Fields: []Field{
			{"User", Text("any case")}, {"user", Text("exact")}, {"a.b", Text("flat")},
			{"a", Map([]Field{{"b", Text("nested")}, {"c.d", Map([]Field{{"E", Text("deep")}})}})},
		},
		Attributes: []Attribute{{"USER", "attribute"}, {"Topic", "logs"}},
	}
	for name, want := range map[string]string{"user": "exact", "USER": "any case", "a.b": "flat", "a.c.d.e": "deep", "topic": "logs", "a.x": ""} {
		if v, ok := r.Get(name); v.Text() != want || ok != (want != "") {
			t.Errorf("Get(%q) = %q, %v; want %q", name, v, ok, want)
		}
	}
}

func TestArenaKeepsWhatItHandsOutAndThenAllocatesNothing(t *testing.T) {
	var arena Arena
	records := make([]*Record, 1000)
	work := func() {
		arena.Reset()
		for i := range records {
			fields := append(arena.Fields(1), Field{"n", Text(arena.TextOf(Int(int64(i))))})
			records[i] = arena.Derive(arena.Line("line", &Record{}), fields)
		}
	}
	work()
	for i, r := range records {
		if r.Fields[0].Value.Text() != Int(int64(i)).String() || r.Parent.Line() != "line" {
			t.Fatalf("record %d is %v", i, r.Fields)
		}
	}
	if allocs := testing.AllocsPerRun(5, work); allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}
