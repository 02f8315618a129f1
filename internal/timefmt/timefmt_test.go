package timefmt

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"sluice/component"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func zone(t testing.TB, name string) *time.Location {
	t.Helper()
	z, err := Zone(name)
	if err != nil {
		t.Fatal(err)
	}
	return z
}

// checker returns a function that reads text in a format, "" being Auto. It
// wants the time in RFC 3339, or part of an error.
func checker(t *testing.T, d Defaults) func(format, text, want string) {
	return func(format, text, want string) {
		t.Helper()
		f, err := Auto, error(nil)
		if format != "" {
			f, err = Compile(format)
		}
		var got time.Time
		if err == nil {
			got, err = f(text, d)
		}
		switch {
		case err != nil && !strings.Contains(err.Error(), want), err == nil && got.Format(time.RFC3339Nano) != want:
			t.Errorf("%q as %q: got %v, %v; want %s", text, format, got, err, want)
		case err == nil && testing.AllocsPerRun(5, func() { _, _ = f(text, d) }) > 0:
			t.Errorf("%q as %q allocates", text, format)
		}
	}
}

const mismatch = "not in that format"

func TestPatterns(t *testing.T) {
	check := checker(t, Defaults{Near: noon})
	check("dd/MMM/yyyy:HH:mm:ss Z", "10/Oct/2000:13:55:36 -0700", "2000-10-10T20:55:36Z")
	check("d MMMM yyyy", "3 SEPTEMBER 2025", "2025-09-03T00:00:00Z")
	check("yyyy-MM-dd HH:mm:ss,SSS", "2026-01-02 03:04:05,678", "2026-01-02T03:04:05.678Z")
	check("YYYY-MM-dd", "2024-12-30", "2024-12-30T00:00:00Z")
	check("YYYY-'W'ww-u", "2026-W53-5", "2027-01-01T00:00:00Z")
	check("uuuu.DDD", "2024.366", "2024-12-31T00:00:00Z")
	check("yyMMdd HHmmss", "081109 203615", "2008-11-09T20:36:15Z")
	check("yyyyMMddHHmmssSSS", "20260102030405678", "2026-01-02T03:04:05.678Z")
	check("M/d/yy h:mm a", "1/2/99 12:05 am", "1999-01-02T00:05:00Z")
	check("M/d/yy h:mm a", "1/2/68 1:05 PM", "2068-01-02T13:05:00Z")
	check("yyyy-MM-dd['T'HH[:mm]]", "2026-01-02T03", "2026-01-02T03:00:00Z")
	check("'['yyyy 'o''clock' k''']'", "[2026 o'clock 24']", "2026-01-01T00:00:00Z")
	check("%d/%b/%Y:%T %z", "10/Oct/2000:13:55:36 +0530", "2000-10-10T08:25:36Z")
	check("%F %I:%M:%S.%f %p", "2026-01-02 03:04:05.5 PM", "2026-01-02T15:04:05.5Z")
	check("%b %e %Y", "Jan  2 2026", "2026-01-02T00:00:00Z")
	check("%s.%3N", "1772366400.250", "2026-03-01T12:00:00.25Z")
	check("UNIX", "-1.5", "1969-12-31T23:59:58.5Z")
	check("unix_ms", "1772366400123", "2026-03-01T12:00:00.123Z")
	check("UNIX", "1772366400123", "no such date")
	check("UNIX_NS", "1772366400000000001", "2026-03-01T12:00:00.000000001Z")

	check("yyyy-MM-dd", "2026-02-31", "no such date")
	check("yyyy-MM-dd", "2100-02-29", "no such date")
	check("yyyy-DDD", "2026-366", "no such date")
	check("yyyy-MM-dd", "2026-13-01", mismatch)
	check("yyyy-MM-dd", "26-01-01", mismatch)
	check("yyyy-MM-dd", "2026-01-01 x", mismatch)

	check("yyyy-MM-ddTHH", "", "T is not a letter of a date pattern; quote it, as 'T'")
	check("YYYY-MM-DD", "", "D is the day of the year")
	check("yyyy-mm-dd", "", "a day but no month")
	check("yyyy-MM-dd hh:mm", "", "12-hour clock")
	check("yyyy 'at", "", "never closed")
	check("[yyyy", "", "expected ]")
	check("2006-01-02", "", "no part of a time")
	check("ISO-8601", "", `did you mean "ISO8601"?`)
	check("%Y-%q", "", "%q is not a time directive")
}

func TestAuto(t *testing.T) {
	check := checker(t, Defaults{Near: noon})
	for _, text := range []string{
		"2026-03-01T12:00:00Z", "2026-03-01 12:00", "2026-03-01 13:00:00,000 +01", "2026-03-01T07:00:00.0-05:00",
		"2026-03-01T13:00+01:00[Europe/Berlin]", "2026-03-01 12:00:00 UTC", "20260301T120000Z",
		"01/Mar/2026:13:00:00 +0100", "Sun, 01 Mar 2026 12:00:00 GMT", "Mar  1 12:00:00",
		"Sun Mar 01 04:00:00 PST 2026", "Sun Mar 01 12:00:00.000000 2026",
		"1772366400", "1772366400.000", "1772366400000", "1772366400000000", "1772366400000000000",
	} {
		check("", text, "2026-03-01T12:00:00Z")
	}
	for _, text := range []string{"", "soon", "01/02/2026", "42", "20260301", "20260301120000", "2026-03-01T25:00", "2026-03-01T12:00+1:0"} {
		check("", text, mismatch)
	}
	check("", "2016-12-31T23:59:60Z", "2016-12-31T23:59:59Z")
	check("", "2026-02-30T00:00:00Z", "no such date")
}

func TestMissingDate(t *testing.T) {
	newYear := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	checker(t, Defaults{Near: newYear.Add(time.Second)})("", "Dec 31 23:59:58", "2026-12-31T23:59:58Z")
	checker(t, Defaults{Near: newYear.Add(-time.Second)})("", "Jan  1 00:00:01", "2027-01-01T00:00:01Z")
	checker(t, Defaults{Near: newYear})("HH:mm", "23:59", "2026-12-31T23:59:00Z")
	checker(t, Defaults{Near: noon})("", "Feb 29 00:00:00", "2024-02-29T00:00:00Z")
	checker(t, Defaults{Near: noon})("", "Feb 30 00:00:00", "no such date")
	checker(t, Defaults{Near: noon, Year: 2005})("", "Jun 14 15:16:01", "2005-06-14T15:16:01Z")
	checker(t, Defaults{})("", "Jun 14 15:16:01", "no year")
}

func TestZones(t *testing.T) {
	berlin := checker(t, Defaults{Zone: zone(t, "Europe/Berlin")})
	berlin("", "2026-03-29 01:30:00", "2026-03-29T00:30:00Z")
	berlin("", "2026-03-29 02:30:00", "2026-03-29T01:30:00Z")
	berlin("", "2026-03-29 03:00:00", "2026-03-29T01:00:00Z")
	berlin("", "2026-10-25 02:30:00", "2026-10-25T00:30:00Z")
	berlin("", "2026-10-25 02:30:00 CET", "2026-10-25T01:30:00Z")
	berlin("", "2026-10-25 03:00:00", "2026-10-25T02:00:00Z")
	berlin("", "2026-07-01 12:00:00Z", "2026-07-01T12:00:00Z")
	berlin("", "2026-07-01 12:00:00 GMT-3", "2026-07-01T15:00:00Z")
	berlin("", "2026-11-01 01:30:00 America/New_York", "2026-11-01T05:30:00Z")
	berlin("", "2026-07-01 12:00:00 Mars/Olympus", "zone is unknown")
	berlin("", "2026-07-01 12:00:00 IST", "unknown or ambiguous")
	checker(t, Defaults{Zone: zone(t, "Asia/Kolkata")})("", "2026-07-01 12:00:00 IST", "2026-07-01T06:30:00Z")
	checker(t, Defaults{Zone: zone(t, "-03:30")})("", "2026-07-01 12:00", "2026-07-01T15:30:00Z")
	if _, err := Zone("Berlin"); err == nil {
		t.Error("Berlin passes for a zone")
	}
}

func TestAppend(t *testing.T) {
	when := time.Date(2027, 1, 1, 0, 4, 5, 6e6, zone(t, "+05:30"))
	check := func(compile func(string) (*Layout, error), pattern, want string) {
		t.Helper()
		l, err := compile(pattern)
		if err != nil {
			t.Fatal(err)
		}
		if got := string(l.Append(nil, when)); got != want {
			t.Errorf("%s: got %s, want %s", pattern, got, want)
		}
	}
	check(Strftime, "%G-W%V-%u %g %Y %y %j %s 100%%", "2026-W53-5 26 2027 27 001 1798742045 100%")
	check(Strftime, "%A %B %e %-d %I%p %T.%L %z %:z %w é", "Friday January  1 1 12AM 00:04:05.006 +0530 +05:30 5 é")
	check(Java, "EEE, d MMM YYYY kk K:mm:ss.SS a X XXX", "Fri, 1 Jan 2027 24 0:04:05.00 AM +0530 +05:30")
	check(Java, "xxxx.ww", "2026.53")

	_, err := Strftime("a/%Y/100%")
	if at, ok := errors.AsType[*component.TextError](err); !ok || at.Offset != 8 {
		t.Errorf("a lone %% gives %v", err)
	}
}

func TestAgreesWithPackageTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for pattern, reference := range map[string]string{
		"EEEE, dd MMMM yyyy hh:mm:ss.SSS a XXX": "Monday, 02 January 2006 03:04:05.000 PM Z07:00",
		"yyyyDDDHHmmssSSSZ":                     "",
		"YYYY-'W'ww-u kk:mm:ss.SSS xx":          "",
	} {
		l, err := Java(pattern)
		if err != nil {
			t.Fatal(err)
		}
		for range 3000 {
			want := time.UnixMilli(random.Int64N(3e14) - 6e13).In(time.FixedZone("", (random.IntN(49)-24)*1800))
			text := string(l.Append(nil, want))
			if got, err := l.Parse(text, Defaults{}); !got.Equal(want) || reference != "" && text != want.Format(reference) {
				t.Fatalf("%s: %v is written %s, and read back as %v, %v", pattern, want, text, got, err)
			}
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for format, text := range map[string]string{
		"dd/MMM/yyyy:HH:mm:ss Z": "10/Oct/2026:13:55:36 -0700",
		"ISO8601":                "2026-10-10T13:55:36.123Z",
	} {
		b.Run(format, func(b *testing.B) {
			f, err := Compile(format)
			for err == nil && b.Loop() {
				_, err = f(text, Defaults{})
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}
