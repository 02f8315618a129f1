// Package server installs, starts and stops the real programs that the
// integration tests run against, on loopback only.
package server

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Run runs a command to its end, and returns what it prints.
func Run(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%.200s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

// Conda installs a package of conda-forge, such as mailpit=1.2, once, and returns its prefix.
func Conda(t testing.TB, spec string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	prefix := filepath.Join(cache, "sluice-integration", "conda-"+strings.ReplaceAll(spec, "=", "-"))
	done := filepath.Join(prefix, ".installed")
	if _, err := os.Stat(done); err != nil {
		Run(t, exec.Command("micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", spec))
		if err := os.WriteFile(done, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return prefix
}

// Debian installs those of the packages that are missing, which needs root.
func Debian(t testing.TB, packages ...string) {
	t.Helper()
	states, _ := exec.Command("dpkg-query", append([]string{"-W", "-f=${db:Status-Status}\n"}, packages...)...).Output() // an unknown one is missing
	if strings.Count("\n"+string(states), "\ninstalled") == len(packages) {
		return
	}
	Run(t, exec.Command("apt-get", "-o", "DPkg::Lock::Timeout=300", "update", "-qq"))
	install := exec.Command("apt-get", append([]string{"-o", "DPkg::Lock::Timeout=300", "install", "-y", "-qq", "--no-install-recommends"}, packages...)...)
	install.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
	Run(t, install)
}
