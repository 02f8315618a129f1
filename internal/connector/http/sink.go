package http

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/expr/lang"
	"sluice/internal/httpclient"
	"sluice/internal/sender"
	"sluice/record"
)

// SinkType is the http sink.
var SinkType = component.Type[component.SinkOptions]{
	Name:    "http",
	Summary: "Post records in batches, or one at a time to a webhook.",
	Options: func() component.SinkOptions {
		return &SinkOptions{Options: httpclient.DefaultOptions(), batching: sender.DefaultOptions(), Method: "post", Compression: "none"}
	},
}

type batching = sender.Options

// SinkOptions is the options of the http sink.
type SinkOptions struct {
	httpclient.Options
	batching
	Token       component.Secret   `option:"token" help:"Sent as Authorization: Bearer."`
	Method      string             `option:"method" choices:"post,put,patch" help:"The method of each request."`
	Headers     component.Pairs    `option:"headers" help:"Names and values to send with each request."`
	Format      string             `option:"format" choices:"text,json,raw,json_array" help:"By default text for a flow whose steps add no field, and json for any other."`
	Body        component.Template `option:"body" help:"Send one request for each record, with this body. Values are escaped as its Content-Type needs."`
	Compression string             `option:"compression" choices:"none,gzip" help:"How each body is packed."`
}

// A chunk's Dest says how its records make a body, and its Header what type that is.
const (
	asLines = "lines"
	asArray = "array"
	asBody  = "body"
)

const (
	typeText      = "text/plain; charset=utf-8"
	typeJSON      = "application/json"
	typeJSONLines = "application/x-ndjson"
)

// Shorter values of headers are no keys, and hiding them would garble errors.
const minSecret = 12

// Build implements component.SinkOptions.
func (o *SinkOptions) Build(env component.Env) (component.Sink, error) {
	client, err := o.Options.Build(env)
	s, errs := &sink{options: *o, client: client, header: http.Header{}}, []error{err}
	client.HideURLs()
	if o.Token != "" {
		errs = append(errs, client.Authorize("Bearer", o.Token))
	}
	if o.Token != "" && o.Username != "" {
		errs = append(errs, component.InOption(errors.New("give a token or a username, not both"), "token"))
	}
	for _, pair := range o.Headers {
		value, err := headerValue(pair, env)
		s.header.Add(pair.Key, value)
		if last := value[strings.LastIndexByte(value, ' ')+1:]; len(last) >= minSecret && !strings.EqualFold(pair.Key, "Content-Type") {
			client.Hide(last)
		}
		errs = append(errs, component.InOption(err, "headers", pair.Key))
	}
	if o.Body != "" {
		s.options.Batch.Count = 1
		if o.Format != "" {
			errs = append(errs, component.InOption(errors.New("give a body or a format, not both"), "format"))
		}
	}
	s.sender = sender.New(s.options.batching, o.Timeouts)
	return s, errors.Join(errs...)
}

// headerValue never quotes the value, which may be a key.
func headerValue(pair component.Pair, env component.Env) (string, error) {
	parts, err := lang.TemplateParts(pair.Value.String(), &component.Scope{Env: env, Shape: component.Shape{Open: true}})
	value := ""
	for _, part := range parts {
		if value += part.Text; part.Expr != nil {
			err = errors.ErrUnsupported
		}
	}
	switch {
	case err != nil:
		return "", errors.New("a header is the same for every record, so it may hold only ${env:NAME}; write $${ for a literal ${")
	case !httpguts.ValidHeaderFieldName(pair.Key):
		return "", fmt.Errorf("%q cannot be the name of a header", pair.Key)
	case !httpguts.ValidHeaderFieldValue(value):
		return "", errors.New("a header cannot hold a line end or another control character")
	}
	return value, nil
}

type sink struct {
	options SinkOptions
	client  *httpclient.Client
	header  http.Header
	sender  *sender.Sender
}

func (s *sink) Encoder(scope *component.Scope) (component.Encoder, error) {
	o := s.options
	if o.Body != "" {
		b, err := compileBody(string(o.Body), s.header.Get("Content-Type"), scope)
		return encoder{asBody, b.contentType, b.append}, component.InOption(err, "body")
	}
	e := encoder{layout: asLines, contentType: typeText}
	format, err := codec.Line{Format: strings.TrimSuffix(o.Format, "_array")}.For(scope)
	e.write = func(dst []byte, r *record.Record, _ *record.Arena) ([]byte, error) { return format.Append(dst, r) }
	switch {
	case o.Format == "json_array":
		e.layout, e.contentType = asArray, typeJSON
	case format.JSON && o.Batch.Count == 1:
		e.layout, e.contentType = asBody, typeJSON
	case format.JSON:
		e.contentType = typeJSONLines
	default:
		e.write = func(dst []byte, r *record.Record, _ *record.Arena) ([]byte, error) {
			data, err := format.Append(dst, r)
			if err == nil && bytes.IndexByte(data[len(dst):], '\n') >= 0 {
				err = errSeveralLines
			}
			return data, err
		}
	}
	return e, err
}

var errSeveralLines = errors.New("the record has several lines, and would arrive as several records; set `format: json`")

type encoder struct {
	layout, contentType string
	write               func([]byte, *record.Record, *record.Arena) ([]byte, error)
}

func (e encoder) Encode(in []*record.Record, out *component.Chunks) {
	c := out.To(e.layout, e.contentType)
	for _, r := range in {
		if data, err := e.write(c.Data, r, out.Arena); err != nil {
			out.Fail(r, err)
		} else {
			c.Data = data
			out.End(c, r)
		}
	}
}

func (s *sink) Open(_ context.Context, ledger component.Ledger) (component.Writer, error) {
	return s.sender.Writer(&destination{sink: s}, ledger), nil
}

// Probe sends HEAD. Many servers have no such method, so a refusal counts only if any request would meet it.
func (s *sink) Probe(ctx context.Context) error {
	defer s.client.Close()
	_, err := s.client.Do(ctx, httpclient.Request{Method: http.MethodHead, Header: s.header}, nil)
	status := new(httpclient.StatusError)
	if !errors.As(err, &status) {
		return err
	}
	switch code := status.Status; {
	case code == http.StatusBadRequest: // a reply to HEAD has no body to say why
		_, err = s.client.Do(ctx, httpclient.Request{Method: http.MethodOptions, Header: s.header}, nil)
		if errors.As(err, &status) && status.NeedsTLS {
			return err
		}
	case code/100 == 3, code == http.StatusUnauthorized, code == http.StatusForbidden, code >= 500 && code != http.StatusNotImplemented:
		return err
	}
	return nil
}

type destination struct {
	*sink
	body []byte
}

func (d *destination) Send(ctx context.Context, b sender.Batch) error {
	body := d.body[:0]
	switch b.Dest {
	case asBody:
		if len(b.Records) > 1 { // encoded under an earlier config; this has them parted
			return sender.Refusal{Err: errors.New("each of these is a request of its own")}
		}
		body = append(body, b.Records[0]...)
	case asArray:
		for _, r := range b.Records {
			body = append(append(body, ','), r...)
		}
		body[0] = '['
		body = append(body, ']')
	default:
		for _, r := range b.Records {
			body = append(append(body, r...), '\n')
		}
	}
	header := d.header.Clone()
	header.Set("Content-Type", cmp.Or(header.Get("Content-Type"), b.Header))
	request := httpclient.Request{Method: strings.ToUpper(d.options.Method), Header: header, Body: body, Gzip: d.options.Compression == "gzip"}
	_, err := d.client.Do(ctx, request, nil)
	if d.body = body; err != nil {
		d.body = nil // after an early refusal, the transport may still be reading it
	}
	return httpclient.Blame(err)
}

func (d *destination) Close() { d.client.Close() }
