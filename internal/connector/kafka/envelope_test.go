package kafka

import (
	"slices"
	"testing"

	"sluice/internal/intaketest"
	"sluice/internal/sinktest"
	"sluice/record"
)

func TestEnvelopes(t *testing.T) {
	host := record.Attribute{Name: "host", Value: "web1"}
	for envelope, value := range map[string]string{
		flumeJSON: `{"headers":{"host":"web1"},"body":"a \"b\""}`,
		flumeAvro: "\x02\x08host\x08web1\x00\x0aa \"b\"",
	} {
		t.Run(envelope, func(t *testing.T) {
			r, o := newRig(t, 1), SinkType.Options().(*SinkOptions)
			o.Brokers, o.Topic, o.Envelope = r.ListenAddrs(), "logs", envelope
			out := sinktest.Must(t, o)
			out.Attributes = []record.Attribute{{Name: offsetAttribute, Value: "7"}, host}
			out.CheckAllocations("a line")
			out.Add(`a "b"`).MustDeliver()
			if got := string(r.stored("logs")[0].Value); got != value {
				t.Fatalf("wrote %q, want %q", got, value)
			}

			bad := []string{"plain text", value + "x", value[:9], `{"body":"x","more":1}`, `{"headers":{}}`}
			r.produce(bad...)
			in := new(intaketest.Intake)
			r.once(in, r.source(func(o *SourceOptions) { o.Envelope = envelope }), append(bad, `a "b"`)...)
			if got := in.Details()[0].Attributes; !slices.Contains(got, host) {
				t.Errorf("the attributes are %v", got)
			}
			for i, e := range in.Events() {
				if e.Failed != (i > 0) {
					t.Errorf("%q: failed is %v", e.Text, e.Failed)
				}
			}
		})
	}
}
