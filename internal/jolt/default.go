package jolt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice/record"
)

// A defaultRule is one key of a default spec.
type defaultRule struct {
	keys   []string // one is a literal, which is made if need be; several are alternatives; none is *
	isList bool     // the key ends in [], and those below it are indexes
	value  record.Value
	rules  []*defaultRule // if value is a map
	size   int            // that a list needs for the literals among rules
}

func (c *compiler) defaults(spec record.Value) operation {
	forMap := c.defaultRule(spec, false)
	// The same spec serves a list at the top, if its keys can be indexes.
	other := newCompiler()
	forList := other.defaultRule(spec, true)
	return func(r *Runner, v record.Value) record.Value {
		root, rule := &r.levels[0].node, forMap
		if root.isList() {
			if rule = forList; other.err != nil {
				r.err = fmt.Errorf("the input is a list, and the default spec is not for one: %w", other.err)
				return v
			}
		}
		r.fill(rule, root)
		return r.freeze(root)
	}
}

func (c *compiler) defaultRule(spec record.Value, isList bool) *defaultRule {
	parent := &defaultRule{value: spec, isList: isList}
	for _, f := range spec.Map() {
		c.enter(f.Name)
		key, holdsList := strings.CutSuffix(f.Name, "[]")
		rule := c.defaultRule(f.Value, holdsList)
		if key != "*" {
			if rule.keys = strings.Split(key, "|"); strings.Contains(key, "*") {
				c.fail("in a default spec, * must be the whole key")
			}
		}
		for _, key := range rule.keys {
			if !isList {
				break
			}
			if index := c.index(key); len(rule.keys) == 1 {
				parent.size = max(parent.size, index+1)
			}
		}
		parent.rules = append(parent.rules, rule)
		c.leave()
	}
	// The fewer keys a rule can match, the sooner it has its turn.
	slices.SortStableFunc(parent.rules, func(a, b *defaultRule) int {
		if len(a.keys) == len(b.keys) && len(a.keys) > 1 {
			return slices.Compare(a.keys, b.keys)
		}
		return cmp.Compare(uint(len(a.keys)-1), uint(len(b.keys)-1))
	})
	return parent
}

// fill gives n the rule's value if it is null, and goes on below it.
func (r *Runner) fill(rule *defaultRule, n *node) {
	switch {
	case !n.value.IsNull():
	case rule.value.Kind() != record.KindMap:
		n.value = rule.value
	case rule.isList:
		n.value = emptyList
	default:
		n.value = emptyMap
	}
	if len(rule.rules) == 0 || rule.isList && !n.isList() || !rule.isList && !n.isMap() {
		return
	}
	b := r.open(n)
	if !r.extend(b, rule.size) {
		return
	}
	for _, inner := range rule.rules {
		if inner.keys == nil {
			for i := range b.items {
				r.fill(inner, &b.items[i])
			}
		}
		for _, key := range inner.keys {
			if rule.isList {
				if i := parseIndex(key); i < len(b.items) {
					r.fill(inner, &b.items[i])
				}
			} else if len(inner.keys) == 1 || b.find(key) >= 0 {
				r.fill(inner, b.member(key))
			}
		}
	}
}
