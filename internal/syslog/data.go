package syslog

import (
	"fmt"
	"strings"

	"sluice/record"
)

// maxParts bounds the elements and parameters of one message, each of which is
// compared with those before it.
const maxParts = 2000

var errTooManyParts = fmt.Errorf("the structured data has more than %d elements and parameters", maxParts)

func badData(at string) error {
	return fmt.Errorf(`expected structured data such as [id name="value"], or -, and it goes wrong at %.30q`, at)
}

// parseData reads the elements that s starts with. A parameter that is repeated
// becomes a list, and elements with one id become one.
func parseData(s string, arena *record.Arena) (elements []record.Field, rest string, err error) {
	if !strings.HasPrefix(s, "[") {
		return nil, s, badData(s)
	}
	for parts := 0; strings.HasPrefix(s, "["); s = s[1:] {
		end := strings.IndexAny(s, " ]")
		if end < 2 {
			return nil, s, badData(s)
		}
		id := s[1:end]
		at := record.IndexExact(elements, id)
		if at < 0 {
			at, elements = len(elements), append(roomForOne(elements, arena), record.Field{Name: id})
		}
		params := elements[at].Value.Map()
		for s = s[end:]; ; {
			if parts++; parts > maxParts {
				return nil, s, errTooManyParts
			}
			if s = strings.TrimLeft(s, " "); strings.HasPrefix(s, "]") {
				break
			}
			name, quoted, _ := strings.Cut(s, `="`)
			value, after, closed := unquote(quoted, arena)
			if !closed || name == "" || strings.ContainsAny(name, ` ]"`) {
				return nil, s, badData(s)
			}
			params, s = addParam(params, name, value, arena), after
		}
		elements[at].Value = record.Map(params)
	}
	return elements, s, nil
}

func roomForOne(fields []record.Field, arena *record.Arena) []record.Field {
	if len(fields) < cap(fields) {
		return fields
	}
	return append(arena.Fields(max(4, 2*len(fields))), fields...)
}

func addParam(params []record.Field, name, value string, arena *record.Arena) []record.Field {
	i := record.IndexExact(params, name)
	if i < 0 {
		return append(roomForOne(params, arena), record.Field{Name: name, Value: record.Text(value)})
	}
	before := params[i].Value.List()
	list := append(arena.Values(len(before)+2), before...)
	if len(before) == 0 {
		list = append(list, params[i].Value)
	}
	params[i].Value = record.List(append(list, record.Text(value)))
	return params
}

// escaped holds what a backslash escapes in a value. Before anything else it stands for itself.
const escaped = `"\]`

// unquote reads a value up to its closing quote.
func unquote(s string, arena *record.Arena) (value, rest string, closed bool) {
	if end := strings.IndexByte(s, '"'); end >= 0 && strings.IndexByte(s[:end], '\\') < 0 {
		return s[:end], s[end+1:], true
	}
	buf := arena.Buffer()
	for i := 0; i < len(s); i++ {
		if s[i] == '"' {
			return arena.Seal(buf), s[i+1:], true
		}
		if s[i] == '\\' && i+1 < len(s) && strings.IndexByte(escaped, s[i+1]) >= 0 {
			i++
		}
		buf = append(buf, s[i])
	}
	return "", "", false
}

func appendData(dst []byte, elements []record.Field, arena *record.Arena) []byte {
	if len(elements) == 0 {
		return append(dst, '-')
	}
	for _, element := range elements {
		dst = appendWord(append(dst, '['), element.Name, maxName, `=]"`)
		for _, param := range element.Value.Map() {
			if param.Value.Kind() != record.KindList {
				dst = appendParam(dst, param.Name, arena.TextOf(param.Value))
			}
			for _, item := range param.Value.List() {
				dst = appendParam(dst, param.Name, arena.TextOf(item))
			}
		}
		dst = append(dst, ']')
	}
	return dst
}

func appendParam(dst []byte, name, value string) []byte {
	dst = append(appendWord(append(dst, ' '), name, maxName, `=]"`), `="`...)
	for i := range len(value) {
		if strings.IndexByte(escaped, value[i]) >= 0 {
			dst = append(dst, '\\')
		}
		dst = append(dst, value[i])
	}
	return append(dst, '"')
}
