package engine

import (
	"context"
	"os"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/record"
)

// More workers than this would outrun any one source, and only cost memory.
const maxWorkers = 16

// job is one batch on its way from a source to its commit.
type job struct {
	graph     *Graph
	source    string
	batch     *record.Batch // nil once it is processed
	firstLine int64
	positions component.Notes
	replay    bool // its records are dead letters, and start in the middle of the graph

	out  []component.Chunks // by sink
	dead component.Chunk

	weight    int64
	processed chan struct{}
	committed chan struct{} // if not nil, someone waits for it to be closed
}

// chunks returns what the job has for one sink.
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
	stats   stats
	host    string
	ordered chan *job // the jobs in flight, for one consumer to wait for and release

	capacity int64 // in blocks of input
	room     *semaphore.Weighted
	work     chan *job
	batches  sync.Pool
	jobs     sync.Pool

	mu     sync.Mutex // keeps work and ordered in the same order
	graph  *Graph
	closed bool
}

// newPool starts the workers. spare is how many processed blocks may wait for the consumer.
func newPool(g *Graph, spare int) *pool {
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	capacity := 2*workers + spare
	p := &pool{
		graph: g, capacity: int64(capacity), room: semaphore.NewWeighted(int64(capacity)),
		ordered: make(chan *job, capacity), work: make(chan *job, workers),
	}
	p.host, _ = os.Hostname() // a host with no name has an empty _host
	p.batches.New = func() any { return new(record.Batch) }
	p.jobs.New = func() any { return &job{processed: make(chan struct{}, 1)} }
	for range workers {
		go p.runWorker()
	}
	return p
}

// Batch implements component.Intake.
func (p *pool) Batch() *record.Batch { return p.batches.Get().(*record.Batch) }

func (p *pool) recycle(b *record.Batch) {
	if b != nil && cap(b.Data) <= 4*codec.BlockSize {
		b.Reset()
		p.batches.Put(b)
	}
}

// submit queues b and positions, either of which may be nil.
func (p *pool) submit(ctx context.Context, source string, b *record.Batch, positions component.Notes, committed chan struct{}) error {
	if b != nil && len(b.Events) == 0 {
		p.recycle(b)
		b = nil
	}
	if b == nil && len(positions) == 0 && committed == nil {
		return nil
	}
	weight := int64(1)
	if b != nil {
		weight = min(max(1, int64(len(b.Data)/codec.BlockSize)), p.capacity)
		b.Origin.Source = source
		if b.Origin.Host == "" {
			b.Origin.Host = p.host
		}
		if b.Time.IsZero() {
			b.Time = time.Now().UTC()
		}
	}
	if err := p.room.Acquire(ctx, weight); err != nil {
		return err
	}
	j := p.jobs.Get().(*job)
	j.source, j.batch, j.positions, j.committed, j.weight = source, b, positions, committed, weight
	p.mu.Lock()
	defer p.mu.Unlock()
	if j.graph = p.graph; p.closed || b != nil && j.graph.source(source) == nil {
		p.release(j)
		return context.Canceled
	}
	p.ordered <- j
	if b == nil {
		j.processed <- struct{}{}
	} else {
		p.work <- j
	}
	return nil
}

func (p *pool) runWorker() {
	var w worker
	for j := range p.work {
		j.firstLine = j.batch.Line
		w.begin(j)
		w.process(j.batch, j.graph.source(j.source))
		w.finish(&p.stats)
		p.recycle(j.batch)
		j.batch = nil
		j.processed <- struct{}{}
	}
}

// release takes back a job that the consumer is done with.
func (p *pool) release(j *job) {
	p.room.Release(j.weight)
	for i := range j.out {
		j.out[i].Reset()
	}
	j.dead.Data, j.dead.Ends, j.positions = j.dead.Data[:0], j.dead.Ends[:0], nil
	if j.weight == 1 {
		p.jobs.Put(j)
	}
}

// current returns the graph that new jobs take.
func (p *pool) current() *Graph {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.graph
}

// swap makes later jobs take g. Each batch goes through exactly one graph.
func (p *pool) swap(g *Graph) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.graph = g
}

// close refuses further jobs. Those in flight still come out of ordered.
func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed {
		p.closed = true
		close(p.work)
		close(p.ordered)
	}
}
