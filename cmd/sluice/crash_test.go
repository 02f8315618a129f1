package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

var (
	crashKills = flag.Int("kills", 30, "how many times the crash test kills the program, for each glob")
	crashSeed  = flag.Uint64("seed", 1, "the crash test's seed")
)

const crashConfig = `
sources:
  app: {type: file, paths: ['in/%s']}
flows:
  all: {from: app, to: [appended, rolled]}
  WARN: {from: app, steps: [match: ' WARN '], to: appended}
  ERROR: {from: app, steps: [match: ' ERROR '], to: appended}
sinks:
  appended: {type: file, path: 'out/${_flow}.log'}
  rolled: {type: file, path: rolled/, compression: gzip, roll: {count: 2000}}
`

// TestCrash kills the program at random moments while a log is written and
// rotated, and then wants every line in every output once, whole and in order.
func TestCrash(t *testing.T) {
	for name, glob := range map[string]string{"rotated names match": "app.log*", "only the live name matches": "app.log"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCrashRun(t, glob)
			// What is rotated before the very first start is history, so that start is not killed.
			c.log.writeLine()
			c.once()

			ctx, stop := context.WithCancel(t.Context())
			written := make(chan error, 1)
			go func() { written <- c.log.run(ctx) }()
			random := rand.New(rand.NewPCG(*crashSeed, 0))
			for range *crashKills {
				// Half the runs are so short that they end in start-up or recovery.
				longest := []time.Duration{30, 200}[random.IntN(2)] * time.Millisecond
				c.killAfter(time.Duration(random.Int64N(int64(longest))))
			}
			stop()
			if err := <-written; err != nil {
				t.Fatal(err)
			}
			c.once()

			t.Logf("seed %d: %d kills, %d lines, %d rotations", *crashSeed, *crashKills, c.log.lines, c.log.rotations)
			c.check("out/all.log", c.read("out/all.log"), " ")
			c.check("out/WARN.log", c.read("out/WARN.log"), " WARN ")
			c.check("out/ERROR.log", c.read("out/ERROR.log"), " ERROR ")
			c.check("rolled/", c.readRolled(), " ")
		})
	}
}

type crashRun struct {
	*testing.T
	dir    string
	log    *rotatingLog
	stderr bytes.Buffer
}

func newCrashRun(t *testing.T, glob string) *crashRun {
	dir := t.TempDir()
	c := &crashRun{T: t, dir: dir, log: &rotatingLog{
		path: filepath.Join(dir, "in/app.log"), output: filepath.Join(dir, "out/all.log"), random: rand.New(rand.NewPCG(*crashSeed, 1)),
	}}
	c.must(os.Mkdir(filepath.Join(dir, "in"), 0o700))
	c.must(os.WriteFile(filepath.Join(dir, "sluice.yaml"), fmt.Appendf(nil, crashConfig, glob), 0o600))
	c.log.reopen()
	t.Cleanup(func() {
		if c.must(c.log.file.Close()); t.Failed() {
			t.Logf("the program said:\n%s", &c.stderr)
		}
	})
	return c
}

func (c *crashRun) must(err error) {
	if c.Helper(); err != nil {
		c.Fatal(err)
	}
}

func (c *crashRun) command(flags ...string) *exec.Cmd {
	cmd := exec.Command("sluice", append([]string{"run", filepath.Join(c.dir, "sluice.yaml")}, flags...)...)
	cmd.Stderr = &c.stderr
	return cmd
}

func (c *crashRun) once() { c.must(c.command("--once").Run()) }

func (c *crashRun) killAfter(d time.Duration) {
	cmd := c.command()
	c.must(cmd.Start())
	time.Sleep(d)
	c.must(cmd.Process.Kill())
	if err := cmd.Wait(); cmd.ProcessState.Exited() {
		c.Errorf("it ended by itself: %v", err)
	}
}

func (c *crashRun) read(name string) []byte {
	data, err := os.ReadFile(filepath.Join(c.dir, name))
	if !errors.Is(err, os.ErrNotExist) { // check counts its lines as lost
		c.must(err)
	}
	return data
}

// readRolled unpacks the rolled files, in the order of their names.
func (c *crashRun) readRolled() []byte {
	entries, err := os.ReadDir(filepath.Join(c.dir, "rolled"))
	c.must(err)
	var all bytes.Buffer
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), ".") || !strings.HasSuffix(e.Name(), ".gz") {
			c.Errorf("rolled/%s is left over", e.Name())
			continue
		}
		r, err := gzip.NewReader(bytes.NewReader(c.read("rolled/" + e.Name())))
		if err == nil {
			_, err = all.ReadFrom(r)
		}
		if err != nil || !bytes.HasSuffix(all.Bytes(), []byte("\n")) {
			c.Errorf("rolled/%s is not whole lines of valid gzip: %v", e.Name(), err)
		}
	}
	return all.Bytes()
}

// check wants output to be exactly the written lines that hold word.
func (c *crashRun) check(name string, output []byte, word string) {
	faults, first := map[string]int{}, map[string]int{}
	fault := func(kind string, line int) {
		if faults[kind]++; faults[kind] == 1 {
			first[kind] = line
		}
	}
	seen, last := make([]bool, c.log.lines), -1
	for line := range strings.Lines(string(output)) {
		number, _, _ := strings.Cut(line, " ")
		n, err := strconv.Atoi(number)
		switch {
		case err != nil || n >= len(seen) || line != numberedLine(n) || !strings.Contains(line, word):
			fault("torn", last+1)
			continue
		case seen[n]:
			fault("repeated", n)
		case n < last:
			fault("out of order", n)
		}
		seen[n], last = true, n
	}
	for n := range seen {
		if !seen[n] && strings.Contains(numberedLine(n), word) {
			fault("lost", n)
		}
	}
	c.Logf("%s: %d lost, %d repeated, %d torn, %d out of order", name, faults["lost"], faults["repeated"], faults["torn"], faults["out of order"])
	if len(faults) > 0 {
		c.Errorf("%s: the first faults are at lines %v", name, first)
	}
}

func numberedLine(n int) string {
	level := [...]string{"INFO", "WARN", "INFO", "INFO", "ERROR"}[n%5]
	return fmt.Sprintf("%09d %s %s\n", n, level, strings.Repeat("x", n*7%120))
}

// rotatingLog is an application and its logrotate. Its first error ends run.
type rotatingLog struct {
	path, output string
	random       *rand.Rand
	file         *os.File
	err          error

	lines, rotations int
	size             int64        // of all that was written
	rotated          []generation // app.log.1 first
}

type generation struct {
	extension string
	end       int64 // the size of all that was written up to its end
}

func (l *rotatingLog) note(errs ...error) { l.err = errors.Join(append(errs, l.err)...) }

func (l *rotatingLog) run(ctx context.Context) error {
	for ctx.Err() == nil && l.err == nil {
		// Generations are told apart by their times, so each lasts a clock tick or more.
		for range 10 + l.random.IntN(60) {
			time.Sleep(time.Millisecond)
			for range 1 + l.random.IntN(8) {
				l.writeLine()
			}
		}
		l.rotate()
	}
	return l.err
}

// writeLine sometimes takes two writes, as a buffered writer does.
func (l *rotatingLog) writeLine() {
	line, half := numberedLine(l.lines), 0
	if l.random.IntN(20) == 0 {
		half = l.random.IntN(len(line))
		l.write(line[:half])
		time.Sleep(200 * time.Microsecond)
	}
	l.write(line[half:])
	l.lines++
}

func (l *rotatingLog) write(text string) {
	n, err := l.file.WriteString(text)
	l.size += int64(n)
	l.note(err)
}

func (l *rotatingLog) reopen() {
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if l.note(err); l.file != nil {
		l.writeLine() // the application has yet to hear of the rotation
		l.note(l.file.Close())
	}
	l.file = file
}

func (l *rotatingLog) name(i int, g generation) string {
	return fmt.Sprintf("%s.%d%s", l.path, i+1, g.extension)
}

func (l *rotatingLog) rotate() {
	l.shift()
	var g generation
	plain := l.name(0, g)
	if l.random.IntN(3) == 0 {
		l.copy(l.path, plain)
		l.note(l.file.Truncate(0))
	} else {
		l.note(os.Rename(l.path, plain))
		l.reopen()
	}
	if l.random.IntN(2) == 0 {
		g.extension = ".gz"
		info, err := os.Stat(plain)
		if l.note(err); err == nil {
			l.copy(plain, l.name(0, g))
			l.note(os.Chtimes(l.name(0, g), info.ModTime(), info.ModTime()), os.Remove(plain))
		}
	}
	g.end = l.size
	l.rotated = append([]generation{g}, l.rotated...)
	l.rotations++
}

// shift renumbers the rotated files, and deletes old ones that are in the output.
func (l *rotatingLog) shift() {
	var delivered int64
	if info, err := os.Stat(l.output); err == nil {
		delivered = info.Size()
	}
	for i := len(l.rotated) - 1; i >= 0; i-- {
		if g := l.rotated[i]; i >= 5 && g.end <= delivered {
			l.note(os.Remove(l.name(i, g)))
			l.rotated = l.rotated[:i]
		} else {
			l.note(os.Rename(l.name(i, g), l.name(i+1, g)))
		}
	}
}

// copy dawdles, so that the copy is seen half made. It packs if the name says so.
func (l *rotatingLog) copy(from, to string) {
	data, err := os.ReadFile(from)
	if l.note(err); strings.HasSuffix(to, ".gz") {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err := w.Write(data)
		l.note(err, w.Close())
		data = packed.Bytes()
	}
	file, err := os.Create(to)
	l.note(err)
	half := l.random.IntN(len(data) + 1)
	for _, part := range [][]byte{data[:half], data[half:]} {
		_, err := io.Copy(file, bytes.NewReader(part))
		l.note(err)
		time.Sleep(time.Duration(l.random.IntN(3000)) * time.Microsecond)
	}
	l.note(file.Close())
}
