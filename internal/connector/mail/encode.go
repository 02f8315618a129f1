package mail

import (
	"encoding/binary"
	"errors"
	"time"

	"sluice/component"
	"sluice/internal/expr"
	"sluice/internal/expr/lang"
	"sluice/record"
)

// What is longer than this, in bytes, is cut.
const (
	maxSubject = 200
	maxLine    = 4000
)

// alert is one record in the journal: two times in milliseconds, the subject's
// length, the subject and the line. Its text is borrowed from the chunk.
type alert struct {
	arrived, happened time.Time
	subject, line     []byte
}

const alertHead = 8 + 8 + 1

var errForeign = errors.New("the record was not encoded for a mail sink")

func parseAlert(data []byte) (alert, error) {
	if len(data) < alertHead || len(data) < alertHead+int(data[alertHead-1]) {
		return alert{}, errForeign
	}
	at := func(i int) time.Time { return time.UnixMilli(int64(binary.LittleEndian.Uint64(data[i:]))).UTC() }
	end := alertHead + int(data[alertHead-1])
	return alert{at(0), at(8), data[alertHead:end], data[end:]}, nil
}

type encoder struct {
	*sink
	subject *expr.Expr
	lines   bool // no step has parsed the records
}

// Encoder implements component.Sink.
func (s *sink) Encoder(scope *component.Scope) (component.Encoder, error) {
	subject, err := lang.Template(s.Subject, scope)
	return encoder{s, subject, scope.Shape.IsLine()}, component.InOption(err, "subject")
}

func (e encoder) Encode(in []*record.Record, out *component.Chunks) {
	c, now := out.To("", ""), e.now()
	for _, r := range in {
		data := binary.LittleEndian.AppendUint64(c.Data, uint64(now.UnixMilli()))
		data = append(binary.LittleEndian.AppendUint64(data, uint64(r.Time.UnixMilli())), 0)
		start := len(data)
		subject, err := e.subject.Eval(r, out.Arena)
		if err != nil {
			subject = record.Text(string(e.Subject)) // an odd subject is better than no alert
		}
		data = cut(subject.AppendText(data), start, maxSubject)
		data[start-1], start = byte(len(data)-start), len(data)
		if e.lines {
			data = append(data, r.Line()...)
		} else {
			data = record.Map(r.Fields).AppendJSON(data)
		}
		c.Data = cut(data, start, maxLine)
		out.End(c, r)
	}
}

// cut shortens what data has from start on, and shows that it did.
func cut(data []byte, start, limit int) []byte {
	if len(data)-start <= limit {
		return data
	}
	return append(data[:start+limit], "..."...)
}
