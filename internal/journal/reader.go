package journal

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"sluice/component"
	"sluice/internal/vfs"
)

const readSize = 512 << 10

// Reader reads one queue, from its cursor on. Reading gives up nothing: only a
// commit moves the cursor.
type Reader struct {
	j        *Journal
	name     string
	q        *queue
	position int64
	replay   int64 // where the queue ended when r was made
	buf      []byte
	chunks   []*component.Chunk
}

// Read starts a reader of the named queue.
func (j *Journal) Read(name string) *Reader {
	j.mu.Lock()
	defer j.mu.Unlock()
	q := j.queue(name)
	return &Reader{j: j, name: name, q: q, position: q.cursor, replay: q.end}
}

// Position returns the mark up to which r has read or skipped.
func (r *Reader) Position() component.Mark { return component.Mark(r.position) }

// More returns a channel that is closed once Next has something to read.
func (r *Reader) More() <-chan struct{} {
	r.j.mu.Lock()
	defer r.j.mu.Unlock()
	if r.position < r.q.end {
		return closed
	}
	return r.q.grown
}

var closed = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// Next returns the next committed chunks, valid until it is called again, or
// none if there are no more for now. It sets damage aside and reads on.
func (r *Reader) Next() ([]*component.Chunk, error) {
	for {
		r.j.mu.Lock()
		segment, end := r.q.span(r.position)
		r.j.mu.Unlock()
		if r.position >= end {
			return nil, nil
		}
		data, err := r.loadFrames(segment, end-r.position)
		if err != nil {
			return nil, err
		}
		if chunks, err := r.decode(data); err != nil || len(chunks) > 0 {
			return chunks, err
		}
		if err := r.skipDamage(segment, end); err != nil {
			return nil, err
		}
	}
}

// loadFrames reads about readSize of the next left bytes, and on to the end of
// the frame that this stops in, so that no byte has to be read twice.
func (r *Reader) loadFrames(segment, left int64) ([]byte, error) {
	if cap(r.buf) > 4*readSize {
		r.buf = nil // one huge chunk has passed
	}
	data, err := r.load(r.buf[:0], segment, min(left, readSize))
	whole := 0
	for whole < len(data) && frameSize(data[whole:]) > 0 {
		whole += frameSize(data[whole:])
	}
	if err == nil && whole > len(data) && int64(whole) <= left {
		data, err = r.load(data, segment, int64(whole))
	}
	r.buf = data
	return data, err
}

// load extends data, which starts at the position, to size bytes: fewer if the file is cut short or gone.
func (r *Reader) load(data []byte, segment, size int64) ([]byte, error) {
	if segment < 0 {
		return data, nil
	}
	f, err := r.j.fs.Open(r.q.path(segment))
	if errors.Is(err, fs.ErrNotExist) {
		return data, nil
	} else if err != nil {
		return data, err
	}
	defer vfs.Release(f)
	have := len(data)
	data = slices.Grow(data, int(size)-have)
	n, err := f.ReadAt(data[have:size], r.position-segment+int64(have))
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:have+n], err
}

// decode returns the chunks in the whole frames at the start of data.
func (r *Reader) decode(data []byte) ([]*component.Chunk, error) {
	for n := 0; ; n++ {
		payload, ok := payloadOf(data, r.position)
		if !ok {
			return r.chunks[:n], nil
		}
		if n == len(r.chunks) {
			r.chunks = append(r.chunks, new(component.Chunk))
		}
		if err := decodeChunk(r.chunks[n], payload); err != nil {
			return nil, err
		}
		size := frameHeader + len(payload)
		data, r.position = data[size:], r.position+int64(size)
		r.chunks[n].Mark, r.chunks[n].Fresh = r.Position(), r.position > r.replay
	}
}

// skipDamage moves to the next whole frame, and keeps a copy of what it passes.
// Log lines do not depend on each other, so all that follows is still good.
func (r *Reader) skipDamage(segment, end int64) error {
	data, err := r.load(nil, segment, end-r.position)
	if err != nil {
		return err
	}
	good := nextFrame(data, r.position)
	lost := int64(good)
	if good == len(data) {
		lost = end - r.position
	}
	if r.j.states != nil {
		if err := r.j.setAside(r.name, r.position, lost, data[:good]); err != nil {
			return err
		}
	}
	r.position += lost
	return nil
}

func (j *Journal) setAside(name string, position, lost int64, data []byte) error {
	if position < number(j.Notes(ownerQueue + name)[keyDamageEnd]) {
		return nil // a replay has come across it again
	}
	dir := filepath.Join(j.dir, "damaged")
	if err := vfs.MkdirAll(j.fs, dir); err != nil {
		return err
	}
	path := filepath.Join(dir, fmt.Sprintf("%s-%016x", name, position))
	f, err := j.fs.Overwrite(path)
	if err != nil {
		return err
	}
	defer vfs.Release(f)
	if err := errors.Join(writeSynced(f, data, 0), vfs.SyncPaths(j.fs, dir)); err != nil {
		return err
	}
	j.log.Error("part of the journal is damaged and cannot be delivered; the rest goes on",
		"sink", name, "bytes", lost, "kept_in", path)
	changes := State{}
	changes.Set(ownerQueue+name, keyDamaged, numberBytes(j.Queue(name).Damaged+lost))
	changes.Set(ownerQueue+name, keyDamageEnd, numberBytes(position+lost))
	return j.Commit(Commit{Notes: changes})
}
