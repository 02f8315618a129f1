package hocon

import (
	"slices"
	"strings"
)

// resolve returns a copy of v with no substitution left in it, or nil if v is
// an optional substitution that nothing defines.
func (s *session) resolve(v *Value) *Value {
	defer s.descend(v.Pos)()
	at := v.Pos
	if v = s.shape(v); v == nil {
		return nil
	}
	s.spend(at, 1, len(v.Text))
	if s.filling[v] {
		fail(at, "this substitution is part of the value that it names")
	}
	s.filling[v] = true
	defer delete(s.filling, v)
	whole := &Value{Kind: v.Kind, Pos: v.Pos, Text: v.Text}
	for _, item := range v.Items {
		if item = s.resolve(item); item != nil {
			whole.Items = append(whole.Items, item)
		}
	}
	for _, f := range v.Fields {
		if f.Value = s.resolve(f.Value); f.Value != nil {
			s.put(whole, f)
		}
	}
	return whole
}

// shape resolves only the top of v, so that a member of an object can name
// another. While an override is being worked out, it stands for its older value:
// that is how `path = ${path} [more]` looks back.
func (s *session) shape(v *Value) *Value {
	if v == nil || v.Kind <= space {
		return v
	}
	if known, ok := s.shapes[v]; ok {
		return known
	}
	defer s.descend(v.Pos)()
	if s.shaping[v] {
		if v.Kind == override {
			return s.shape(v.Items[0])
		}
		return nil
	}
	s.shaping[v] = true
	var result *Value
	switch v.Kind {
	case substitution:
		result = s.substitute(v)
	case concatenation:
		result = s.concatenate(v.Items)
	default:
		if result = s.shape(v.Items[1]); result == nil {
			result = s.shape(v.Items[0])
		} else if result.Kind == Object && !result.sealed {
			if older := s.shape(v.Items[0]); older != nil {
				result = s.merge(older, result)
			}
		}
	}
	delete(s.shaping, v)
	s.shapes[v] = result
	return result
}

func (s *session) substitute(v *Value) *Value {
	for _, path := range [][]string{slices.Concat(v.prefix, v.path), v.path} {
		found := s.root
		for _, key := range path {
			found = s.shape(found.Get(key))
		}
		if found != nil {
			return found
		}
	}
	name := strings.Join(v.path, ".")
	if s.Env != nil && v.Text != "+=" {
		if text, ok := s.Env(name, v.optional, v.Pos); ok {
			return &Value{Kind: String, Pos: v.Pos, Text: text}
		}
	}
	if !v.optional {
		fail(v.Pos, "${%s} is not defined, or is defined only by way of itself", name)
	}
	return nil
}

// concatenate joins texts, joins lists or merges objects.
func (s *session) concatenate(pieces []*Value) *Value {
	var values, solid []*Value
	for _, piece := range pieces {
		if piece = s.shape(piece); piece == nil {
			continue
		}
		if values = append(values, piece); piece.Kind != space {
			solid = append(solid, piece)
		}
	}
	switch {
	case len(values) == 0:
		return nil
	case len(values) == 1 && len(solid) == 1:
		return values[0]
	case !slices.ContainsFunc(solid, func(v *Value) bool { return v.Kind >= List }):
		var text strings.Builder
		for _, v := range values {
			s.spend(pieces[0].Pos, 0, len(v.Text))
			text.WriteString(v.Text)
		}
		return &Value{Kind: String, Pos: pieces[0].Pos, Text: text.String()}
	}
	joined := solid[0]
	for _, v := range solid[1:] {
		switch {
		case v.Kind != joined.Kind && max(v.Kind, joined.Kind) >= List || v.Kind < List:
			fail(pieces[0].Pos, "cannot join %s and %s; is a comma or a line break missing?", joined.Kind, v.Kind)
		case v.Kind == Object:
			joined = s.merge(joined, v)
		default:
			s.spend(pieces[0].Pos, len(joined.Items)+len(v.Items), 0)
			joined = &Value{Kind: List, Pos: pieces[0].Pos, Items: slices.Concat(joined.Items, v.Items)}
		}
	}
	return joined
}
