package splunk

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/component"
	"sluice/internal/sinktest"
	"sluice/internal/step"
	"sluice/record"
)

func sinkOptions(url string) *SinkOptions {
	o := SinkType.Options().(*SinkOptions)
	o.URL, o.Token = []string{url}, token
	return o
}

func (f *fake) expect(t *testing.T, rig *sinktest.Rig, dead int, events ...string) {
	t.Helper()
	rig.MustDeliver()
	f.with(func() {
		if !slices.Equal(f.events, events) || len(rig.Dead) != dead {
			t.Errorf("%.40q are indexed, want %.40q; dead letters: %.200q", f.events, events, rig.Dead)
		}
	})
}

func TestWhatIsSent(t *testing.T) {
	check := func(line, want string, adjust func(*SinkOptions), steps ...component.StepOptions) {
		t.Helper()
		f := newFake(t)
		o := sinkOptions(f.url + "/services/collector/event")
		adjust(o)
		rig := sinktest.Must(t, o, steps...)
		rig.Attributes = []record.Attribute{{Name: "sourcetype", Value: "relayed"}}
		rig.CheckAllocations(line)
		rig.Add(line).MustDeliver()
		f.with(func() {
			if len(f.indexed) != 1 || f.indexed[0] != want {
				t.Errorf(" got %s\nwant %s", f.indexed, want)
			}
		})
	}
	check(`a"},{`, `{"time":1772366400.005000,"host":"host1","sourcetype":"relayed","event":"a\"},{"}`, func(*SinkOptions) {})
	check(`{"app":"x\"","n":1}`,
		`{"index":"main","time":1772366400.005000,"host":"host1","source":"x\"","sourcetype":"t","event":{"app":"x\"","n":1},"fields":{"n":"1"}}`,
		func(o *SinkOptions) {
			o.Index, o.Source, o.Sourcetype = "main", "${app}", "t"
			o.Fields = component.Pairs{{Key: "n", Value: record.Text("${n}")}, {Key: "absent", Value: record.Text("${absent}")}}
		}, step.JSONType.Options())
	check("a&index=b", "host=host1&index=main&source=a%26index%3Db&sourcetype=relayed a&index=b\n", func(o *SinkOptions) {
		o.Endpoint, o.Index, o.Source = "raw", "main", "${message}"
	})
}

func TestARefusedEventStopsNoOther(t *testing.T) {
	f := newFake(t)
	rig := sinktest.Must(t, sinkOptions(f.url)).Add("first")
	f.expect(t, rig, 0, "first")
	f.expect(t, rig.Add("a", "refused", "b", "", "refused", "c"), 3, "first", "a", "b", "c")
	f.expect(t, rig.Add("d", strings.Repeat("x", 1000), "e"), 4, "first", "a", "b", "c", "d", "e")
}

func TestAnUnknownIndex(t *testing.T) {
	f := newFake(t)
	o := sinkOptions(f.url)
	o.Index = "${message}"
	rig := sinktest.Must(t, o).Add("a", "unknown", "b")
	if f.expect(t, rig, 1, "a", "b"); !strings.Contains(rig.Dead[0], `may not write to the index "unknown"`) {
		t.Error(rig.Dead)
	}

	// One that the config names is the sink's fault, and correcting it helps the records that wait.
	o.Index = "unknown"
	if err := rig.Rebuild(o).Add("c").Deliver(); err == nil || rig.Waiting() != 1 {
		t.Errorf("got %v, and %d wait", err, rig.Waiting())
	}
	o.Index = "main"
	f.expect(t, rig.Rebuild(o), 1, "a", "b", "c")
}

func TestAWrongTokenOrServerIsTheSinksFault(t *testing.T) {
	f := newFake(t)
	f.with(func() { f.token = "another" })
	rig := sinktest.Must(t, sinkOptions(f.url)).Add("a")
	for _, err := range []error{rig.Deliver(), rig.Sink.(component.Prober).Probe(t.Context())} {
		if text := fmt.Sprint(err); !strings.Contains(text, "Invalid token") || strings.Contains(text, token) {
			t.Errorf("got %v", err)
		}
	}
	f.with(func() { f.token = token })
	if err := rig.Rebuild(sinkOptions(f.url + "/web")).Deliver(); !strings.Contains(fmt.Sprint(err), "does not answer as an HTTP Event Collector") {
		t.Errorf("got %v", err)
	}
	must(t, rig.Rebuild(sinkOptions(f.url)).Sink.(component.Prober).Probe(t.Context()))
	f.expect(t, rig, 0, "a")
}

func TestAcceptedIsNotYetIndexed(t *testing.T) {
	f := newFake(t)
	f.with(func() { f.acks, f.losing = true, true })
	o := sinkOptions(f.url)
	o.AckTimeout, o.Batch.Count = 50*time.Millisecond, 1
	rig := sinktest.Must(t, o).Add("a", "b")
	if err := rig.Deliver(); !strings.Contains(fmt.Sprint(err), "not acknowledged") || rig.Waiting() != 2 {
		t.Errorf("got %v, and %d wait", err, rig.Waiting())
	}
	f.with(func() { f.losing = false })
	f.expect(t, rig, 0, "a", "b")
}

func TestEventsBeforeARefusalAreConfirmedToo(t *testing.T) {
	f := newFake(t)
	f.with(func() { f.acks = true })
	o := sinkOptions(f.url)
	o.Batch.Count = 3
	// The refusal has no id, so d is sent again to get one.
	f.expect(t, sinktest.Must(t, o).Add("a", "b", "c", "d", "refused", "e"), 1, "a", "b", "c", "d", "d", "e")

	// So it is in the very first request, when nothing is known of the token.
	f = newFake(t)
	f.with(func() { f.acks = true })
	f.expect(t, sinktest.Must(t, sinkOptions(f.url)).Add("a", "refused"), 1, "a", "a")
}

func TestFromSinkToSource(t *testing.T) {
	l := listenAsCollector(t)
	o := sinkOptions(l.url)
	o.Compression = "gzip"
	rig := sinktest.Must(t, o).Add("a\nb", "c")
	must(t, rig.Sink.(component.Prober).Probe(t.Context()))
	if rig.MustDeliver(); !slices.Equal(l.Texts(), []string{"a\nb", "c"}) || !l.Details()[0].Time.Equal(sinktest.Arrival) {
		t.Errorf("got %q, %v", l.Texts(), l.Details())
	}
}
