package morphline

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sluice/component"
	"sluice/internal/grok"
	"sluice/internal/hocon"
	"sluice/internal/regex"
	"sluice/internal/suggest"
)

const maxPattern, maxReferences = 1 << 20, 64

// A pattern is a regular expression, and which of a run's matchers is for it.
type pattern struct {
	*regex.Regexp
	slot int
}

func (p *params) pattern(at hocon.Pos, text string, whole bool) pattern {
	return p.compilePattern(at, text, regex.Options{Whole: whole})
}

func (p *params) compilePattern(at hocon.Pos, text string, o regex.Options) pattern {
	re, err := o.Compile(text)
	if err != nil {
		p.failAt(at, "in the pattern %.200q: %v", text, err)
		re, _ = regex.Compile("", regex.Java) // a stand-in, so that the load can go on
	}
	p.patterns++
	return pattern{re, p.patterns - 1}
}

// A dictionary is a command's grok definitions. Unlike Logstash's, they are in
// Java's syntax, and are pasted in with no group round them.
type dictionary struct {
	*params
	definitions map[string]string
	partial     bool // some were not read, so a name that is missing is no new mistake
}

func (p *params) dictionary() *dictionary {
	d := &dictionary{params: p, definitions: map[string]string{}}
	for _, key := range []string{"dictionaryResources", "dictionaryFiles"} {
		for _, name := range p.texts(key) {
			d.load(key, name)
		}
	}
	if err := d.read(p.text("dictionaryString", "")); err != nil {
		p.fail("dictionaryString", "%v", err)
	}
	return d
}

// load looks where relative paths start, which in Kite is the working folder,
// and then beside the morphline's file.
func (d *dictionary) load(key, name string) {
	if d.offline {
		d.partial = true
		d.warn(key, "%s is not read now, and will be sought from the config's folder when it runs", name)
		return
	}
	path := d.env.Path(name)
	if _, err := os.Stat(path); err != nil && !filepath.IsAbs(name) {
		if beside := filepath.Join(d.folder, name); exists(beside) {
			path = beside
		}
	}
	var err error
	if key == "dictionaryResources" && !exists(path) {
		d.warn(key, "there is no classpath, and no file %s; Sluice's own patterns stand in for it", name)
		err = d.addBundled()
	} else {
		err = d.addPath(path, 0)
	}
	if err != nil {
		d.partial = true
		d.fail(key, "cannot read the dictionary: %v", err)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (d *dictionary) addBundled() error {
	bundled, err := grok.Load(component.Env{Patterns: d.env.Patterns})
	for name, definition := range bundled {
		if _, own := d.definitions[name]; !own {
			d.definitions[name] = "(?:" + definition + ")"
		}
	}
	return err
}

func (d *dictionary) addPath(path string, depth int) error {
	if !isFolder(path) {
		text, err := readFile(path)
		if err != nil {
			return err
		}
		if err := d.read(text); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	}
	if depth > 16 {
		return fmt.Errorf("%s is more than 16 folders deep", path)
	}
	names, err := os.ReadDir(path)
	for i := 0; err == nil && i < len(names); i++ {
		err = d.addPath(filepath.Join(path, names[i].Name()), depth+1)
	}
	return err
}

func (d *dictionary) read(text string) error {
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if line = trim(line); line == "" || line[0] == '#' {
			continue
		}
		name, definition, found := strings.Cut(line, " ")
		if !found {
			return fmt.Errorf("expected a name, a space and a pattern, not %.80q", line)
		}
		d.definitions[name] = trim(definition)
	}
	return nil
}

var errUnknownName = errors.New("there is no grok pattern")

func (d *dictionary) compile(at hocon.Pos, text string, o regex.Options) pattern {
	expanded, err := d.expand(nil, text, 0)
	if err != nil && (!d.partial || !errors.Is(err, errUnknownName)) {
		d.failAt(at, "%v", err)
	}
	return d.compilePattern(at, string(expanded), o)
}

func (d *dictionary) expand(dst []byte, text string, depth int) ([]byte, error) {
	for {
		before, after, _ := strings.Cut(text, "%{")
		reference, rest, found := strings.Cut(after, "}")
		if !found {
			return append(dst, text...), nil
		}
		name, group, named := strings.Cut(reference, ":")
		group, _, _ = strings.Cut(group, ":") // Kite ignores a type
		definition, known := d.definitions[name]
		switch {
		case len(d.definitions) == 0:
			return nil, fmt.Errorf("%w %q; a morphline has none built in, so give it dictionaryFiles or dictionaryString", errUnknownName, name)
		case !known:
			return nil, fmt.Errorf("%w %q%s", errUnknownName, name, suggest.Hint(name, slices.Sorted(maps.Keys(d.definitions))))
		case depth > maxReferences || len(dst) > maxPattern:
			return nil, fmt.Errorf("the grok pattern %q refers to itself, or is too large once written out", name)
		}
		if dst = append(dst, before...); named {
			dst = append(dst, "(?<"+group+">"...)
		}
		var err error
		if dst, err = d.expand(dst, definition, depth+1); err != nil {
			return nil, err
		}
		if text = rest; named {
			dst = append(dst, ')')
		}
	}
}
