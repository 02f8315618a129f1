package jolt

import (
	"cmp"
	"slices"
	"strings"

	"sluice/record"
)

// A shiftRule is one key of a shift spec, or one alternative of a key with a bar.
type shiftRule struct {
	level, owner int // see scope
	parent       int // the owner of the level above

	// What the key is: a literal or a #text, unless one of the others is set.
	literal   string
	index     int // the literal as a list index, or -1
	pattern   pattern
	template  template // an & key, or what a $ key writes
	lookup    *lookup  // an @ key
	canonical string   // orders the computed keys

	outputs []path // if it is a leaf
	*shiftRules
}

// shiftRules are the keys of one map in the spec.
type shiftRules struct {
	special  []*shiftRule // @, $ and #, which match nothing in the input
	literals []*shiftRule
	computed []*shiftRule // & and *, in the order that they are tried
	byKey    map[string]*shiftRule

	// Literals go first, in the spec's order, unless a computed key may match
	// one of them. Then every key goes in the input's order.
	overlap bool
}

func (c *compiler) shift(spec record.Value) operation {
	root := &shiftRule{level: rootLevel, owner: rootLevel, shiftRules: c.shiftRules(spec)}
	return func(r *Runner, v record.Value) record.Value {
		r.out = node{}
		r.shift(root, rootKey, v)
		return r.freeze(&r.out)
	}
}

func (c *compiler) shiftRules(spec record.Value) *shiftRules {
	rules := &shiftRules{byKey: map[string]*shiftRule{}}
	if len(spec.Map()) == 0 {
		c.fail("a map in a shift spec cannot be empty")
	}
	for _, f := range spec.Map() {
		for _, key := range c.alternatives(f.Name) {
			rule, group := c.shiftKey(key, rules)
			switch {
			case f.Value.Kind() != record.KindMap:
				rule.outputs = c.outputs(f.Value)
			case key == "@" || strings.HasPrefix(key, "$"):
				c.fail("expected an output path, since this key cannot have others below it")
			default:
				rule.shiftRules = c.shiftRules(f.Value)
			}
			if *group = append(*group, rule); group == &rules.literals {
				if rules.byKey[rule.literal] != nil {
					c.fail("the key is there twice")
				}
				rules.byKey[rule.literal] = rule
			}
			c.leave()
		}
	}
	slices.SortStableFunc(rules.computed, func(a, b *shiftRule) int {
		return cmp.Or(cmp.Compare(min(len(a.pattern), 1), min(len(b.pattern), 1)), moreSpecific(a.canonical, b.canonical))
	})
	for _, rule := range rules.computed {
		for _, literal := range rules.literals {
			rules.overlap = rules.overlap || rule.pattern == nil || rule.pattern.matches(literal.literal)
		}
	}
	return rules
}

// alternatives cuts a key at its bars.
func (c *compiler) alternatives(key string) []string {
	// What is below a key is compiled for each alternative, so they multiply.
	const maxKeys = 100_000
	keys := splitUnescaped(key, '|')
	if c.keys += len(keys); c.keys > maxKeys {
		c.fail("with its alternatives written out, the spec has more than %d keys", maxKeys)
		return nil
	}
	return keys
}

// shiftKey enters key, and returns its rule and the group of rules that it belongs in.
func (c *compiler) shiftKey(key string, rules *shiftRules) (*shiftRule, *[]*shiftRule) {
	rule := &shiftRule{parent: c.scopes[len(c.scopes)-1].owner}
	group := &rules.special
	// References in a key count from the level above it.
	c.next = key
	switch misplaced := indexUnescaped(key, "@$[]"); {
	case strings.HasPrefix(key, "@"):
		rule.lookup = c.lookup(key)
	case strings.HasPrefix(key, "$"):
		ref, rest, _ := c.reference(key)
		if rule.template = (template{ref}); rest != "" {
			c.fail("expected $, $1 or $(1,2), with nothing after it")
		}
	case strings.HasPrefix(key, "#"):
		rule.literal = unescape(key[1:])
	case misplaced >= 0:
		c.fail(`%q cannot stand here in a key; write \%[1]s for the character itself`, key[misplaced:misplaced+1])
	case indexUnescaped(key, "&") >= 0:
		if indexUnescaped(key, "*") >= 0 {
			c.fail("a key cannot have both * and &")
		}
		rule.template, rule.canonical = c.template(key)
		group = &rules.computed
	case indexUnescaped(key, "*") >= 0:
		rule.pattern, rule.canonical = parsePattern(key), key
		group = &rules.computed
	default:
		rule.literal = unescape(key)
		rule.index, group = parseIndex(rule.literal), &rules.literals
	}
	rule.level = c.enter(key)
	scope := &c.scopes[rule.level]
	if scope.pattern = rule.pattern; rule.lookup != nil {
		scope.owner = rule.parent
	}
	rule.owner = scope.owner
	return rule, group
}

func (c *compiler) outputs(spec record.Value) []path {
	if spec.IsNull() {
		return nil
	}
	var paths []path
	for _, item := range asList(spec, new(record.Arena)) {
		if item.Kind() != record.KindText {
			c.fail("expected an output path, a list of them, a map or null, and this is %s", item.AppendJSON(nil))
		}
		if strings.TrimSpace(item.Text()) == "" {
			item = record.Text("")
		}
		paths = append(paths, c.path(item.Text()))
	}
	return paths
}

// shift applies a rule to what it has matched.
func (r *Runner) shift(rule *shiftRule, key string, v record.Value) {
	at := &r.levels[rule.level]
	at.key, at.value, at.box, at.matches = key, v, nil, 0
	for _, p := range rule.outputs {
		r.write(p, v)
	}
	if rule.shiftRules != nil {
		for _, special := range rule.special {
			r.shiftSpecial(special, v)
		}
		r.shiftMembers(rule.shiftRules, v)
	}
	r.levels[rule.parent].matches++
}

func (r *Runner) shiftSpecial(rule *shiftRule, v record.Value) {
	key, written := rule.literal, record.Text(rule.literal)
	if rule.template != nil {
		key = r.expand(rule.template)
		written = record.Text(key)
	} else if rule.lookup != nil {
		found, ok := r.look(rule.lookup)
		if !ok {
			return
		}
		if written = found.value; rule.shiftRules != nil {
			v = written
		}
	}
	if rule.shiftRules != nil {
		r.shift(rule, key, v)
		return
	}
	r.levels[rule.level] = level{node: node{key: key, value: v}}
	for _, p := range rule.outputs {
		r.write(p, written)
	}
}

func (r *Runner) shiftMembers(rules *shiftRules, v record.Value) {
	switch v.Kind() {
	case record.KindNull:
	case record.KindMap:
		fields := v.Map()
		if !rules.overlap {
			for _, rule := range rules.literals {
				if i := record.IndexExact(fields, rule.literal); i >= 0 {
					r.shift(rule, rule.literal, fields[i].Value)
				}
			}
		}
		for i := 0; i < len(fields) && rules.computed != nil; i++ {
			r.shiftMember(rules, fields[i].Name, fields[i].Value, rules.overlap)
		}
	case record.KindList:
		items := v.List()
		if !rules.overlap {
			for _, rule := range rules.literals {
				if rule.index >= 0 && rule.index < len(items) {
					r.shift(rule, rule.literal, items[rule.index])
				}
			}
		}
		for i := 0; i < len(items) && rules.computed != nil; i++ {
			r.shiftMember(rules, r.indexKey(i), items[i], rules.overlap)
		}
	default: // a scalar is matched as a key with no value
		r.shiftMember(rules, r.arena.TextOf(v), record.Value{}, true)
	}
}

// shiftMember applies the first rule that matches key.
func (r *Runner) shiftMember(rules *shiftRules, key string, v record.Value, literalsToo bool) {
	if literalsToo {
		if rule := rules.byKey[key]; rule != nil {
			r.shift(rule, key, v)
			return
		}
	}
	for _, rule := range rules.computed {
		if rule.pattern != nil && rule.pattern.matches(key) || rule.pattern == nil && r.expand(rule.template) == key {
			r.shift(rule, key, v)
			return
		}
	}
}
