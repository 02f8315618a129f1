package syslog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	library "github.com/leodido/go-syslog/v4"
	"github.com/leodido/go-syslog/v4/rfc3164"
	"github.com/leodido/go-syslog/v4/rfc5424"
	"pgregory.net/rapid"

	"sluice/internal/timefmt"
	"sluice/record"
)

var defaults = timefmt.Defaults{Year: 2026}

func orEmpty(s *string) string { return *cmp.Or(s, new(string)) }

func header(m *Message) string {
	return fmt.Sprintf("%d %s %q", m.Priority, m.Time.UTC(), []string{m.Hostname, m.App, m.ProcID, m.MsgID, m.Text})
}

func libraryHeader(b library.Base) string {
	return header(&Message{
		Priority: int(*b.Priority), Time: *b.Timestamp, Hostname: orEmpty(b.Hostname), App: orEmpty(b.Appname),
		ProcID: orEmpty(b.ProcID), MsgID: orEmpty(b.MsgID), Text: orEmpty(b.Message),
	})
}

// Whatever the parts hold, the library reads what is written as we do, and the text stays the text.
func TestWritesAndReads5424AsTheLibraryDoes(t *testing.T) {
	awkward := rapid.StringOf(rapid.RuneFrom([]rune("ab1 -[]\"\\=<>:\né")))
	rapid.Check(t, func(t *rapid.T) {
		draw := func() string { return awkward.Draw(t, "part") }
		value, arena := draw(), new(record.Arena)
		m := Message{
			Priority: rapid.IntRange(0, 191).Draw(t, "priority"), Time: time.UnixMicro(rapid.Int64Range(0, 4e15).Draw(t, "time")).UTC(),
			Hostname: draw(), App: draw(), ProcID: draw(), MsgID: draw(), Text: draw(),
			Data: []record.Field{{Name: draw(), Value: record.Map([]record.Field{{Name: draw(), Value: record.Text(value)}})}},
		}
		text := m.Append5424(nil, arena)
		ours, err := Parse(string(text), defaults, arena)
		parsed, theirErr := rfc5424.NewParser().Parse(text)
		if err != nil || theirErr != nil {
			t.Fatalf("%q: %v, and the library: %v", text, err, theirErr)
		}
		theirs, param := parsed.(*rfc5424.SyslogMessage), ours.Data[0].Value.Map()[0]
		if header(&ours) != libraryHeader(theirs.Base) || ours.Text != m.Text || !ours.Time.Equal(m.Time) ||
			param.Value.Text() != value || (*theirs.StructuredData)[ours.Data[0].Name][param.Name] != value {
			t.Fatalf("%q\n  ours %s %v\ntheirs %s %v", text, header(&ours), param, libraryHeader(theirs.Base), *theirs.StructuredData)
		}
	})
}

func TestWritesAndReads3164AsTheLibraryDoes(t *testing.T) {
	word := rapid.StringMatching(`[a-z][a-z0-9]{0,9}`)
	rapid.Check(t, func(t *rapid.T) {
		m := Message{
			Priority: rapid.IntRange(0, 191).Draw(t, "priority"), Time: time.Date(2026, 1, 1, 0, 0, rapid.IntRange(0, 3e7).Draw(t, "second"), 0, time.UTC),
			Hostname: word.Draw(t, "host"), App: word.Draw(t, "app"), ProcID: rapid.StringMatching(`\d{0,5}`).Draw(t, "pid"),
			Text: rapid.StringMatching(`[a-z][ -~]*`).Draw(t, "text"),
		}
		text := m.Append3164(nil)
		ours, err := Parse(string(text), defaults, nil)
		theirs, theirErr := rfc3164.NewParser(rfc3164.WithYear(rfc3164.Year{YYYY: 2026})).Parse(text)
		if err != nil || theirErr != nil || header(&ours) != header(&m) || header(&m) != libraryHeader(theirs.(*rfc3164.SyslogMessage).Base) {
			t.Fatalf("%q: %s, %v; the library: %v", text, header(&ours), err, theirErr)
		}
	})
}

const (
	old    = `<86>Mar  2 08:00:01 edge-07 sshd[4121]: Accepted publickey for lucia from 10.2.0.9 port 50122 ssh2`
	modern = `<165>1 2026-03-02T08:00:01.003Z edge-07 billing 4121 PAID [order@32473 id="77" note="a\]b"] the invoice was settled`
)

func FuzzParse(f *testing.F) {
	for _, text := range []string{old, modern} {
		for n := range len(text) {
			f.Add(text[:n])
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := Parse(text, defaults, new(record.Arena)); err == nil && !strings.HasSuffix(text, m.Text) {
			t.Errorf("%q has the text %q", text, m.Text)
		}
	})
}

func TestStructuredDataHasALimit(t *testing.T) {
	if _, err := Parse("<1>1 - - - - - "+strings.Repeat("[a]", maxParts+1), defaults, new(record.Arena)); err == nil {
		t.Error("structured data has no limit")
	}
}

func parseOnce(text string, arena *record.Arena) {
	arena.Reset()
	m, _ := Parse(text, defaults, arena)
	m.Fields(arena)
}

func TestParsingAllocatesNothing(t *testing.T) {
	arena := new(record.Arena)
	if n := testing.AllocsPerRun(10, func() { parseOnce(old, arena); parseOnce(modern, arena) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkParse(b *testing.B) {
	for name, c := range map[string]struct {
		text   string
		parser library.Machine
	}{"3164": {old, rfc3164.NewParser()}, "5424": {modern, rfc5424.NewParser()}} {
		b.Run(name, func(b *testing.B) {
			for arena := new(record.Arena); b.Loop(); {
				parseOnce(c.text, arena)
			}
		})
		b.Run(name+"/library", func(b *testing.B) {
			for text := []byte(c.text); b.Loop(); {
				if _, err := c.parser.Parse(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// split feeds a stream in pieces of one size. A piece of a message is marked with !.
func split(stream string, size int, last Ending) (messages []string, err error) {
	s, found := Splitter{Max: 16}, func(message []byte, err error) {
		messages = append(messages, map[bool]string{true: "!"}[err != nil]+string(message))
	}
	var held []byte
	for piece := range slices.Chunk([]byte(stream), size) {
		held = append(held, piece...)
		n, err := s.Split(held, More, found)
		if err != nil {
			return messages, err
		}
		held = held[n:]
	}
	_, err = s.Split(held, last, found)
	return messages, err
}

func TestSplit(t *testing.T) {
	check := func(stream string, last Ending, want ...string) {
		t.Helper()
		for size := 1; size <= len(stream); size++ {
			if got, err := split(stream, size, last); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%q in pieces of %d: got %q, %v; want %q", stream, size, got, err, want)
			}
		}
	}
	check("6 <1>a\nb<2>line\r\n5 <3>c\n\n5 plain<4>last", Closed, "<1>a\nb", "<2>line", "<3>c", "plain", "<4>last")
	check("404 not found\n2026-01-02 x\n7\n12 ", Closed, "404 not found", "2026-01-02 x", "7", "12 ")
	check("<1>a\n9 <2>cut", Closed, "<1>a", "!<2>cut")
	check("<1>a\n<2>cut", Broken, "<1>a", "!<2>cut")
	check("0123456789abcdef\r\n0123456789abcdef4 <1>x\n<2>y\n", Closed, "0123456789abcdef", "!0123456789abcdef", "!4 <1>x", "<2>y")

	for _, length := range []string{"17", "99999999999999999999999"} {
		got, err := split("<1>a\n"+length+" <2>b", 100, Closed)
		if err == nil || !slices.Equal(got, []string{"<1>a", "!" + length + " <2>b"}) {
			t.Errorf("a length of %s gave %q, %v", length, got, err)
		}
	}
}
