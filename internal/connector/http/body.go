package http

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"sluice/component"
	"sluice/internal/expr/lang"
	"sluice/record"
)

// body is a template in which a record's values stay values, whatever they hold.
type body struct {
	contentType string
	parts       []bodyPart
}

type bodyPart struct {
	lang.Part
	escape func(dst []byte, v record.Value, arena *record.Arena) []byte
}

func compileBody(template, contentType string, scope *component.Scope) (body, error) {
	parts, err := lang.TemplateParts(template, scope)
	if err != nil {
		return body{}, err
	}
	start := strings.TrimSpace(template)
	switch {
	case contentType != "":
	case strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[") && isJSON(parts):
		contentType = typeJSON
	default:
		contentType = typeText
	}
	b := body{contentType: contentType}
	kind, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	escape, inString := appendText, false
	for _, part := range parts {
		switch {
		case part.Expr == nil:
			inString = endsInString(part.Text, inString)
		case strings.Contains(kind, "json") && inString:
			escape = appendInString
		case strings.Contains(kind, "json"):
			escape = appendJSON
			if part.Expr, err = lang.Template(component.Template(part.Text), scope); err != nil { // which keeps the value's type
				return b, err
			}
		case strings.Contains(kind, "urlencoded"):
			escape = appendInForm
		case strings.Contains(kind, "xml") || strings.Contains(kind, "html"):
			escape = appendInMarkup
		}
		b.parts = append(b.parts, bodyPart{part, escape})
	}
	if strings.HasSuffix(kind, "/json") && !isJSON(parts) {
		return b, errors.New(`the body is not valid JSON; a value goes inside quotes, as in "${message}", or alone, as in {"n": ${count}}. For other text, give its Content-Type in headers`)
	}
	return b, nil
}

// isJSON reports whether a template is JSON, with null for each value.
func isJSON(parts []lang.Part) bool {
	var sample []byte
	for _, part := range parts {
		if part.Expr != nil {
			part.Text = " null"
		}
		sample = append(sample, part.Text...)
	}
	return json.Valid(sample)
}

func endsInString(text string, inString bool) bool {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			inString = !inString
		}
	}
	return inString
}

func (b body) append(dst []byte, r *record.Record, arena *record.Arena) ([]byte, error) {
	for _, part := range b.parts {
		if part.Expr == nil {
			dst = append(dst, part.Text...)
			continue
		}
		v, err := part.Expr.Eval(r, arena)
		if err != nil {
			return nil, fmt.Errorf("computing %s: %w", part.Text, err)
		}
		dst = part.escape(dst, v, arena)
	}
	return dst, nil
}

func textOf(v record.Value, arena *record.Arena) string {
	if v.IsNull() {
		return ""
	}
	return arena.TextOf(v)
}

func appendText(dst []byte, v record.Value, arena *record.Arena) []byte {
	return append(dst, textOf(v, arena)...)
}

func appendJSON(dst []byte, v record.Value, _ *record.Arena) []byte { return v.AppendJSON(dst) }

func appendInString(dst []byte, v record.Value, arena *record.Arena) []byte {
	quoted := record.Text(textOf(v, arena)).AppendJSON(dst)
	return append(quoted[:len(dst)], quoted[len(dst)+1:len(quoted)-1]...)
}

func appendInForm(dst []byte, v record.Value, arena *record.Arena) []byte {
	const hex = "0123456789ABCDEF"
	for _, c := range []byte(textOf(v, arena)) {
		if 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '.' || c == '_' {
			dst = append(dst, c)
		} else {
			dst = append(dst, '%', hex[c>>4], hex[c&15])
		}
	}
	return dst
}

func appendInMarkup(dst []byte, v record.Value, arena *record.Arena) []byte {
	for _, c := range []byte(textOf(v, arena)) {
		switch {
		case strings.IndexByte(`"&'<>`, c) >= 0:
			dst = append(dst, '&', '#', '0'+c/10, '0'+c%10, ';')
		case c < ' ' && c != '\t' && c != '\n' && c != '\r': // XML has no way to write these
			dst = append(dst, "\ufffd"...)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}
