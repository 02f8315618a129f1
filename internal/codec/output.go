package codec

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"sluice/component"
	"sluice/internal/codec/table"
	"sluice/internal/schema"
	"sluice/record"
)

// Output is the options of every sink that writes records in a format of the user's choice.
type Output struct {
	Format         string             `option:"format" choices:"text,json,raw,csv,json_array,xml,avro,parquet,sequence_file,avro_event,header_and_text" help:"By default text for a flow whose steps add no field, and json for any other."`
	Columns        []string           `option:"columns,names" help:"For csv: the fields to write, in order. By default all of them."`
	EscapeFormulas bool               `option:"escape_formulas" help:"For csv: put ' before text that a spreadsheet would run as a formula."`
	XMLRoot        string             `option:"xml_root" help:"For xml: the name of the element around all records."`
	XMLRecord      string             `option:"xml_record" help:"For xml: the name of the element around each record."`
	Schema         component.Document `option:"schema" help:"For avro and parquet: the file's Avro schema, its path, or its name in schemas. By default each file's is inferred from its records."`
	SequenceValue  string             `option:"sequence_value" choices:"bytes,text" help:"For sequence_file: whether values are BytesWritable, the default, or Text."`
	NoNewline      bool               `option:"no_newline" help:"For text in rolled files: put nothing between records."`
	Compression    string             `option:"compression" choices:"none,gzip,snappy,zstd" help:"How rolled files are packed, by default not at all. For avro and parquet: their own codec, by default gzip (deflate) and snappy."`
}

// DefaultOutput returns the options' defaults.
func DefaultOutput() Output {
	return Output{EscapeFormulas: true, XMLRoot: "records", XMLRecord: "record"}
}

// IsTable reports whether the format is binary, and packs its own blocks.
func (o Output) IsTable() bool { return isTable(o.Format) || o.Format == avroEvent }

// IsContainer reports whether the format has an end, so that no file of it can be appended to.
func (o Output) IsContainer() bool {
	return o.IsTable() || o.Format == "xml" || o.Format == "json_array"
}

// Format writes one flow's records. It is safe for concurrent use.
type Format struct {
	Extension string     // of files in this format, with the dot
	Container *Container // or nil

	// begin returns the header of a run of records, and how to append one.
	begin func(in []*record.Record, arena *record.Arena) (string, appendRecord)
}

// appendRecord appends a record and its line end, or its row. On an error it appends nothing.
type appendRecord func(dst []byte, r *record.Record) ([]byte, error)

// For settles the format of the flow that scope describes.
func (o Output) For(scope *component.Scope) (Format, error) {
	switch {
	case o.Format == "" && scope.Shape.IsLine():
		o.Format = "text"
	case o.Format == "":
		o.Format = "json"
	}
	if err := o.checkUnused(); err != nil {
		return Format{}, err
	}
	switch o.Format {
	case "text":
		if !scope.Shape.Open && scope.Shape.Index(record.Message) < 0 {
			return Format{}, component.InOption(errNoMessage, "format")
		}
		if o.NoNewline {
			return newFormat(".log", nil, LineFormat{write: appendMessage}.Append), nil
		}
		return newFormat(".log", nil, appendMessage), nil
	case headerAndText:
		return newFormat(".log", nil, appendHeaderAndText), nil
	case avroEvent:
		return o.avroEvent(scope)
	case sequenceFile:
		return o.sequence(scope)
	case "raw":
		return newFormat(".log", nil, appendRaw), nil
	case "csv":
		return o.csv(scope)
	case "json_array":
		return newFormat(".json", o.container(), appendJSONItem), nil
	case "xml":
		return o.xml()
	case table.Avro, table.Parquet:
		return o.table(scope)
	default:
		return newFormat(".json", nil, appendJSONLine), nil
	}
}

// checkUnused refuses options that the format would ignore.
func (o Output) checkUnused() error {
	var errs []error
	refuse := func(given bool, option, message string) {
		if given {
			errs = append(errs, component.InOption(errors.New(message), option))
		}
	}
	unused := func(name, standard string) bool { return o.Format != "xml" && name != "" && name != standard }
	refuse(o.Format != "csv" && len(o.Columns) > 0, "columns", "columns are for the csv format; elsewhere choose fields with a sql or remove step")
	refuse(o.Format != sequenceFile && o.SequenceValue != "", "sequence_value", "sequence_value is for the sequence_file format")
	refuse(o.Format != "text" && o.NoNewline, "no_newline", "no_newline is for the text format")
	refuse(o.Format != table.Avro && o.Format != table.Parquet && o.Schema != "", "schema", "a schema here is for the avro and parquet formats; elsewhere give it to the step that parses the records")
	refuse(!o.IsTable() && o.Compression == "snappy", "compression", "snappy is for the avro and parquet formats; use gzip or zstd")
	refuse(unused(o.XMLRoot, DefaultOutput().XMLRoot), "xml_root", "xml_root is for the xml format")
	refuse(unused(o.XMLRecord, DefaultOutput().XMLRecord), "xml_record", "xml_record is for the xml format")
	return errors.Join(errs...)
}

func newFormat(extension string, c *Container, f appendRecord) Format {
	header := ""
	if c != nil {
		header = c.header()
	}
	return Format{extension, c, func([]*record.Record, *record.Arena) (string, appendRecord) { return header, f }}
}

func (o Output) container() *Container {
	return &Container{Format: o.Format, Version: table.Version, Compression: o.Compression}
}

func (o Output) xml() (Format, error) {
	check := func(name, option string) error {
		if string(appendElementName(nil, name)) == name {
			return nil
		}
		return component.InOption(fmt.Errorf("%q cannot be an element's name: start with a letter, and go on with letters, digits, dots, - and _", name), option)
	}
	c := o.container()
	c.Root = o.XMLRoot
	return newFormat(".xml", c, func(dst []byte, r *record.Record) ([]byte, error) {
		return append(appendElement(dst, o.XMLRecord, record.Map(r.Fields)), '\n'), nil
	}), errors.Join(check(o.XMLRoot, "xml_root"), check(o.XMLRecord, "xml_record"))
}

func (o Output) table(scope *component.Scope) (Format, error) {
	c, extension := o.container(), "."+o.Format
	if o.Schema == "" {
		if !scope.Shape.Open {
			c.columns = scope.Shape.Fields
		}
		return newFormat(extension, c, func(dst []byte, r *record.Record) ([]byte, error) {
			return table.AppendRow(dst, r.Fields, c.columns), nil
		}), nil
	}
	declared, err := schema.Load(o.Schema, scope.Env)
	if err != nil {
		return Format{}, component.InOption(err, "schema")
	}
	layout, err := table.Declare(declared, o.Format)
	if err != nil {
		return Format{}, component.InOption(err, "schema")
	}
	c.Schema = layout.JSON
	header := c.header()
	return Format{extension, c, func(_ []*record.Record, arena *record.Arena) (string, appendRecord) {
		return header, func(dst []byte, r *record.Record) ([]byte, error) { return layout.AppendRow(dst, r.Fields, arena) }
	}}, nil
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
	return append(appendJSONObject(dst, r), '\n'), nil
}

// appendJSONItem puts the comma first, where an array that streams can leave it out.
func appendJSONItem(dst []byte, r *record.Record) ([]byte, error) {
	return appendJSONObject(append(dst, ",\n"...), r), nil
}

func appendJSONObject(dst []byte, r *record.Record) []byte {
	if r.JSON != "" && utf8.ValidString(r.JSON) {
		return append(dst, r.JSON...)
	}
	return record.Map(r.Fields).AppendJSON(dst)
}
