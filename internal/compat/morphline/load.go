package morphline

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"sluice/component"
	"sluice/internal/config"
	"sluice/internal/hocon"
	"sluice/internal/suggest"
)

const maxFile = 16 << 20

// compile reads and compiles the morphline. Its error holds every mistake.
func (o *Options) compile(env component.Env) (*compiler, error) {
	c := &compiler{env: env, folder: env.Dir}
	switch {
	case (o.File == "") == (o.Commands == ""):
		return nil, errors.New("give either `file` or `commands`")
	case o.File != "":
		c.folder = filepath.Dir(env.Path(o.File))
		root, err := o.parseFile(env)
		if err != nil {
			return nil, component.InOption(err, "file")
		}
		c.morphline(c.choose(root, o.ID))
	case o.ID != "" || len(o.Variables) > 0:
		return nil, errors.New("`id` and `variables` are for a `file`, not for `commands`")
	default:
		list, err := hocon.Options{}.Parse("", string(o.Commands))
		if err != nil || list.Kind != hocon.List {
			return nil, component.InOption(errors.New("expected a list of commands, such as [{readLine: {charset: UTF-8}}]"), "commands")
		}
		c.first = c.chain(list.Items, "commands", keepAtEnd)
	}
	option, errs := "file", []error(nil)
	if o.File == "" {
		option = "commands"
	}
	for _, p := range sorted(c.problems) {
		errs = append(errs, component.InOption(errors.New(p.String()), option))
	}
	c.warnings = sorted(c.warnings)
	return c, errors.Join(errs...)
}

func sorted(problems config.Problems) config.Problems {
	slices.SortStableFunc(problems, func(a, b config.Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return slices.Compact(problems)
}

func (o *Options) parseFile(env component.Env) (*hocon.Value, error) {
	text, err := readFile(env.Path(o.File))
	if err != nil {
		return nil, err
	}
	reach := hocon.Options{
		Overrides: map[string]string{},
		Env:       func(name string, _ bool, _ hocon.Pos) (string, bool) { return os.LookupEnv(name) },
		Include: func(from, name string) (file, text string, err error) {
			if !filepath.IsAbs(name) {
				name = filepath.Join(filepath.Dir(from), name)
			}
			for _, extension := range []string{"", ".conf", ".json"} {
				path := env.Path(name + extension)
				if extension == "" && (exists(path+".conf") || exists(path+".json")) && isFolder(path) {
					continue
				}
				if text, err = readFile(path); !errors.Is(err, os.ErrNotExist) {
					return name + extension, text, err
				}
			}
			slog.Warn("an included file does not exist", "file", name, "in", from)
			return "", "", err
		},
	}
	for _, v := range o.Variables {
		reach.Overrides[v.Key] = v.Value.String()
	}
	return reach.Parse(o.File, text)
}

func readFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close() //nolint:errcheck // it was only read
	data, err := io.ReadAll(io.LimitReader(f, maxFile+1))
	if len(data) > maxFile {
		return "", fmt.Errorf("%s is larger than %d MiB", path, maxFile>>20)
	}
	return string(data), err
}

// choose returns the morphline with the given id, or else the first. If there is none it says so.
func (c *compiler) choose(root *hocon.Value, id string) *hocon.Value {
	list := root.Get("morphlines")
	if list == nil || len(list.Items) == 0 {
		c.problems = append(c.problems, problem(root.Pos, "", "expected `morphlines : [ { id : ..., commands : [...] } ]`"))
		return nil
	}
	var ids []string
	for _, m := range list.Items {
		if own := m.Get("id"); id == "" || own != nil && own.Text == id {
			return m
		} else if own != nil {
			ids = append(ids, own.Text)
		}
	}
	c.problems = append(c.problems, problem(list.Pos, "", fmt.Sprintf("there is no morphline %q%s", id, suggest.Hint(id, ids))))
	return nil
}

func (c *compiler) morphline(m *hocon.Value) {
	if m == nil {
		return
	}
	p := c.params("morphline", m.Pos, m, "")
	c.first = pipe(p, keepAtEnd)
	p.checkUnread()
}

func keepAtEnd(x *run, r *row) error {
	if x.keepAtEnd {
		x.keep(r)
	}
	return nil
}
