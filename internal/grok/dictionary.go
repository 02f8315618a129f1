// Package grok gives patterns a dictionary of named parts, as in %{IP:client},
// and turns what they capture into fields.
package grok

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"sluice/component"
	"sluice/internal/regex"
	"sluice/internal/suggest"
)

// Dictionary holds definitions by name.
type Dictionary map[string]string

//go:embed patterns
var bundledFiles embed.FS

var bundled = sync.OnceValues(func() (Dictionary, error) {
	d := make(Dictionary)
	return d, d.addFolder(bundledFiles, "patterns")
})

// Load returns the bundled definitions, overridden by the user's dictionaries.
func Load(env component.Env) (Dictionary, error) {
	d, err := bundled()
	if err != nil {
		return nil, err
	}
	d = maps.Clone(d)
	for _, path := range env.Patterns {
		if err := d.Add(path); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// Add reads a dictionary file, or the files of a folder in order of name.
// Later definitions override earlier ones.
func (d Dictionary) Add(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("cannot read patterns: %w", err)
	}
	if info.IsDir() {
		err = d.addFolder(os.DirFS(path), ".")
	} else {
		err = d.addFile(os.DirFS(filepath.Dir(path)), filepath.Base(path))
	}
	if err != nil {
		return fmt.Errorf("cannot read the patterns in %s: %w", path, err)
	}
	return nil
}

// addFolder passes over hidden files and inner folders, as Logstash does.
func (d Dictionary) addFolder(files fs.FS, folder string) error {
	names, err := fs.ReadDir(files, folder)
	if err != nil {
		return err
	}
	for _, entry := range names {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		name := filepath.Join(folder, entry.Name())
		info, err := fs.Stat(files, name) // through links
		if err == nil && !info.IsDir() {
			err = d.addFile(files, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addFile reads lines of a name, white space and a definition. Spaces at the
// end of a line are part of the definition.
func (d Dictionary) addFile(files fs.FS, name string) error {
	data, err := fs.ReadFile(files, name)
	if err != nil {
		return err
	}
	const blanks = " \t"
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		line = strings.TrimLeft(strings.TrimRight(line, "\r\n"), blanks)
		if end := strings.IndexAny(line, blanks); end > 0 && line[0] != '#' {
			d[line[:end]] = strings.TrimLeft(line[end:], blanks)
		}
	}
	return nil
}

func (d Dictionary) lookup(name string) (string, error) {
	definition, ok := d[name]
	if !ok {
		return "", fmt.Errorf("there is no grok pattern %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(d))))
	}
	return definition, nil
}

// CompileMatch compiles a Java pattern that may hold grok references, for
// asking only whether and where it matches: no group but 0 is reported.
func CompileMatch(pattern string, env component.Env) (*regex.Regexp, error) {
	d, err := Load(env)
	if err != nil {
		return nil, err
	}
	none := func(string) bool { return false }
	return regex.Options{Dialect: regex.Java, Lookup: d.lookup, Capture: none}.Compile(pattern)
}
