package engine

import "time"

// Snapshot is a run as it stands.
type Snapshot struct {
	Started time.Time
	Flows   map[string]Counts
	Sinks   map[string]Backlog
}

// Backlog is what waits for a sink, and what may.
type Backlog struct {
	Bytes, Allowance int64
}

// snapshots returns a function that any goroutine may call.
func (e *engine) snapshots() func() Snapshot {
	started := time.Now()
	return func() Snapshot {
		g, _ := e.current()
		now := Snapshot{started, map[string]Counts{}, map[string]Backlog{}}
		for _, f := range e.stats.summary(g).Flows {
			now.Flows[f.Name] = f.Counts
		}
		for _, s := range g.sinks {
			now.Sinks[s.Name] = Backlog{e.Journal.Queue(s.Name).Backlog, int64(s.Allowance)}
		}
		return now
	}
}
