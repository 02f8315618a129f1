package jolt

import (
	"slices"
	"strings"

	"sluice/record"
)

// A mode says when modify writes. Its value is the prefix that sets it for one key.
type mode byte

const (
	overwrite mode = '+'
	ifNull    mode = '~'
	ifMissing mode = '_'
)

// A modifyRule is one key of a modify spec.
type modifyRule struct {
	level     int
	mode      mode
	ifPresent bool // the key ends in ?
	key       string
	index     int // of a key such as [2], or -1
	pattern   pattern

	sources []source // of a leaf: the first that has a value counts

	literals []*modifyRule
	starred  []*modifyRule // in the order that they are tried
	empty    record.Value  // the map or list that its keys need; null for a lone *, which suits both
	size     int           // that a list needs for them
}

func (c *compiler) modify(spec record.Value, m mode) operation {
	root := &modifyRule{level: rootLevel, mode: m, key: rootKey}
	c.modifyRules(root, spec, m)
	return func(r *Runner, v record.Value) record.Value {
		n := node{value: v}
		r.modifyInside(root, rootKey, &n, false)
		return r.freeze(&n)
	}
}

func (c *compiler) modifyRules(parent *modifyRule, spec record.Value, m mode) {
	for _, f := range spec.Map() {
		for _, key := range c.alternatives(f.Name) {
			rule := c.modifyKey(key, m)
			if len(f.Value.Map()) > 0 {
				c.modifyRules(rule, f.Value, m)
			} else {
				rule.sources = c.sources(f.Value)
			}
			c.addModifyRule(parent, rule)
			c.leave()
		}
	}
	slices.SortStableFunc(parent.starred, func(a, b *modifyRule) int { return moreSpecific(a.key, b.key) })
}

func (c *compiler) addModifyRule(parent, rule *modifyRule) {
	group := &parent.literals
	if rule.pattern != nil {
		group = &parent.starred
	}
	if slices.ContainsFunc(*group, func(other *modifyRule) bool { return other.key == rule.key }) {
		c.fail("the key is there twice")
	}
	if *group = append(*group, rule); rule.pattern.isAny() {
		return
	}
	empty := emptyMap
	if rule.index >= 0 {
		if empty = emptyList; !rule.ifPresent {
			parent.size = max(parent.size, rule.index+1)
		}
	}
	if !parent.empty.IsNull() && parent.empty.Kind() != empty.Kind() {
		c.fail("list indexes and names cannot be keys of the same map")
	}
	parent.empty = empty
}

// modifyKey enters key, and returns its rule.
func (c *compiler) modifyKey(key string, m mode) *modifyRule {
	rule := &modifyRule{level: c.enter(key), mode: m, index: -1}
	if key != "" && strings.IndexByte("+~_", key[0]) >= 0 {
		rule.mode, key = mode(key[0]), key[1:]
	}
	if !strings.HasSuffix(key, `\?`) {
		key, rule.ifPresent = strings.CutSuffix(key, "?")
	}
	switch special := indexUnescaped(key, "@$&[]"); {
	case strings.HasPrefix(key, "[") && strings.HasSuffix(key, "]"):
		rule.key = key[1 : len(key)-1]
		rule.index = c.index(rule.key)
	case special >= 0:
		c.fail(`%q cannot stand in a key of a modify spec; write \%[1]s for the character itself`, key[special:special+1])
	case indexUnescaped(key, "*") >= 0:
		rule.key, rule.pattern = key, parsePattern(key)
		c.scopes[rule.level].pattern = rule.pattern
	default:
		rule.key = unescape(key)
	}
	return rule
}

func (m mode) allows(v record.Value, present bool) bool {
	return m == overwrite || v.IsNull() && (m == ifNull || !present)
}

// modifyInside applies the rules below rule to n, which it first makes if it is null and may be.
func (r *Runner) modifyInside(rule *modifyRule, key string, n *node, mayCreate bool) {
	if n.value.IsNull() && mayCreate {
		n.value = rule.empty
	}
	if !n.isMap() && !n.isList() || !rule.empty.IsNull() && n.value.Kind() != rule.empty.Kind() {
		return
	}
	b := r.open(n)
	r.levels[rule.level] = level{node: node{key, n.value, b}, given: len(b.items)}
	if !r.extend(b, rule.size) {
		return
	}
	// When defining a list, each item gets one rule, in the list's order.
	exclusive := rule.mode == ifMissing && n.isList() && rule.starred != nil
	for _, inner := range rule.literals {
		if exclusive {
			break
		}
		at := inner.index
		if at < 0 {
			at = b.find(inner.key)
		}
		r.modifyMember(inner, inner.key, at)
	}
	for i := 0; i < len(b.items) && rule.starred != nil; i++ {
		key := b.items[i].key
		if n.isList() {
			key = r.indexKey(i)
		}
		if at := slices.IndexFunc(rule.literals, func(inner *modifyRule) bool { return exclusive && inner.index == i }); at >= 0 {
			r.modifyMember(rule.literals[at], key, i)
		} else if at := slices.IndexFunc(rule.starred, func(inner *modifyRule) bool { return inner.pattern.matches(key) }); at >= 0 {
			r.modifyMember(rule.starred[at], key, i)
		}
	}
}

// modifyMember applies rule to the member at a position in the level above, or -1 if that has no such key.
func (r *Runner) modifyMember(rule *modifyRule, key string, at int) {
	parent := &r.levels[rule.level-1]
	var n node
	present := at >= 0 && at < len(parent.box.items)
	if present {
		n = parent.box.items[at]
		present = parent.isMap() || at < parent.given || !n.value.IsNull()
	}
	if rule.ifPresent && !present {
		return
	}
	allowed := rule.mode.allows(n.value, present)
	if rule.sources == nil {
		if at < 0 && allowed && !rule.empty.IsNull() {
			at = len(parent.box.items)
			parent.box.add(key)
		}
		if at >= 0 {
			r.modifyInside(rule, key, &parent.box.items[at], allowed)
		}
		return
	}
	r.levels[rule.level] = level{node: node{key, n.value, n.box}}
	for i := 0; allowed && i < len(rule.sources); i++ {
		if v, ok := r.evaluate(&rule.sources[i], rule.level, present); ok {
			if at < 0 {
				parent.box.add(key).value = v
			} else {
				parent.box.items[at].set(v)
			}
			return
		}
	}
}
