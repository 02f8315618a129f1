package morphline

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice/internal/hocon"
	"sluice/internal/suggest"
)

// params is the parameters of one command. Its methods report what is wrong
// with one and return the default, so that a load finds every mistake.
type params struct {
	*compiler
	name   string
	at     hocon.Pos
	path   string
	object *hocon.Value
	known  []string // the keys that were asked for
	all    bool     // every key counts as known
}

func (c *compiler) params(name string, at hocon.Pos, object *hocon.Value, path string) *params {
	p := &params{compiler: c, name: name, at: at, path: path, object: object}
	if object.Kind != hocon.Object && object.Kind != hocon.Null {
		p.failAt(object.Pos, "expected parameters in braces, not %s", object.Kind)
	}
	return p
}

func (p *params) failAt(at hocon.Pos, format string, args ...any) {
	p.problems = append(p.problems, problem(at, p.path, p.name+": "+fmt.Sprintf(format, args...)))
}

func (p *params) fail(key, format string, args ...any) { p.failAt(p.place(key), format, args...) }

func (p *params) warn(key, format string, args ...any) {
	p.warnings = append(p.warnings, problem(p.place(key), p.path, p.name+": "+fmt.Sprintf(format, args...)))
}

// place returns where a parameter is, or else where the command is.
func (p *params) place(key string) hocon.Pos {
	if v := p.object.Get(key); v != nil {
		return v.Pos
	}
	return p.at
}

// where starts the reason of a record that fails in this command.
func (p *params) where() string {
	if p.at.File == "" {
		return p.name + " at " + p.path
	}
	return fmt.Sprintf("%s at %s:%d", p.name, p.at.File, p.at.Line)
}

func (p *params) failure(format string, args ...any) error {
	return &failure{p.where() + ": " + fmt.Sprintf(format, args...)}
}

// exception is for a run, and leaves p alone.
func (p *params) exception(err error) error { return errors.New(p.where() + ": " + err.Error()) }

func (p *params) checkUnread() {
	for _, f := range p.object.Fields {
		if !p.all && !slices.Contains(p.known, f.Key) {
			p.failAt(f.Pos, "there is no parameter %q%s", f.Key, suggest.Hint(f.Key, p.known))
		}
	}
}

// get returns a parameter, or nil if it is missing, null or of the wrong kind.
// String stands for any single value.
func (p *params) get(key string, kind hocon.Kind) *hocon.Value {
	if !slices.Contains(p.known, key) {
		p.known = append(p.known, key)
	}
	v := p.object.Get(key)
	if v == nil || v.Kind == hocon.Null {
		return nil
	}
	if max(v.Kind, hocon.String) != kind {
		p.fail(key, "%s must be %s, not %s", key, kind, v.Kind)
		return nil
	}
	return v
}

func (p *params) has(key string) bool {
	v := p.object.Get(key)
	return v != nil && v.Kind != hocon.Null
}

// need reports a parameter that is missing, and returns its key.
func (p *params) need(key string) string {
	if !p.has(key) {
		p.fail(key, "the parameter %s is missing", key)
	}
	return key
}

func (p *params) required(key string) string { return p.text(p.need(key), "") }

func (p *params) text(key, otherwise string) string {
	if v := p.get(key, hocon.String); v != nil {
		return v.Text
	}
	return otherwise
}

// choice returns one of choices, the first by default.
func (p *params) choice(key string, choices ...string) string {
	text := p.text(key, choices[0])
	if !slices.Contains(choices, text) {
		p.fail(key, "%s cannot be %q%s", key, text, suggest.Hint(text, choices))
	}
	return text
}

func (p *params) flag(key string, otherwise bool) bool {
	switch text := p.text(key, strconv.FormatBool(otherwise)); text {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
	default:
		p.fail(key, "%s must be true or false, not %q", key, text)
	}
	return false
}

func (p *params) number(key string, otherwise float64) float64 {
	v := p.get(key, hocon.String)
	if v == nil {
		return otherwise
	}
	n, err := strconv.ParseFloat(v.Text, 64)
	if err != nil {
		p.fail(key, "%s must be a number, not %q", key, v.Text)
	}
	return n
}

func (p *params) count(key string, otherwise int) int {
	return int(min(p.number(key, float64(otherwise)), 1<<53))
}

// character returns a parameter of one character, or of none.
func (p *params) character(key, otherwise string) string {
	text := p.text(key, otherwise)
	if len([]rune(text)) > 1 {
		p.fail(key, "%s must be one character, not %q", key, text)
	}
	return text
}

func (p *params) list(key string) []*hocon.Value {
	if v := p.get(key, hocon.List); v != nil {
		return v.Items
	}
	return nil
}

func (p *params) texts(key string, otherwise ...string) []string {
	items := p.list(key)
	if !p.has(key) {
		return otherwise
	}
	texts := make([]string, len(items))
	for i, item := range items {
		if texts[i] = item.Text; item.Kind >= hocon.List {
			p.failAt(item.Pos, "%s must hold texts, not %s", key, item.Kind)
		}
	}
	return texts
}

func (p *params) commands(key string, last command) command {
	return p.chain(p.list(key), strings.TrimPrefix(p.path+"."+key, "."), last)
}

// entries returns the leaves of an object, with dots between the names that lead to them.
func entries(object *hocon.Value) []hocon.Field {
	if object == nil {
		return nil
	}
	var leaves []hocon.Field
	for _, f := range object.Fields {
		if f.Value.Kind != hocon.Object && f.Value.Kind != hocon.Null {
			leaves = append(leaves, f)
		}
		for _, inner := range entries(f.Value) {
			inner.Key = f.Key + "." + inner.Key
			leaves = append(leaves, inner)
		}
	}
	return leaves
}

// textEntries is entries for a parameter that maps names to single values.
func (p *params) textEntries(key string) []hocon.Field {
	leaves := entries(p.get(key, hocon.Object))
	for _, f := range leaves {
		if f.Value.Kind == hocon.List {
			p.failAt(f.Value.Pos, "%s must be text, not a list", f.Key)
		}
	}
	return leaves
}
