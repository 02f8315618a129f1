// Package mask finds secrets in records and hides them, in the fields and in _raw alike.
//
// Most parsed values still point into the bytes of _raw, so their addresses say
// exactly which part of it they came from. A secret that is found on either side
// is then hidden on both. If one is in a value that points elsewhere, nobody
// knows how _raw spells it, and _raw is replaced by the masked fields.
package mask

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"strings"
	"sync"

	"sluice/internal/regex"
	"sluice/record"
)

// hashBytes is how much of the HMAC is written.
const hashBytes = 16

// Masker says what to hide, and how. It is safe for concurrent use.
type Masker struct {
	Rules    Rules
	Patterns []Pattern
	Fields   []string // to hide whole; a.b is the field b of the map a
	Declared []string // field names that come from the config, and so hold no secret

	Replacement string
	Key         []byte // if set, a secret is replaced by its HMAC-SHA256

	sessions sync.Pool
}

// Session masks record after record for one goroutine.
type Session struct {
	*Masker
	arena    *record.Arena
	matchers []*regex.Matcher
	tokens   *regex.Matcher
	mac      hash.Hash

	views      [maxLayers]view
	spans      []span
	paths      []string
	number     []byte
	sum, input []byte

	finding
}

// Begin returns a Session that makes records in arena. End it.
func (m *Masker) Begin(arena *record.Arena) *Session {
	s, ok := m.sessions.Get().(*Session)
	if !ok {
		s = &Session{Masker: m}
		if m.Key != nil {
			s.mac = hmac.New(sha256.New, m.Key)
		}
	}
	s.arena, s.matchers = arena, s.matchers[:0]
	for _, p := range m.Patterns {
		s.matchers = append(s.matchers, p.Matcher())
	}
	if m.Rules&Tokens != 0 {
		s.tokens = tokenShapes().Matcher()
	}
	return s
}

// End gives the session back.
func (s *Session) End() {
	for _, m := range s.matchers {
		m.Release()
	}
	if s.tokens != nil {
		s.tokens.Release()
	}
	s.sessions.Put(s)
}

// replace returns text with spans, which are merged, hidden. JSON stays JSON.
func (s *Session) replace(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	isJSON, inString := looksLikeJSON(text), false
	buf, done := s.arena.Buffer(), 0
	for _, secret := range spans {
		if secret.end <= done {
			continue
		}
		secret.start = max(secret.start, done)
		bare := false
		if isJSON {
			inString = inString != oddQuotes(text[done:secret.start])
			if bare = !inString && !strings.HasPrefix(text[secret.start:], `"`) && secret.start > 0; bare {
				secret = wholeNumber(text, secret, done)
			}
			inString = inString != oddQuotes(text[secret.start:secret.end])
		}
		buf = append(buf, text[done:secret.start]...)
		if bare {
			buf = append(s.appendMask(append(buf, '"'), text[secret.start:secret.end]), '"')
		} else {
			buf = s.appendMask(buf, text[secret.start:secret.end])
		}
		done = secret.end
	}
	return s.arena.Seal(append(buf, text[done:]...))
}

func looksLikeJSON(text string) bool {
	i := 0
	for at(text, i) == '[' || is(text, i, blank) {
		i++
	}
	return at(text, i) == '{' && at(text, skip(text, i+1, blank)) == '"'
}

func oddQuotes(text string) (odd bool) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			odd = !odd
		case '\\':
			i++
		}
	}
	return odd
}

// wholeNumber widens a span in a JSON number to all of it.
func wholeNumber(text string, s span, floor int) span {
	return span{max(floor, skipBack(text, s.start, alnum|local)), skip(text, s.end, alnum|local)}
}

// appendMask appends what stands for secret. Its hash does not depend on how it is escaped.
func (s *Session) appendMask(dst []byte, secret string) []byte {
	if s.mac == nil {
		return append(dst, s.Replacement...)
	}
	s.input = append(s.input[:0], s.unescaped(secret, nil)...)
	s.mac.Reset()
	s.mac.Write(s.input)
	s.sum = s.mac.Sum(s.sum[:0])
	return hex.AppendEncode(dst, s.sum[:hashBytes])
}
