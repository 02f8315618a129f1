// Package codec turns bytes into records and records into bytes.
package codec

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sluice/component"
	"sluice/internal/grok"
	"sluice/internal/regex"
)

// Framing is the options of every source that cuts a stream of bytes into records.
type Framing struct {
	Records   string         `option:"records" choices:"auto,lines,json,xml,csv" help:"How the input is cut into records. With auto, as the step that parses them needs."`
	Element   string         `option:"element" help:"For XML: the name of the elements that are the records, at any depth."`
	Encoding  string         `option:"encoding" help:"The character set, such as latin1 or utf-16le. A byte-order mark overrides it."`
	Multiline Multiline      `option:"multiline" help:"Joins lines into one record, as for stack traces."`
	MaxRecord component.Size `option:"max_record" help:"A longer record is cut into pieces, which become failed records."`
}

// Multiline says how lines join into records.
type Multiline struct {
	Start   string        `option:"start,main,required" help:"A pattern that the first line of each record holds."`
	Timeout time.Duration `option:"timeout" help:"How long the last record waits for more lines."`
}

// DefaultFraming returns the options' defaults.
func DefaultFraming() Framing {
	return Framing{Records: "auto", Encoding: "utf-8", Multiline: Multiline{Timeout: time.Second}, MaxRecord: 16 << 20}
}

// Framer cuts streams into events. It is safe for concurrent use: what it knows
// of one stream is in that stream's FrameState.
type Framer struct {
	configured charset
	records    string // what to sniff a stream for
	separator  string // of CSV, if it has no header to show that
	element    string
	start      *regex.Regexp // nil if each line is a record
	timeout    time.Duration
	maxRecord  int
	tooLong    error
	textOnly   bool
}

// Build checks the options.
func (o Framing) Build(env component.Env) (*Framer, error) {
	f := &Framer{maxRecord: int(o.MaxRecord), records: o.records(env), element: o.Element}
	f.records, f.separator, _ = strings.Cut(f.records, ":")
	f.tooLong = fmt.Errorf("this is a piece of a record that is longer than max_record (%d bytes)", f.maxRecord)
	var errs [4]error
	f.configured, errs[0] = charsetNamed(o.Encoding)
	errs[0] = component.InOption(errs[0], "encoding")
	if o.Multiline.Start != "" {
		f.timeout = o.Multiline.Timeout
		f.start, errs[1] = grok.CompileMatch(o.Multiline.Start, env)
		errs[1] = component.InOption(errs[1], "multiline", "start")
	}
	if o.MaxRecord < 16 || o.MaxRecord > 256<<20 {
		errs[2] = component.InOption(errors.New("max_record must be between 16 bytes and 256MiB"), "max_record")
	}
	if f.records != asLines && o.Multiline.Start != "" || f.records != asXML && o.Element != "" {
		errs[3] = component.InOption(errors.New("multiline is for lines, and element for XML; these records are cut another way"), "records")
	}
	return f, errors.Join(errs[:]...)
}

// BuildForNetwork is Build for input from strangers. That is never taken for an
// Avro file, whose packed blocks would get round every limit of size.
func (o Framing) BuildForNetwork(env component.Env) (*Framer, error) {
	f, err := o.Build(env)
	f.textOnly = true
	return f, err
}

func (o Framing) records(env component.Env) string {
	switch {
	case o.Records != "auto" && o.Records != "":
		return o.Records
	case o.Element != "":
		return asXML
	case o.Multiline.Start != "" || env.Records == "":
		return asLines
	default:
		return env.Records
	}
}

// FramedOptions is the options of any source that embeds a Framing.
type FramedOptions interface{ Framed() Framing }

// Framed implements FramedOptions.
func (o Framing) Framed() Framing { return o }

// Timeout is how long a stream must be silent before it is framed as Quiet.
// It is zero if that would make no difference.
func (f *Framer) Timeout() time.Duration { return f.timeout }

// A charset is cut into lines before it is decoded, so that positions count
// the stream's own bytes and never fall inside a character.
type charset struct {
	encoding   encoding.Encoding // nil for UTF-8, which is taken as it is
	lf, cr     string
	unitLength int
}

var (
	utf8Charset = charset{nil, "\n", "\r", 1}

	// byBOM holds the charsets that a stream can announce, with their names.
	byBOM = map[string]struct {
		mark string
		charset
	}{
		"utf-8":    {"\xef\xbb\xbf", utf8Charset},
		"utf-16le": {"\xff\xfe", charset{unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "\n\x00", "\r\x00", 2}},
		"utf-16be": {"\xfe\xff", charset{unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "\x00\n", "\x00\r", 2}},
	}
)

func charsetNamed(name string) (charset, error) {
	enc, err := htmlindex.Get(strings.Replace(strings.ToLower(name), "latin-", "latin", 1))
	if err != nil || enc == encoding.Replacement {
		return charset{}, fmt.Errorf("there is no encoding %q; some are utf-8, utf-16le, utf-16be, latin1, windows-1251, shift_jis and gbk", name)
	}
	canonical, _ := htmlindex.Name(enc)
	if known, ok := byBOM[canonical]; ok {
		return known.charset, nil
	}
	c := utf8Charset
	c.encoding = enc
	return c, nil
}

func (f *Framer) charsetOf(state FrameState) charset {
	if bom, ok := byBOM[state.BOM]; ok {
		return bom.charset
	} else if state.BOM != "" {
		declared, _ := charsetNamed(state.BOM) // it was stored because it is known
		return declared
	}
	return f.configured
}

// indexLF returns the offset of the first line feed in s, or -1.
func (c *charset) indexLF(s string) int {
	if c.unitLength == 1 {
		return strings.IndexByte(s, c.lf[0])
	}
	for at := 0; ; at++ {
		i := strings.Index(s[at:], c.lf)
		if i < 0 {
			return -1
		}
		if at += i; at%2 == 0 {
			return at
		}
	}
}

// wholeCharacters returns the length of s without a last character that is cut off.
func (c *charset) wholeCharacters(s string) int {
	decoder, rest, discard := cmp.Or(c.encoding, unicode.UTF8).NewDecoder(), []byte(s), make([]byte, 4096)
	for {
		_, n, err := decoder.Transform(discard, rest, false)
		if rest = rest[n:]; !errors.Is(err, transform.ErrShortDst) {
			return len(s) - len(rest)
		}
	}
}

// text returns s as UTF-8. What is no character becomes U+FFFD.
func (c *charset) text(s string) string {
	if c.encoding == nil {
		return s
	}
	decoded, _ := c.encoding.NewDecoder().String(s) // decoders replace, and never fail
	return decoded
}
