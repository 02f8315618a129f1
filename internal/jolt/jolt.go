// Package jolt runs Jolt's JSON transformations on record values.
//
// A spec is compiled once. Since the depth of each of its keys is then known,
// every reference such as &1 or @(2,id) becomes the number of a level, and a
// run only fills in and reads an array of levels.
package jolt

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"sluice/internal/jsontext"
	"sluice/internal/regex"
	"sluice/internal/suggest"
	"sluice/record"
)

// Transform is a compiled spec. It is safe for concurrent use.
type Transform struct {
	operations []operation
	depth      int // the levels that a run needs
	context    record.Value
}

// An operation returns what it makes of a value, which it does not change.
type operation func(*Runner, record.Value) record.Value

var compilers = map[string]func(*compiler, record.Value) operation{
	"shift":            (*compiler).shift,
	"default":          (*compiler).defaults,
	"remove":           (*compiler).remove,
	"cardinality":      (*compiler).cardinality,
	"sort":             func(*compiler, record.Value) operation { return (*Runner).sorted },
	"modify-overwrite": func(c *compiler, spec record.Value) operation { return c.modify(spec, overwrite) },
	"modify-default":   func(c *compiler, spec record.Value) operation { return c.modify(spec, ifNull) },
	"modify-define":    func(c *compiler, spec record.Value) operation { return c.modify(spec, ifMissing) },
}

// ErrOperation is wrapped by the error for an operation that does not exist.
var ErrOperation = errors.New("there is no operation")

// ParseJSON reads JSON that may hold // and /* */ comments, as specs do.
func ParseJSON(text string) (record.Value, error) {
	text = stringOrComment.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '"' {
			return match
		}
		return strings.Repeat(" ", len(match)) // so that an error's offset stays right
	})
	v, _, err := new(jsontext.Parser).Parse(text, new(record.Arena))
	return v, err
}

var stringOrComment = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|//.*|(?s:/\*.*?\*/)`)

// Compile compiles the spec of the named operation. Without a name, a list is a
// chain and a map is a shift. The context is what ^ reads in a modify spec.
func Compile(name string, spec, context record.Value) (*Transform, error) {
	t := &Transform{context: context}
	switch {
	case plainName(name) == "chain" || name == "" && spec.Kind() == record.KindList:
		return t, t.addChain(spec)
	case name == "" && record.IndexExact(spec.Map(), "spec") >= 0 && record.IndexExact(spec.Map(), "operation") >= 0:
		return t, t.addChain(record.List([]record.Value{spec})) // one link, without its brackets
	case name == "":
		name = "shift"
	}
	if plainName(name) != "sort" && spec.Kind() == record.KindList {
		return nil, fmt.Errorf("the spec is a list, which is a chain, but the operation is %s", name)
	}
	return t, t.add(name, spec)
}

// plainName undoes the spellings of Jolt's chains and of NiFi's processors.
func plainName(name string) string {
	name = strings.TrimSuffix(strings.TrimPrefix(name, "jolt-transform-"), "-beta")
	if name == "card" {
		return "cardinality"
	}
	return name
}

func (t *Transform) addChain(chain record.Value) error {
	if len(chain.List()) == 0 {
		return errors.New(`a chain is a list of one or more maps, each with an "operation" and its "spec"`)
	}
	for i, item := range chain.List() {
		name, _ := view{value: item}.get("operation")
		spec, _ := view{value: item}.get("spec")
		if name.value.Text() == "" {
			return fmt.Errorf(`item %d of the chain needs an "operation"`, i+1)
		}
		if err := t.add(name.value.Text(), spec.value); err != nil {
			return fmt.Errorf("item %d of the chain: %s", i+1, err.Error()) // unwrapped, as it is the spec's fault
		}
	}
	return nil
}

func (t *Transform) add(name string, spec record.Value) error {
	compile := compilers[plainName(name)]
	if compile == nil {
		return fmt.Errorf("%w %q%s", ErrOperation, name, suggest.Hint(plainName(name), slices.Sorted(maps.Keys(compilers))))
	}
	if spec.Kind() != record.KindMap && plainName(name) != "sort" {
		return fmt.Errorf("%s needs a spec that is a map", name)
	}
	c := newCompiler()
	t.operations = append(t.operations, compile(c, spec))
	t.depth = max(t.depth, c.deepest)
	return c.err
}

// Runner is the scratch space of runs. The zero value is ready, for one
// goroutine at a time.
type Runner struct {
	arena   *record.Arena
	context record.Value
	levels  []level
	out     node // of a shift
	err     error

	boxes  []*box
	used   int // of boxes
	padded int // the nulls that lists were extended by

	keys []string       // of the path being written
	args []record.Value // of the function being called

	pattern       *regex.Regexp // the last that split took from the data
	patternSource string
}

// A level is what one key of the spec has matched.
type level struct {
	node
	matches int // by the keys below it, for [#n]
	given   int // the length that a list had before modify extended it
}

// Run returns what t makes of v. The result shares parts of v, and has the rest in arena.
func (r *Runner) Run(t *Transform, v record.Value, arena *record.Arena) (record.Value, error) {
	r.arena, r.context, r.err, r.padded = arena, t.context, nil, 0
	if len(r.levels) < t.depth {
		r.levels = make([]level, t.depth)
	}
	for _, apply := range t.operations {
		r.used = 0
		r.levels[0] = level{node: node{key: rootKey, value: v}}
		if v = apply(r, v); r.err != nil {
			return record.Value{}, r.err
		}
	}
	return v, nil
}

// rootKey is what Jolt calls the input, as references can show.
const rootKey = "root"

// A compiler knows the keys that lead to the one being compiled. It keeps the
// first error and goes on, so that its callers need no checks.
type compiler struct {
	scopes  []scope // one for each level
	next    string  // a key that is being read, and is no level yet
	deepest int
	keys    int
	err     error
}

type scope struct {
	source  string
	pattern pattern // if the key has stars
	owner   int     // the level that holds the matched key: an @ matches none of its own
}

// Level 0 is above the input, and level 1 is the input itself.
const rootLevel = 1

func newCompiler() *compiler {
	return &compiler{scopes: []scope{{}, {owner: rootLevel}}, deepest: rootLevel + 1}
}

// enter starts on a key, and returns its level.
func (c *compiler) enter(source string) int {
	at := len(c.scopes)
	c.scopes = append(c.scopes, scope{source: source, owner: at})
	c.deepest, c.next = max(c.deepest, at+1), ""
	return at
}

func (c *compiler) leave() { c.scopes = c.scopes[:len(c.scopes)-1] }

func (c *compiler) fail(format string, args ...any) {
	if c.err != nil {
		return
	}
	var keys []string
	for _, s := range c.scopes[rootLevel+1:] {
		keys = append(keys, fmt.Sprintf("%q", s.source))
	}
	if c.next != "" {
		keys = append(keys, fmt.Sprintf("%q", c.next))
	}
	if c.err = fmt.Errorf(format, args...); len(keys) > 0 {
		c.err = fmt.Errorf("at key %s: %w", strings.Join(keys, " > "), c.err)
	}
}
