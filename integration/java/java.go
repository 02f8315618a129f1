// Package java lets integration tests run small Java programs against libraries
// from Maven Central, which it fetches and caches on first use.
package java

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Classpath returns the jars of artifacts, each group:artifact:version or
// group:artifact:version:classifier, and of all that they depend on.
func Classpath(t testing.TB, artifacts ...string) string {
	t.Helper()
	classpath, err := Resolve(artifacts...)
	if err != nil {
		t.Fatal(err)
	}
	return classpath
}

// Resolve is Classpath for a caller that is not a test.
func Resolve(artifacts ...string) (string, error) {
	var pom strings.Builder
	pom.WriteString("<project><modelVersion>4.0.0</modelVersion><groupId>sluice</groupId><artifactId>test</artifactId><version>0</version><dependencies>")
	for _, artifact := range artifacts {
		pom.WriteString("<dependency>")
		for i, part := range strings.Split(artifact, ":") {
			fmt.Fprintf(&pom, "<%[1]s>%[2]s</%[1]s>", []string{"groupId", "artifactId", "version", "classifier"}[i], part)
		}
		pom.WriteString("</dependency>")
	}
	pom.WriteString("</dependencies></project>")
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "sluice-integration", fmt.Sprintf("maven-%.8x", sha256.Sum256([]byte(pom.String()))))
	list := filepath.Join(dir, "classpath")
	if classpath, err := os.ReadFile(list); err == nil && present(string(classpath)) {
		return string(classpath), nil
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(dir, "pom.xml"), []byte(pom.String()), 0o600); err != nil {
		return "", err
	}
	mvn := exec.Command("mvn", "-q", "-B", "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath", "-Dmdep.outputFile="+list)
	mvn.Dir = dir
	if out, err := mvn.CombinedOutput(); err != nil {
		return "", fmt.Errorf("cannot fetch %v with Maven: %w\n%s", artifacts, err, out)
	}
	classpath, err := os.ReadFile(list)
	return string(classpath), err
}

func present(classpath string) bool {
	for _, jar := range filepath.SplitList(classpath) {
		if _, err := os.Stat(jar); err != nil {
			return false
		}
	}
	return classpath != ""
}

// Command returns a command that runs one Java source file, or a main class,
// in UTC and English, with a small heap.
func Command(classpath, main string, args ...string) *exec.Cmd {
	flags := []string{"-Xmx1g", "-XX:+UseSerialGC", "-Duser.timezone=UTC", "-Duser.language=en", "-Duser.country=US", "-Dfile.encoding=UTF-8", "-cp", classpath, main}
	return exec.Command("java", append(flags, args...)...)
}

// Run runs a Java source file on some input, and returns what it prints.
func Run(t testing.TB, classpath, source, input string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := Command(classpath, source, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", source, err, stderr.String())
	}
	return string(out)
}
