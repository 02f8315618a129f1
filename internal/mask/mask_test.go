package mask

import (
	"strings"
	"testing"
	"time"

	"sluice/record"
)

var allRules = &Masker{Rules: Emails | Cards | IPs | Tokens, Replacement: "X"}

func maskLine(line string) string {
	var arena record.Arena
	s := allRules.Begin(&arena)
	defer s.End()
	return s.Mask(arena.Line(line, &record.Record{})).Raw
}

// Each case marks what must be hidden with « and ».
func TestRules(t *testing.T) {
	for _, marked := range []string{
		`to <«a.b+c@mail.example.org»>, '«o'neil@example.ie»', «zoë@bücher.de».`,
		`user@host pkg@1.2.3 @handle.name a@.com`,
		`?to=«a%40b.org»&x=%20«a@b.org» \n«bob@b.org» «a&#64;b.org» «a%2540b.org» «a\x40b.org»`,

		`«4111111111111111» «4111 1111 1111 1111» 123, «3782-822463-10005» card«5555555555554444» 1.«4111111111111111»`,
		`4111111111111112 1700000000004 20260301120004 0.4111111111111111 ab4111111111111111cd 94111111111111111111111`,
		`2026 «4111 1111 1111 1111»`,

		`«10.0.0.1»:80 host/«10.0.0.1». «10.0.0.1».443 ip=«192.168.001.010»,`,
		`1.2.3 256.1.1.1 1.3.6.1.4.1 1234.1.1.1 12:00:01 00:1a:2b:3c:4d:5e std::vector Face::add a :: b`,
		`«::1» [«2001:db8::1»]:443 src:«2001:db8::»  «fe80::1»%eth0 /«0:0:0:0:0:0:0:1»:8020 «::ffff:10.0.0.1» «2001:db8::1»:54321`,

		`password=«hunter2» db.passwd: «a,b;c» api_key="«a \" b»" PWD=/home/a passwords=3 bypass=1 token= next=1`,
		`/?access_token=«abc»&page=2 Pwd=«a&b»;Uid=sa (secret=«abc») 'token' => '«abc»'`,
		`{"password":"«a b»","m":"token=«abc»","n":"{\"secret\":\"«abc»\"}","token":null}`,
		`<password>«a b»</password> text <field name="token">«abc»</field>`,
		`Authorization: Basic «YTpi» and bearer «abc.def-123» Cookie: «a=1; b=2» done`,
		`postgres://ann:«p@ss»@db:5432/x http://db:5432/x run --password «abc» -v`,
		`«eyJhbGciOiJub25lIn0.eyJhIjoxfQ.» «AKIA` + strings.Repeat("A", 16) + `» «ghp_` + strings.Repeat("a", 36) + `»`,
		"-----BEGIN RSA PRIVATE KEY-----«\nab-c\n»-----END RSA PRIVATE KEY-----",
	} {
		line, want := strings.NewReplacer("«", "", "»", "").Replace(marked), ""
		for i, part := range strings.Split(strings.ReplaceAll(marked, "»", "«"), "«") {
			want += []string{part, "X"}[i%2]
		}
		if got := maskLine(line); got != want {
			t.Errorf("on %s\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestJSONStaysJSON(t *testing.T) {
	const line = `{"a":4111111111111111.0,"b":"\"","pass":12,"secret":{"c":["}"]},"d":"4111111111111111"}`
	if got, want := maskLine(line), `{"a":"X","b":"\"","pass":"X","secret":"X","d":"X"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLongLinesTakeLinearTime(t *testing.T) {
	for _, unit := range []string{"a@", "4", "4444 ", "1.", "a:", "::", "token=", "token>", `"token":[`, "://", " =", "%25", "&#1", "eyJh", "a@b.cc ", "/a.token>", `\`} {
		start := time.Now()
		maskLine(strings.Repeat(unit, 256<<10/len(unit)))
		if took := time.Since(start); took > 10*time.Second {
			t.Errorf("a line of %q took %v", unit, took)
		}
	}
}

func FuzzMask(f *testing.F) {
	f.Add(`{"token":"a\u0040b.org %41 &#x41; \ud83d\ude00","n":[4111111111111111]} ::1 x://a:b@c`)
	f.Fuzz(func(t *testing.T, text string) {
		if got := maskLine(text + " zqxj@example.org"); strings.HasSuffix(got, "zqxj@example.org") {
			t.Errorf("got %q", got)
		}
		maskLine(text)
	})
}
