package group

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"

	"sluice/component"
	"sluice/record"
)

// Which member will take a record is not known until it is delivered, and
// nothing is encoded twice. So the journal holds it as each member encodes it:
// a length, a colon and the bytes, or = for the same bytes as the member before.
//
//	11:first line\n=
//
// A chunk's Dest is the member whose turn it is, which a replay thus keeps to.
// Its Header is headerPrefix and then a JSON list of variants.
const headerPrefix = "group:"

// variant is the chunk in which one member's encoder put a run of records.
type variant struct {
	Member string `json:"member"`
	Type   string `json:"type"`
	Dest   []byte `json:"dest,omitempty"` // bytes, because JSON would mend text that is not UTF-8
	Header []byte `json:"header,omitempty"`
}

type encoder struct {
	*sink
	encoders []component.Encoder
	scratch  sync.Pool // of *[]encoded
}

// encoded is what one member made of a batch, and how far that has been read.
type encoded struct {
	component.Chunks
	places       []place
	next, failed int
	at           place // of the present record
}

type place struct {
	chunk *component.Chunk
	index int
}

// Encoder implements component.Sink.
func (s *sink) Encoder(scope *component.Scope) (component.Encoder, error) {
	e := &encoder{sink: s}
	var errs []error
	for _, m := range s.members {
		inner, err := m.Encoder(scope)
		e.encoders, errs = append(e.encoders, inner), append(errs, component.InOption(err, "members", m.name))
	}
	e.scratch.New = func() any {
		all := make([]encoded, len(s.members))
		for i := range all {
			all[i].Ended = func(c *component.Chunk) { all[i].places = append(all[i].places, place{c, len(c.Ends) - 1}) }
		}
		return &all
	}
	return e, errors.Join(errs...)
}

func (e *encoder) Encode(in []*record.Record, out *component.Chunks) {
	scratch := e.scratch.Get().(*[]encoded)
	defer e.scratch.Put(scratch)
	all := *scratch
	for i := range all {
		m := &all[i]
		m.Reset()
		m.Arena, m.Nonce, m.places, m.next, m.failed, m.at = out.Arena, out.Nonce, m.places[:0], 0, 0, place{}
		e.encoders[i].Encode(in, &m.Chunks)
	}
	var c *component.Chunk
	var dest, header string
	for n, r := range in {
		if n%e.Turn == 0 {
			dest, c = e.whoseTurn(), nil
		}
		moved, err := e.advance(all, r)
		if moved {
			header, c = "", nil
		}
		if err != nil {
			out.Fail(r, err)
			continue
		}
		if header == "" {
			header = e.header(all)
		}
		if c == nil {
			c = out.To(dest, header)
		}
		c.Data = appendVariants(c.Data, all)
		out.End(c, r)
	}
}

func (e *encoder) whoseTurn() string {
	switch n := uint64(len(e.members)); e.Policy {
	case failover:
		return ""
	case random:
		return e.members[rand.N(n)].name
	default:
		return e.members[(e.turns.Add(1)-1)%n].name
	}
}

// advance finds what each member made of r, and reports whether one has put it
// in another chunk than the last. A record fails if any member cannot encode it.
func (e *encoder) advance(all []encoded, r *record.Record) (moved bool, err error) {
	for i := range all {
		m := &all[i]
		if m.failed < len(m.Failed) && m.Failed[m.failed].Record == r {
			err = e.members[i].blame(m.Failed[m.failed].Err)
			m.failed++
			continue
		}
		moved = moved || m.at.chunk != m.places[m.next].chunk
		m.at = m.places[m.next]
		m.next++
	}
	return moved, err
}

func (e *encoder) header(all []encoded) string {
	variants := make([]variant, len(all))
	for i, m := range e.members {
		variants[i] = variant{m.name, m.kind, []byte(all[i].at.chunk.Dest), []byte(all[i].at.chunk.Header)}
	}
	list, _ := json.Marshal(variants) // text and bytes always encode
	return headerPrefix + string(list)
}

func appendVariants(dst []byte, all []encoded) []byte {
	var previous []byte
	for i := range all {
		at := all[i].at
		data := at.chunk.Records(at.index, at.index+1)
		if i > 0 && bytes.Equal(data, previous) {
			dst = append(dst, '=')
		} else {
			dst = append(append(strconv.AppendInt(dst, int64(len(data)), 10), ':'), data...)
		}
		previous = data
	}
	return dst
}

// view returns c as m encoded it or, if m has joined since, as one of its type did. Failing that it returns nil.
func (m *member) view(c *component.Chunk) *component.Chunk {
	list, grouped := strings.CutPrefix(c.Header, headerPrefix)
	if !grouped { // the backlog of a sink that has been made a group
		return &component.Chunk{Dest: c.Dest, Header: c.Header, Data: c.Data, Ends: c.Ends}
	}
	var variants []variant
	if json.Unmarshal([]byte(list), &variants) != nil {
		return nil
	}
	n := slices.IndexFunc(variants, func(v variant) bool { return v.Member == m.name && v.Type == m.kind })
	if n < 0 {
		n = slices.IndexFunc(variants, func(v variant) bool { return v.Type == m.kind })
	}
	if n < 0 {
		return nil
	}
	view := &component.Chunk{
		Dest: string(variants[n].Dest), Header: string(variants[n].Header),
		Data: make([]byte, 0, len(c.Data)), Ends: make([]uint32, 0, len(c.Ends)),
	}
	for i := range c.Ends {
		data, ok := nthVariant(c.Records(i, i+1), n)
		if !ok {
			return nil
		}
		view.Append(data)
	}
	return view
}

func nthVariant(rest []byte, n int) (data []byte, ok bool) {
	for range n + 1 {
		if len(rest) > 0 && rest[0] == '=' {
			rest = rest[1:]
			continue
		}
		digits, after, _ := bytes.Cut(rest, []byte{':'})
		size, err := strconv.Atoi(string(digits))
		if err != nil || size < 0 || size > len(after) {
			return nil, false
		}
		data, rest = after[:size], after[size:]
	}
	return data, true
}
