package elasticsearch

import (
	"errors"
	"time"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/naming"
	"sluice/record"
)

// encoder makes of each record the two lines of a bulk request. The action is
// always create: it is all that a data stream takes, and with a stable id it
// makes a repeat harmless.
//
// An index that all records share is the chunk's Dest. Any other is in the
// action, so that one request can serve many.
type encoder struct {
	flow      string
	json      codec.LineFormat
	dest      string
	index     *naming.Template // if there is no dest
	timeField string
	timeKey   []byte // timeField in JSON
}

// Encoder implements component.Sink.
func (s *sink) Encoder(scope *component.Scope) (component.Encoder, error) {
	index, indexErr := s.compileIndex(scope)
	json, formatErr := codec.Line{Format: "json"}.For(scope)
	if err := errors.Join(indexErr, formatErr); err != nil {
		return nil, err
	}
	e := &encoder{flow: scope.Flow, json: json, index: index, timeField: s.TimeField, timeKey: record.Text(s.TimeField).AppendJSON(nil)}
	if !index.PerRecord() {
		e.dest, e.index = index.Sample(time.Time{}), nil
	}
	return e, nil
}

func (e *encoder) Encode(in []*record.Record, out *component.Chunks) {
	c, ids := out.To(e.dest, ""), out.IDs(e.flow)
	hasValues := e.index != nil && e.index.HasValues()
	// Neighbours often share their time, so what is made of it is copied from the last.
	var last time.Time
	var index, stamp []byte
	for _, r := range in {
		if !r.Time.Equal(last) {
			last, index, stamp = r.Time, nil, nil
		}
		data := append(ids.Append(append(c.Data, `{"create":{"_id":"`...), r), '"')
		var err error
		if e.index != nil {
			data = append(data, `,"_index":"`...)
			start := len(data)
			if index != nil && !hasValues {
				data = append(data, index...)
			} else if data, err = e.index.Append(data, r, out.Arena); err == nil && len(data)-start > maxIndex {
				err = errTooLong
			}
			data, index = append(data, '"'), data[start:]
		}
		if err == nil {
			data, err = e.json.Append(append(data, "}}\n"...), r)
		}
		if err != nil {
			index = nil
			out.Fail(r, err)
			continue
		}
		if e.timeField != "" && record.IndexExact(r.Fields, e.timeField) < 0 {
			data = reopen(data, len(r.Fields) > 0)
			start := len(data)
			if stamp != nil {
				data = append(data, stamp...)
			} else {
				data = append(record.Time(r.Time).AppendJSON(append(append(data, e.timeKey...), ':')), '}')
			}
			stamp = data[start:]
		}
		data = append(data, '\n')
		c.Data = data
		out.End(c, r)
	}
}

// reopen makes the JSON object at the end of data ready for one more member.
func reopen(data []byte, hasMembers bool) []byte {
	end := len(data) - 1
	for data[end] != '}' {
		end--
	}
	if hasMembers {
		return append(data[:end], ',')
	}
	return data[:end]
}
