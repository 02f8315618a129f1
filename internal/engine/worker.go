package engine

import (
	"cmp"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"time"

	"sluice/component"
	"sluice/record"
)

// A worker makes records of this many events at a time, so that they and their
// fields stay in the core's cache however short the lines are.
const window = 256

// Other workers wait at a stateful step from a batch's first window to its last,
// so there a batch is better taken whole.
const statefulWindow = 2048

// worker takes a batch through all its flows and encodes it. Everything in it
// is scratch space that is used again for the next window.
type worker struct {
	pool  *pool
	graph *Graph
	job   *job
	arena record.Arena

	firstEvent int
	lastWindow bool
	now        time.Time // only in a checkpoint
	more       bool      // in a checkpoint: some step has more to send

	ports      []portRecords      // by port
	outputs    []component.Output // by step
	candidates [][]*record.Record // by flow: what a search found for it
	counts     []Counts           // by flow, for this job
}

type portRecords struct {
	records []*record.Record
	own     []*record.Record // memory, for when records are not a step's output as it is
	bytes   int64
}

func (w *worker) do(j *job) {
	w.begin(j)
	if j.task != nil {
		j.task(w)
	} else {
		w.process(j.batch, j.source)
	}
	for i := range j.turns {
		j.turns[i].end()
	}
	for i := range j.out {
		j.out[i].Sort()
	}
	w.pool.stats.add(w.graph, w.counts)
	clear(w.counts)
}

func (w *worker) begin(j *job) {
	if g := j.graph; w.graph != g {
		w.graph = g
		w.ports, w.outputs = make([]portRecords, g.ports), make([]component.Output, g.steps)
		w.candidates, w.counts = make([][]*record.Record, len(g.flows)), make([]Counts, len(g.flows))
		for _, f := range g.flows {
			for i, s := range f.steps {
				w.outputs[s.id] = component.Output{Arena: &w.arena, KeepFailed: s.keepsFailed(), WantDropped: len(f.dropped.readers) > 0}
				if i == len(f.steps)-1 {
					w.outputs[s.id].Routed = make([][]*record.Record, len(f.routes))
				}
			}
		}
	}
	w.job, w.firstEvent, w.lastWindow = j, 0, false
	if len(j.out) != len(w.graph.sinks) {
		j.out = make([]component.Chunks, len(w.graph.sinks))
	}
	for i := range j.out {
		j.out[i].Arena = &w.arena
		binary.LittleEndian.PutUint64(j.out[i].Nonce[:], rand.Uint64())
		binary.LittleEndian.PutUint64(j.out[i].Nonce[8:], rand.Uint64())
	}
	// The last job's source may have reached ports that this one's does not.
	w.clearPorts()
}

func (w *worker) clearPorts() {
	for i := range w.ports {
		w.ports[i].records, w.ports[i].bytes = nil, 0
	}
}

func (w *worker) process(b *record.Batch, s *source) {
	like := record.Record{Time: b.Time, Origin: &b.Origin, Attributes: b.Attributes}
	size := window
	if len(s.stateful) > 0 {
		size = statefulWindow
	}
	for first := 0; first < len(b.Events); first += size {
		w.firstEvent, w.lastWindow = first, first+size >= len(b.Events)
		w.arena.Reset()
		good, bad := w.ports[s.out.id].own[:0], w.ports[s.failed.id].own[:0]
		for i, e := range b.Events[first:min(first+size, len(b.Events))] {
			r := w.arena.Line(b.Text(e), &like)
			r.Event = first + i
			if b.HasDetails() {
				detail := b.Detail(r.Event)
				if detail.Attributes != nil {
					r.Attributes = detail.Attributes
				}
				if !detail.Time.IsZero() {
					r.Time = detail.Time
				}
				if detail.Err != nil {
					bad = w.fail(bad, s.failed, r, r, letter{reason: detail.Err.Error()})
					continue
				}
			}
			good = append(good, r)
		}
		w.publishOwn(s.out, good)
		w.publishOwn(s.failed, bad)
		w.runAll(s.flows)
	}
}

func (w *worker) runAll(flows []*flow) {
	for _, f := range flows {
		in, bytes := w.input(f)
		w.run(f, in, bytes, route{targets: f.targets})
	}
}

// publish makes records readable at p until the next window.
func (w *worker) publish(p *port, records []*record.Record) {
	at := &w.ports[p.id]
	if at.records, at.bytes = records, 0; len(p.readers) == 0 {
		return
	}
	at.bytes = rawSize(records)
	if p.search == nil {
		return
	}
	for _, f := range p.searchers {
		w.candidates[f.id] = w.candidates[f.id][:0]
	}
	var r *record.Record
	found := func(owner int) {
		list := &w.candidates[p.searchers[owner].id]
		if n := len(*list); n == 0 || (*list)[n-1] != r {
			*list = append(*list, r)
		}
	}
	for _, r = range records {
		p.search.Find(r.Line(), found)
	}
}

// publishOwn is publish for records that were gathered in the port's own memory.
func (w *worker) publishOwn(p *port, records []*record.Record) {
	w.ports[p.id].own = records
	w.publish(p, inOrder(records))
}

func rawSize(records []*record.Record) int64 {
	size := len(records) // their line ends
	for _, r := range records {
		size += len(r.Raw)
	}
	return int64(size)
}

func byEvent(a, b *record.Record) int { return cmp.Compare(a.Event, b.Event) }

// inOrder restores the order of the input to records that took different ways.
func inOrder(records []*record.Record) []*record.Record {
	for i := 1; i < len(records); i++ {
		if records[i].Event < records[i-1].Event {
			slices.SortStableFunc(records, byEvent)
			break
		}
	}
	return records
}

func (w *worker) input(f *flow) (records []*record.Record, bytes int64) {
	if len(f.inputs) == 1 {
		at := &w.ports[f.inputs[0].id]
		return at.records, at.bytes
	}
	// A flow with no steps publishes its input, so this memory must be the flow's own.
	records = w.ports[f.out.id].own[:0]
	for _, p := range f.inputs {
		records, bytes = append(records, w.ports[p.id].records...), bytes+w.ports[p.id].bytes
	}
	w.ports[f.out.id].own = records
	return inOrder(records), bytes
}
