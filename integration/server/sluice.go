package server

import (
	"os"
	"os/exec"
	"path/filepath"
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
