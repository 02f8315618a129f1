package jolt

import (
	"cmp"
	"slices"

	"sluice/record"
)

// A cardinalityRule is one key of a cardinality spec.
type cardinalityRule struct {
	key     string
	pattern pattern
	want    string // ONE or MANY, from its value or its @ key; or ""
	rules   []*cardinalityRule
}

func (c *compiler) cardinality(spec record.Value) operation {
	root := c.cardinalityRule("", spec)
	return func(r *Runner, v record.Value) record.Value { return r.adjust(root, v) }
}

func (c *compiler) cardinalityRule(key string, spec record.Value) *cardinalityRule {
	rule := &cardinalityRule{key: key, pattern: parsePattern(key), want: spec.Text()}
	if len(spec.Map()) == 0 && rule.want != "ONE" && rule.want != "MANY" || key == "@" && rule.want == "" {
		c.fail("expected ONE or MANY, or a map with keys, and this is %s", spec.AppendJSON(nil))
	}
	for _, f := range spec.Map() {
		c.enter(f.Name)
		if inner := c.cardinalityRule(f.Name, f.Value); f.Name == "@" {
			rule.want = inner.want
		} else {
			rule.rules = append(rule.rules, inner)
		}
		c.leave()
	}
	slices.SortFunc(rule.rules, func(a, b *cardinalityRule) int {
		return cmp.Or(cmp.Compare(min(len(a.pattern), 2), min(len(b.pattern), 2)), moreSpecific(a.key, b.key))
	})
	return rule
}

func (r *Runner) adjust(rule *cardinalityRule, v record.Value) record.Value {
	switch {
	case rule.want == "MANY" && v.IsNull():
		v = emptyList
	case rule.want == "MANY":
		v = record.List(asList(v, r.arena))
	case rule.want == "ONE" && v.Kind() == record.KindList:
		first, _ := view{value: v}.item(0)
		v = first.value
	case rule.want == "ONE":
		return v // as in Jolt, the keys beside an @ are then not applied
	}
	n := node{value: v}
	if rule.rules == nil || n.view().size() == 0 {
		return v
	}
	members := r.open(&n).items
	for i := range members {
		key := members[i].key
		if n.isList() {
			key = r.indexKey(i)
		}
		if at := slices.IndexFunc(rule.rules, func(inner *cardinalityRule) bool { return inner.pattern.matches(key) }); at >= 0 {
			members[i].value = r.adjust(rule.rules[at], members[i].value)
		}
	}
	return r.freeze(&n)
}

// asList returns the items of a list, or else v as the only item.
func asList(v record.Value, arena *record.Arena) []record.Value {
	if v.Kind() == record.KindList {
		return v.List()
	}
	return append(arena.Values(1), v)
}
