package flume

import (
	"math"
	"strconv"

	"sluice/internal/engine"
)

// counted ties one of Flume's components to the native flow and sinks that do its work.
type counted struct {
	kind, name string
	flow       string
	to         []string
}

// Counters returns what Flume serves at /metrics: for each component, its counters as text.
func (a *Agent) Counters(now engine.Snapshot) map[string]map[string]string {
	all := map[string]map[string]string{}
	for _, c := range a.counters {
		flow := now.Flows[c.flow]
		var queue engine.Backlog
		for _, sink := range c.to {
			if q := now.Sinks[sink]; q.Bytes >= queue.Bytes {
				queue = q
			}
		}
		// The journal counts bytes, so the events that wait are reckoned from their mean size.
		mean := float64(flow.BytesOut+typicalEvent) / float64(flow.Out+1)
		waiting := int64(math.Ceil(float64(queue.Bytes) / mean))
		taken := max(0, flow.Out-waiting)
		counters := map[string]string{"Type": c.kind}
		for name, n := range map[string]map[string]int64{
			"SOURCE": {"EventReceivedCount": flow.In, "EventAcceptedCount": flow.In},
			"CHANNEL": {
				"EventPutAttemptCount": flow.In, "EventPutSuccessCount": flow.In, "EventTakeAttemptCount": taken, "EventTakeSuccessCount": taken,
				"ChannelSize": waiting, "ChannelCapacity": int64(float64(queue.Allowance) / mean),
			},
			"SINK": {"EventDrainAttemptCount": taken, "EventDrainSuccessCount": taken},
		}[c.kind] {
			counters[name] = strconv.FormatInt(n, 10)
		}
		if c.kind == "CHANNEL" {
			counters["ChannelFillPercentage"] = strconv.FormatFloat(100*float64(queue.Bytes)/float64(max(1, queue.Allowance)), 'f', 4, 64)
		}
		counters["StartTime"], counters["StopTime"] = strconv.FormatInt(now.Started.UnixMilli(), 10), "0"
		all[c.kind+"."+c.name] = counters
	}
	return all
}

// typicalEvent stands for the mean size while there has been no event.
const typicalEvent = 200
