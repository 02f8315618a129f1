package file

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"sluice/component"
	"sluice/internal/regex"
)

// globs says which files the user asked for. As in a shell, a wildcard does not
// match a leading dot: such files are someone's work in progress, or our state.
type globs struct {
	include []glob
	exclude []string
}

type glob struct {
	dir, name string        // patterns
	given     string        // as the user wrote it
	only      *regex.Regexp // name_pattern, or nil
}

var escapeMeta = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)

func newGlobs(o *SourceOptions, env component.Env) (globs, error) {
	var g globs
	var errs []error
	var only *regex.Regexp
	if o.NamePattern != "" {
		var err error
		only, err = regex.CompileWhole(o.NamePattern, regex.Java)
		errs = append(errs, component.InOption(err, "name_pattern"))
	}
	// The config's own folder may have a [ in its name.
	env.Dir = escapeMeta.Replace(env.Dir)
	for i, given := range o.Paths {
		pattern := env.Path(given)
		if strings.HasSuffix(given, "/") || filepath.Base(pattern) == "**" {
			pattern = filepath.Join(pattern, "*")
		}
		one := glob{filepath.Dir(pattern), filepath.Base(pattern), given, only}
		errs = append(errs, component.InOption(checkGlob(given, one.dir, one.name), "paths", i))
		g.include = append(g.include, one)
	}
	for i, given := range o.Exclude {
		pattern := "/**/" + given
		if strings.Contains(given, "/") && !strings.HasPrefix(given, "**/") {
			pattern = env.Path(given)
		}
		if strings.HasSuffix(given, "/") {
			pattern = filepath.Join(pattern, "**")
		}
		errs = append(errs, component.InOption(checkGlob(given, pattern), "exclude", i))
		g.exclude = append(g.exclude, pattern)
	}
	if o.AfterRead == "rename" {
		g.exclude = append(g.exclude, "/**/*"+escapeMeta.Replace(o.DoneSuffix))
		if o.DoneSuffix == "" || strings.Contains(o.DoneSuffix, "/") {
			errs = append(errs, component.InOption(errors.New("done_suffix cannot be empty or hold a /"), "done_suffix"))
		}
	}
	return g, errors.Join(errs...)
}

func checkGlob(given string, patterns ...string) error {
	switch {
	case given == "":
		return errors.New("the path is empty")
	case strings.HasPrefix(given, "~/"):
		return errors.New("~ is a shell's shorthand; write ${env:HOME}")
	case slices.ContainsFunc(patterns, func(p string) bool { return !doublestar.ValidatePattern(p) }):
		return fmt.Errorf("%q is not a valid glob: each [ and { must be closed before the next /", given)
	}
	return nil
}

func (g globs) excluded(path string) bool {
	return slices.ContainsFunc(g.exclude, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, path) })
}

func (g glob) matchName(name string) bool {
	if g.only != nil {
		if matches, _ := g.only.Match(name); !matches { // a name that exhausts the pattern does not match
			return false
		}
	}
	return (name[0] != '.' || g.name[0] == '.') && doublestar.MatchUnvalidated(g.name, name)
}

func (g glob) matchDir(dir string) bool {
	return strings.Count(dir, "/.") <= strings.Count(g.dir, "/.") && doublestar.MatchUnvalidated(g.dir, dir)
}

func (g globs) match(path string) bool {
	dir, name := filepath.Dir(path), filepath.Base(path)
	return slices.ContainsFunc(g.include, func(one glob) bool { return one.matchName(name) && one.matchDir(dir) }) && !g.excluded(path)
}

// matchResolved is match for a path that reaches an input folder by another name.
func (g globs) matchResolved(path string) bool {
	target, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return false
	}
	for _, one := range g.include {
		for _, dir := range one.folders() {
			if resolved, _ := filepath.EvalSymlinks(dir); resolved == target && g.match(filepath.Join(dir, filepath.Base(path))) {
				return true
			}
		}
	}
	return false
}

// folders returns the folders that exist and may hold matching files.
func (g glob) folders() []string {
	// ** does not follow links to folders, which could lead in a circle.
	options := []doublestar.GlobOption{doublestar.WithNoHidden()}
	if strings.Contains(g.dir, "**") {
		options = append(options, doublestar.WithNoFollow())
	}
	dirs, _ := doublestar.FilepathGlob(g.dir, options...) // the pattern was checked, and I/O errors are not reported
	return dirs
}

// root returns the folder above the first wildcard, where new folders would appear.
func (g glob) root() string {
	root, _ := doublestar.SplitPattern(filepath.Join(g.dir, "*"))
	return root
}
