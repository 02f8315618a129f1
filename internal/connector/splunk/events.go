package splunk

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"sluice/component"
	"sluice/internal/listen"
	"sluice/internal/timefmt"
	"sluice/record"
)

// maxAttributes bounds the indexed fields of one event, each of which is compared with the others.
const maxAttributes = 1000

// Error lets a code end the reading of an envelope.
func (c code) Error() string {
	_, text := c.describe()
	return text
}

// readEvents replaces a batch's body, which is envelopes one after another or
// in an array, with their events. It stops at the first that is bad.
func readEvents(b *record.Batch) code {
	body := b.Data
	r := envelopeReader{batch: b, out: body[:0]}
	d := jx.GetDecoder()
	defer jx.PutDecoder(d)
	d.ResetBytes(body)
	var err error
	for err == nil && d.Next() != jx.Invalid {
		if d.Next() == jx.Array {
			err = d.Arr(r.read)
		} else {
			err = r.read(d)
		}
	}
	b.Data = r.out
	c := invalidFormat
	if err == nil && errors.Is(d.Skip(), io.EOF) {
		return success
	}
	errors.As(err, &c)
	return c
}

type envelopeReader struct {
	batch *record.Batch
	out   []byte // over the body: an event is shorter than its envelope, so it never overtakes the reading

	// Of the envelope that is being read.
	event      []byte
	hasEvent   bool
	time       time.Time
	attributes []record.Attribute

	previous []record.Attribute // most often the same, and then shared
}

func (r *envelopeReader) read(d *jx.Decoder) error {
	r.hasEvent, r.time, r.attributes = false, time.Time{}, append(r.attributes[:0], r.batch.Attributes...)
	switch err := d.ObjBytes(r.member); {
	case err != nil:
		return err
	case !r.hasEvent:
		return eventRequired
	case len(r.event) == 0:
		return eventBlank
	}
	if !slices.Equal(r.attributes, r.previous) {
		r.previous = slices.Clone(r.attributes)
	}
	r.out = append(r.out, r.event...)
	r.batch.Add(len(r.out)-len(r.event), len(r.out))
	r.batch.Describe(record.Detail{Attributes: r.previous, Time: r.time})
	return nil
}

func (r *envelopeReader) member(d *jx.Decoder, key []byte) error {
	switch name := string(key); {
	case name == "event":
		event, err := readText(d)
		r.event, r.hasEvent = append(r.event[:0], event...), true
		return err
	case name == "time":
		text, err := readText(d)
		var ok bool
		if r.time, ok = readTime(string(text)); !ok {
			return invalidFormat
		}
		return err
	case name == "fields" && d.Next() == jx.Object:
		return d.ObjBytes(r.field)
	case name == "fields" && d.Next() != jx.Null:
		return badFields
	case slices.Contains(metadata[:], name):
		return r.attribute(d, key)
	}
	return d.Skip()
}

func (r *envelopeReader) field(d *jx.Decoder, key []byte) error {
	switch {
	case d.Next() == jx.Object || len(r.attributes) >= maxAttributes:
		return badFields
	case string(key) == listen.PeerAttribute || string(key) == component.IDAttribute: // not the sender's to say
		return r.attribute(d, append([]byte("field_"), key...))
	}
	return r.attribute(d, key)
}

func (r *envelopeReader) attribute(d *jx.Decoder, name []byte) error {
	value, err := readText(d)
	if len(value) == 0 {
		return err
	}
	i := slices.IndexFunc(r.attributes, func(a record.Attribute) bool { return a.Name == string(name) })
	if i < 0 {
		i, r.attributes = len(r.attributes), append(r.attributes, record.Attribute{})
	}
	if i < len(r.previous) && r.previous[i].Name == string(name) && r.previous[i].Value == string(value) {
		r.attributes[i] = r.previous[i]
	} else {
		r.attributes[i] = record.Attribute{Name: string(name), Value: string(value)}
	}
	return err
}

// readText returns a string's text, nothing for null, and any other value as one line of JSON.
func readText(d *jx.Decoder) ([]byte, error) {
	switch d.Next() {
	case jx.String:
		return d.StrBytes()
	case jx.Null:
		return nil, d.Null()
	}
	raw, err := d.Raw()
	if raw = bytes.TrimSpace(raw); err != nil || bytes.IndexByte(raw, '\n') < 0 {
		return raw, err
	}
	var line bytes.Buffer
	err = json.Compact(&line, raw)
	return line.Bytes(), err
}

// readTime reads seconds since 1970, or a smaller unit if there are too many to
// be seconds. No text is the zero time.
func readTime(text string) (time.Time, bool) {
	if text == "" {
		return time.Time{}, true
	}
	if t, err := timefmt.Auto(text, timefmt.Defaults{}); err == nil {
		return t, true
	}
	// Early times, and those with an exponent.
	seconds, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(seconds >= 0 && seconds < 1e11) {
		return time.Time{}, false
	}
	return time.UnixMicro(int64(seconds*1e6 + 0.5)).UTC(), true
}
