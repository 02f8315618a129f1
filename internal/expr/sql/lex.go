package sql

import (
	"errors"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"sluice/internal/expr"
)

type tokenKind uint8

const (
	end tokenKind = iota
	word
	quotedName
	text
	number
	symbol
)

type token struct {
	kind   tokenKind
	offset int
	source string // as it was written
	value  string // a word in upper case, a symbol, or what was between quotes
}

var symbols = []string{"<>", "!=", "<=", ">=", "||", "=", "<", ">", "+", "-", "*", "/", "%", "(", ")", "[", "]", ",", ".", ";"}

// foreign are what people who also write other languages type by mistake.
var foreign = [][2]string{
	{"==", "SQL compares with a single ="},
	{"&&", "expected AND in place of &&"},
	{"`", `expected double quotes around a name, as in "user-agent"`},
	{"${", "SQL names a field without ${...}; a condition is Expression Language only if it starts with ${"},
}

// lex returns the tokens of s, the last of them an end.
func lex(s string) ([]token, error) {
	var (
		tokens []token
		errs   []error
	)
	for at := 0; ; {
		rest, err := skipSpace(s[at:])
		at = len(s) - len(rest)
		if err == nil && rest == "" {
			return append(tokens, token{kind: end, offset: at}), errors.Join(errs...)
		}
		t := token{source: rest}
		if err == nil {
			t, err = next(rest)
		}
		if err != nil {
			errs = append(errs, expr.ErrorAt(at, "%w", err))
		}
		t.offset = at
		tokens, at = append(tokens, t), at+len(t.source)
	}
}

// skipSpace skips comments too.
func skipSpace(s string) (string, error) {
	for {
		switch s = strings.TrimLeft(s, " \t\r\n"); {
		case strings.HasPrefix(s, "--"):
			_, s, _ = strings.Cut(s, "\n")
		case strings.HasPrefix(s, "/*"):
			_, after, closed := strings.Cut(s[2:], "*/")
			if !closed {
				return s, errors.New("expected */ to close this comment")
			}
			s = after
		default:
			return s, nil
		}
	}
}

// next reads the token that s starts with. After an error, its source is what to skip.
func next(s string) (token, error) {
	first, size := utf8.DecodeRuneInString(s)
	if cause := expr.Pasted(s); cause != "" {
		// A pair of curly quotes is one mistake, whatever is between them.
		if i := strings.IndexAny(s[size:], `’”“'"`); i >= 0 && unicode.In(first, unicode.Pi, unicode.Pf, unicode.Ps) {
			_, closing := utf8.DecodeRuneInString(s[size+i:])
			size += i + closing
		}
		return token{source: s[:size]}, errors.New(cause)
	}
	if n := expr.NumberLength(s); n > 0 {
		if tail := wordLength(s[n:]); tail > 0 || strings.HasPrefix(s[n:], ".") {
			whole := s[:len(s)-len(strings.TrimLeft(s[n+tail:], "0123456789."))]
			return token{source: whole}, errors.New(whole + " is not a number; text goes in single quotes")
		}
		return token{kind: number, source: s[:n]}, nil
	}
	if n := wordLength(s); n > 0 {
		return token{kind: word, source: s[:n], value: strings.ToUpper(s[:n])}, nil
	}
	if first == '\'' || first == '"' {
		return quoted(s)
	}
	for _, f := range foreign {
		if strings.HasPrefix(s, f[0]) {
			return token{source: s}, errors.New(f[1])
		}
	}
	for _, sym := range symbols {
		if strings.HasPrefix(s, sym) {
			return token{kind: symbol, source: sym, value: strings.Replace(sym, "!=", "<>", 1)}, nil
		}
	}
	return token{source: s[:size]}, errors.New(s[:size] + " has no meaning in SQL; text goes in single quotes, and an odd name in double quotes")
}

// wordLength takes @ and $ as letters, for @timestamp and EXPR$0.
func wordLength(s string) int {
	for i, r := range s {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '@' && (r != '$' || i == 0) {
			return i
		}
	}
	return len(s)
}

var expressionLanguage = regexp.MustCompile(`\$\{[\w.]+(:\w+\(.*\))?\}`)

func quoted(s string) (token, error) {
	quote, kind := s[:1], text
	if quote == `"` {
		kind = quotedName
	}
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] != s[0]:
		case strings.HasPrefix(s[i+1:], quote):
			i++
		case kind == text && expressionLanguage.MatchString(s[:i]):
			return token{source: s[:i+1]}, errors.New(`NiFi would fill in the ${...} in this text, and SQL does not; name the field outside the quotes, or write '$' || '{...}' for the characters`)
		default:
			return token{kind: kind, source: s[:i+1], value: strings.ReplaceAll(s[1:i], quote+quote, quote)}, nil
		}
	}
	message := "expected a closing " + quote + " for this one"
	if strings.ContainsAny(s, "’”") {
		message += "; a curly quote does not close it"
	}
	return token{source: s}, errors.New(message)
}
