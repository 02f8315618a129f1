package avro

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestRangesAreASet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var r ranges
		model := map[int64]bool{}
		for _, n := range rapid.SliceOfN(rapid.Int64Range(0, 40), 0, 100).Draw(t, "numbers") {
			if r.has(n) != model[n] || r.add(n) == model[n] {
				t.Fatalf("%v is wrong about %d", r, n)
			}
			model[n] = true
		}
		for i := 1; i < len(r); i++ {
			if r[i].from <= r[i-1].to {
				t.Fatalf("%v is not merged", r)
			}
		}
		if got := parseMark((&mark{r, 7}).marshal()); !slices.Equal(got.stored, r) || got.seen != 7 {
			t.Fatalf("%v came back as %v", r, got)
		}
	})
}

func TestRangesForgetTheLowest(t *testing.T) {
	var r ranges
	for n := range int64(maxRanges + 1) {
		r.add(2 * n)
	}
	if len(r) != maxRanges || r.has(0) || r.has(1) || !r.has(2) {
		t.Errorf("%d ranges, from %v", len(r), r[0])
	}
}
