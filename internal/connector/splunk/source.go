package splunk

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/listen"
	"sluice/record"
)

// SourceType is the splunk_hec source.
var SourceType = component.Type[component.SourceOptions]{
	Name:    "splunk_hec",
	Summary: "Take events from senders that are set up for Splunk's HTTP Event Collector.",
	Options: func() component.SourceOptions {
		return &SourceOptions{listen.DefaultHTTPOptions(), codec.DefaultFraming()}
	},
}

// SourceOptions is the options of the splunk_hec source. The framing is that of the raw endpoint.
type SourceOptions struct {
	listen.HTTPOptions
	codec.Framing
}

// Build implements component.SourceOptions.
func (o *SourceOptions) Build(env component.Env) (component.Source, error) {
	server, err := o.HTTPOptions.Build(env)
	framer, framingErr := o.BuildForNetwork(env)
	return &source{HTTP: server, framer: framer}, errors.Join(err, framingErr)
}

type source struct {
	*listen.HTTP
	framer *codec.Framer

	// An id is given out only after the commit, so every one that a sender has
	// is acknowledged, and nothing need be remembered of it or of its channel.
	lastAck atomic.Uint64
}

func (*source) Shape() component.Shape { return listen.Shape() }

func (s *source) Run(ctx context.Context, in component.Intake) error {
	// Counting on from the clock keeps ids apart from those of earlier runs.
	s.lastAck.Store(uint64(time.Now().UnixMicro()))
	return s.Serve(ctx, in, s.handle)
}

func (s *source) handle(r *listen.Request) {
	endpoint, ours := strings.CutPrefix(strings.TrimSuffix(strings.TrimSuffix(r.URL.Path, "/"), "/1.0"), collectorPath)
	switch {
	case ours && endpoint == "/health" && r.Ready():
		answer(r, reply{Code: healthy})
		return
	case ours && endpoint == "/health":
		answer(r, reply{Code: queuesFull})
		return
	case !ours || endpoint != "" && endpoint != "/event" && endpoint != "/raw" && endpoint != "/ack":
		refuse(r, &listen.Refusal{Status: http.StatusNotFound, Reason: "The requested URL was not found on this server."})
		return
	}
	why := r.Authorize("Splunk")
	switch {
	case why != nil:
	case endpoint == "/ack":
		s.acknowledge(r)
	case r.Method == http.MethodOptions: // how Docker's log driver looks for a collector
		r.Reply.Header().Set("Allow", "POST, OPTIONS")
	default:
		why = s.take(r, endpoint == "/raw")
	}
	if why != nil {
		refuse(r, why)
	}
}

func hasChannel(r *listen.Request) bool {
	return cmp.Or(r.Header.Get(channelHeader), r.URL.Query().Get("channel")) != ""
}

func (s *source) take(r *listen.Request, raw bool) *listen.Refusal {
	b, why := r.Read()
	if why != nil {
		return why
	}
	query := r.URL.Query()
	for _, name := range metadata {
		if value := query.Get(name); value != "" {
			b.Attributes = append(b.Attributes, record.Attribute{Name: name, Value: value})
		}
	}
	var result reply
	var timed bool
	switch b.Time, timed = readTime(query.Get("time")); {
	case len(bytes.TrimSpace(b.Data)) == 0:
		result.Code = noData
	case !timed:
		result.Code = invalidFormat
	case raw:
		s.framer.Frame(b, 0, new(codec.FrameState), codec.Final)
	default:
		if result.Code = readEvents(b); result.Code != success {
			result.Invalid = new(len(b.Events))
		}
	}
	// Senders count on Splunk's way: the events before a bad one are taken.
	if len(b.Events) > 0 {
		if why := r.Store(b); why != nil {
			return why
		}
		if hasChannel(r) {
			result.AckID = new(s.lastAck.Add(1))
		}
	}
	answer(r, result)
	return nil
}

const maxAckQuery = 1 << 20

// acknowledge answers even while there is no room for records.
func (s *source) acknowledge(r *listen.Request) {
	var query ackQuery
	if !hasChannel(r) {
		answer(r, reply{Code: channelMissing})
		return
	}
	if json.NewDecoder(http.MaxBytesReader(r.Reply, r.Body, maxAckQuery)).Decode(&query) != nil {
		answer(r, reply{Code: invalidFormat})
		return
	}
	known := ackReply{map[uint64]bool{}}
	for _, id := range query.Acks {
		known.Acks[id] = id <= s.lastAck.Load()
	}
	write(r, http.StatusOK, known)
}

func refuse(r *listen.Request, why *listen.Refusal) {
	codes := map[*listen.Refusal]code{listen.NoToken: tokenRequired, listen.BadScheme: invalidAuth, listen.WrongToken: invalidToken, listen.Busy: serverBusy}
	if c, ok := codes[why]; ok {
		answer(r, reply{Code: c})
		return
	}
	// Where Splunk has no code of its own, it gives the status.
	c := code(why.Status)
	if why.Status == http.StatusBadRequest {
		c = invalidFormat
	}
	r.Refuse(why)
	write(r, why.Status, reply{Text: why.Reason, Code: c})
}

func answer(r *listen.Request, body reply) {
	var status int
	if status, body.Text = body.Code.describe(); status != http.StatusOK {
		reason := body.Text
		if body.Invalid != nil {
			reason = fmt.Sprintf("%s, in event %d", reason, *body.Invalid)
		}
		r.Refuse(&listen.Refusal{Status: status, Reason: reason})
	}
	write(r, status, body)
}

func write(r *listen.Request, status int, body any) {
	text, _ := json.Marshal(body) // these types have nothing that could fail
	r.Reply.Header().Set("Content-Type", "application/json; charset=UTF-8")
	r.Reply.WriteHeader(status)
	_, _ = r.Reply.Write(text) // a sender that has gone will send again
}
