package solr

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"sluice/component"
	"sluice/internal/httpclient"
	"sluice/internal/jsontext"
	"sluice/internal/sender"
	"sluice/record"
)

// SinkType is the solr sink.
var SinkType = component.Type[component.SinkOptions]{
	Name:    "solr",
	Summary: "Index records in a Solr collection.",
	Options: func() component.SinkOptions {
		return &SinkOptions{Collection: Collection{Options: httpclient.DefaultOptions()}, Options: sender.DefaultOptions(), CommitWithin: 10 * time.Second, UnknownFields: "fail"}
	},
}

// SinkOptions is the options of the solr sink.
type SinkOptions struct {
	Collection
	CommitWithin  time.Duration `option:"commit_within" help:"How soon Solr must make documents searchable. 0s leaves it to the collection's settings."`
	UnknownFields string        `option:"unknown_fields" choices:"fail,drop" help:"What a field that the schema lacks does: Solr fails its record, or it is left out."`
	UnknownPrefix string        `option:"unknown_prefix" help:"If set, such a field is sent with this before its name, for a dynamic field to take."`
	sender.Options
}

type sink struct {
	collection
	sender *sender.Sender
	query  url.Values

	sanitizes     bool // it must know the schema's fields
	unknownPrefix string
}

// Build implements component.SinkOptions.
func (o *SinkOptions) Build(env component.Env) (component.Sink, error) {
	// A tolerant update chain would otherwise skip bad documents and answer 200.
	query := url.Values{"wt": {"json"}, "omitHeader": {"false"}, "maxErrors": {"0"}}
	if o.CommitWithin > 0 {
		query.Set("commitWithin", strconv.FormatInt(max(1, o.CommitWithin.Milliseconds()), 10))
	}
	c, err := o.build(env)
	return &sink{c, sender.New(o.Options, o.Timeouts), query, o.UnknownFields == "drop" || o.UnknownPrefix != "", o.UnknownPrefix}, err
}

// Open implements component.Sink.
func (s *sink) Open(_ context.Context, ledger component.Ledger) (component.Writer, error) {
	return s.sender.Writer(&updater{sink: s}, ledger), nil
}

// Probe implements component.Prober.
func (s *sink) Probe(ctx context.Context) error {
	defer s.http.Close()
	if _, err := s.key(ctx); err != nil {
		return err
	}
	return s.updateNothing(ctx)
}

func (s *sink) updateNothing(ctx context.Context) error { return s.update(ctx, []byte("[]")) }

func (s *sink) update(ctx context.Context, documents []byte) error {
	reply, err := s.call(ctx, httpclient.Request{
		Method: http.MethodPost, Path: "update", Query: s.query, Body: documents,
		Header: http.Header{"Content-Type": {"application/json"}},
	}, nil)
	if err != nil {
		return err
	}
	var answer struct{ ResponseHeader struct{ Status *int } }
	if json.Unmarshal(reply, &answer) != nil || answer.ResponseHeader.Status == nil || *answer.ResponseHeader.Status != 0 {
		return errNotSolr
	}
	return nil
}

// updater is the sender.Destination of one Writer.
type updater struct {
	*sink
	keyName string
	schema  schemaFields
	parser  jsontext.Parser
	arena   record.Arena
}

func (u *updater) Close() { u.http.Close() }

// Send leaves it to the sender to find a bad document, which Solr does not
// reliably name. Those before it are then stored twice, under the same key.
func (u *updater) Send(ctx context.Context, b sender.Batch) (err error) {
	if u.keyName == "" {
		if u.keyName, err = u.key(ctx); err != nil {
			return err
		}
	}
	if u.sanitizes && time.Since(u.schema.read) > schemaLife {
		if u.schema, err = u.schemaFields(ctx); err != nil {
			return err
		}
	}
	// Not reused: the transport may still be reading it after an early reply.
	body := append(make([]byte, 0, b.Size+len(b.Records)*(len(u.keyName)+8)), '[')
	for _, encoded := range b.Records {
		if body, err = u.appendKeyed(body, encoded); err != nil {
			return sender.Refusal{Err: err}
		}
		body = append(body, ',')
	}
	body[len(body)-1] = ']'
	err = u.update(ctx, body)
	if statusOf(err) == http.StatusBadRequest && len(b.Records) == 1 {
		// Solr also says 400 of some faults of its own. Those need no document to show.
		if err := u.updateNothing(ctx); err != nil {
			return err
		}
	}
	return httpclient.Blame(err)
}

// appendKeyed appends an encoded record's document, with its id if it has no key of its own.
func (u *updater) appendKeyed(dst, encoded []byte) ([]byte, error) {
	id, document, _ := bytes.Cut(encoded, []byte{' '})
	u.arena.Reset()
	v, _, err := u.parser.Parse(record.Borrow(document), &u.arena)
	if err != nil {
		return dst, fmt.Errorf("the record was not encoded for Solr: %w", err)
	}
	if u.schema.names != nil {
		v = u.schema.sanitize(v, u.unknownPrefix, &u.arena)
		document = v.AppendJSON(nil)
	}
	switch key := v.Member(u.keyName); {
	case key.IsNull():
		dst = record.Text(u.keyName).AppendJSON(append(dst, '{'))
		dst = record.Text(record.Borrow(id)).AppendJSON(append(dst, ':'))
		if len(v.Map()) > 0 {
			dst = append(dst, ',')
		}
		return append(dst, document[1:]...), nil
	case key.Kind() == record.KindText && key.Text() == "":
		return record.Map(record.Set(v.Map(), u.keyName, record.Text(record.Borrow(id)))).AppendJSON(dst), nil
	}
	return append(dst, document...), nil
}
