package needle

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestFindsWhatContainsFinds(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	// Letters in both cases, and pairs of other bytes that differ in the same bit.
	const alphabet = "aAbB@`[{\xc3\xe3"
	text := func(least, most int) string {
		b := make([]byte, least+rng.IntN(most-least+1))
		for i := range b {
			b[i] = alphabet[rng.IntN(1+rng.IntN(len(alphabet)))]
		}
		return string(b)
	}
	lower := strings.NewReplacer("A", "a", "B", "b").Replace
	hits := 0
	for range 3000 {
		needles, least := make([][]string, 1+rng.IntN(6)), MinLength+rng.IntN(20)
		haystack := text(0, 30)
		for owner := range needles {
			for range 1 + rng.IntN(2) {
				needles[owner] = append(needles[owner], text(least, least+5))
			}
			if rng.IntN(2) == 0 {
				haystack += lower(needles[owner][0]) + text(0, 3)
			}
		}
		found := make([]bool, len(needles))
		NewSet(needles).Find(haystack, func(owner int) { found[owner] = true })
		for owner, owned := range needles {
			want := false
			for _, n := range owned {
				want = want || strings.Contains(lower(haystack), lower(n))
			}
			if found[owner] != want {
				t.Fatalf("%q in %q: got %v", owned, haystack, found[owner])
			} else if want {
				hits++
			}
		}
	}
	if hits < 1000 {
		t.Errorf("only %d needles were there to be found", hits)
	}
}
