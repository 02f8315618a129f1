package mask

import (
	"slices"
	"strings"
	"unsafe"

	"sluice/component"
	"sluice/record"
)

// maxLiterals bounds the work of seeking a record's secrets in all its texts.
// With more, every text that would have been searched is hidden whole.
const maxLiterals = 1024

// finding is what is known of the secrets in the record at hand.
type finding struct {
	raw      string
	inRaw    []span   // the secrets in raw
	values   []string // hidden whole, and so wherever else they appear
	located  []int    // where in raw the values of one named field are
	any      bool     // something has to be hidden
	unplaced bool     // raw may hold a secret that inRaw does not cover

	needleless bool     // raw has none of the tokens' needles, so no part of it has
	rawFinds   []string // see foundInRaw
}

// survey looks for secrets in r, and changes nothing.
func (s *Session) survey(r *record.Record) {
	s.finding = finding{raw: r.Raw, inRaw: s.inRaw[:0], values: s.values[:0], located: s.located, rawFinds: s.rawFinds[:0]}
	s.inRaw = s.secrets(s.inRaw, r.Raw)
	for _, name := range s.Fields {
		s.surveyNamed(r, name)
	}
	if s.Rules != 0 || len(s.Patterns) > 0 {
		s.surveyFields(r.Fields, s.Declared)
	}
	// A cell of CSV has no name beside it in raw, and its field may be gone by now.
	for from := r.Parent; from != nil && s.Rules&Tokens != 0; from = from.Parent {
		for _, f := range from.Fields {
			if s.isCredential(f) {
				s.surveyWhole(f.Value)
			}
		}
	}
	for _, a := range r.Attributes {
		if a.Name == component.IDAttribute {
			continue
		}
		if s.hidesAttribute(a.Name) {
			s.addValue(a.Value)
		}
		s.spans = s.secrets(s.spans[:0], a.Value)
		for _, secret := range s.spans {
			s.addValue(a.Value[secret.start:secret.end])
		}
	}
	s.any = s.any || s.unplaced || len(s.inRaw) > 0
	if s.any {
		s.surveyReason(r)
	}
}

// minCutQuote is shorter than any quotation that a failure's reason cuts off.
const minCutQuote = 32

// surveyReason hides the long quotations in a failed record's reason. One may
// be the start of a secret, which would not be known again as such.
func (s *Session) surveyReason(r *record.Record) {
	if i := record.IndexExact(r.Fields, record.ErrorField); i >= 0 {
		for n, part := range strings.Split(r.Fields[i].Value.Text(), `"`) {
			if n > 0 && len(part) >= minCutQuote {
				s.addValue(part)
			}
		}
	}
}

// secrets appends what the rules and patterns find in text.
func (s *Session) secrets(dst []span, text string) []span {
	if s.Rules == 0 && len(s.Patterns) == 0 {
		return dst
	}
	return s.search(dst, text, nil, 0)
}

// place returns where in raw text is, if it points into it or is all of it.
func (s *Session) place(text string) (offset int, ok bool) {
	distance := uintptr(unsafe.Pointer(unsafe.StringData(text))) - uintptr(unsafe.Pointer(unsafe.StringData(s.raw)))
	if len(text) <= len(s.raw) && distance <= uintptr(len(s.raw)-len(text)) {
		return int(distance), true
	}
	return 0, text == s.raw
}

func (s *Session) surveyFields(fields []record.Field, declared []string) {
	for _, f := range fields {
		// A name that points into raw has been searched with it.
		if _, placed := s.place(f.Name); !placed && !slices.Contains(declared, f.Name) {
			s.surveyText(f.Name)
		}
		if s.isCredential(f) {
			s.surveyWhole(f.Value)
		} else {
			s.surveyValue(f.Value)
		}
	}
}

func (s *Session) isCredential(f record.Field) bool {
	return s.Rules&Tokens != 0 && f.Value.Kind() != record.KindBool && isSecretName(f.Name) &&
		(!strings.HasSuffix(f.Name, "PWD") || at(f.Value.Text(), 0) != '/')
}

func (s *Session) surveyValue(v record.Value) {
	switch v.Kind() {
	case record.KindText, record.KindInt, record.KindFloat:
		s.surveyText(s.textOf(v))
	case record.KindList:
		for _, item := range v.List() {
			s.surveyValue(item)
		}
	case record.KindMap:
		s.surveyFields(v.Map(), nil)
	}
}

// textOf returns a single value as text, valid until the next call.
func (s *Session) textOf(v record.Value) string {
	if v.Kind() == record.KindText {
		return v.Text()
	}
	if digits := v.Spelling(); digits != "" {
		return digits
	}
	s.number = v.AppendText(s.number[:0])
	return borrow(s.number)
}

func (s *Session) surveyText(text string) {
	offset, placed := s.place(text)
	if placed && len(text) == len(s.raw) {
		return
	}
	s.spans = s.secrets(s.spans[:0], text)
	if !placed {
		s.unplaced = s.unplaced || len(s.spans) > 0
		return
	}
	for _, secret := range s.spans {
		s.inRaw = append(s.inRaw, span{offset + secret.start, offset + secret.end})
	}
}

// surveyNamed finds the field that the user named. The records that r came from
// show where in raw it was, even if a step has since changed or removed it.
func (s *Session) surveyNamed(r *record.Record, name string) {
	s.located = s.located[:0]
	for from := r; from != nil; from = from.Parent {
		if from != r && from.Parent == nil && len(from.Fields) == 1 && from.Fields[0].Value.Text() == from.Raw {
			break // the line as it arrived, which was no field of the parsed record
		}
		s.surveyPath(from.Fields, name)
	}
	// More mentions of the name than values mean a key that is repeated, or unparsed.
	slices.Sort(s.located)
	s.located = slices.Compact(s.located)
	last := name[strings.LastIndexByte(name, '.')+1:]
	s.unescaped(r.Raw, func(text string) {
		s.unplaced = s.unplaced || countKeys(text, last) > len(s.located)
	})
}

func (s *Session) surveyPath(fields []record.Field, path string) {
	for _, f := range fields {
		switch rest, ok := below(path, f.Name); {
		case !ok:
		case rest == "":
			s.surveyWhole(f.Value)
		default:
			s.surveyBelow(f.Value, rest)
		}
	}
}

func (s *Session) surveyBelow(v record.Value, path string) {
	s.surveyPath(v.Map(), path)
	for _, item := range v.List() {
		s.surveyBelow(item, path)
	}
}

// below returns what is left of path inside the field called name, in any case.
func below(path, name string) (rest string, ok bool) {
	if len(path) < len(name) || len(path) > len(name) && path[len(name)] != '.' || !strings.EqualFold(path[:len(name)], name) {
		return "", false
	}
	return path[min(len(path), len(name)+1):], true
}

// countKeys counts the places where name is a whole word that a value may follow.
func countKeys(text, name string) (n int) {
	if name == "" {
		return 0
	}
	for i := 0; i+len(name) < len(text); i++ {
		if text[i]|0x20 != name[0]|0x20 || !strings.EqualFold(text[i:i+len(name)], name) {
			continue
		}
		closing := i >= 2 && text[i-2:i] == "</"
		next := at(text, skip(text, i+len(name), blank))
		if !closing && !is(text, i-1, alnum) && strings.IndexByte(`"'=:>`, next) >= 0 {
			n++
		}
	}
	return n
}

// surveyWhole notes that all of v is a secret.
func (s *Session) surveyWhole(v record.Value) {
	switch v.Kind() {
	case record.KindList:
		s.unplaced = true // its shape says something too
		for _, item := range v.List() {
			s.surveyWhole(item)
		}
	case record.KindMap:
		s.unplaced = true
		for _, f := range v.Map() {
			s.surveyWhole(f.Value)
		}
	default:
		text := s.textOf(v)
		if text == "" {
			return
		}
		if offset, placed := s.place(text); placed {
			s.inRaw, s.located = append(s.inRaw, span{offset, offset + len(text)}), append(s.located, offset)
		} else {
			s.unplaced, text = true, s.arena.TextOf(v)
		}
		s.addValue(text)
	}
}

func (s *Session) addValue(text string) {
	s.any = s.any || text != ""
	if len(s.values) > maxLiterals || slices.Contains(s.values, text) {
		return
	}
	s.values = append(s.values, text)
	if strings.Contains(text, " ") { // as a form sends it
		buf := append(s.arena.Buffer(), text...)
		for i, c := range buf {
			if c == ' ' {
				buf[i] = '+'
			}
		}
		s.values = append(s.values, s.arena.Seal(buf))
	}
}

func (s *Session) hidesAttribute(name string) bool {
	return s.Rules&Tokens != 0 && isSecretName(name) ||
		slices.ContainsFunc(s.Fields, func(field string) bool { return strings.EqualFold(field, name) })
}
