//go:build linux

package main

import (
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"sluice/bench/loggen"
)

// printHeader says what the figures below it were measured on.
func (b *bench) printHeader() error {
	model, err := procField("/proc/cpuinfo", "model name")
	if err != nil {
		model = runtime.GOARCH // ARM kernels name no model
	}
	fmt.Printf("# Sluice benchmark\n\n- Machine: %s, %d cores\n- sluice: %s\n", model, runtime.NumCPU(), buildOf(b.sluice))
	for _, p := range peers {
		fmt.Printf("- %s: %s\n", p.name, p.version())
	}
	for _, kind := range loggen.Kinds {
		lines, size, err := countLines(b.input(kind))
		if err != nil {
			return err
		}
		if lines == 0 {
			return fmt.Errorf("%s has no lines", b.input(kind))
		}
		fmt.Printf("- %s: %s lines of %.0f bytes on average\n", kind.File, humanize.Comma(int64(lines)), float64(size)/float64(lines))
	}
	var fs unix.Statfs_t
	if err := unix.Statfs(b.work, &fs); err != nil {
		return err
	}
	if fs.Type == unix.TMPFS_MAGIC {
		fmt.Println("- **The work folder is in memory, so syncs cost nothing.**")
	}
	fmt.Println()
	return nil
}

func buildOf(program string) string {
	info, err := buildinfo.ReadFile(program)
	if err != nil {
		return "unknown version"
	}
	return info.Main.Version + ", " + info.GoVersion
}

func (p peer) version() string {
	if !p.installed() {
		return "skipped, as " + p.program + " is not on PATH"
	}
	out, err := exec.Command(p.program, p.versionFlag).Output()
	number := regexp.MustCompile(`\d+(\.\d+)+`).Find(out)
	if err != nil || number == nil {
		return "unknown version"
	}
	return string(number)
}

// procField returns a value from a file of "name: value" lines.
func procField(path, name string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value), nil
		}
	}
	return "", fmt.Errorf("%s has no %q", path, name)
}
