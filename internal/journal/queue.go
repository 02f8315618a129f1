package journal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sluice/component"
	"sluice/internal/vfs"
)

const (
	segmentSize = 16 << 20

	// A delivered segment that is still being written to goes once it has this size.
	minFreedSegment = 1 << 20

	// Smaller chunks are gathered into one write; larger ones are not worth a copy.
	gatherLimit = 32 << 10
)

// A queue is one sink's chunks: a stream of frames, cut into segment files that
// are named for their first position in it. The state says where the stream
// ends and how far it is delivered. Bytes past the end were never committed.
type queue struct {
	dir string

	// Journal.mu guards these. Only a commit changes them.
	cursor, end int64
	segments    []int64
	grown       chan struct{} // closed and replaced when end moves

	// These belong to whoever is committing.
	active vfs.RandomFile // the last segment, if this process may add to it
	named  bool           // the active segment's name is durable
	buf    []byte
}

func (q *queue) path(segment int64) string {
	return filepath.Join(q.dir, fmt.Sprintf("%016x.seg", segment))
}

// findSegments lists the segments on disk. A missing folder has none.
func (q *queue) findSegments(fsys vfs.FS) error {
	entries, err := fsys.List(q.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, e := range entries {
		if hex, ok := strings.CutSuffix(e.Name, ".seg"); ok {
			if start, err := strconv.ParseInt(hex, 16, 64); err == nil {
				q.segments = append(q.segments, start)
			}
		}
	}
	slices.Sort(q.segments)
	return nil
}

// span returns the segment that holds position, or -1 if that file is missing,
// and the position at which its part of the stream ends.
func (q *queue) span(position int64) (segment, end int64) {
	next, _ := slices.BinarySearch(q.segments, position+1)
	segment, end = -1, q.end
	if next > 0 {
		segment = q.segments[next-1]
	}
	if next < len(q.segments) {
		end = min(end, q.segments[next])
	}
	return segment, end
}

// append writes chunks durably past the end of q, and returns the new end.
func (j *Journal) append(q *queue, chunks []*component.Chunk) (int64, error) {
	if q.active == nil || q.end-q.segments[len(q.segments)-1] >= segmentSize {
		if err := j.startSegment(q); err != nil {
			return 0, err
		}
	}
	segment, position := q.segments[len(q.segments)-1], q.end
	write := func(data []byte) error {
		_, err := q.active.WriteAt(data, position-segment)
		position += int64(len(data))
		return err
	}
	buf := q.buf[:0]
	for i, c := range chunks {
		start := len(buf)
		buf = appendChunkHead(append(buf, make([]byte, frameHeader)...), c)
		putHeader(buf[start:], position+int64(start), c.Data)
		data := c.Data
		if len(data) < gatherLimit {
			buf, data = append(buf, data...), nil
		}
		if data != nil || len(buf) > 8*gatherLimit || i == len(chunks)-1 {
			if err := write(buf); err != nil {
				return 0, err
			}
			if err := write(data); err != nil {
				return 0, err
			}
			buf = buf[:0]
		}
	}
	q.buf = buf
	if err := q.active.Sync(); err != nil {
		return 0, err
	}
	if !q.named {
		if err := j.fs.SyncDir(q.dir); err != nil {
			return 0, err
		}
		q.named = true
	}
	return position, nil
}

func (j *Journal) startSegment(q *queue) error {
	q.closeActive()
	if err := vfs.MkdirAll(j.fs, q.dir); err != nil {
		return err
	}
	f, err := j.fs.Overwrite(q.path(q.end))
	if err != nil {
		return err
	}
	q.active, q.named = f, false
	j.mu.Lock()
	defer j.mu.Unlock()
	if !slices.Contains(q.segments, q.end) {
		q.segments = append(q.segments, q.end)
	}
	return nil
}

func (q *queue) closeActive() {
	vfs.Release(q.active)
	q.active = nil
}

// free removes the segments that hold nothing between the cursor and the end.
// Any step of it can be done again after a crash.
func (j *Journal) free(q *queue, keepActive bool) error {
	for i := 0; i < len(q.segments); {
		segment := q.segments[i]
		_, end := q.span(segment)
		last := i == len(q.segments)-1
		if segment < q.end && end > q.cursor || last && keepActive && q.active != nil && q.end-segment < minFreedSegment {
			i++
			continue
		}
		if last {
			q.closeActive()
		}
		if err := vfs.Discard(j.fs, q.path(segment)); err != nil {
			return err
		}
		j.mu.Lock()
		q.segments = slices.Delete(q.segments, i, i+1)
		j.mu.Unlock()
		if segment >= q.end {
			// If it came back after a power cut, it would hide what is written there next.
			if err := j.fs.SyncDir(q.dir); err != nil {
				return err
			}
		}
	}
	return nil
}

// appendChunkHead appends the part of a chunk's payload that comes before its Data.
func appendChunkHead(dst []byte, c *component.Chunk) []byte {
	dst = appendBytes(appendBytes(dst, c.Dest), c.Header)
	dst = binary.AppendUvarint(dst, uint64(len(c.Ends)))
	for _, end := range c.Ends {
		dst = binary.LittleEndian.AppendUint32(dst, end)
	}
	return dst
}

// decodeChunk fills c, whose Data then points into payload.
func decodeChunk(c *component.Chunk, payload []byte) error {
	f := fields{rest: payload}
	c.Dest, c.Header, c.Ends = string(f.bytes()), string(f.bytes()), c.Ends[:0]
	for ends := f.take(4 * f.number()); len(ends) > 0; ends = ends[4:] {
		c.Ends = append(c.Ends, binary.LittleEndian.Uint32(ends))
	}
	c.Data = f.rest
	return f.err
}
