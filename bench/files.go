//go:build linux

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// A folder holds all that one run reads and leaves, apart from the shared logs.
type folder string

// inFolder gives use a new one and then removes it, so that no run sees the state of another.
func (b *bench) inFolder(use func(folder) error) (err error) {
	path, err := os.MkdirTemp(b.scratch, "run-")
	if err != nil {
		return err
	}
	defer removeAll(path, &err)
	dir := folder(path)
	if err := os.Mkdir(dir.outputs(), 0o755); err != nil {
		return err
	}
	return use(dir)
}

func (f folder) file(name string) string { return filepath.Join(string(f), name) }
func (f folder) outputs() string         { return f.file("out") }

// output is the file in which every tool puts the lines of a flow.
func (f folder) output(flow string) string { return filepath.Join(f.outputs(), flow+".log") }

func (f folder) write(name, text string) error {
	return os.WriteFile(f.file(name), []byte(text), 0o644)
}

// removeAll is for defer: it adds its own failure to *err.
func removeAll(path string, err *error) {
	*err = errors.Join(*err, os.RemoveAll(path))
}

// sizeOf is 0 for a file that is not there yet.
func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

func openToAppend(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
}

func appendTo(path string, write func(io.Writer) error) error {
	f, err := openToAppend(path)
	if err != nil {
		return err
	}
	return errors.Join(write(f), f.Close())
}

func appendLine(path, line string) error {
	return appendTo(path, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, line)
		return err
	})
}

// repeat makes dst of that many copies of src.
func repeat(dst, src string, copies int) error {
	in, err := os.Open(src)
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // only read
	return appendTo(dst, func(w io.Writer) error {
		for range copies {
			if _, err := io.Copy(w, io.NewSectionReader(in, 0, sizeOf(src))); err != nil {
				return err
			}
		}
		return nil
	})
}

// eachLine passes each line with its newline, if it has one. The bytes are valid during the call.
func eachLine(path string, use func(line []byte) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close() //nolint:errcheck // only read
	in := bufio.NewReaderSize(f, 1<<20)
	for n := 1; ; n++ {
		line, err := in.ReadSlice('\n')
		if errors.Is(err, io.EOF) && len(line) == 0 {
			return nil
		}
		if err == nil || errors.Is(err, io.EOF) {
			err = use(line)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, n, err)
		}
	}
}

var newline = []byte("\n")

// countLines counts whole lines, and all bytes.
func countLines(path string) (lines int, size int64, err error) {
	err = eachLine(path, func(line []byte) error {
		if bytes.HasSuffix(line, newline) {
			lines++
		}
		size += int64(len(line))
		return nil
	})
	return lines, size, err
}
