// Package http is the source that takes records by POST, and the sink that posts them.
package http

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/listen"
	"sluice/record"
)

// SourceType is the http source.
var SourceType = component.Type[component.SourceOptions]{
	Name:    "http",
	Summary: "Take lines or JSON by HTTP POST, and answer once they are stored.",
	Options: func() component.SourceOptions {
		return &SourceOptions{HTTPOptions: listen.DefaultHTTPOptions(), Framing: codec.DefaultFraming(), Envelope: "none"}
	},
}

// SourceOptions is the options of the http source.
type SourceOptions struct {
	listen.HTTPOptions
	codec.Framing
	Envelope string `option:"envelope" choices:"none,flume_json" help:"With flume_json a request is a JSON list of {headers, body}, and each is a record with just those attributes."`
}

// pathAttribute holds the path that a record was posted to.
const pathAttribute = "http_path"

// Build implements component.SourceOptions.
func (o *SourceOptions) Build(env component.Env) (component.Source, error) {
	server, err := o.HTTPOptions.Build(env)
	framer, framingErr := o.BuildForNetwork(env)
	env.Records = "json"
	jsonFramer, _ := o.BuildForNetwork(env) // its errors are the same
	return &source{server, framer, jsonFramer, o.Envelope == "flume_json"}, errors.Join(err, framingErr)
}

type source struct {
	*listen.HTTP
	framer     *codec.Framer
	jsonFramer *codec.Framer // for a body that says it is JSON
	wrapped    bool
}

func (*source) Shape() component.Shape { return listen.Shape() }

func (s *source) Run(ctx context.Context, in component.Intake) error {
	return s.Serve(ctx, in, func(r *listen.Request) {
		why := s.take(r)
		if why == nil {
			return
		}
		if r.Refuse(why); why.Status == http.StatusUnauthorized {
			r.Reply.Header().Set("WWW-Authenticate", "Bearer")
		}
		http.Error(r.Reply, why.Reason, why.Status)
	})
}

func (s *source) take(r *listen.Request) *listen.Refusal {
	if r.Method == http.MethodGet && r.URL.Path == "/health" {
		if !r.Ready() {
			return listen.Busy
		}
		return nil
	}
	if why := r.Authorize("Bearer"); why != nil || r.Method == http.MethodHead {
		return why
	}
	b, why := r.Read()
	if why != nil {
		return why
	}
	if s.wrapped {
		if why := unwrap(b, r.Header.Get("Content-Type")); why != nil {
			return why
		}
		return r.Store(b)
	}
	b.Attributes = append(b.Attributes, record.Attribute{Name: pathAttribute, Value: r.URL.Path})
	framer := s.framer
	if strings.HasPrefix(strings.ToLower(r.Header.Get("Content-Type")), typeJSON) {
		framer = s.jsonFramer
	}
	framer.Frame(b, 0, new(codec.FrameState), codec.Final)
	return r.Store(b)
}
