package expr

import (
	"errors"
	"strings"

	"sluice/internal/jsonpath"
	"sluice/record"
)

var elJSON = []function{
	{el: "isJson", params: takes(Any), result: Bool, elNull: record.Bool(false), call: isJSON},
	{el: "jsonPath", params: takes(Any, Text), result: Text, build: readPath},
	{el: "jsonPathDelete", params: takes(Text, Text), result: Text, build: editPath(jsonpath.Delete)},
	{el: "jsonPathSet", params: takes(Text, Text, Any), result: Text, build: editPath(jsonpath.Set)},
	{el: "jsonPathAdd", params: takes(Text, Text, Any), result: Text, build: editPath(jsonpath.Add)},
	{el: "jsonPathPut", params: takes(Text, Text, Text, Text), result: Text, build: editPath(jsonpath.Put)},
}

func isContainer(v record.Value) bool {
	return v.Kind() == record.KindList || v.Kind() == record.KindMap
}

func isJSON(a *record.Arena, v, _, _ record.Value) (record.Value, error) {
	// A look at both ends spares most other text the cost of an error.
	if s := trimControls(v.Text()); len(s) > 1 && (s[0] == '{' && s[len(s)-1] == '}' || s[0] == '[' && s[len(s)-1] == ']') {
		_, err := jsonpath.Parse(s, a)
		return record.Bool(err == nil), nil
	}
	return record.Bool(isContainer(v)), nil
}

var errNoJSON = errors.New("expected JSON, but the subject is null or empty")

// jsonDocument parses a subject, unless it is a list or a map already.
func jsonDocument(a *record.Arena, v record.Value) (record.Value, error) {
	if isContainer(v) {
		return v, nil
	}
	if s := trimControls(a.TextOf(v)); s != "" && s != "null" {
		return jsonpath.Parse(s, a)
	}
	return null, errNoJSON
}

// withPath compiles a call on a document, a path and perhaps more values.
func withPath(c *compiler, args []*Expr, run func(a *record.Arena, doc record.Value, path *jsonpath.Path, more []record.Value) (record.Value, error)) evalFunc {
	subject, compile := args[0], prepared(c, args[1], "path", jsonpath.Compile)
	return withAll(func(a *record.Arena, values []record.Value) (record.Value, error) {
		doc, err := jsonDocument(a, values[0])
		if err != nil {
			return null, subject.blame(err)
		}
		path, err := compile(values[1].Text())
		if err != nil {
			return null, err
		}
		return run(a, doc, path, values[2:])
	})(c, args)
}

func readPath(c *compiler, args []*Expr) evalFunc {
	return withPath(c, args, func(a *record.Arena, doc record.Value, path *jsonpath.Path, _ []record.Value) (record.Value, error) {
		v, _, err := path.Read(doc, a)
		for len(v.List()) == 1 {
			v = v.List()[0]
		}
		if !isContainer(v) && !typeOf(v).numeric() {
			return record.Text(a.TextOf(v)), err
		}
		return record.Text(a.Seal(appendJavaJSON(a.Buffer(), v))), err
	})
}

// editPath yields empty text for an edit that cannot be made, as NiFi does. A
// path that is not there changes nothing, except that Put takes it for such an edit.
func editPath(edit jsonpath.Edit) func(*compiler, []*Expr) evalFunc {
	return func(c *compiler, args []*Expr) evalFunc {
		return withPath(c, args, func(a *record.Arena, doc record.Value, path *jsonpath.Path, more []record.Value) (record.Value, error) {
			var key, value record.Value
			if len(more) > 0 {
				key, value = more[0], more[len(more)-1]
			}
			if edit == jsonpath.Put && key.IsNull() {
				return null, errNullArgument
			}
			if edit == jsonpath.Put && key.Text() == "" {
				return key, nil
			}
			switch edited, err := path.Edit(doc, edit, key.Text(), value, a); {
			case errors.Is(err, jsonpath.ErrNotFound) && edit != jsonpath.Put:
			case errors.Is(err, jsonpath.ErrNotFound), errors.Is(err, jsonpath.ErrUnsuitable):
				return record.Text(""), nil
			case err != nil:
				return null, err
			default:
				doc = edited
			}
			return record.Text(a.Seal(appendJavaJSON(a.Buffer(), doc))), nil
		})
	}
}

// appendJavaJSON writes JSON as NiFi does, where 1.50 is 1.5 and 1e7 is 1.0E7.
func appendJavaJSON(dst []byte, v record.Value) []byte {
	switch v.Kind() {
	case record.KindText:
		return append(appendJSONEscaped(append(dst, '"'), v.Text(), false), '"')
	case record.KindInt:
		v = record.Int(v.Int()) // without its spelling, -0 is 0
	case record.KindFloat:
		if _, err := finite(v.Float()); err == nil && (v.Spelling() == "" || strings.ContainsAny(v.Spelling(), ".eE")) {
			return appendJavaFloat(dst, v.Float())
		}
	case record.KindList:
		dst = append(dst, '[')
		for i, item := range v.List() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = appendJavaJSON(dst, item)
		}
		return append(dst, ']')
	case record.KindMap:
		dst = append(dst, '{')
		for i, f := range v.Map() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = appendJavaJSON(append(appendJavaJSON(dst, record.Text(f.Name)), ':'), f.Value)
		}
		return append(dst, '}')
	}
	return v.AppendJSON(dst)
}
