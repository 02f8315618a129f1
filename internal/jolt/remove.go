package jolt

import (
	"strings"

	"sluice/record"
)

// A removeRule is one key of a remove spec. Without rules, it removes what it matches.
type removeRule struct {
	pattern pattern
	index   int // the key as a list index, or -1
	rules   []removeRule
}

func (c *compiler) remove(spec record.Value) operation {
	rules := c.removeRules(spec)
	return func(r *Runner, v record.Value) record.Value { return r.remove(rules, v) }
}

func (c *compiler) removeRules(spec record.Value) []removeRule {
	rules := []removeRule{}
	for _, f := range spec.Map() {
		for _, key := range c.alternatives(f.Name) {
			c.enter(key)
			rule := removeRule{pattern: parsePattern(key), index: parseIndex(key)}
			if f.Value.Kind() == record.KindMap {
				rule.rules = c.removeRules(f.Value)
			} else if f.Value.Kind() != record.KindText || strings.TrimSpace(f.Value.Text()) != "" {
				c.fail(`expected "" or a map, and this is %s`, f.Value.AppendJSON(nil))
			}
			rules = append(rules, rule)
			c.leave()
		}
	}
	return rules
}

func (r *Runner) remove(rules []removeRule, v record.Value) record.Value {
	switch v.Kind() {
	case record.KindMap:
		fields := r.arena.Fields(len(v.Map()))
		for _, f := range v.Map() {
			if value, kept := r.prune(rules, f.Value, func(rule *removeRule) bool { return rule.pattern.matches(f.Name) }); kept {
				fields = append(fields, record.Field{Name: f.Name, Value: value})
			}
		}
		return record.Map(fields)
	case record.KindList:
		items := r.arena.Values(len(v.List()))
		for i, item := range v.List() {
			if value, kept := r.prune(rules, item, func(rule *removeRule) bool { return rule.index == i || rule.pattern.isAny() }); kept {
				items = append(items, value)
			}
		}
		return record.List(items)
	}
	return v
}

// prune applies to one member every rule that matches it.
func (r *Runner) prune(rules []removeRule, v record.Value, matches func(*removeRule) bool) (rest record.Value, kept bool) {
	for i := range rules {
		if rule := &rules[i]; matches(rule) {
			if rule.rules == nil {
				return v, false
			}
			v = r.remove(rule.rules, v)
		}
	}
	return v, true
}
