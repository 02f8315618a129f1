package engine

import (
	"cmp"
	"slices"

	"sluice/component"
	"sluice/record"
)

// A worker makes records of this many events at a time, so that they and their
// fields stay in the core's cache however short the lines are.
const window = 256

// worker takes a batch through all its flows and encodes it. Everything in it
// is scratch space that is used again for the next window.
type worker struct {
	graph *Graph
	job   *job
	arena record.Arena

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
	w.job = j
	if len(j.out) != len(w.graph.sinks) {
		j.out = make([]component.Chunks, len(w.graph.sinks))
	}
	for i := range j.out {
		j.out[i].Arena = &w.arena
	}
	// The last job's source may have reached ports that this one's does not.
	w.clearPorts()
}

func (w *worker) clearPorts() {
	for i := range w.ports {
		w.ports[i].records, w.ports[i].bytes = nil, 0
	}
}

func (w *worker) finish(stats *stats) {
	for i := range w.job.out {
		w.job.out[i].Sort()
	}
	stats.add(w.graph, w.counts)
	clear(w.counts)
}

func (w *worker) process(b *record.Batch, s *source) {
	like := record.Record{Time: b.Time, Origin: &b.Origin}
	for first := 0; first < len(b.Events); first += window {
		w.arena.Reset()
		good, bad := w.ports[s.out.id].own[:0], w.ports[s.failed.id].own[:0]
		for i, e := range b.Events[first:min(first+window, len(b.Events))] {
			r := w.arena.Line(b.Text(e), &like)
			r.Event = first + i
			if len(b.Details) > 0 {
				detail := b.Details[r.Event]
				if r.Attributes = detail.Attributes; detail.Err != nil {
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
		w.run(f, in, bytes, f.targets)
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

// run takes records through one flow and fills its ports.
func (w *worker) run(f *flow, in []*record.Record, bytes int64, targets []target) {
	counts, records := &w.counts[f.id], in
	if f.searched && len(in) > 0 && !w.job.replay {
		records = w.candidates[f.id]
	}
	counts.In, counts.BytesIn = counts.In+int64(len(in)), counts.BytesIn+bytes
	counts.Dropped += int64(len(in) - len(records))
	dropped, failed := w.ports[f.dropped.id].own[:0], w.ports[f.failed.id].own[:0]
	fail := func(failures []component.Failure, l letter) {
		counts.Failed += int64(len(failures))
		for _, failure := range failures {
			l.flow, l.reason = f.Name, failure.Err.Error()
			failed = w.fail(failed, f.failed, failure.Record, entered(failure.Record, in), l)
		}
	}
	var out *component.Output
	for _, s := range f.steps {
		out = &w.outputs[s.id]
		if out.Reset(); len(records) > 0 {
			s.component.Process(records, out)
		}
		records, dropped = out.Kept, append(dropped, out.Dropped...)
		counts.Dropped, counts.Tolerated = counts.Dropped+int64(out.Drops), counts.Tolerated+int64(out.Tolerated)
		fail(out.Failed, letter{step: s.Type})
	}
	passed, size := len(records), int64(0)
	for i, t := range targets {
		if len(records) == 0 {
			break
		}
		chunks := &w.job.out[t.sink.id]
		before := chunks.Bytes
		t.encoder.Encode(records, chunks)
		fail(chunks.Failed, letter{sink: t.sink.Name})
		if n := len(records) - len(chunks.Failed); i == 0 || n > passed {
			passed = n
		}
		size, chunks.Failed = max(size, int64(chunks.Bytes-before)), chunks.Failed[:0]
	}
	if len(targets) == 0 {
		size = rawSize(records)
	}
	counts.Out, counts.BytesOut = counts.Out+int64(passed), counts.BytesOut+size
	w.publish(f.out, records)
	w.publishOwn(f.dropped, dropped)
	w.publishOwn(f.failed, failed)
	for i, p := range f.routes {
		w.publish(p, out.Routed[i])
	}
}

// fail appends r with the reason to failed if a flow reads that port, and
// otherwise makes a dead letter of the record as it entered.
func (w *worker) fail(failed []*record.Record, p *port, r, entered *record.Record, l letter) []*record.Record {
	if len(p.readers) > 0 {
		fields := append(w.arena.Fields(len(r.Fields)+1), r.Fields...)
		reason := w.arena.Seal(l.appendWhy(w.arena.Buffer()))
		return append(failed, w.arena.Derive(r, record.Set(fields, ErrorField, record.Text(reason))))
	}
	if l.record = entered; w.job.firstLine > 0 {
		l.line = w.job.firstLine + int64(r.Event)
	}
	l.appendTo(&w.job.dead, &w.arena)
	return failed
}

// entered returns the record of in from which r was derived. A replay starts from it.
func entered(r *record.Record, in []*record.Record) *record.Record {
	from, _ := slices.BinarySearchFunc(in, r, byEvent)
	for ; r.Parent != nil; r = r.Parent {
		for _, other := range in[from:] {
			if other == r {
				return r
			} else if other.Event != r.Event {
				break
			}
		}
	}
	return r
}
