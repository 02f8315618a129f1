package engine

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/journal"
	"sluice/record"
)

// More workers than this would outrun any one source, and only cost memory.
const maxWorkers = 16

// A job counts as this many bytes at least, which bounds how many are in flight.
const minWeight = 128 << 10

// Before it is processed, an event is taken to need this many bytes of output.
const eventWeight = 128

// job is one batch on its way from a source to its commit, or some other piece
// of work that must keep its place among the batches.
type job struct {
	graph  *Graph
	source *source       // with batch
	batch  *record.Batch // nil once it is processed
	task   func(*worker) // in place of a batch
	turns  []turn        // by stateful step

	out       []component.Chunks // by sink
	dead      component.Chunk    // new dead letters
	notes     journal.State
	replayed  component.Mark  // the dead letters that it takes out
	unchanged component.Chunk // those of them that it puts back

	weight      int64         // bytes
	committable bool          // a commit may end with it
	processed   chan struct{} // gets one value
	committed   chan struct{} // if not nil, someone waits for it to be closed
}

// held returns the weight of a job that is processed.
func (j *job) held() int64 {
	size := len(j.dead.Data)
	for i := range j.out {
		size += j.out[i].Bytes
	}
	return int64(max(size, minWeight))
}

// chunks appends what the job has for one sink.
func (j *job) chunks(dst []*component.Chunk, sink int) []*component.Chunk {
	if sink < len(j.out) {
		for _, c := range j.out[sink].List {
			if len(c.Ends) > 0 {
				dst = append(dst, c)
			}
		}
	}
	return dst
}

// pool processes jobs on all cores, and hands them back in the order that they came.
type pool struct {
	stats     stats
	origin    record.Origin // of records that steps make
	durable   bool          // its jobs are committed to a journal
	ordered   chan *job     // the jobs in flight, for one consumer to wait for and release
	exhausted signal

	room    budget
	work    chan *job
	batches sync.Pool
	jobs    sync.Pool

	mu       sync.Mutex // keeps work, ordered and the turns in the same order
	graph    *Graph
	memories []*memory // by the graph's stateful steps
	unticked int64     // bytes since the last checkpoint
	closed   signal
}

// newPool starts the workers. With a journal, it has room for the jobs that wait for their commit.
func newPool(g *Graph, j *journal.Journal) (*pool, error) {
	memories, err := recall(g, nil, j)
	if err != nil {
		return nil, err
	}
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	capacity := int64(2 * workers * codec.BlockSize)
	if j != nil {
		capacity += 2 * groupBytes
	}
	p := &pool{
		graph: g, memories: memories, durable: j != nil, exhausted: newSignal(), closed: newSignal(),
		room:    budget{left: capacity},
		ordered: make(chan *job, 3*(capacity/minWeight+1)), // each job may come between two checkpoints
		work:    make(chan *job, workers),
	}
	p.origin.Host, _ = os.Hostname() // a host with no name has an empty _host
	p.batches.New = func() any { return new(record.Batch) }
	p.jobs.New = func() any { return &job{processed: make(chan struct{}, 1)} }
	for range workers {
		go p.runWorker()
	}
	go p.tickWhileIdle()
	return p, nil
}

// Batch implements component.Intake.
func (p *pool) Batch() *record.Batch { return p.batches.Get().(*record.Batch) }

func (p *pool) recycle(b *record.Batch) {
	if b != nil && cap(b.Data) <= 4*codec.BlockSize {
		b.Reset()
		p.batches.Put(b)
	}
}

// emit queues b and positions, either of which may be nil.
func (p *pool) emit(ctx context.Context, source string, b *record.Batch, positions component.Notes) error {
	if b != nil && len(b.Events) == 0 {
		p.recycle(b)
		b = nil
	}
	if b == nil && len(positions) == 0 {
		return nil
	}
	var weight int64
	if b != nil {
		weight = int64(max(len(b.Data), eventWeight*len(b.Events)))
		b.Origin.Source, b.Origin.Host = source, cmp.Or(b.Origin.Host, p.origin.Host)
		if b.Time.IsZero() {
			b.Time = time.Now().UTC()
		}
	}
	return p.submit(ctx, weight, func(j *job) bool {
		j.source, j.batch, j.notes = p.graph.source(source), b, journal.State{ownerSource + source: positions}
		return j.source != nil
	})
}

// submit waits for room, and queues the job that fill makes, with p.mu held, unless fill refuses.
func (p *pool) submit(ctx context.Context, weight int64, fill func(*job) bool) error {
	weight = max(weight, minWeight)
	if err := p.room.take(ctx, weight); err != nil {
		return err
	}
	j := p.jobs.Get().(*job)
	j.weight = weight
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed.sent() || !fill(j) {
		p.release(j)
		return context.Canceled
	}
	committed := j.committed != nil
	p.enqueue(j, nil)
	if p.durable && (committed || p.unticked >= groupBytes) {
		p.enqueueCheckpoint(nil)
	}
	return nil
}

// enqueue needs p.mu. final is nil but for a checkpoint, where it picks the steps that end.
func (p *pool) enqueue(j *job, final func(*memory) bool) {
	j.graph, j.committable = p.graph, len(p.memories) == 0 || final != nil
	if p.unticked += j.weight; j.committable {
		p.unticked = 0
	}
	j.turns = slices.Grow(j.turns[:0], len(p.memories))[:len(p.memories)]
	for i, m := range p.memories {
		j.turns[i] = turn{memory: m}
		if j.task != nil || j.batch != nil && slices.Contains(j.source.stateful, i) {
			done := make(chan struct{})
			j.turns[i], m.last = turn{memory: m, after: m.last, done: done, final: final != nil && final(m)}, done
		}
	}
	idle := j.batch == nil && j.task == nil
	if p.ordered <- j; idle {
		j.processed <- struct{}{}
	} else {
		p.work <- j
	}
}

// enqueueCheckpoint needs p.mu. It does nothing if one has just been queued, unless steps are to end.
func (p *pool) enqueueCheckpoint(final func(*memory) bool) {
	ending := final != nil && slices.ContainsFunc(p.memories, final)
	if p.closed.sent() || p.unticked == 0 && !ending {
		return
	}
	if final == nil {
		final = func(*memory) bool { return false }
	}
	j := p.jobs.Get().(*job)
	j.task = (*worker).checkpoint
	p.enqueue(j, final)
}

// askCheckpoint makes sure that the jobs in flight end with a committable one.
func (p *pool) askCheckpoint() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.enqueueCheckpoint(nil)
}

func (p *pool) tickWhileIdle() {
	ticks := time.NewTicker(tickPace)
	defer ticks.Stop()
	for {
		select {
		case <-p.closed.c:
			return
		case <-ticks.C:
		}
		p.mu.Lock()
		if len(p.memories) > 0 && len(p.ordered) == 0 {
			p.unticked++
			p.enqueueCheckpoint(nil)
		}
		p.mu.Unlock()
	}
}

func (p *pool) runWorker() {
	w := worker{pool: p}
	for j := range p.work {
		w.do(j)
		p.recycle(j.batch)
		held := j.held()
		p.room.give(j.weight - held)
		j.batch, j.weight = nil, held
		j.processed <- struct{}{}
	}
}

// release takes back a job that the consumer is done with.
func (p *pool) release(j *job) {
	if p.room.give(j.weight); cap(j.dead.Data) > codec.BlockSize {
		j.dead = component.Chunk{}
	}
	for i := range j.out {
		j.out[i].Reset()
	}
	*j = job{out: j.out, turns: j.turns, processed: j.processed, dead: component.Chunk{Data: j.dead.Data[:0], Ends: j.dead.Ends[:0]}}
	p.jobs.Put(j)
}

// current returns the graph that new jobs take.
func (p *pool) current() (*Graph, []*memory) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.graph, p.memories
}

// swap makes later jobs take g. Each batch goes through exactly one graph, and
// the stateful steps that g lacks first send on what they hold, through the old one.
func (p *pool) swap(ctx context.Context, g *Graph, memories []*memory) error {
	return p.submit(ctx, 0, func(*job) bool {
		p.enqueueCheckpoint(func(m *memory) bool { return !slices.Contains(memories, m) })
		p.graph, p.memories = g, memories
		return true
	})
}

// close refuses further jobs. Those in flight still come out of ordered. If the
// input is complete, the stateful steps first send on what they hold.
func (p *pool) close(complete bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed.sent() {
		p.enqueueCheckpoint(func(*memory) bool { return complete })
		p.closed.send()
		close(p.work)
		close(p.ordered)
	}
}
