package sender

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sluice/component"
)

type ledger struct {
	component.Ledger
	pending, rejected []string
	through           component.Mark
	notes             component.Notes
}

func (l *ledger) Notes() component.Notes { return l.notes }

func (l *ledger) Reject(c *component.Chunk, index int, err error) {
	l.pending = append(l.pending, fmt.Sprintf("%s: %v", c.Records(index, index+1), err))
}

func (l *ledger) Delivered(through component.Mark, changes component.Notes) error {
	if changes != nil {
		l.notes = changes
	}
	l.through, l.rejected, l.pending = max(l.through, through), append(l.rejected, l.pending...), nil
	return nil
}

type server struct {
	reply    func(records []string) error
	requests []string
}

func (s *server) Close() {}

func (s *server) Send(_ context.Context, b Batch) error {
	var records []string
	for _, r := range b.Records {
		records = append(records, string(r))
	}
	s.requests = append(s.requests, strings.Join(records, ""))
	return s.reply(records)
}

// deliver sends one chunk for each text, a record for each letter, as the engine would.
func deliver(t *testing.T, limits Limits, reply func([]string) error, wantRequests, wantRejected string, texts ...string) {
	t.Helper()
	var chunks []*component.Chunk
	for i, text := range texts {
		chunks = append(chunks, &component.Chunk{Mark: component.Mark(i + 1)})
		for _, letter := range text {
			chunks[i].Append([]byte{byte(letter)})
		}
	}
	sender, s, l := New(Options{limits}, DefaultTimeouts()), &server{reply: reply}, new(ledger)
	for tries := 0; int(l.through) < len(chunks) && tries < 5; tries++ {
		l.pending = nil
		if w := sender.Writer(s, l); w.Write(t.Context(), chunks[l.through:]) == nil {
			if err := w.Finish(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
	}
	if got, rejected := strings.Join(s.requests, " "), strings.Join(l.rejected, " "); got != wantRequests || rejected != wantRejected {
		t.Errorf("sent %q and rejected %q, want %q and %q", got, rejected, wantRequests, wantRejected)
	}
}

func TestRetrySplitOrDeadLetter(t *testing.T) {
	bad, busy := Refusal{errors.New("bad")}, errors.New("busy")
	script := func(replies ...error) func([]string) error {
		return func([]string) (err error) {
			if len(replies) > 0 {
				err, replies = replies[0], replies[1:]
			}
			return err
		}
	}
	deliver(t, Limits{Count: 3}, script(), "abc de", "", "ab", "cde")
	deliver(t, Limits{Size: 2}, script(nil, busy), "ab cd cd e", "", "abcde")
	deliver(t, Limits{}, script(Results{nil, busy, bad, nil}), "abcd b", "c: bad", "abcd")
	deliver(t, Limits{}, script(Results{nil, bad, ErrNotTried}), "abc c", "b: bad", "abc")
	deliver(t, Limits{}, script(Results{nil}), "ab ab", "", "ab")
	deliver(t, Limits{}, func(records []string) error {
		if slices.Contains(records, "c") {
			return bad
		}
		return nil
	}, "abcd ab cd c d", "c: bad", "a", "bcd")
}

type doubter struct{ *server }

func (doubter) Confirm(context.Context) error { return errors.New("unconfirmed") }

func TestARestartGoesOnInsideAChunk(t *testing.T) {
	check := func(confirmed bool, second, wantRequests string) {
		t.Helper()
		l, down := new(ledger), true
		s := &server{reply: func(records []string) error {
			if records[0] == "b" {
				return Refusal{errors.New("bad")}
			} else if records[0] == "d" && down {
				return errors.New("busy")
			}
			return nil
		}}
		run := func(d Destination, text string) error {
			c := &component.Chunk{Mark: 1}
			for _, letter := range []byte(text) {
				c.Append([]byte{letter})
			}
			l.pending = nil
			w := New(Options{Limits{Count: 1}}, DefaultTimeouts()).Writer(d, l)
			if err := w.Write(t.Context(), []*component.Chunk{c}); err != nil {
				return err
			}
			return w.Finish(t.Context())
		}
		if run(map[bool]Destination{true: s, false: doubter{s}}[confirmed], "abcde") == nil {
			t.Fatal("the outage went unnoticed")
		}
		down, s.requests = false, nil
		err := run(s, second)
		if got := strings.Join(s.requests, ""); err != nil || got != wantRequests || !slices.Equal(l.rejected, []string{"b: bad"}) || l.notes[ProgressNote] != nil {
			t.Errorf("%v: sent %q, want %q; rejected %q; notes %s", err, got, wantRequests, l.rejected, l.notes)
		}
	}
	check(true, "abcde", "de")
	check(true, "xbcde", "xbcde") // another chunk at the same mark
	check(false, "abcde", "abcde")
}

func TestASlowWriteStoresItsProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, c := new(ledger), &component.Chunk{Mark: 1, Data: []byte("abc"), Ends: []uint32{1, 2, 3}}
		var last string
		s := &server{reply: func([]string) error {
			last = string(l.notes[ProgressNote])
			time.Sleep(savePace)
			return nil
		}}
		err := New(Options{Limits{Count: 1}}, DefaultTimeouts()).Writer(s, l).Write(t.Context(), []*component.Chunk{c})
		if err != nil || !strings.Contains(last, `"count":2`) {
			t.Errorf("%v; during the last request the note was %s", err, last)
		}
	})
}

func TestBadServersAndTimeouts(t *testing.T) {
	for _, server := range []string{"host", ":1", "host:0", "host:99999"} {
		if _, _, err := SplitServer(server); err == nil {
			t.Errorf("%s passes", server)
		}
	}
	if (Timeouts{}).CheckTimeout() == nil {
		t.Error("a timeout of zero passes")
	}
}
