package rolling

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"sort"
	"strings"
	"time"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/vfs"
)

const (
	rollNotes  = "roll/"
	seriesNote = "series"

	// Each checkpoint ends a packed piece, and small pieces pack badly. So they
	// wait for this much data or time, and the journal holds the records meanwhile.
	minPiece     = 512 << 10
	maxPieceWait = 30 * time.Second
	maxUnpacked  = 4 << 20
)

// roller writes each file under a hidden name, and renames it when it is finished.
//
// The ledger holds every hidden file's delivered size, from before the file
// exists until after its rename. A later roller cuts it back to that size and
// finishes it, and the replay goes into a new file.
//
// For a codec.Container, the hidden file is a spool that the real one is made from.
type roller struct {
	*Sink
	handles
	ledger  component.Ledger
	series  series
	current map[string]*rolledFile // by Dest
	full    []*rolledFile          // to be renamed at the next checkpoint
	written component.Mark
	start   int64 // Unix milliseconds in the first name
	count   int   // of names

	pack     codec.Packer
	packed   bytes.Buffer
	unpacked int // in all files' pending

	undelivered      int
	undeliveredSince time.Time

	swept   time.Time // when retention last ran
	unswept bool      // files were finished since
}

// series makes the names of one sink's files unique, and sort in their order.
type series struct {
	ID   string `json:"id"`
	Last int64  `json:"last"` // Unix milliseconds in the newest name
}

type rollNote struct {
	Size  int64  `json:"size"`
	Final string `json:"final,omitempty"` // its finished name, unless it is hidden in the usual way
}

type rolledFile struct {
	output
	final         string // as in rollNote
	header        string
	pending       []byte // not yet packed
	size          int64  // in the file
	bytes         int64  // before packing
	records       int
	started, used time.Time
}

func (s *Sink) newRoller(ledger component.Ledger) (component.Writer, error) {
	r := &roller{Sink: s, handles: s.newHandles(), ledger: ledger, current: map[string]*rolledFile{}, unswept: true}
	r.series.ID = strings.ToLower(rand.Text()[:8])
	if s.packer != nil {
		r.pack = s.packer.NewWriter()
	}
	if data := ledger.Notes()[seriesNote]; data != nil {
		return r, json.Unmarshal(data, &r.series)
	}
	return r, nil
}

func (r *roller) Write(_ context.Context, chunks []*component.Chunk) error {
	now := time.Now()
	if r.undelivered == 0 {
		r.undeliveredSince = now
	}
	for _, c := range chunks {
		if err := r.writeChunk(c, now); err != nil && !r.rejectUnusable(c, err, r.ledger) {
			return err
		}
		r.written, r.undelivered = c.Mark, r.undelivered+len(c.Data)
	}
	if len(r.full) > 0 {
		return r.checkpoint()
	}
	if r.unpacked > maxUnpacked {
		return r.flushAll()
	}
	return nil
}

func (r *roller) writeChunk(c *component.Chunk, now time.Time) error {
	if f := r.current[c.Dest]; f != nil {
		// New CSV columns start a new file, so no row has to be turned away.
		// So does another kind of container, after a change of the config.
		header := c.Header
		if !codec.IsContainer(header) && !codec.IsContainer(f.header) {
			header = codec.WidenHeader(f.header, header)
			c = codec.AlignCSV(c, header, nil)
		}
		if header != f.header || r.expired(f, now) {
			r.retire(c.Dest)
		}
	}
	for from := 0; from < len(c.Ends); {
		f, err := r.fileFor(c, now)
		if err != nil {
			return err
		}
		// Up to and with the record that reaches a limit.
		n := 1 + sort.Search(len(c.Ends)-from-1, func(i int) bool {
			return r.reached(f.records+i+1, f.bytes+int64(len(c.Records(from, from+i+1))))
		})
		if err := r.add(f, c.Records(from, from+n)); err != nil {
			return err
		}
		from, f.records, f.used = from+n, f.records+n, now
		if r.reached(f.records, f.bytes) {
			r.retire(c.Dest)
		}
	}
	return nil
}

func (r *roller) reached(records int, size int64) bool {
	return r.Roll.Count > 0 && records >= r.Roll.Count || r.Roll.Size > 0 && size >= int64(r.Roll.Size)
}

// deadline returns when f is to be finished, or zero.
func (r *roller) deadline(f *rolledFile) (at time.Time) {
	if r.Roll.Age > 0 {
		at = f.started.Add(r.Roll.Age)
	}
	if r.Roll.Idle > 0 {
		at = sooner(at, f.used.Add(r.Roll.Idle))
	}
	return at
}

func (r *roller) expired(f *rolledFile, now time.Time) bool {
	at := r.deadline(f)
	return !at.IsZero() && !at.After(now)
}

// sooner takes the zero time as never.
func sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func (r *roller) retire(dest string) {
	r.full = append(r.full, r.current[dest])
	delete(r.current, dest)
}

func (r *roller) fileFor(c *component.Chunk, now time.Time) (*rolledFile, error) {
	if f := r.current[c.Dest]; f != nil {
		return f, nil
	}
	like := r.locate(c.Dest)
	if err := vfs.MkdirAll(r.fs, path.Dir(like)); err != nil {
		return nil, err
	}
	f := &rolledFile{header: c.Header, started: now}
	container, err := codec.ContainerOf(c.Header)
	if err != nil {
		return nil, err
	}
	defer r.reserve()()
	var final string
	if f.path, final, err = r.nextName(like, container, now); err != nil {
		return nil, err
	}
	if err := r.check(final); err != nil {
		return nil, err
	}
	if container == nil && !r.Name.Hidden() {
		f.final = path.Base(final)
	}
	if err := r.ledger.Note(component.Notes{r.rollKey(f.path): encodeNote(rollNote{Final: f.final}), seriesNote: encodeNote(r.series)}); err != nil {
		return nil, err
	}
	if _, err := r.get(&f.output); err != nil {
		return nil, err
	}
	r.current[c.Dest] = f
	return f, r.add(f, []byte(c.Header))
}

func (r *roller) add(f *rolledFile, data []byte) error {
	f.bytes += int64(len(data))
	if r.pack == nil || isSpool(f.path) {
		return r.put(f, data)
	}
	f.pending, r.unpacked = append(f.pending, data...), r.unpacked+len(data)
	if len(f.pending) < 2*minPiece {
		return nil
	}
	return r.flush(f)
}

func (r *roller) put(f *rolledFile, data []byte) error {
	handle, err := r.get(&f.output)
	if err != nil {
		return err
	}
	f.dirty, f.size = true, f.size+int64(len(data))
	_, err = handle.Write(data)
	return err
}

// flush packs what is pending as a piece of its own, so that the file is valid up to its end.
func (r *roller) flush(f *rolledFile) error {
	if len(f.pending) == 0 {
		return nil
	}
	r.packed.Reset()
	r.pack.Reset(&r.packed)
	_, err := r.pack.Write(f.pending)
	if err := errors.Join(err, r.pack.Close()); err != nil {
		return err
	}
	r.unpacked -= len(f.pending)
	if f.pending = f.pending[:0]; len(r.current) > 2 {
		f.pending = nil // or each of many files would keep a large buffer
	}
	return r.put(f, r.packed.Bytes())
}

func (r *roller) files() []*rolledFile {
	files := slices.AppendSeq(slices.Clone(r.full), maps.Values(r.current))
	slices.SortFunc(files, func(a, b *rolledFile) int { return strings.Compare(a.path, b.path) })
	return files
}

func (r *roller) flushAll() error {
	for _, f := range r.files() {
		if err := r.flush(f); err != nil {
			return err
		}
	}
	return nil
}

func (r *roller) Sync(context.Context) (again time.Time, err error) {
	now := time.Now()
	for dest, f := range r.current {
		if r.expired(f, now) {
			r.retire(dest)
		} else {
			again = sooner(again, r.deadline(f))
		}
	}
	if due := r.undeliveredSince.Add(maxPieceWait); len(r.full) == 0 && r.unpacked > 0 && r.undelivered < minPiece && now.Before(due) {
		again = sooner(again, due)
	} else if err := r.checkpoint(); err != nil {
		return again, err
	}
	return sooner(again, r.sweep(now)), nil
}

func (r *roller) Finish(context.Context) error {
	for dest := range r.current {
		r.retire(dest)
	}
	if err := r.checkpoint(); err != nil {
		return err
	}
	r.deleteOld(time.Now())
	return nil
}

// checkpoint makes all that was written durable and delivered, and then renames the full files.
func (r *roller) checkpoint() error {
	if err := r.flushAll(); err != nil {
		return err
	}
	notes := component.Notes{}
	var outputs []*output
	for _, f := range r.files() {
		if !f.dirty {
			continue
		}
		if info, err := r.fs.Stat(f.path); err != nil && !vfs.Absent(err) {
			return err
		} else if err != nil || info.Size != f.size {
			return errors.Join(fmt.Errorf("%s was changed or removed while it was being written", f.path), err)
		}
		outputs, notes[r.rollKey(f.path)] = append(outputs, &f.output), encodeNote(rollNote{f.size, f.final})
	}
	if err := r.sync(outputs); err != nil {
		return err
	}
	if err := r.ledger.Delivered(r.written, notes); err != nil {
		return err
	}
	finished := map[string]rollNote{}
	for _, f := range r.full {
		if err := r.close(&f.output); err != nil {
			return err
		}
		finished[f.path] = rollNote{f.size, f.final}
	}
	if r.full, r.undelivered = nil, 0; len(finished) > 0 {
		r.unswept = true
	}
	return r.publish(finished, r.ledger)
}
