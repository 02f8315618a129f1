package polled

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"sluice/component"
)

// Glob says which of a store's paths the user asked for. As in Hadoop, a wildcard
// matches no name that starts with . or _, nor one that says it is in progress.
type Glob struct {
	pattern string
	exclude []string
}

// The ends of names that `hdfs dfs -put`, Flume, Spark and their kin write under.
var inProgress = []string{"._COPYING_", ".tmp", ".inprogress"}

// Glob checks a pattern that starts with /. One that ends in / takes every file in that folder.
func (o Options) Glob(pattern string) (Glob, error) {
	if strings.HasSuffix(pattern, "/") || path.Base(pattern) == "**" {
		pattern += "/*"
	}
	g := Glob{pattern: path.Clean(pattern)}
	for _, given := range o.Exclude {
		if strings.HasSuffix(given, "/") {
			given += "**"
		}
		if !strings.HasPrefix(given, "/") {
			given = "/**/" + given
		}
		g.exclude = append(g.exclude, given)
	}
	return g, checkGlob(pattern)
}

func (o Options) checkExclude() error {
	var errs []error
	for i, given := range o.Exclude {
		err := checkGlob(given)
		if strings.Contains(given, "://") {
			err = errors.New("give only the path here, such as /logs/old/ or *.bak")
		}
		errs = append(errs, component.InOption(err, "exclude", i))
	}
	return errors.Join(errs...)
}

func checkGlob(pattern string) error {
	for name := range strings.SplitSeq(pattern, "/") {
		if !doublestar.ValidatePattern(name) {
			return fmt.Errorf("%q is not a valid glob: each [ and { must be closed before the next /", pattern)
		}
	}
	return nil
}

// Root returns the folder above the first wildcard.
func (g Glob) Root() string {
	root, _ := doublestar.SplitPattern(g.pattern)
	return root
}

// Match reports whether the file at this path is to be read.
func (g Glob) Match(file string) bool {
	unfinished := func(end string) bool { return strings.HasSuffix(file, end) && !strings.HasSuffix(g.pattern, end) }
	return doublestar.MatchUnvalidated(g.pattern, file) && !g.passedOver(file) && !slices.ContainsFunc(inProgress, unfinished)
}

// MayHold reports whether a folder below Root is worth listing.
func (g Glob) MayHold(dir string) bool {
	patterns := strings.Split(path.Dir(g.pattern), "/")
	for i, name := range strings.Split(dir, "/") {
		if i < len(patterns) && patterns[i] == "**" {
			break
		} else if i == len(patterns) || !doublestar.MatchUnvalidated(patterns[i], name) {
			return false
		}
	}
	return !g.passedOver(dir)
}

func (g Glob) passedOver(name string) bool {
	hidden := func(start string) bool { return strings.Count(name, start) > strings.Count(g.pattern, start) }
	return hidden("/.") || hidden("/_") ||
		slices.ContainsFunc(g.exclude, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) })
}
