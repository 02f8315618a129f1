package jolt

import (
	"slices"
	"strings"

	"sluice/record"
)

// sorted orders the keys of every map by alphabet, with those that start with ~ first.
func (r *Runner) sorted(v record.Value) record.Value {
	switch v.Kind() {
	case record.KindList:
		items := r.arena.Values(len(v.List()))
		for _, item := range v.List() {
			items = append(items, r.sorted(item))
		}
		return record.List(items)
	case record.KindMap:
		fields := r.arena.Fields(len(v.Map()))
		for _, f := range v.Map() {
			fields = append(fields, record.Field{Name: f.Name, Value: r.sorted(f.Value)})
		}
		slices.SortFunc(fields, func(a, b record.Field) int {
			switch first := strings.HasPrefix(a.Name, "~"); {
			case first == strings.HasPrefix(b.Name, "~"):
				return strings.Compare(a.Name, b.Name)
			case first:
				return -1
			}
			return 1
		})
		return record.Map(fields)
	}
	return v
}
