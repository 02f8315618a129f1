package timefmt

import (
	"testing"
	"time"
)

func FuzzFormat(f *testing.F) {
	f.Add("dd/MMM/yyyy:HH:mm:ss[.SSS] Z", "01/Mar/2026:12:00:00.5 +0100")
	f.Add("YYYY-'W'ww-e hh a VV", "2026-W09-7 01 PM Europe/Berlin")
	f.Add("%a %_d %b %y %T.%3N %:z %j %s", "Sun  1 Mar 26 12:00:00.123 +01:00 060 1772366400")
	f.Add("ISO8601", "2026-03-01T12:00:00,123Z")
	f.Add("UNIX_MS", "1772366400000.5")
	near := time.Date(2026, 3, 1, 12, 0, 0, 123456789, time.UTC)
	f.Fuzz(func(t *testing.T, pattern, text string) {
		formats := []Format{Auto}
		if format, err := Compile(pattern); err == nil {
			formats = append(formats, format)
		}
		texts := []string{text}
		for _, compile := range []func(string) (*Layout, error){Java, Strftime} {
			if layout, err := compile(pattern); err == nil {
				formats, texts = append(formats, layout.Parse), append(texts, string(layout.Append(nil, near)))
			}
		}
		for _, format := range formats {
			for _, text := range texts {
				if got, err := format(text, Defaults{Near: near}); err == nil && got.Location() != time.UTC {
					t.Fatalf("%q reads as %v, which is not in UTC", text, got)
				}
			}
		}
	})
}
