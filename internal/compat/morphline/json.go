package morphline

import (
	"errors"
	"strings"

	"sluice/record"
)

const eachItem, treeMIMEType = "[]", "json/java+memory"

func readJSON(p *params, next command) command {
	switch class := p.text("outputClass", ""); class {
	case "", "com.fasterxml.jackson.databind.JsonNode", "java.util.Map":
	default:
		p.fail("outputClass", "%s is a Java class; leave outputClass out, and use extractJsonPaths or a `script` step", class)
	}
	for _, key := range []string{"jsonFactory", "objectMapper"} {
		if class := p.text(key, ""); class != "" {
			p.fail(key, "%s is a Java class; leave %s out, or %s", class, key, useScript)
		}
	}
	pass := func(x *run, r *row, tree record.Value) error {
		own := x.detach(r)
		own.add(attachmentBody, tree)
		own.addText(attachmentMIMEType, treeMIMEType)
		return x.pass(next)
	}
	return readBytes(p, func(x *run, r *row, text string) error {
		text = strings.TrimPrefix(text, "\ufeff")
		for first := true; trim(text) != ""; first = false {
			tree, rest, err := x.json.Next(text, x.arena)
			if err != nil {
				return p.exception(err)
			}
			// Only a list at the very start is read item by item.
			if text = rest; tree.Kind() != record.KindList || !first {
				tree = record.List(append(x.arena.Values(1), tree))
			}
			for _, item := range tree.List() {
				if err := pass(x, r, item); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

type jsonPath struct {
	field   string
	steps   []string
	flatten bool
}

func extractJSONPaths(p *params, next command) command {
	var paths []jsonPath
	flatten := p.flag("flatten", true)
	for _, f := range p.textEntries(p.need("paths")) {
		if strings.Contains(f.Value.Text, "//") {
			p.failAt(f.Value.Pos, "a path cannot hold //; the `jsonpath` step can search at any depth")
		}
		path := jsonPath{field: f.Key, flatten: flatten}
		for step := range strings.SplitSeq(strings.Trim(trim(f.Value.Text), "/"), "/") {
			if name, each := strings.CutSuffix(trim(step), eachItem); each && name != "" {
				path.steps = append(path.steps, name, eachItem)
			} else {
				path.steps = append(path.steps, trim(step))
			}
		}
		paths = append(paths, path)
	}
	noTree := p.exception(errors.New("there is no JSON in " + attachmentBody + "; readJson must come first"))
	return func(x *run, r *row) error {
		tree, found := r.first(attachmentBody)
		if own, _ := r.first(attachmentMIMEType); !found || tree.Kind() == record.KindText && own.Text() != treeMIMEType {
			return noTree
		}
		own := x.fork(r)
		for i := range paths {
			paths[i].follow(tree, paths[i].steps, own)
		}
		return x.pass(next)
	}
}

func (p *jsonPath) follow(v record.Value, steps []string, r *row) {
	switch {
	case len(steps) == 0:
		p.add(v, r)
	case steps[0] != eachItem:
		if i := record.IndexExact(v.Map(), steps[0]); i >= 0 {
			p.follow(v.Map()[i].Value, steps[1:], r)
		}
	case len(steps) == 1 && v.Kind() == record.KindList:
		p.add(v, r)
	default:
		for _, item := range v.List() {
			p.follow(item, steps[1:], r)
		}
	}
}

func (p *jsonPath) add(v record.Value, r *row) {
	switch {
	case v.IsNull():
	case v.Kind() < record.KindList || !p.flatten:
		r.add(p.field, v)
	default:
		for _, item := range v.List() {
			p.add(item, r)
		}
		for _, f := range v.Map() {
			p.add(f.Value, r)
		}
	}
}
