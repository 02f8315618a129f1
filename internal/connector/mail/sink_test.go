package mail

import (
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"sluice/component"
	"sluice/internal/secure"
	"sluice/record"
)

func defaults(*Options) {}

func TestBurstBecomesOneDigestEachPeriod(t *testing.T) {
	r := newRig(t, func(o *Options) { o.Show = 2 })
	r.alert("a")
	if again := r.after(time.Second); again != 9*time.Second {
		t.Errorf("asked to be called in %v", again)
	}
	r.wantBacklog(1)
	r.alert("b", "c", "d")
	r.after(9*time.Second, "a (4 records)")
	r.wantBacklog(0)
	if want := "4 records, from 2026-03-01T12:00:00Z to 2026-03-01T12:00:01Z.\n\na\nb\n\n... and 2 more.\n"; r.mails[0].body != want {
		t.Errorf("got %q, want %q", r.mails[0].body, want)
	}
	r.alert("e")
	if again := r.after(4*time.Minute, "a (4 records)"); again != time.Minute {
		t.Errorf("asked to be called in %v", again)
	}
	r.after(time.Minute, "a (4 records)", "e")
}

func TestThreshold(t *testing.T) {
	r := newRig(t, func(o *Options) { o.Threshold = 3 })
	r.alert("a", "b")
	if again := r.after(time.Minute); again != 4*time.Minute {
		t.Errorf("asked to be called in %v", again)
	}
	r.restart() // counting them again would reach the threshold
	r.after(time.Minute)
	r.wantBacklog(1)
	r.after(3 * time.Minute)
	if r.wantBacklog(0); !strings.Contains(r.log.String(), "records=2 threshold=3") {
		t.Errorf("the log: %s", &r.log)
	}
	r.alert("c", "d")
	r.now = r.now.Add(time.Hour) // with no sync, as when Sluice is stopped
	r.alert("e")
	r.after(299 * time.Second)
	r.alert("f", "g")
	r.after(2 * time.Second)
	r.after(8*time.Second, "e (3 records)")
}

func TestCountBelowTheThresholdOutlivesAStop(t *testing.T) {
	r := newRig(t, func(o *Options) { o.Threshold = 3 })
	r.alert("a", "b")
	must(t, r.writer.Finish(t.Context()))
	r.wantBacklog(0)
	r.restart()
	r.alert("c")
	r.after(time.Minute, "a (3 records)")
}

func TestHugeBurstDuringAnOutageIsOnlyCounted(t *testing.T) {
	r := newRig(t, defaults)
	r.set("down")
	for range 20 {
		r.alert(slices.Repeat([]string{"x"}, 1000)...)
		r.after(time.Minute)
		r.wantBacklog(1)
	}
	if size := len(r.notes[stateKey]); size > 1000 {
		t.Errorf("the note has %d bytes", size)
	}
	r.set("refuses")
	r.after(time.Second)
	r.set("")
	r.alert("y")
	r.after(time.Second, "x (20001 records)")
	r.wantBacklog(0)
}

func TestStopsNeitherLoseNorStorm(t *testing.T) {
	r := newRig(t, defaults)
	for _, line := range []string{"a", "b", "c"} {
		r.alert(line)
		must(t, r.writer.Finish(t.Context()))
		r.restart()
		r.after(0, "a")
	}
	r.wantBacklog(2)
	r.after(5*time.Minute, "a", "b (2 records)")
	r.now = r.now.Add(-24 * time.Hour) // the clock is set back
	r.restart()
	r.alert("d")
	r.after(5*time.Minute, "a", "b (2 records)", "d")
}

func TestUnansweredMailIsRepeatedUnchangedAndSeldom(t *testing.T) {
	r := newRig(t, defaults)
	r.set("mute")
	r.alert("a")
	r.after(time.Minute, "a")
	r.alert("b")
	r.after(time.Second, "a", "a")
	r.after(time.Minute, "a", "a")
	r.set("")
	r.after(4*time.Minute, "a", "a", "a")
	r.after(5*time.Minute, "a", "a", "a", "b")
	r.wantBacklog(0)
	id := func(i int) string { return r.mails[i].Get("Message-ID") }
	if id(0) != id(1) || id(0) != id(2) || id(0) == id(3) || !strings.HasSuffix(id(0), "@example.com>") {
		t.Errorf("the ids are %s %s %s %s", id(0), id(1), id(2), id(3))
	}
}

func TestRecordsStayText(t *testing.T) {
	check := func(line, subject string) {
		t.Helper()
		r := newRig(t, defaults)
		r.alert(line)
		r.after(time.Minute, subject)
		if m := r.mails[0]; m.Get("Bcc") != "" || !utf8.ValidString(m.body) || len(m.body) > maxLine+100 {
			t.Errorf("%q gives %+v", line, m)
		}
	}
	check("a\r\nBcc: x@example.com\r\n.\r\nQUIT", "a Bcc: x@example.com . QUIT")
	check("café\x00\xff", "café \ufffd")
	check("=?utf-8?q?hidden?=", "= ?utf-8?q?hidden?=")
	check(strings.Repeat("é", 1<<20), strings.Repeat("é", maxSubject/2)+"...")
}

func TestOneClosedMailboxSilencesNoOther(t *testing.T) {
	r := newRig(t, func(o *Options) { o.To = []string{"gone@example.com", "ops@example.com"} })
	r.alert("a")
	if r.after(time.Minute, "a"); !strings.Contains(r.log.String(), "gone@example.com is refused") {
		t.Errorf("the log: %s", &r.log)
	}
	r = newRig(t, func(o *Options) { o.To = []string{"gone@example.com"} })
	r.alert("a")
	r.after(time.Minute)
	r.wantBacklog(1)
}

func TestProbe(t *testing.T) {
	check := func(change func(*Options), want string) {
		t.Helper()
		r, got := newRig(t, change), "fine"
		if err := secure.Explain(r.sink.Probe(t.Context())); err != nil {
			got = err.Error()
		}
		if r.after(0); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	check(defaults, "fine")
	check(func(o *Options) { o.ImplicitTLS = true }, "fine")
	check(func(o *Options) { o.TLS, o.Username, o.Password = secure.TLS{}, "", "" }, "fine")
	check(func(o *Options) { o.TLS.CAFile = "" }, "unknown CA")
	check(func(o *Options) { o.TLS.ServerName, o.ImplicitTLS = "other", true }, "a name that the certificate has")
	check(func(o *Options) { o.Password = "battery-staple" }, "no such password: [hidden]")
	check(func(o *Options) { o.To = append(o.To, "gone@example.com") }, "no such mailbox")
}

func TestBadOptions(t *testing.T) {
	check := func(change func(*Options), want string) {
		t.Helper()
		o := SinkType.Options().(*Options)
		o.Server, o.From, o.To = "localhost:25", "a@example.com", []string{"b@example.com"}
		change(o)
		if _, err := o.Build(component.Env{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	check(func(o *Options) { o.Server = "localhost" }, "a server looks like")
	check(func(o *Options) { o.To[0] += "\r\nBcc: c@example.com" }, "not one address")
	check(func(o *Options) { o.Server, o.TLS.Enabled, o.Username, o.Password = "smtp.invalid:25", false, "u", "p" }, "in the clear")
	check(func(o *Options) { o.Threshold = 0 }, "at least 1")
}

func TestEncoderAllocatesNothing(t *testing.T) {
	e, err := newRig(t, defaults).sink.Encoder(&component.Scope{Shape: component.Shape{Open: true}})
	must(t, err)
	in := []*record.Record{{Fields: []record.Field{{Name: "message", Value: record.Int(1)}}}}
	out := &component.Chunks{Arena: new(record.Arena)}
	if n := testing.AllocsPerRun(100, func() { out.Reset(); e.Encode(in, out) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
	if a, err := parseAlert(out.List[0].Data); err != nil || string(a.line) != `{"message":1}` {
		t.Errorf("got %q, %v", a.line, err)
	}
}

func TestRefusedContentSilencesNoLaterMail(t *testing.T) {
	const bare = "Sluice: an alert whose text was refused (2 records)"
	r := newRig(t, defaults)
	r.alert("virus", "a")
	r.after(time.Minute, bare)
	r.alert("b")
	r.after(5*time.Minute, bare, "b")
	r.wantBacklog(0)
}
