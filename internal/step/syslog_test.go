package step

import "testing"

func TestSyslog(t *testing.T) {
	step := func(timezone string, year int) *Syslog { return &Syslog{Input{"message"}, timezone, year} }
	check := func(line, want string) {
		t.Helper()
		expect(t, line, want, step("", 0))
	}
	const notice, when = `{"priority":13,"facility":"user","severity":"notice",`, `"timestamp":"2026-02-05T07:08:09Z",`
	check(`<165>1 2026-02-05T08:08:09+01:00 db1 pg 77 ID4 [a@1 x="1" y="q\"\]\\\n" x="2"][b] `+"\ufeffup",
		`{"priority":165,"facility":"local4","severity":"notice",`+when+`"hostname":"db1","appname":"pg","procid":"77","msgid":"ID4",`+
			`"structured_data":{"a@1":{"x":["1","2"],"y":"q\"]\\\\n"},"b":{}},"message":"up"}`)
	check(`<13>1 - - - - - -`, notice+`"message":""}`)
	check("<13>1 - - - - - - [not data]\nmore", notice+`"message":"[not data]\nmore"}`)
	check(`<13>Feb  5 07:08:09 db1 postfix/smtpd[12]: a: b`, notice+when+`"hostname":"db1","appname":"postfix/smtpd","procid":"12","message":"a: b"}`)
	check(`<13>Feb  5 07:08:09 cron: no host`, notice+when+`"appname":"cron","message":"no host"}`)
	check(`<13>Feb 05 2026 07:08:09: %ASA-6-1: built`, notice+when+`"appname":"%ASA-6-1","message":"built"}`)
	check(`<13>no header at all`, notice+`"message":"no header at all"}`)
	check(`<13>1 thing happened`, notice+`"message":"1 thing happened"}`)

	// Files have no priority.
	check(`Feb  5 07:08:09 db1 last message repeated 2 times`, `{`+when+`"hostname":"db1","message":"last message repeated 2 times"}`)
	check(`Feb  5 07:08:09 fe80::1 launchd[1] (x): gone`, `{`+when+`"hostname":"fe80::1","appname":"launchd","procid":"1","message":"(x): gone"}`)
	check(`2026-02-05T09:08:09.000000+02:00 db1 kernel: [ 1.5] eth0`, `{`+when+`"hostname":"db1","appname":"kernel","message":"[ 1.5] eth0"}`)

	check(``, "dropped")
	check(`<192>hello`, "failed: a syslog message starts with a priority such as <13>, or a time such as Oct 11 22:14:15 or 2026-10-11T22:14:15Z")
	check(`Feb 30 07:08:09 db1 a: b`, `failed: cannot read "Feb 30 07:08:09" as a time: there is no such date`)
	check(`<13>1 - h a - - [id x="1] b`, `failed: expected structured data such as [id name="value"], or -, and it goes wrong at "x=\"1] b"`)

	stamp := &SQL{Query: "SELECT _time"}
	expect(t, `Dec 31 23:59:58 h a: b`, `{"_time":"2025-12-31T23:59:58Z"}`, step("", 0), stamp)
	expect(t, `Dec 31 23:59:58 h a: b`, `{"_time":"2005-12-31T22:59:58Z"}`, step("Europe/Berlin", 2005), stamp)
	expect(t, `<13>b`, `{"_time":"2026-03-01T12:00:00Z"}`, step("", 0), stamp)
}
