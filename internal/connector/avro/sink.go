package avro

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"slices"
	"sync/atomic"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/flumeevent"
	"sluice/internal/secure"
	"sluice/internal/sender"
	"sluice/record"
)

// SinkType is the flume_avro sink.
var SinkType = component.Type[component.SinkOptions]{
	Name:    "flume_avro",
	Summary: "Send events to Flume's Avro source, or to another Sluice.",
	Options: func() component.SinkOptions {
		o := &SinkOptions{Packing: Packing{"none"}, Options: sender.DefaultOptions(), Timeouts: sender.DefaultTimeouts()}
		o.Batch.Count = 100 // the most that Flume's memory channel takes by default
		return o
	},
}

// SinkOptions is the options of the flume_avro sink.
type SinkOptions struct {
	Server string `option:"server,required" help:"The receiver, as HOST:PORT."`
	Packing
	TLS secure.TLS `option:"tls" help:"Connect with TLS."`
	codec.Line
	sender.Options
	sender.Timeouts
}

type sink struct {
	SinkOptions
	tls *tls.Config // or nil

	// Each record is stored with the id and a number, so that it keeps them wherever its
	// queue is moved. The id is new at each load, so the two never name another
	// record, even if the data directory is restored or cloned.
	id      string
	numbers atomic.Int64

	// These outlive a writer.
	taken     map[string]*ranges // by sender: acknowledged before a failure, and not to be sent again
	layerings []layering         // in the order to try
}

// Build implements component.SinkOptions.
func (o *SinkOptions) Build(env component.Env) (component.Sink, error) {
	s := &sink{SinkOptions: *o, id: rand.Text()[:senderLength], taken: map[string]*ranges{}}
	host, _, serverErr := sender.SplitServer(o.Server)
	var tlsErr error
	if o.TLS.On() {
		s.tls, tlsErr = o.TLS.Pinning(env, host)
	}
	s.layerings = s.possibleLayerings()
	return s, errors.Join(serverErr, tlsErr, o.CheckTimeout())
}

// Probe implements component.Prober.
func (s *sink) Probe(ctx context.Context) error {
	c, err := s.connect(ctx)
	if err == nil {
		c.close()
	}
	return err
}

func (s *sink) Open(_ context.Context, ledger component.Ledger) (component.Writer, error) {
	return &writer{sink: s, ledger: ledger}, nil
}

// A chunk has this Dest, and the sink's id as its Header. A record is its number and an AvroFlumeEvent.
const (
	chunkDest  = "flume_avro"
	numberSize = 8
)

func numberOf(record []byte) int64 { return int64(binary.LittleEndian.Uint64(record)) }

type encoder struct {
	*sink
	flow   string
	format codec.LineFormat
}

func (s *sink) Encoder(scope *component.Scope) (component.Encoder, error) {
	format, err := s.For(scope)
	return &encoder{s, scope.Flow, format}, err
}

func (e *encoder) Encode(in []*record.Record, out *component.Chunks) {
	c, ids := out.To(chunkDest, e.id), out.IDs(e.flow)
	var space [16]record.Attribute
	copied := space[:0]
	first := e.numbers.Add(int64(len(in))) - int64(len(in))
	for n, r := range in {
		body, err := e.format.Text(r, out.Arena)
		if err == nil && len(r.Attributes) > flumeevent.MaxHeaders {
			err = flumeevent.ErrHeaders
		}
		if err != nil {
			out.Fail(r, err)
			continue
		}
		headers := r.Attributes
		// Records that were made from one must not arrive with one id, or a later sink keeps only one.
		if i := slices.IndexFunc(headers, func(a record.Attribute) bool { return a.Name == component.IDAttribute }); i >= 0 {
			copied = append(copied[:0], headers...)
			headers, copied[i].Value = copied, out.Arena.Seal(ids.Append(out.Arena.Buffer(), r))
		}
		c.Data = flumeevent.AppendAvro(binary.LittleEndian.AppendUint64(c.Data, uint64(first)+uint64(n)), headers, body)
		out.End(c, r)
	}
}
