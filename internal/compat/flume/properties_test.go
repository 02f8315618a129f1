package flume

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/magiconair/properties"
)

var propertyCases = map[string]string{
	"a=1\nb : 2\r\nc 3\rd":             `1 "a"="1" 2 "b"="2" 3 "c"="3" 4 "d"=""`,
	"# no \\\n ! no\n\n a = x # yes ":  `4 "a"="x # yes "`,
	"a = 1, \\\n   2\nb = \\\\\nc==":   `1 "a"="1, 2" 3 "b"="\\" 4 "c"="="`,
	`a\ b\=c = \d\t\u00e9\ud83d\ude00`: `1 "a b=c"="d\té😀"`,
	"a = caf\xe9":                      `1 "a"="café"`,
	"\ufeffa = café\\":                 `1 "a"="café"`,
	"a = 1\nb = C:\\users\nc = \\u12":  `1 "a"="1" 2 bad 3 bad`,
}

func TestProperties(t *testing.T) {
	for text, want := range propertyCases {
		entries, problems := parseProperties([]byte(text))
		var got []string
		for _, p := range entries {
			got = append(got, fmt.Sprintf("%d %q=%q", p.line, p.key, p.value))
		}
		for _, p := range problems {
			got = append(got, fmt.Sprintf("%d bad", p.Line))
		}
		if got := strings.Join(got, " "); got != want {
			t.Errorf("%q\n got %s\nwant %s", text, got, want)
		}
	}
}

// The oracle departs from Java on surrogates, a byte-order mark, an empty key, and a
// line that continues in its key, before its value, after CR, or into a blank line.
var oracleDiffers = regexp.MustCompile(`\\u[dD]|\x{feff}|(^|[\r\n])[ \t\f]*([=:]|[^\r\n]*\\\r|(\\.|[^\s=:\\])*[ \t\f]*[=:]?[ \t\f]*\\\n)|\\\n[ \t\f]*([\r\n]|$)|\v`)

func FuzzProperties(f *testing.F) {
	for text := range propertyCases {
		f.Add(text)
	}
	f.Add(agentWith("type = exec", "command = tail -F ${env:HOME}/log", "interceptors = i", "interceptors.i.type = static"))
	f.Fuzz(func(t *testing.T, text string) {
		if agent, _ := Translate("f", []byte(text), Options{Printing: true}); agent != nil {
			if _, err := agent.YAML(); err != nil {
				t.Error(err)
			}
		}
		entries, problems := parseProperties([]byte(text))
		oracle, err := (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes([]byte(text))
		if err != nil || !utf8.ValidString(text) || oracleDiffers.MatchString(text) {
			return
		}
		got := map[string]string{}
		for _, p := range entries {
			got[p.key] = p.value
		}
		if len(problems) > 0 || !maps.Equal(got, oracle.Map()) {
			t.Errorf("%q: got %q, %v; the oracle has %q", text, got, problems, oracle.Map())
		}
	})
}
