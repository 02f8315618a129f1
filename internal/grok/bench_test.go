package grok

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/internal/regex"
)

// sample returns lines of a log in the folder $SLUICE_BENCH_DATA. They are too
// many for the branch predictor to learn.
func sample(b *testing.B, name string) []string {
	f, err := os.Open(filepath.Join(os.Getenv("SLUICE_BENCH_DATA"), name))
	if err != nil {
		b.Skipf("set SLUICE_BENCH_DATA to the folder of the benchmark's logs: %v", err)
	}
	defer func() { _ = f.Close() }()
	var lines []string
	for s := bufio.NewScanner(f); len(lines) < 30_000 && s.Scan(); {
		lines = append(lines, s.Text())
	}
	return strings.Split(strings.Join(lines, "\n"), "\n") // in one block, as in a batch
}

func BenchmarkLine(b *testing.B) {
	d := load(b)
	for _, c := range []struct{ name, log, pattern string }{
		{"plain", "access.log", `^([^ ]+) ([^ ]+) ([^ ]+) \[([^\]]+)\] "([^ ]+) ([^ ]+) ([^"]+)" ([^ ]+) ([^ ]+) "([^"]*)" "([^"]*)"$`},
		{"combined", "access.log", `%{COMBINEDAPACHELOG}`},
		{"data", "access.log", `%{DATA:a} %{DATA:b} \[%{DATA:c}\] "%{DATA:d}" %{GREEDYDATA:e}`},
		{"greedy", "access.log", `%{GREEDYDATA:a} HTTP/%{GREEDYDATA:b}" %{INT:c} %{GREEDYDATA:d}`},
		{"nifi", "log4j.log", `%{NIFI_APPLOG}`},
		{"miss-combined", "log4j.log", `%{COMBINEDAPACHELOG}`},
		{"miss-syslog", "access.log", `%{SYSLOGLINE}`},
		{"ip", "log4j.log", `%{IP:ip}`},
		{"pair", "log4j.log", `%{WORD:key}=%{INT:n} `},
		{"warn", "log4j.log", ` WARN `},
		{"error", "log4j.log", ` ERROR `},
		{"processor", "log4j.log", `o\.a\.n\.processors\.standard\.\w+`},
		{"user", "log4j.log", `user=(alice|bob)\b`},
		{"blind", "log4j.log", `(?i)exception|timeout`},
		{"json", "ranger.log", `"reqUser":"(?<user>[^"]*)".*"result":0`},
	} {
		b.Run(c.name, func(b *testing.B) {
			lines := sample(b, c.log)
			re, err := regex.Options{Dialect: regex.Oniguruma, Lookup: d.lookup}.Compile(c.pattern)
			if err != nil {
				b.Fatal(err)
			}
			m := re.Matcher()
			for i := 0; b.Loop(); i++ {
				if i == len(lines) {
					i = 0
				}
				if _, err := m.Find(lines[i], 0); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkLongLine(b *testing.B) {
	ascii, cyrillic := strings.Repeat("GET /a b=1, [c] ", 6400), strings.Repeat("ошибка «чтения» — ", 3200)
	for _, c := range []struct{ name, line, pattern string }{
		{"data", ascii + "id=7 end", `^%{DATA:a} %{DATA:b} id=%{INT:id} %{GREEDYDATA:c}`},
		{"data-miss", ascii + "id=x", `%{DATA:a} %{DATA:b} id=%{INT:id} %{GREEDYDATA:c}`},
		{"greedy", "a b id=7 " + ascii, `%{GREEDYDATA:a} %{GREEDYDATA:b} id=%{INT:id} %{GREEDYDATA:c}`},
		{"greedy-miss", ascii + "id=x", `%{GREEDYDATA:a} %{GREEDYDATA:b} id=%{INT:id} %{GREEDYDATA:c}`},
		{"cyrillic-ip", cyrillic, `%{IP:ip}`},
		{"cyrillic-blind", cyrillic, `(?i)отказ`},
		{"quoted", `"` + strings.Repeat(`{\"key\":\"value\"},`, 5000) + `"`, `%{QS:q}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			p, err := load(b).Compile(c.pattern)
			if err != nil {
				b.Fatal(err)
			}
			b.SetBytes(int64(len(c.line)))
			for b.Loop() {
				if _, err := p.Match(c.line); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkLoadAndCompile(b *testing.B) {
	for b.Loop() {
		d := make(Dictionary)
		if err := d.addFolder(bundledFiles, "patterns"); err != nil {
			b.Fatal(err)
		}
		if _, err := d.Compile("%{COMBINEDAPACHELOG}"); err != nil {
			b.Fatal(err)
		}
	}
}
