// Package elasticsearch is the sink for Elasticsearch and OpenSearch.
package elasticsearch

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"sluice/component"
	"sluice/internal/httpclient"
	"sluice/internal/naming"
	"sluice/internal/sender"
	"sluice/internal/timefmt"
)

// SinkType is the elasticsearch sink.
var SinkType = component.Type[component.SinkOptions]{
	Name:    "elasticsearch",
	Summary: "Index records in Elasticsearch or OpenSearch.",
	Options: func() component.SinkOptions {
		return &Options{
			HTTP: httpclient.DefaultOptions(), Batching: sender.DefaultOptions(),
			Timezone: "UTC", TimeField: "@timestamp", Compression: "none",
		}
	},
}

// The shared options have one name in their own packages, and need two here.
type (
	HTTP     = httpclient.Options
	Batching = sender.Options
)

// Options is the options of the elasticsearch sink.
type Options struct {
	HTTP
	APIKey      component.Secret       `option:"api_key" help:"In place of a username and password: the encoded key, or id:key."`
	Index       component.PathTemplate `option:"index,required" help:"The index, alias or data stream, such as web-%Y.%m.%d or logs-${app}."`
	Timezone    string                 `option:"timezone" help:"The zone in which %Y and its kin show _time."`
	TimeField   string                 `option:"time_field" help:"The field that gets _time, unless the record has it. Empty for none."`
	Pipeline    string                 `option:"pipeline" help:"An ingest pipeline for the server to run."`
	Compression string                 `option:"compression" choices:"none,gzip" help:"How requests are packed."`
	Batching
}

type sink struct {
	Options
	http   *httpclient.Client
	sender *sender.Sender
	zone   *time.Location
	index  *naming.Template // for no flow in particular
}

// Build implements component.SinkOptions.
func (o *Options) Build(env component.Env) (component.Sink, error) {
	s := &sink{Options: *o, sender: sender.New(o.Batching, o.Timeouts)}
	var errs [4]error
	s.http, errs[0] = o.HTTP.Build(env)
	s.zone, errs[1] = timefmt.Zone(o.Timezone)
	errs[1] = component.InOption(errs[1], "timezone")
	// Each flow compiles the index again. Any name will do for this one.
	s.index, errs[2] = s.compileIndex(&component.Scope{Env: env, Flow: "flow", Shape: component.Shape{Open: true}})
	switch key := string(o.APIKey); {
	case key == "":
	case o.Username != "" || o.Kerberos.On():
		errs[3] = component.InOption(errors.New("give only one of api_key, username and kerberos"), "api_key")
	case strings.Contains(key, ":"):
		errs[3] = s.http.Authorize("ApiKey", component.Secret(base64.StdEncoding.EncodeToString([]byte(key))))
	default:
		errs[3] = s.http.Authorize("ApiKey", o.APIKey)
	}
	return s, errors.Join(errs[:]...)
}

// Open implements component.Sink.
func (s *sink) Open(_ context.Context, ledger component.Ledger) (component.Writer, error) {
	return s.sender.Writer(&bulk{sink: s}, ledger), nil
}

// Probe implements component.Prober.
func (s *sink) Probe(ctx context.Context) error {
	defer s.http.Close()
	reply, err := s.http.Do(ctx, httpclient.Request{Method: http.MethodGet}, nil)
	var about struct {
		Version struct{ Number, Distribution string }
	}
	switch status := new(httpclient.StatusError); {
	case errors.As(err, &status) && status.Status == http.StatusForbidden && strings.Contains(string(status.Body), "security_exception"):
		// The credentials are good. A user that may only write cannot see the version.
	case err != nil:
		return err
	case json.Unmarshal(reply, &about) != nil || about.Version.Number == "":
		return errors.New("the server answers, but not as Elasticsearch or OpenSearch does; the url should have no path")
	case about.Version.Distribution == "opensearch":
		return nil
	}
	return s.probePrivilege(ctx)
}

// probePrivilege asks what only an Elasticsearch with security can tell, so no answer is no fault.
func (s *sink) probePrivilege(ctx context.Context) error {
	if s.index.HasValues() || strings.Contains(string(s.Index), "_flow") {
		return nil
	}
	index := s.index.Sample(time.Now().In(s.zone))
	reply, err := s.http.Do(ctx, httpclient.Request{
		Method: http.MethodPost, Path: "_security/user/_has_privileges", Header: http.Header{"Content-Type": {"application/json"}},
		Body: fmt.Appendf(nil, `{"index":[{"names":["%s"],"privileges":["create_doc"]}]}`, index),
	}, nil)
	var answer struct {
		Has *bool `json:"has_all_requested"`
	}
	if err == nil && json.Unmarshal(reply, &answer) == nil && answer.Has != nil && !*answer.Has {
		return fmt.Errorf("no permission: the credentials lack the create_doc privilege on %s", index)
	}
	return nil
}
