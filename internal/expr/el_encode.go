package expr

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/google/uuid"

	"sluice/record"
)

var elEncodings = []function{
	{el: "urlEncode", params: takes(Text), result: Text, call: rewrite(urlEncode).call},
	{el: "urlDecode", params: takes(Text), result: Text, call: rewrite(urlDecode).call},
	{el: "base64Encode", params: takes(Text), result: Text, call: rewrite(base64Encode).call},
	{el: "base64Decode", params: takes(Text), result: Text, call: rewrite(base64Decode).call},
	{el: "hash", params: takes(Text, Text), result: Text, elStrict: true, build: hashing},
	{el: "UUID3", params: takes(Text, Text), result: Text, seesNull: true, call: nameUUID("MD5", 3)},
	{el: "UUID5", params: takes(Text, Text), result: Text, seesNull: true, call: nameUUID("SHA-1", 5)},
}

// readOnly lends the bytes of s to a library that takes no string.
func readOnly(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// urlEncode is Java's form encoding, which unlike net/url keeps * and escapes ~.
func urlEncode(dst []byte, s string) ([]byte, error) {
	for i := range len(s) {
		if s[i] == ' ' {
			dst = append(dst, '+')
		} else {
			dst = appendPercent(dst, s[i], ".-*_")
		}
	}
	return dst, nil
}

// appendPercent escapes c, unless it is a letter, a digit or among plain.
func appendPercent(dst []byte, c byte, plain string) []byte {
	if (c|0x20)-'a' < 26 || c-'0' < 10 || strings.IndexByte(plain, c) >= 0 {
		return append(dst, c)
	}
	return append(dst, '%', upperHex[c>>4], upperHex[c&15])
}

func urlDecode(dst []byte, s string) ([]byte, error) {
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '+':
			dst = append(dst, ' ')
		case '%':
			c, n := leadingDigits(s[i+1:min(i+3, len(s))], 16)
			if n < 2 {
				return nil, fmt.Errorf("%s has a %% without two hexadecimal digits", Quote(record.Text(s)))
			}
			dst, i = append(dst, byte(c)), i+2
		default:
			dst = append(dst, s[i])
		}
	}
	return dst, nil
}

func base64Encode(dst []byte, s string) ([]byte, error) {
	return base64.StdEncoding.AppendEncode(dst, readOnly(s)), nil
}

// base64Decode lets the padding be left out, and like Java takes no line breaks.
func base64Decode(dst []byte, s string) ([]byte, error) {
	encoding := base64.RawStdEncoding
	if strings.HasSuffix(s, "=") {
		encoding = base64.StdEncoding
	}
	dst, err := encoding.AppendDecode(dst, readOnly(s))
	if err != nil || strings.ContainsAny(s, "\r\n") {
		return nil, fmt.Errorf("%s is not Base64", Quote(record.Text(s)))
	}
	return dst, nil
}

// A digest is a hash algorithm, with a pool of states for the workers.
type digest struct{ states sync.Pool }

func newDigest[H hash.Hash](state func() H) *digest {
	return &digest{sync.Pool{New: func() any { return state() }}}
}

// digests are under their Java names.
var digests = map[string]*digest{
	"MD5": newDigest(md5.New), "SHA-1": newDigest(sha1.New),
	"SHA-224": newDigest(sha256.New224), "SHA-256": newDigest(sha256.New),
	"SHA-384": newDigest(sha512.New384), "SHA-512": newDigest(sha512.New),
	"SHA-512/224": newDigest(sha512.New512_224), "SHA-512/256": newDigest(sha512.New512_256),
	"SHA3-224": newDigest(sha3.New224), "SHA3-256": newDigest(sha3.New256),
	"SHA3-384": newDigest(sha3.New384), "SHA3-512": newDigest(sha3.New512),
}

func digestNamed(name string) (*digest, error) {
	if name = strings.ToUpper(name); name == "SHA" {
		name = "SHA-1"
	}
	for _, spelling := range []string{name, strings.Replace(name, "SHA", "SHA-", 1)} {
		if d := digests[spelling]; d != nil {
			return d, nil
		}
	}
	return nil, fmt.Errorf("expected one of %s", strings.Join(slices.Sorted(maps.Keys(digests)), ", "))
}

// sum returns the hash of the pieces, in the arena.
func (d *digest) sum(a *record.Arena, pieces ...string) string {
	state := d.states.Get().(hash.Hash)
	defer d.states.Put(state)
	state.Reset()
	for _, piece := range pieces {
		state.Write(readOnly(piece))
	}
	return a.Seal(state.Sum(a.Buffer()))
}

func (d *digest) hex(a *record.Arena, s string) record.Value {
	sum := d.sum(a, s)
	return record.Text(a.Seal(hex.AppendEncode(a.Buffer(), readOnly(sum))))
}

func hashing(c *compiler, args []*Expr) evalFunc {
	algorithm := prepared(c, args[1], "algorithm", digestNamed)
	return c.plain(&function{call: func(a *record.Arena, s, name, _ record.Value) (record.Value, error) {
		d, err := algorithm(name.Text())
		if err != nil {
			return null, err
		}
		return d.hex(a, s.Text()), nil
	}}, args)
}

// nameUUID takes a null namespace for the nil UUID.
func nameUUID(algorithm string, version byte) callFunc {
	d := digests[algorithm]
	return func(a *record.Arena, name, namespace, _ record.Value) (record.Value, error) {
		if name.IsNull() {
			return null, nil
		}
		var space uuid.UUID
		if !namespace.IsNull() {
			var err error
			if space, err = uuid.Parse(namespace.Text()); err != nil {
				return null, fmt.Errorf("the namespace %s is not a UUID", Quote(namespace))
			}
		}
		sum := d.sum(a, a.Seal(append(a.Buffer(), space[:]...)), name.Text())
		return uuidText(a, [16]byte(readOnly(sum)), version), nil
	}
}

// uuidText stamps id with its version and variant, and writes it in the arena.
func uuidText(a *record.Arena, id [16]byte, version byte) record.Value {
	id[6], id[8] = id[6]&0x0f|version<<4, id[8]&0x3f|0x80
	buf := hex.AppendEncode(a.Buffer(), id[:4])
	for _, group := range [...][]byte{id[4:6], id[6:8], id[8:10], id[10:]} {
		buf = hex.AppendEncode(append(buf, '-'), group)
	}
	return record.Text(a.Seal(buf))
}

// getURI joins a scheme, user, host, port, path, query and fragment as
// java.net.URI does. A part that is null is left out with its punctuation.
func getURI(a *record.Arena, parts []record.Value) (record.Value, error) {
	scheme, user, host, path, query, fragment := parts[0], parts[1], parts[2], parts[4], parts[5], parts[6]
	port, err := strconv.ParseInt(parts[3].Text(), 10, 32)
	switch {
	case err != nil || port < -1:
		return null, fmt.Errorf("getUri needs a port, or -1 for none, not %q", parts[3].Text())
	case !scheme.IsNull() && (scheme.Text() == "" || !onlyOf(scheme.Text(), "+-.")):
		return null, fmt.Errorf("getUri cannot use the scheme %s", Quote(scheme))
	case !host.IsNull() && (host.Text() == "" || !onlyOf(host.Text(), "-.:[]")):
		return null, fmt.Errorf("getUri cannot use the host %s", Quote(host))
	case (!scheme.IsNull() || !host.IsNull()) && path.Text() != "" && path.Text()[0] != '/':
		return null, fmt.Errorf("getUri needs a path that starts with /, not %s", Quote(path))
	}
	const inUser = "_-!.~'()*;:&=+$,"
	buf := appendURIPart(a.Buffer(), "", scheme, "+-.", ":")
	if name := host.Text(); name != "" {
		buf = appendURIPart(append(buf, "//"...), "", user, inUser, "@")
		if strings.Contains(name, ":") && name[0] != '[' {
			buf = appendURIPart(buf, "[", host, ":.", "]")
		} else {
			buf = append(buf, name...)
		}
		if port >= 0 {
			buf = strconv.AppendInt(append(buf, ':'), port, 10)
		}
	}
	buf = appendURIPart(buf, "", path, inUser+"@/", "")
	buf = appendURIPart(buf, "?", query, inUser+"@/?[]", "")
	buf = appendURIPart(buf, "#", fragment, inUser+"@/?[]", "")
	return record.Text(a.Seal(buf)), nil
}

// onlyOf reports whether s has nothing but ASCII letters, digits and marks.
func onlyOf(s, marks string) bool {
	var scratch [3]byte
	return !slices.ContainsFunc(readOnly(s), func(c byte) bool { return len(appendPercent(scratch[:0], c, marks)) > 1 })
}

// appendURIPart keeps the visible characters beyond ASCII as they are.
func appendURIPart(dst []byte, before string, part record.Value, plain, after string) []byte {
	if part.IsNull() {
		return dst
	}
	dst = append(dst, before...)
	for _, r := range part.Text() {
		if r >= utf8.RuneSelf && !unicode.In(r, unicode.Z, unicode.Cc) {
			dst = utf8.AppendRune(dst, r)
			continue
		}
		var scratch [utf8.UTFMax]byte
		for _, c := range utf8.AppendRune(scratch[:0], r) {
			dst = appendPercent(dst, c, plain)
		}
	}
	return append(dst, after...)
}
