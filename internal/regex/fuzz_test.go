package regex

import (
	"slices"
	"strings"
	"testing"
)

func FuzzFind(f *testing.F) {
	f.Add(`(?i)^(?<user>[\w&&[^0-9]]+?)@(a|bc){1,3}\b`, "Alice@bca x")
	f.Add(`(?<=\d{2})(?>\p{L}*+)(?!x)(.)\1|\Q.*\E$`, "12éé--.*")
	f.Add(`(?x) ((a*)*)* [[:alpha:]\x{1F600}] \h # c`, "aaaa😀 \xff")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		for _, dialect := range []Dialect{Java, Oniguruma} {
			re, err := Compile(pattern, dialect)
			if err != nil {
				continue
			}
			spans := make([]int, 2*re.Groups()+2)
			found, err := re.Find(text, 0, spans)
			if matched, other := re.Match(text); err == nil && other == nil && matched != found {
				t.Fatalf("Find says %v and Match %v", found, matched)
			}
			if !found {
				continue
			}
			if spans[0] < 0 || spans[0] > spans[1] || slices.Max(spans) > len(text) {
				t.Fatalf("the spans %v are not in the text", spans)
			}
			holds := func(needle string) bool { return strings.Contains(lowerASCII(text), lowerASCII(needle)) }
			if needles := re.Needles(); needles != nil && !slices.ContainsFunc(needles, holds) {
				t.Fatalf("it is found in a text with none of its needles %q", needles)
			}
		}
	})
}

func lowerASCII(s string) string {
	lower := []byte(s)
	for i, c := range lower {
		if c-'A' < 26 {
			lower[i] |= 0x20
		}
	}
	return string(lower)
}
