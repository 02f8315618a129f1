package splunk

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/httpclient"
	"sluice/internal/secure"
	"sluice/internal/sender"
)

// SinkType is the splunk_hec sink.
var SinkType = component.Type[component.SinkOptions]{
	Name:    "splunk_hec",
	Summary: "Send events to Splunk's HTTP Event Collector.",
	Options: func() component.SinkOptions {
		o := &SinkOptions{Options: sender.DefaultOptions(), Timeouts: sender.DefaultTimeouts(), Endpoint: "event", Compression: "none", AckTimeout: 2 * time.Minute}
		o.Batch.Size = 750_000 // some collectors take no more than 800,000
		return o
	},
}

// SinkOptions is the options of the splunk_hec sink.
type SinkOptions struct {
	URL        []string           `option:"url,required" help:"The collector, such as https://splunk:8088. Of several, the next is used when one fails."`
	Token      component.Secret   `option:"token,required" help:"The collector's token."`
	TLS        secure.TLS         `option:"tls" help:"Settings for https."`
	Endpoint   string             `option:"endpoint" choices:"event,raw" help:"With raw, Splunk itself breaks the text into events and finds their times."`
	Index      component.Template `option:"index" help:"By default the record's attribute of this name, or the token's."`
	Host       component.Template `option:"host" help:"By default the record's attribute of this name, or _host."`
	Source     component.Template `option:"source" help:"By default the record's attribute of this name, or the token's."`
	Sourcetype component.Template `option:"sourcetype" help:"By default the record's attribute of this name, or the token's."`
	Fields     component.Pairs    `option:"fields" help:"For the event endpoint: indexed fields, whose values may hold ${...}."`
	codec.Line
	Compression string        `option:"compression" choices:"none,gzip" help:"How each request is packed."`
	AckTimeout  time.Duration `option:"ack_timeout" help:"If the token has indexer acknowledgement: how long to wait for it before sending again."`
	Cleartext   bool          `option:"allow_cleartext_password" help:"Allow the token over http:// to another host."`
	sender.Options
	sender.Timeouts
}

// Build implements component.SinkOptions.
func (o *SinkOptions) Build(env component.Env) (component.Sink, error) {
	http := httpclient.Options{URL: slices.Clone(o.URL), TLS: o.TLS, Cleartext: o.Cleartext, Timeouts: o.Timeouts}
	var errs []error
	for i, text := range o.URL {
		// People paste a URL with the endpoint in it as often as one without.
		base, endpoint, _ := strings.Cut(text, collectorPath)
		if http.URL[i] = base; strings.Contains(endpoint, "?") || strings.HasPrefix(endpoint, "/raw") && o.Endpoint != "raw" {
			errs = append(errs, component.InOption(errors.New("end the URL after the port, and say the rest with the options endpoint, index, source and sourcetype"), "url", i))
		}
	}
	client, err := http.Build(env)
	errs = append(errs, client.Authorize("Splunk", o.Token))
	if o.Endpoint == "raw" && len(o.Fields) > 0 {
		errs = append(errs, component.InOption(errors.New("the raw endpoint takes no fields"), "fields"))
	}
	s := &sink{options: *o, client: client, sender: sender.New(o.Options, o.Timeouts), index: fixedText(o.Index, env)}
	return s, errors.Join(append(errs, err)...)
}

type sink struct {
	options SinkOptions
	client  *httpclient.Client
	sender  *sender.Sender

	// The index, if it is the same for every record. It is added when they are
	// sent, so that correcting it in the config helps those that wait.
	index string

	// The last request that was taken showed that the token has no indexer acknowledgement.
	unacknowledging bool
}

func (s *sink) Open(_ context.Context, ledger component.Ledger) (component.Writer, error) {
	return s.sender.Writer(s.connect(), ledger), nil
}

// connect starts a new channel, so that no id of an earlier one can be mistaken for its own.
func (s *sink) connect() *destination { return &destination{sink: s, channel: uuid.NewString()} }

// Probe posts nothing, which a collector objects to only once it has accepted the token.
func (s *sink) Probe(ctx context.Context) error {
	d := s.connect()
	defer d.Close()
	answer, err := d.post(ctx, "event", url.Values{}, nil)
	if answer.Code == noData {
		return nil
	}
	return err
}
