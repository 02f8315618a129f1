package codec

import (
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"sluice/component"
	"sluice/internal/intaketest"
	"sluice/record"
)

func newTestFramer(t *testing.T, encoding, start string, timeout time.Duration) *Framer {
	t.Helper()
	f, err := Framing{Encoding: encoding, Multiline: Multiline{start, timeout}, MaxRecord: 16}.Build(component.Env{})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// splitReader gives at most as many bytes as size says for each read.
type splitReader struct {
	io.Reader
	size func() int
}

func (r splitReader) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), r.size())]) }

// reusing spares each tiny read a new block.
type reusing struct {
	intaketest.Intake
	batch record.Batch
}

func (in *reusing) Batch() *record.Batch {
	in.batch.Reset()
	return &in.batch
}

// events frames input, and puts a ! before each piece of a record that is too long.
func (in *reusing) events(t *testing.T, f *Framer, input string, size func() int) []string {
	t.Helper()
	in.Intake = intaketest.Intake{}
	if err := f.Stream(t.Context(), splitReader{strings.NewReader(input), size}, record.Origin{}, in); err != nil {
		t.Fatal(err)
	}
	var texts []string
	for _, e := range in.Events() {
		if e.Failed {
			e.Text = "!" + e.Text
		}
		texts = append(texts, e.Text)
	}
	return texts
}

func allAtOnce() int { return BlockSize }

func TestFraming(t *testing.T) {
	check := func(encoding, start, input string, want ...string) {
		t.Helper()
		if got := new(reusing).events(t, newTestFramer(t, encoding, start, time.Hour), input, allAtOnce); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", input, got, want)
		}
	}
	const full = "0123456789abcdef"
	check("utf-8", "", "a\n\nb\r\nc\rd\ne", "a", "", "b", "c\rd", "e")
	check("utf-8", "", "\xef\xbb\xbfa\n\xef\xbb\xbfb\n", "a", "\ufeffb")
	check("utf-8", "", "\x00\x00a\x00b\n", "a\x00b")
	check("utf-8", "", full+"\r\n"+full+"g\nh\n", full, "!"+full, "!g", "h")
	check("utf-8", "", full[1:]+"é\n", "!"+full[1:], "!é")
	check("shift_jis", "", full[1:]+"\x82\xa0\n", "!"+full[1:], "!あ")
	check("latin1", "", "\xfe\xff\x00a\x00\n", "a")
	check("utf-16le", "", "\x00\x0a\x00\x01\n\x00", "\u0a00\u0100")
	check("utf-8", "^S", " a\nS1\r\n b\r\n\r\nS2\n", " a", "S1\n b\n", "S2")
	check("utf-8", "^S", "S1\n 23456789\n 23456789\n b\nS2\n", "!S1\n 23456789", "! 23456789\n b", "S2")
	check("utf-8", "^S", "S1\nS"+full[1:]+"S\n b\nS2\n", "S1", "!S"+full[1:], "!S", "! b", "S2")
	check("utf-8", "^S", "S1\n"+full+"g\nS2\n", "!S1", "!"+full, "!g", "S2")
}

func TestAnySplitOfTheInputGivesTheSameEvents(t *testing.T) {
	random, in := rand.New(rand.NewPCG(1, 2)), new(reusing)
	parts := []string{"\n", "\n", "\r\n", "\r", "S", "\nS", " ", "\x00", "Ċ", "é", "😀", "0123456", "0123456789abcde"}
	for _, encoding := range []string{"utf-8", "utf-16le", "utf-16be", "gb18030"} {
		for _, start := range []string{"", "^S"} {
			f := newTestFramer(t, encoding, start, time.Hour)
			for range 500 {
				input := byBOM[encoding].mark[:random.IntN(2)*len(byBOM[encoding].mark)]
				for range random.IntN(30) {
					part := parts[random.IntN(len(parts))]
					if f.configured.encoding != nil {
						part, _ = f.configured.encoding.NewEncoder().String(part)
					}
					input += part
				}
				longest := 1 + random.IntN(20)
				want := in.events(t, f, input, allAtOnce)
				got := in.events(t, f, input, func() int { return 1 + random.IntN(longest) })
				if !slices.Equal(got, want) {
					t.Fatalf("%s, start %q, input %q:\nsplit %q\nwhole %q", encoding, start, input, got, want)
				}
				if all := strings.Join(got, "\n"); strings.ContainsRune(all, utf8.RuneError) {
					t.Fatalf("%s, input %q: a character is cut in %q", encoding, input, got)
				}
			}
		}
	}
}

func TestStreamSendsTheLastRecordWhenItFallsQuiet(t *testing.T) {
	r, w := io.Pipe()
	f, in, done := newTestFramer(t, "utf-8", "^S", 10*time.Millisecond), new(intaketest.Intake), make(chan error)
	go func() { done <- f.Stream(t.Context(), r, record.Origin{}, in) }()
	_, _ = io.WriteString(w, "S1\n a\nS")
	in.Await(t, "the first record", func() bool { return len(in.Texts()) == 1 })
	_, _ = io.WriteString(w, "2")
	_ = w.Close()
	if err := <-done; err != nil || !slices.Equal(in.Texts(), []string{"S1\n a", "S2"}) {
		t.Errorf("got %q and %v", in.Texts(), err)
	}
}
