//go:build linux

package main

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"sluice/bench/loggen"
)

func (b *bench) input(kind loggen.Kind) string { return filepath.Join(b.data, kind.File) }

// generate makes the logs that are neither given nor left from an earlier run.
func (b *bench) generate() error {
	if b.data != "" {
		return nil
	}
	// A sample names the folder, so that another seed or a changed generator gets a new one.
	sample := crc32.NewIEEE()
	for _, kind := range loggen.Kinds {
		if err := kind.Write(sample, 5000, b.seed); err != nil {
			return err
		}
	}
	b.data = filepath.Join(b.work, fmt.Sprintf("logs-%d-%08x", b.lines, sample.Sum32()))
	if err := os.MkdirAll(b.data, 0o755); err != nil {
		return err
	}
	for _, kind := range loggen.Kinds {
		if sizeOf(b.input(kind)) > 0 {
			continue
		}
		progress("generating %s", b.input(kind))
		partial := filepath.Join(b.scratch, kind.File)
		if err := appendTo(partial, func(w io.Writer) error { return kind.Write(w, b.lines, b.seed) }); err != nil {
			return err
		}
		if err := os.Rename(partial, b.input(kind)); err != nil {
			return err
		}
	}
	return nil
}
