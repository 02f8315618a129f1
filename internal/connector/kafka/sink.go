package kafka

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/expr"
	"sluice/internal/expr/lang"
	"sluice/internal/naming"
	"sluice/internal/sender"
	"sluice/internal/timefmt"
	"sluice/record"
)

// SinkType is the kafka sink.
var SinkType = component.Type[component.SinkOptions]{
	Name:    "kafka",
	Summary: "Produce to a Kafka topic.",
	Options: func() component.SinkOptions {
		return &SinkOptions{
			Connection: defaultConnection(), Timezone: "UTC", Compression: "snappy", MaxRecord: 32 << 20, Wrapping: Wrapping{"none"},
			// Well below the 1 MB that a broker takes by default.
			Options: sender.Options{Batch: sender.Limits{Size: 768 << 10}},
		}
	},
}

// SinkOptions is the options of the kafka sink.
type SinkOptions struct {
	Connection
	Topic       component.PathTemplate `option:"topic,required" help:"The topic, such as logs or logs-${app}."`
	AnyTopic    bool                   `option:"any_topic" help:"Allow a topic that starts with a value, so that a record can name, and perhaps create, any topic."`
	Timezone    string                 `option:"timezone" help:"The zone in which %Y and its kin show _time."`
	Key         component.Template     `option:"key" help:"Records with one key go to one partition, in order. Those with none are spread over all."`
	Compression string                 `option:"compression" choices:"none,gzip,snappy,lz4,zstd" help:"How batches are packed."`
	MaxRecord   component.Size         `option:"max_record" help:"A larger record is a dead letter, even if the broker would take it."`
	Backdate    bool                   `option:"backdate" help:"Make _time the message's timestamp however far it is from now, though Kafka deletes messages by that."`
	codec.Line
	Wrapping
	sender.Options
}

type sink struct {
	SinkOptions
	cluster *cluster
	sender  *sender.Sender
	zone    *time.Location
	topic   *naming.Template // for no flow in particular
}

// Build implements component.SinkOptions.
func (o *SinkOptions) Build(env component.Env) (component.Sink, error) {
	s := &sink{SinkOptions: *o, sender: sender.New(o.Options, o.Timeouts)}
	var errs [4]error
	s.cluster, errs[0] = o.build(env)
	s.zone, errs[1] = timefmt.Zone(o.Timezone)
	errs[1] = component.InOption(errs[1], "timezone")
	// Each flow compiles the topic again. Any name will do for this one.
	s.topic, errs[2] = s.compileTopic(&component.Scope{Env: env, Flow: "flow", Shape: component.Shape{Open: true}})
	if o.MaxRecord < 1<<10 || o.MaxRecord > 64<<20 {
		errs[3] = component.InOption(errors.New("max_record must be between 1KiB and 64MiB"), "max_record")
	}
	return s, errors.Join(errs[:]...)
}

func (s *sink) compileTopic(scope *component.Scope) (*naming.Template, error) {
	t, err := naming.Compile(s.Topic, scope, naming.Rules{Noun: "topic", Zone: s.zone, Escape: appendLegal})
	if err == nil && t.StartsWithValue() && !s.AnyTopic {
		err = errors.New("a record could name any topic; start with fixed text, as in logs-${app}, or else set `any_topic: true`")
	} else if err == nil {
		err = checkTopicName(t.Sample(naming.Padded))
	}
	return t, component.InOption(err, "topic")
}

// Probe implements component.Prober.
func (s *sink) Probe(ctx context.Context) error {
	client, err := s.cluster.connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	if !s.topic.Literal() {
		return nil
	}
	return checkTopics(ctx, client, []string{s.topic.Sample(time.Time{})}, kmsg.ACLOperationWrite)
}

// encoder puts messages in chunks whose Dest is their topic.
type encoder struct {
	Wrapping
	flow   string
	format codec.LineFormat
	topic  *naming.Template
	fixed  string     // the topic, if all records share it
	key    *expr.Expr // or nil
}

// Encoder implements component.Sink.
func (s *sink) Encoder(scope *component.Scope) (component.Encoder, error) {
	e := &encoder{Wrapping: s.Wrapping, flow: scope.Flow}
	var errs [3]error
	e.format, errs[0] = s.For(scope)
	if e.topic, errs[1] = s.compileTopic(scope); errs[1] == nil && !e.topic.PerRecord() {
		e.fixed = e.topic.Sample(time.Time{})
	}
	if s.Key != "" {
		e.key, errs[2] = lang.Template(s.Key, scope)
		errs[2] = component.InOption(errs[2], "key")
	}
	return e, errors.Join(errs[:]...)
}

func (e *encoder) Encode(in []*record.Record, out *component.Chunks) {
	ids := out.IDs(e.flow)
	var c *component.Chunk
	var id [idLength]byte
	var name []byte
	for _, r := range in {
		ids.Append(id[:0], r)
		topic := e.fixed
		key, err := e.keyOf(r, out.Arena)
		if err == nil && topic == "" {
			name, err = e.appendTopic(name[:0], r, out.Arena)
			topic = record.Borrow(name)
		}
		if err != nil {
			out.Fail(r, err)
			continue
		}
		if c == nil || c.Dest != topic {
			c = out.To(topic, "")
		}
		data, err := e.appendValue(appendTimeAndKey(append(c.Data, id[:]...), r, key), r, out.Arena)
		if err != nil {
			out.Fail(r, err)
			continue
		}
		c.Data = data
		out.End(c, r)
	}
}

func (e *encoder) keyOf(r *record.Record, arena *record.Arena) (string, error) {
	if e.key == nil {
		return "", nil
	}
	v, err := e.key.Eval(r, arena)
	return arena.TextOf(v), err
}

func (e *encoder) appendTopic(dst []byte, r *record.Record, arena *record.Arena) ([]byte, error) {
	name, err := e.topic.Append(dst, r, arena)
	switch {
	case err != nil:
	case len(name) > maxTopic || string(name) == "." || string(name) == "..":
		err = checkTopicName(string(name))
	case bytes.HasPrefix(name, []byte("__")):
		err = fmt.Errorf("a record cannot choose the topic %s: names that start with __ are Kafka's own", name)
	}
	return name, err
}
