package mask

import (
	"slices"
	"sort"
	"strconv"

	"sluice/component"
	"sluice/record"
)

// Mask returns r with its secrets hidden, or r itself if it has none.
func (s *Session) Mask(r *record.Record) *record.Record {
	if s.survey(r); !s.any {
		return r
	}
	s.inRaw = merge(s.seek(s.inRaw, r.Raw, s.values))
	masked := s.arena.Derive(r, s.maskFields(r.Fields, s.Fields, true))
	if len(r.Attributes) > 0 {
		masked.Attributes = s.maskAttributes(r.Attributes)
	}
	switch {
	case s.unplaced:
		masked.Raw = s.arena.Seal(record.Map(masked.Fields).AppendJSON(s.arena.Buffer()))
	case len(r.Fields) == 1 && r.Fields[0].Value.Text() == r.Raw:
		masked.Raw = masked.Fields[0].Value.Text()
	default:
		masked.Raw = s.replace(r.Raw, s.inRaw)
	}
	return masked
}

// seek appends the places where literals appear in text.
func (s *Session) seek(dst []span, text string, literals []string) []span {
	switch {
	case len(literals) == 0:
		return dst
	case len(literals) > maxLiterals:
		return appendSpan(dst, 0, len(text))
	}
	return s.search(dst, text, literals, 0)
}

// maskFields hides the secrets in fields, and all of those that paths name.
func (s *Session) maskFields(fields []record.Field, paths []string, outermost bool) []record.Field {
	masked := s.arena.Fields(len(fields))
	for i, f := range fields {
		whole, inner := s.isCredential(f), len(s.paths)
		for _, path := range paths {
			if rest, ok := below(path, f.Name); ok && rest == "" {
				whole = true
			} else if ok {
				s.paths = append(s.paths, rest)
			}
		}
		if whole {
			f.Value = s.maskWhole(f.Value)
		} else {
			f.Value = s.maskValue(f.Value, s.paths[inner:])
		}
		s.paths = s.paths[:inner]
		if name := s.maskName(f.Name, outermost); name != f.Name {
			f.Name = s.distinct(name, i, masked, fields[i+1:])
		}
		masked = append(masked, f)
	}
	return masked
}

// maskName hides a secret that is a map's key, as in a count by address.
func (s *Session) maskName(name string, outermost bool) string {
	if outermost && slices.Contains(s.Declared, name) {
		return name
	}
	s.spans = s.secrets(s.spans[:0], name)
	if !outermost && slices.Contains(s.values, name) {
		s.spans = appendSpan(s.spans, 0, len(name))
	}
	return s.replace(name, merge(s.spans))
}

// distinct numbers a masked name, from its position on, if another field has it.
func (s *Session) distinct(name string, position int, before, after []record.Field) string {
	candidate := name
	for n := position + 1; record.IndexExact(before, candidate) >= 0 || record.IndexExact(after, candidate) >= 0; n++ {
		candidate = s.arena.Seal(strconv.AppendInt(append(append(s.arena.Buffer(), name...), '_'), int64(n), 10))
	}
	return candidate
}

func (s *Session) maskWhole(v record.Value) record.Value {
	text := s.arena.TextOf(v)
	if text == "" {
		return v
	}
	return record.Text(s.arena.Seal(s.appendMask(s.arena.Buffer(), text)))
}

func (s *Session) maskValue(v record.Value, paths []string) record.Value {
	switch v.Kind() {
	case record.KindText, record.KindInt, record.KindFloat:
		text := s.textOf(v)
		if spans := s.secretsOf(text); len(spans) > 0 {
			return record.Text(s.replace(text, spans))
		}
	case record.KindList:
		items := s.arena.Values(len(v.List()))
		for _, item := range v.List() {
			items = append(items, s.maskValue(item, paths))
		}
		return record.List(items)
	case record.KindMap:
		return record.Map(s.maskFields(v.Map(), paths, false))
	}
	return v
}

// secretsOf returns all that must be hidden in one text of the record, merged.
func (s *Session) secretsOf(text string) []span {
	s.spans = s.spans[:0]
	if start, placed := s.place(text); placed {
		end := start + len(text)
		first := sort.Search(len(s.inRaw), func(i int) bool { return s.inRaw[i].end > start })
		for _, secret := range s.inRaw[first:] {
			if secret.start >= end {
				break
			}
			s.spans = appendSpan(s.spans, max(secret.start, start)-start, min(secret.end, end)-start)
		}
		return s.spans
	}
	// A pattern such as pin=(\d+) finds its secret in raw, but not in the bare value.
	finds := s.foundInRaw()
	s.spans = s.seek(s.seek(s.secrets(s.spans, text), text, s.values), text, finds)
	if slices.Contains(finds, text) {
		s.spans = appendSpan(s.spans, 0, len(text))
	}
	return merge(s.spans)
}

// foundInRaw returns the texts that are hidden in raw, with each layer of their escapes undone.
func (s *Session) foundInRaw() []string {
	if len(s.rawFinds) > 0 {
		return s.rawFinds
	}
	for _, secret := range s.inRaw {
		s.unescaped(s.raw[secret.start:secret.end], func(text string) {
			if len(s.rawFinds) <= maxLiterals && !slices.Contains(s.rawFinds, text) {
				s.rawFinds = append(s.rawFinds, s.arena.Seal(append(s.arena.Buffer(), text...)))
			}
		})
	}
	return s.rawFinds
}

// maskAttributes allocates only if one of them changes, as the arena has no room for attributes.
func (s *Session) maskAttributes(attributes []record.Attribute) []record.Attribute {
	masked := attributes
	for i, a := range attributes {
		if a.Name == component.IDAttribute { // masked ids would be equal, and a destination would keep one record of many
			continue
		}
		v := record.Text(a.Value)
		if s.hidesAttribute(a.Name) {
			v = s.maskWhole(v)
		} else {
			v = s.maskValue(v, nil)
		}
		if v.Text() == a.Value {
			continue
		}
		if &masked[0] == &attributes[0] {
			masked = slices.Clone(attributes)
		}
		masked[i].Value = v.Text()
	}
	return masked
}
