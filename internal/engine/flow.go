package engine

import (
	"slices"

	"sluice/component"
	"sluice/record"
)

// route is how much of a flow records go through: all of it, but for a replay.
type route struct {
	after   string // the boundary step that they have passed already, if any
	targets []target
}

// pass is one run of records through one flow.
type pass struct {
	*flow
	counts          *Counts
	entered         []*record.Record // as they came in, or left the last boundary step
	after           string           // that step
	dropped, failed []*record.Record
}

// run takes records through one flow and fills its ports.
func (w *worker) run(f *flow, in []*record.Record, bytes int64, r route) {
	p := pass{flow: f, counts: &w.counts[f.id], entered: in, after: r.after}
	p.dropped, p.failed = w.ports[f.dropped.id].own[:0], w.ports[f.failed.id].own[:0]
	records := in
	if f.searched && len(in) > 0 && w.job.replayed == 0 {
		records = w.candidates[f.id]
	}
	p.counts.In, p.counts.BytesIn = p.counts.In+int64(len(in)), p.counts.BytesIn+bytes
	p.counts.Dropped += int64(len(in) - len(records))
	for _, s := range f.steps[f.boundary(r.after)+1:] {
		records = w.runStep(&p, s, records)
	}
	if len(records) > 0 {
		w.encode(&p, records, r.targets)
	}
	w.publish(f.out, records)
	w.publishOwn(f.dropped, p.dropped)
	w.publishOwn(f.failed, p.failed)
	for i, port := range f.routes {
		w.publish(port, w.outputs[f.steps[len(f.steps)-1].id].Routed[i])
	}
}

// boundary returns the position of the boundary step with that digest, or -1.
func (f *flow) boundary(digest string) int {
	if digest == "" {
		return -1
	}
	return slices.IndexFunc(f.steps, func(s *step) bool { return s.boundary == digest })
}

func (w *worker) runStep(p *pass, s *step, in []*record.Record) []*record.Record {
	out := &w.outputs[s.id]
	if out.Reset(); s.key != "" {
		w.remember(p.flow, &w.job.turns[s.turn], in, out)
	} else if len(in) > 0 {
		s.component.Process(in, out)
	}
	p.dropped = append(p.dropped, out.Dropped...)
	p.counts.Dropped, p.counts.Tolerated = p.counts.Dropped+int64(out.Drops), p.counts.Tolerated+int64(out.Tolerated)
	w.failAll(p, out.Failed, s.Type, "")
	if s.boundary != "" {
		p.entered, p.after = out.Kept, s.boundary
	}
	return out.Kept
}

// encode counts as out what the sink that takes the most gets.
func (w *worker) encode(p *pass, records []*record.Record, targets []target) {
	passed, size := 0, int64(0)
	if len(targets) == 0 {
		passed, size = len(records), rawSize(records)
	}
	for _, t := range targets {
		chunks := &w.job.out[t.sink.id]
		before := chunks.Bytes
		t.encoder.Encode(records, chunks)
		w.failAll(p, chunks.Failed, "", t.sink.Name)
		passed, size = max(passed, len(records)-len(chunks.Failed)), max(size, int64(chunks.Bytes-before))
		chunks.Failed = chunks.Failed[:0]
	}
	p.counts.Out, p.counts.BytesOut = p.counts.Out+int64(passed), p.counts.BytesOut+size
}

func (w *worker) failAll(p *pass, failures []component.Failure, step, sink string) {
	p.counts.Failed += int64(len(failures))
	for _, failure := range failures {
		l := letter{reason: failure.Err.Error(), flow: p.Name, step: step, sink: sink, after: p.after}
		p.failed = w.fail(p.failed, p.flow.failed, failure.Record, entered(failure.Record, p.entered), l)
	}
}

// fail appends r with the reason to failed if a flow reads that port, and
// otherwise makes a dead letter of the record as it entered.
func (w *worker) fail(failed []*record.Record, p *port, r, entered *record.Record, l letter) []*record.Record {
	if len(p.readers) > 0 {
		fields := append(w.arena.Fields(len(r.Fields)+1), r.Fields...)
		reason := w.arena.Seal(l.appendWhy(w.arena.Buffer()))
		return append(failed, w.arena.Derive(r, record.Set(fields, record.ErrorField, record.Text(reason))))
	}
	if l.record = entered; w.job.batch != nil && w.job.batch.Line > 0 {
		l.line = w.job.batch.Line + int64(r.Event)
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
