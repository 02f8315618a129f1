package morphline

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"

	"sluice/record"
)

var attachmentFields = []string{attachmentBody, attachmentMIMEType, attachmentCharset, attachmentName}

// olderSpelling is for the names of java.io, such as ISO8859_1 and EUC_JP.
var olderSpelling = strings.NewReplacer("ISO8859", "ISO-8859", "_", "-")

// charsetNamed returns nil for UTF-8, which needs no work.
func charsetNamed(name string) (encoding.Encoding, error) {
	if name == "" || strings.EqualFold(name, "UTF-8") || strings.EqualFold(name, "UTF8") {
		return nil, nil
	}
	// Java's names are IANA's. The web's differ: there, ISO-8859-1 means windows-1252.
	for _, spelling := range []string{name, olderSpelling.Replace(strings.ToUpper(name))} {
		if charset, _ := ianaindex.IANA.Encoding(spelling); charset != nil {
			return charset, nil
		}
	}
	if charset, err := htmlindex.Get(name); err == nil && charset != encoding.Replacement {
		return charset, nil
	}
	return nil, fmt.Errorf("there is no charset %.40q", name)
}

func (p *params) charset() encoding.Encoding {
	charset, err := charsetNamed(p.text("charset", ""))
	if err != nil {
		p.fail("charset", "%v", err)
	}
	return charset
}

// readBytes makes a command that gives read the first attachment.
func readBytes(p *params, read func(x *run, r *row, body string) error) command {
	types := p.texts("supportedMimeTypes")
	noBody, wrongType := p.failure("there is no %s to read", attachmentBody), p.failure("%s is not one of supportedMimeTypes", attachmentMIMEType)
	return func(x *run, r *row) error {
		body, found := r.first(attachmentBody)
		if !found {
			return noBody
		}
		if len(types) > 0 {
			own, _ := r.first(attachmentMIMEType)
			if !slices.ContainsFunc(types, func(t string) bool { return isMIMEType(own.Text(), t) }) {
				return wrongType
			}
		}
		return read(x, r, x.text(body))
	}
}

func isMIMEType(own, wanted string) bool {
	own, _, _ = strings.Cut(own, ";")
	wanted, _, _ = strings.Cut(wanted, ";")
	kind, sub, found := strings.Cut(trim(own), "/")
	wantedKind, wantedSub, _ := strings.Cut(trim(wanted), "/")
	return found && (wantedKind == "*" || strings.EqualFold(kind, wantedKind)) && (wantedSub == "*" || strings.EqualFold(sub, wantedSub))
}

// readText is readBytes for text. It hands read a copy of the row without its attachments.
func readText(p *params, read func(x *run, template *row, text string) error) command {
	given, charset := p.has("charset"), p.charset()
	return readBytes(p, func(x *run, r *row, text string) (err error) {
		charset := charset
		if !given {
			name, _ := r.first(attachmentCharset)
			charset, err = charsetNamed(name.Text())
		}
		if charset != nil {
			text, err = charset.NewDecoder().String(text)
		}
		if err != nil {
			return p.exception(err)
		}
		defer x.discard()
		return read(x, x.detach(r), text)
	})
}

// detach is fork without the attachments.
func (x *run) detach(r *row) *row {
	own := x.empty()
	for i := range r.cells {
		if !slices.Contains(attachmentFields, r.cells[i].Name) {
			own.cells = append(own.cells, r.cells[i])
		}
	}
	return own
}

// passText takes a copy of template through next, with text as the only value of a field.
func (x *run) passText(template *row, field, text string, next command) error {
	x.fork(template).set(field, record.Text(text))
	return x.pass(next)
}

// cutLine returns the first line of text, which ends at LF, CR or CRLF.
func cutLine(text string) (line, rest string) {
	const window = 4096 // so that text with no LF is not searched to its end for each CR
	for at := 0; at < len(text); at += window {
		part := text[at:min(at+window, len(text))]
		end := strings.IndexByte(part, '\n')
		if end >= 0 {
			part = part[:end]
		}
		if cr := strings.IndexByte(part, '\r'); cr >= 0 {
			return text[:at+cr], strings.TrimPrefix(text[at+cr+1:], "\n")
		} else if end >= 0 {
			return text[:at+end], text[at+end+1:]
		}
	}
	return text, ""
}

func isComment(line, prefix string) bool { return prefix != "" && strings.HasPrefix(line, prefix) }

// ignoresFirstLine reads that parameter. It is seldom what a user wants.
func (p *params) ignoresFirstLine() bool {
	ignores := p.flag("ignoreFirstLine", false)
	if ignores {
		p.warn("ignoreFirstLine", "ignoreFirstLine applies to each record, as in Flume: one of a single line is dropped whole")
	}
	return ignores
}

func readLine(p *params, next command) command {
	skipsFirst, comment := p.ignoresFirstLine(), p.character("commentPrefix", "")
	return readText(p, func(x *run, template *row, text string) (err error) {
		if skipsFirst {
			_, text = cutLine(text)
		}
		for line := ""; text != "" && err == nil; {
			if line, text = cutLine(text); line != "" && !isComment(line, comment) {
				err = x.passText(template, record.Message, line, next)
			}
		}
		return err
	})
}

func readMultiLine(p *params, next command) command {
	re := p.pattern(p.place("regex"), p.required("regex"), true)
	joinsIf := p.flag("negate", false) != (p.choice("what", "previous", "next") == "previous")
	return readText(p, func(x *run, template *row, text string) error {
		for text != "" {
			var line string
			line, text = cutLine(text)
			lines := append(x.arena.Buffer(), line...)
			for text != "" {
				line, rest := cutLine(text)
				found, err := x.matcher(re).Find(line, 0)
				if err != nil {
					return p.exception(err)
				} else if found != joinsIf {
					break
				}
				lines, text = append(append(lines, '\n'), line...), rest
			}
			if len(lines) == 0 {
				continue
			}
			if err := x.passText(template, record.Message, x.arena.Seal(lines), next); err != nil {
				return err
			}
		}
		return nil
	})
}

func readClob(p *params, next command) command {
	field := p.text("outputField", record.Message)
	return readText(p, func(x *run, template *row, text string) error { return x.passText(template, field, text, next) })
}

func readBlob(p *params, next command) command {
	field := p.text("outputField", attachmentBody)
	return readBytes(p, func(x *run, r *row, body string) error {
		own := x.fork(r)
		own.remove(attachmentBody)
		own.set(field, record.Text(body))
		return x.pass(next)
	})
}
