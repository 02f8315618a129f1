// Package python lets integration tests run small Python programs against
// packages from PyPI, which it installs and caches on first use.
package python

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Interpreter returns the Python of a virtual environment that holds packages, each name==version.
func Interpreter(t testing.TB, packages ...string) string {
	t.Helper()
	python, err := Resolve(packages...)
	if err != nil {
		t.Fatal(err)
	}
	return python
}

// Resolve is Interpreter for a caller that is not a test.
func Resolve(packages ...string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "sluice-integration", fmt.Sprintf("python-%.8x", sha256.Sum256([]byte(strings.Join(packages, " ")))))
	python, done := filepath.Join(dir, "bin", "python"), filepath.Join(dir, "installed")
	if exists(done) && exists(python) {
		return python, nil
	}
	for _, args := range [][]string{
		{"python3", "-m", "venv", "--clear", dir},
		append([]string{python, "-m", "pip", "install", "--quiet"}, packages...),
	} {
		if out, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("cannot install %v with pip: %w\n%s", packages, err, out)
		}
	}
	return python, os.WriteFile(done, nil, 0o600)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Run runs a Python source file, in UTC and UTF-8, and returns what it prints.
func Run(t testing.TB, interpreter, source string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(interpreter, append([]string{source}, args...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "TZ=UTC", "PYTHONUTF8=1"), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", source, err, stderr.String())
	}
	return string(out)
}
