package mask

import (
	"slices"
	"strings"
	"sync"

	"sluice/internal/needle"
	"sluice/internal/regex"
)

// tokenKinds are the credentials that are known by their look. A pattern runs
// only on a text that holds one of its needles, in any case.
var tokenKinds = []struct {
	needles string // parted by commas
	pattern string
}{
	{"bearer", `\b(?i:bearer)[ +]+([\w.~+/-]{6,}=*)`},
	{"eyJh,eyJ0,eyJr,eyJ4,eyJ6,eyJj,eyJl,eyJq,eyJp,eyJz,eyJ1,eyJ2,eyJi,eyJu", `eyJ[\w-]{6,}+(?:\.[\w-]*+){2,4}`}, // JWT
	{"AKIA,ASIA", `\bA[KS]IA[A-Z0-9]{16}\b`},                                                                     // AWS
	{"AIza,ya29.", `\b(?:AIza|ya29\.)[\w-]{30,}`},                                                                // Google
	{"ghp_,gho_,ghu_,ghs_,ghr_,github_pat_,glpat-", `\b(?:gh[pousr]_|github_pat_|glpat-)[\w-]{20,}`},
	{"xoxa,xoxb,xoxp,xoxr,xoxs", `\bxox[abprs]-[\w-]{10,}`}, // Slack
	{"k_live_,k_test_", `\b[sr]k_(?:live|test)_\w{10,}`},    // Stripe
	{"private key", `-----BEGIN [A-Z ]*PRIVATE KEY-----([^-]*+(?:-(?!----END)[^-]*+)*+)`},
	{"-pass,-token,-secret", `(?<![\w-])--?(?:password|passwd|token|secret) +([^\s"'-][^\s"']*)`},
}

var tokenShapes = sync.OnceValue(func() Pattern {
	patterns := make([]string, len(tokenKinds))
	for i, kind := range tokenKinds {
		patterns[i] = kind.pattern
	}
	re, err := regex.Compile(strings.Join(patterns, "|"), regex.Java)
	if err != nil {
		panic("bug: " + err.Error())
	}
	p := Pattern{Regexp: re}
	for g := range re.Groups() {
		p.Groups = append(p.Groups, g+1)
	}
	return p
})

var tokenNeedles = sync.OnceValue(func() *needle.Set {
	var needles []string
	for _, kind := range tokenKinds {
		needles = append(needles, strings.Split(kind.needles, ",")...)
	}
	return needle.NewSet([][]string{needles})
})

func (s *Session) mayHoldToken(text string) (may bool) {
	const shortest = len("-token x")
	_, placed := s.place(text)
	if len(text) < shortest || placed && s.needleless {
		return false
	}
	tokenNeedles().Find(text, func(int) { may = true })
	if placed && len(text) == len(s.raw) {
		s.needleless = !may
	}
	return may
}

// isSecretName reports whether a name says that its value is a credential. It
// goes by the end of the name, so db.password counts and password_length does not.
func isSecretName(name string) bool {
	ends := func(suffix string) bool { return endsWith(name, suffix) }
	switch at(name, len(name)-1) | 0x20 {
	case 'd':
		return ends("password") || ends("passwd") || ends("pwd")
	case 'e':
		return ends("passphrase") || ends("cookie") || ends("signature")
	case 'l':
		return ends("credential")
	case 'n':
		return ends("token") || ends("authorization")
	case 's':
		return ends("credentials") || ends("pass") && !is(name, len(name)-5, letter)
	case 't':
		return ends("secret")
	case 'y':
		if ends("key") {
			name = strings.TrimRight(name[:len(name)-3], "_-.")
			return ends("api") || ends("access") || ends("secret") || ends("private") || ends("account")
		}
	}
	return false
}

func endsWith(text, suffix string) bool {
	return len(text) >= len(suffix) && strings.EqualFold(text[len(text)-len(suffix):], suffix)
}

// secretAfter looks at a =, : or >, for a value whose name says that it is a
// credential, and for the password in a URL.
func secretAfter(text string, i int) span {
	if strings.HasPrefix(text[i:], "://") {
		return urlPassword(text, i+3)
	}
	name := text[:skipBack(text, i, blank)]
	quotedName := isQuote(at(name, len(name)-1))
	if quotedName {
		name = name[:len(name)-1]
	}
	if !isSecretName(name) {
		return span{}
	}
	if text[i] == '>' {
		return elementText(text, name, i+1)
	}
	if at(text, i+1) == '>' { // as Ruby and PHP print a map
		i++
	}
	start := i + 1
	if text[i] != '=' || is(text, i-1, blank) { // in logfmt, a space after = ends an empty value
		start = skip(text, start, blank)
	}
	switch c := at(text, start); {
	case isQuote(c):
		return span{start + 1, closingQuote(text, start)}
	case c == '\\' && isQuote(at(text, start+1)): // the unescaped text shows where it ends
		return span{}
	case c == '/' && strings.HasSuffix(name, "PWD"): // a shell's folder
		return span{}
	case quotedName && (c == '[' || c == '{'):
		return span{start, closingBracket(text, start)}
	case quotedName:
		end := bareEnd(text, start)
		if v := text[start:end]; v == "null" || v == "true" || v == "false" {
			return span{}
		}
		return span{start, end}
	case endsWith(name, "authorization"): // the scheme is no secret
		if scheme := skip(text, start, letter); at(text, scheme) == ' ' && isAuthScheme(text[start:scheme]) {
			start = scheme + 1
		}
	case endsWith(name, "cookie") && text[i] == ':': // a header, of several pairs
		end := bareEnd(text, start)
		for strings.HasPrefix(text[end:], "; ") {
			end = bareEnd(text, end+2)
		}
		return span{start, end}
	}
	return span{start, bareEnd(text, start)}
}

func isAuthScheme(word string) bool {
	schemes := []string{"basic", "bearer", "digest", "negotiate", "ntlm", "token", "apikey", "splunk"}
	return slices.ContainsFunc(schemes, func(scheme string) bool { return strings.EqualFold(scheme, word) })
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }

// urlPassword finds the password in the user:password@host at i.
func urlPassword(text string, i int) span {
	authority := text[i:]
	if end := strings.IndexAny(authority, "/ \t\r\n\""); end >= 0 {
		authority = authority[:end]
	}
	colon := strings.IndexByte(authority, ':')
	if colon < 0 {
		return span{}
	}
	return span{i + colon + 1, i + max(0, strings.LastIndexByte(authority, '@'))}
}

// elementText finds the text at i of an XML element whose tag ends with name.
func elementText(text, name string, i int) span {
	if at(name, skipBack(name, len(name), alnum|local)-1) == '/' {
		return span{}
	}
	length := strings.Index(text[i:], "</")
	if length < 0 {
		length = len(text) - i
	}
	return span{i, i + length}
}

func closingQuote(text string, open int) int {
	for i := open + 1; i < len(text); i++ {
		switch text[i] {
		case text[open]:
			return i
		case '\\':
			i++
		}
	}
	return len(text)
}

func closingBracket(text string, open int) int {
	for i, depth := open, 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = closingQuote(text, i)
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

// bareEnd returns the end of a value without quotes. A password may hold any
// punctuation, so that ends it only where no more of it seems to follow.
func bareEnd(text string, i int) int {
	const closers = "\"'&,;)]}<>\\"
	for ; i < len(text) && !is(text, i, blank); i++ {
		c := text[i]
		if strings.IndexByte(closers, c) < 0 {
			continue
		}
		next := i + 1
		for next < len(text) && strings.IndexByte(closers, text[next]) >= 0 {
			next++
		}
		switch name := skip(text, next, alnum|local); {
		case next == len(text), is(text, next, blank), text[next-1] == '<' && text[next] == '/':
			return i
		case name > next && at(text, name) == '=', strings.Contains(text[i:next], `,"`), text[next] == '{' && next > i+1:
			return i // the next pair starts
		}
		i = next - 1
	}
	return i
}
