package server

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var built = sync.OnceValues(func() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(cache, "sluice-integration", "sluice")
	build := exec.Command("go", "build", "-o", path, "sluice/cmd/sluice")
	build.Stderr = os.Stderr
	return path, build.Run()
})

// Sluice returns a command that runs the real program, which is built on first use.
func Sluice(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	path, err := built()
	if err != nil {
		t.Fatalf("cannot build sluice: %v", err)
	}
	return exec.Command(path, args...)
}

// WriteFile writes a file below dir, and returns its path.
func WriteFile(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Example copies the examples, and returns the path of one config in the copy,
// in which each old text of the pairs is replaced by its new one.
func Example(t testing.TB, config string, pairs ...string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../examples")); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(dir, config))
	folder := filepath.Join(dir, filepath.Dir(config))
	// Someone may have run it in the checkout.
	if err := errors.Join(err, os.RemoveAll(filepath.Join(folder, ".sluice")), os.RemoveAll(filepath.Join(folder, "out"))); err != nil {
		t.Fatal(err)
	}
	return WriteFile(t, dir, config, strings.NewReplacer(pairs...).Replace(string(text)))
}
