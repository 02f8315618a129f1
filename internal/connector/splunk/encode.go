package splunk

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/expr"
	"sluice/internal/expr/lang"
	"sluice/record"
)

// A chunk's Dest is lines: the endpoint, and then what all events of a request
// share. For the raw endpoint that is all the metadata. For the other it is the
// index, since Splunk's position for an incorrect index is off by one in practice.
const destSeparator = "\n"

// The positions in metadata.
const (
	index = iota
	host
)

// fixedText returns the value of a template that needs no record, or "".
func fixedText(template component.Template, env component.Env) string {
	e, err := lang.Template(template, &component.Scope{Env: env, Shape: component.Shape{Open: true}})
	if err != nil { // Encoder reports it
		return ""
	}
	if v, fixed := e.Constant(); fixed {
		return v.Text()
	}
	return ""
}

type encoder struct {
	endpoint  string
	format    codec.LineFormat
	metadata  [len(metadata)]*expr.Expr // nil for the default
	perRecord bool                      // some of that depends on the record
	fields    []indexedField
}

type indexedField struct {
	name  string
	value *expr.Expr
}

func (s *sink) Encoder(scope *component.Scope) (component.Encoder, error) {
	o := s.options
	format, err := o.For(scope)
	e, errs := &encoder{endpoint: o.Endpoint, format: format}, []error{err}
	for i, template := range []component.Template{o.Index, o.Host, o.Source, o.Sourcetype} {
		if template != "" {
			e.metadata[i], err = lang.Template(template, scope)
			e.perRecord = e.perRecord || fixedText(template, scope.Env) == ""
			errs = append(errs, component.InOption(err, metadata[i]))
		}
	}
	if s.index != "" {
		e.metadata[index] = expr.Const(record.Value{})
	}
	for _, pair := range o.Fields {
		value, err := lang.Template(component.Template(pair.Value.String()), scope)
		e.fields, errs = append(e.fields, indexedField{pair.Key, value}), append(errs, component.InOption(err, "fields", pair.Key))
	}
	return e, errors.Join(errs...)
}

type described = [len(metadata)]string

// opening is what Encode made of the last record's time and metadata. The next one's are most often the same.
type opening struct {
	chunk  *component.Chunk
	from   *record.Record
	values described
	text   string // an envelope up to its event
}

func (e *encoder) Encode(in []*record.Record, out *component.Chunks) {
	var last opening
	for _, r := range in {
		if err := e.encode(r, &last, out); err != nil {
			out.Fail(r, err)
		}
	}
}

var errBlank = errors.New("the event is blank, and Splunk takes no such event")

func (e *encoder) encode(r *record.Record, last *opening, out *component.Chunks) error {
	err := e.reopen(r, last, out)
	if err != nil {
		return err
	}
	c := last.chunk
	data := append(c.Data, last.text...) //nolint:gocritic // c.Data grows only if all goes well
	if e.endpoint == "raw" || e.format.JSON {
		data, err = e.format.Append(data, r)
	} else {
		var text string
		if text, err = e.format.Text(r, out.Arena); err == nil && text == "" {
			err = errBlank
		}
		data = record.Text(text).AppendJSON(data)
	}
	if err == nil && e.endpoint != "raw" {
		data, err = e.closeEnvelope(data, r, out.Arena)
	}
	if err != nil {
		return err
	}
	c.Data = append(data, '\n') //nolint:gocritic // data is c.Data, and more
	out.End(c, r)
	return nil
}

// reopen makes last fit r.
func (e *encoder) reopen(r *record.Record, last *opening, out *component.Chunks) error {
	sameTime := last.from != nil && r.Time.Equal(last.from.Time)
	if sameTime && !e.perRecord && r.Origin == last.from.Origin && slices.Equal(r.Attributes, last.from.Attributes) {
		return nil
	}
	values, err := e.describe(r, out.Arena)
	if err == nil && (!sameTime || values != last.values) {
		*last, err = e.open(values, r, out)
	}
	return err
}

func (e *encoder) describe(r *record.Record, arena *record.Arena) (described, error) {
	values := described{host: r.Origin.Host}
	for i, template := range e.metadata {
		if template == nil {
			for _, a := range r.Attributes {
				if a.Name == metadata[i] {
					values[i] = a.Value
				}
			}
		} else if v, err := template.Eval(r, arena); err != nil {
			return values, fmt.Errorf("computing %s: %w", metadata[i], err)
		} else if !v.IsNull() {
			values[i] = arena.TextOf(v)
		}
	}
	return values, nil
}

func (e *encoder) open(values described, r *record.Record, out *component.Chunks) (opening, error) {
	shared := values[:index+1]
	if e.endpoint == "raw" {
		shared = values[:]
	}
	dest := append(out.Arena.Buffer(), e.endpoint...)
	for i, value := range shared {
		if strings.Contains(value, destSeparator) {
			return opening{}, fmt.Errorf("the %s cannot hold a line end, as %.60q does", metadata[i], value)
		}
		dest = append(append(dest, destSeparator...), value...)
	}
	o := opening{chunk: out.To(out.Arena.Seal(dest), ""), from: r, values: values}
	if e.endpoint == "raw" {
		return o, nil
	}
	text := append(out.Arena.Buffer(), '{')
	if micros := r.Time.UnixMicro(); micros >= 0 { // Splunk has no earlier times
		text = strconv.AppendInt(append(text, `"time":`...), micros/1e6, 10)
		point := len(text)
		text = append(strconv.AppendInt(text, 1e6+micros%1e6, 10), ',')
		text[point] = '.'
	}
	for i := host; i < len(values); i++ {
		if values[i] != "" {
			text = appendMember(text, metadata[i], record.Text(values[i]))
		}
	}
	o.text = out.Arena.Seal(append(text, `"event":`...))
	return o, nil
}

// appendMember appends a member of a JSON object, and a comma.
func appendMember(dst []byte, name string, v record.Value) []byte {
	return append(v.AppendJSON(append(record.Text(name).AppendJSON(dst), ':')), ',')
}

func (e *encoder) closeEnvelope(dst []byte, r *record.Record, arena *record.Arena) ([]byte, error) {
	start := len(dst)
	for _, f := range e.fields {
		v, err := f.value.Eval(r, arena)
		if err != nil {
			return nil, fmt.Errorf("computing %s: %w", f.name, err)
		}
		if v.IsNull() {
			continue
		}
		if v.Kind() != record.KindList { // indexed fields are flat
			v = record.Text(arena.TextOf(v))
		}
		if len(dst) == start {
			dst = append(dst, `,"fields":{`...)
		}
		dst = appendMember(dst, f.name, v)
	}
	if len(dst) > start {
		dst[len(dst)-1] = '}'
	}
	return append(dst, '}'), nil
}
