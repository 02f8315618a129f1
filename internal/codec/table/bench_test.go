package table

import (
	"io"
	"strings"
	"testing"

	"sluice/bench/loggen"
)

func BenchmarkWrite(b *testing.B) {
	const count = 100_000
	var log strings.Builder
	if err := loggen.Ranger.Write(&log, count, 1); err != nil {
		b.Fatal(err)
	}
	var rows []byte
	for line := range strings.Lines(log.String()) {
		rows = AppendRow(rows, parse(line), nil)
	}
	for _, format := range formats {
		b.Run(format, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := (File{Format: format}).Write(io.Discard, section(rows)); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/row")
		})
	}
}
