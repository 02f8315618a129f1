package codec

import (
	"errors"
	"unicode/utf8"

	"sluice/component"
	"sluice/record"
)

// Output is the options of every sink that writes records in a format of the user's choice.
type Output struct {
	Format         string   `option:"format" choices:"text,json,raw,csv" help:"By default text for a flow whose steps add no field, and json for any other."`
	Columns        []string `option:"columns,names" help:"For csv: the fields to write, in order. By default all of them."`
	EscapeFormulas bool     `option:"escape_formulas" help:"For csv: put ' before text that a spreadsheet would run as a formula."`
}

// DefaultOutput returns the options' defaults.
func DefaultOutput() Output { return Output{EscapeFormulas: true} }

// Format writes one flow's records. It is safe for concurrent use.
type Format struct {
	Extension string // of files in this format, with the dot

	// begin returns the header of a run of records, and how to append one.
	begin func(in []*record.Record, arena *record.Arena) (string, appendRecord)
}

// appendRecord appends a record and its line end. On an error it appends nothing.
type appendRecord func(dst []byte, r *record.Record) ([]byte, error)

// For settles the format of the flow that scope describes.
func (o Output) For(scope *component.Scope) (Format, error) {
	name := o.Format
	switch {
	case name == "" && scope.Shape.IsLine():
		name = "text"
	case name == "":
		name = "json"
	}
	if name != "csv" && len(o.Columns) > 0 {
		return Format{}, component.InOption(errors.New("columns are for the csv format; elsewhere choose fields with a sql or remove step"), "columns")
	}
	switch name {
	case "text":
		if !scope.Shape.Open && scope.Shape.Index(record.Message) < 0 {
			return Format{}, component.InOption(errNoMessage, "format")
		}
		return headless(".log", appendMessage), nil
	case "raw":
		return headless(".log", appendRaw), nil
	case "csv":
		return o.csv(scope)
	default:
		return headless(".json", appendJSONLine), nil
	}
}

func headless(extension string, f appendRecord) Format {
	return Format{extension, func([]*record.Record, *record.Arena) (string, appendRecord) { return "", f }}
}

// Destination appends the place that a record goes to.
type Destination func(dst []byte, r *record.Record, arena *record.Arena) ([]byte, error)

// Encoder returns an encoder that sends every record to dest, or, if where is
// not nil, each to the place that where gives.
func (f Format) Encoder(dest string, where Destination) component.Encoder {
	return encoder{f, dest, where}
}

type encoder struct {
	Format
	dest  string
	where Destination
}

func (e encoder) Encode(in []*record.Record, out *component.Chunks) {
	header, write := e.begin(in, out.Arena)
	var c *component.Chunk
	var dest []byte
	var err error
	if e.where == nil {
		c = out.To(e.dest, header)
	}
	for _, r := range in {
		if e.where != nil {
			if dest, err = e.where(dest[:0], r, out.Arena); err != nil {
				out.Fail(r, err)
				continue
			}
			if c == nil || c.Dest != string(dest) {
				c = out.To(out.Arena.Seal(append(out.Arena.Buffer(), dest...)), header)
			}
		}
		if c.Data, err = write(c.Data, r); err != nil {
			out.Fail(r, err)
			continue
		}
		out.End(c, r)
	}
}

var errNoMessage = errors.New(`the text format writes the field "message", and parsing has replaced that; use raw for the original line, or json`)

func appendMessage(dst []byte, r *record.Record) ([]byte, error) {
	i := record.Index(r.Fields, record.Message)
	if i < 0 {
		return dst, errNoMessage
	}
	if v := r.Fields[i].Value; v.Kind() == record.KindText {
		dst = append(dst, v.Text()...)
	} else {
		dst = v.AppendText(dst)
	}
	return append(dst, '\n'), nil
}

func appendRaw(dst []byte, r *record.Record) ([]byte, error) {
	return append(append(dst, r.Raw...), '\n'), nil
}

func appendJSONLine(dst []byte, r *record.Record) ([]byte, error) {
	if r.JSON != "" && utf8.ValidString(r.JSON) {
		return append(append(dst, r.JSON...), '\n'), nil
	}
	return append(record.Map(r.Fields).AppendJSON(dst), '\n'), nil
}
