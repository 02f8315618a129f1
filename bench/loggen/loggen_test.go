package loggen

import (
	"bytes"
	"encoding/json"
	"math"
	"regexp"
	"testing"
)

const lines = 10_000

func generate(t *testing.T, k Kind, seed uint64) []byte {
	t.Helper()
	var log bytes.Buffer
	if err := k.Write(&log, lines, seed); err != nil {
		t.Fatal(err)
	}
	return log.Bytes()
}

func TestKinds(t *testing.T) {
	check := func(k Kind, meanSize float64, wellFormed func([]byte) bool) {
		t.Helper()
		log := generate(t, k, 1)
		if !bytes.Equal(log, generate(t, k, 1)) || bytes.Equal(log, generate(t, k, 2)) {
			t.Errorf("%s: the seed does not decide the bytes", k.File)
		}
		if got := bytes.Count(log, []byte("\n")); got != lines {
			t.Errorf("%s: %d lines, want %d", k.File, got, lines)
		}
		if got := float64(len(log)) / lines; math.Abs(got/meanSize-1) > 0.02 {
			t.Errorf("%s: %.1f bytes a line, want about %.0f", k.File, got, meanSize)
		}
		for line := range bytes.Lines(log) {
			if !wellFormed(line) {
				t.Fatalf("%s: malformed line %s", k.File, line)
			}
		}
	}
	check(Access, 249, regexp.MustCompile(`^\S+ - \S+ \[.+\] "\w+ /\S* HTTP/\d\.\d" \d{3} (-|\d+) ".+" ".+"\n`).Match)
	check(Ranger, 536, json.Valid)
	check(Log4j, 225, regexp.MustCompile(`^[\d-]{10} [\d:,]{12} [A-Z]+ \[.+\] o\.a\.n\.\S+ .`).Match)
}
