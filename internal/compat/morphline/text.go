package morphline

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/text/encoding"

	"sluice/internal/expr"
	"sluice/internal/hocon"
	"sluice/internal/regex"
	"sluice/record"
)

// inPlace makes a command that changes each value of a field.
func inPlace(p *params, field string, next command, change func(x *run, text string) (record.Value, error)) command {
	return func(x *run, r *row) error {
		for i := range r.cells {
			if r.cells[i].Name != field {
				continue
			}
			v, err := change(x, x.text(r.cells[i].Value))
			if failed(err) {
				return err
			} else if err != nil {
				return p.exception(err)
			}
			r.cells[i].Value = v
		}
		return next(x, r)
	}
}

// eachValue makes a command that shows use each value of inputField. It may add to the row.
func eachValue(p *params, next command, use func(x *run, r *row, text string) error) command {
	field := p.required("inputField")
	return func(x *run, r *row) error {
		for _, v := range r.values(field, x.arena) {
			if err := use(x, r, x.text(v)); failed(err) {
				return err
			} else if err != nil {
				return p.exception(err)
			}
		}
		return next(x, r)
	}
}

func translate(p *params, next command) command {
	field, dictionary := p.required("field"), map[string]record.Value{}
	for _, f := range entries(p.get(p.need("dictionary"), hocon.Object)) {
		dictionary[f.Key] = f.Value.Record()
	}
	fallback, unknown := record.Text(p.text("fallback", "")), error(nil)
	if !p.has("fallback") {
		unknown = p.failure("a value of %s is not in the dictionary, and there is no fallback", field)
	}
	return inPlace(p, field, next, func(_ *run, text string) (record.Value, error) {
		if v, found := dictionary[text]; found {
			return v, nil
		}
		return fallback, unknown
	})
}

var replacementSyntax = strings.NewReplacer(`\`, `\\`, `$`, `\$`)

func findReplace(p *params, next command) command {
	replacement, all := p.required("replacement"), !p.flag("replaceFirst", false)
	re, isRegex := p.searchPattern(p.need("pattern"), "")
	if !isRegex {
		replacement = replacementSyntax.Replace(replacement)
	}
	size := 2*re.Groups() + 2
	return inPlace(p, p.required("field"), next, func(x *run, text string) (record.Value, error) {
		x.spans = slices.Grow(x.spans[:0], size)[:size]
		replaced, err := expr.AppendReplaced(x.arena.Buffer(), text, re.Regexp, replacement, all, x.spans)
		return record.Text(x.arena.Seal(replaced)), err
	})
}

// searchPattern reads a parameter that is plain text unless isRegex is set.
func (p *params) searchPattern(key, otherwise string) (re pattern, isRegex bool) {
	text, d := p.text(key, otherwise), p.dictionary()
	if p.flag("isRegex", false) {
		return d.compile(p.place(key), text, regex.Options{}), true
	}
	return p.pattern(p.place(key), regexp.QuoteMeta(text), false), false
}

func toString(p *params, next command) command {
	trims := p.flag("trim", false)
	return inPlace(p, p.required("field"), next, func(_ *run, text string) (record.Value, error) {
		if trims {
			text = trim(text)
		}
		return record.Text(text), nil
	})
}

func encode(charset encoding.Encoding, text string) (string, error) {
	if charset == nil {
		return text, nil
	}
	return charset.NewEncoder().String(text)
}

func toByteArray(p *params, next command) command {
	charset := p.charset()
	return inPlace(p, p.required("field"), next, func(_ *run, text string) (record.Value, error) {
		text, err := encode(charset, text)
		return record.Text(text), err
	})
}

var errNotBase64 = errors.New("a value is not Base64")

func decodeBase64(p *params, next command) command {
	return inPlace(p, p.required("field"), next, func(x *run, text string) (record.Value, error) {
		alphabet := base64.RawStdEncoding
		if strings.ContainsAny(text, "-_") {
			alphabet = base64.RawURLEncoding
		}
		data, err := alphabet.AppendDecode(x.arena.Buffer(), bytesOf(strings.TrimRight(trim(text), "=")))
		if err != nil {
			return record.Value{}, errNotBase64
		}
		return record.Text(x.arena.Seal(data)), nil
	})
}

// bytesOf lends text to a function that only reads it.
func bytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// digests append the hash of data in hexadecimal.
var digests = map[string]func(dst, data []byte) []byte{
	"MD5":    func(dst, data []byte) []byte { sum := md5.Sum(data); return hex.AppendEncode(dst, sum[:]) },
	"SHA1":   func(dst, data []byte) []byte { sum := sha1.Sum(data); return hex.AppendEncode(dst, sum[:]) },
	"SHA256": func(dst, data []byte) []byte { sum := sha256.Sum256(data); return hex.AppendEncode(dst, sum[:]) },
	"SHA384": func(dst, data []byte) []byte { sum := sha512.Sum384(data); return hex.AppendEncode(dst, sum[:]) },
	"SHA512": func(dst, data []byte) []byte { sum := sha512.Sum512(data); return hex.AppendEncode(dst, sum[:]) },
}

func hashDigest(p *params, next command) command {
	input, output, charset := p.required("inputField"), p.required("outputField"), p.charset()
	digest, preserves := digests[strings.ToUpper(strings.ReplaceAll(p.required("hashType"), "-", ""))], p.flag("preserveExisting", true)
	if digest == nil && p.has("hashType") {
		p.fail("hashType", "hashType must be MD5, SHA-1, SHA-256, SHA-384 or SHA-512, not %q", p.text("hashType", ""))
	}
	return func(x *run, r *row) error {
		values := r.values(input, x.arena)
		if !preserves {
			r.remove(output)
		}
		for _, v := range values {
			text, err := encode(charset, x.text(v))
			if err != nil {
				return p.exception(err)
			}
			r.addText(output, x.arena.Seal(digest(x.arena.Buffer(), bytesOf(text))))
		}
		return next(x, r)
	}
}
