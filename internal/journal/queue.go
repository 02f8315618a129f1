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
	"time"

	"sluice/component"
	"sluice/internal/vfs"
)

const (
	segmentSize = 16 << 20

	// A backlog leaves this many segments' worth of the disk free. An output on
	// the same disk has to grow before any of its backlog can be given up.
	headroom = 4

	// Writing over a file costs the kernel far less than growing a new one, so a
	// busy queue keeps this many delivered segments to use again, for a while.
	maxSpares = 4
	spareLife = 2 * time.Second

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
	spares []int64        // delivered segments, still under their old names
	idle   *time.Timer    // gives the spares back
	buf    []byte
}

var errCrowded = errors.New("the disk is nearly full, and the rest is left for the sinks to deliver their backlog")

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

func (j *Journal) needsSegment(q *queue) bool {
	return q.active == nil || q.end-q.segments[len(q.segments)-1] >= j.segmentSize
}

// crowds reports whether another segment of q would take the room that delivering it needs.
func (j *Journal) crowds(q *queue) bool {
	return j.needsSegment(q) && q.end-q.cursor >= j.segmentSize && j.fs.Free(j.dir) < headroom*j.segmentSize
}

// append writes chunks durably past the end of q, and returns the new end.
func (j *Journal) append(q *queue, chunks []*component.Chunk) (int64, error) {
	if j.needsSegment(q) {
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
		if err := errors.Join(j.fs.SyncDir(q.dir), j.fs.SyncDir(j.queuesDir())); err != nil {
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
	if len(q.spares) > 0 {
		// What it holds passes no checksum at its new position.
		if err := j.fs.Rename(q.path(q.spares[0]), q.path(q.end)); err != nil && !vfs.Absent(err) {
			return err
		}
		q.spares = q.spares[1:]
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

// free lets go of the segments that hold nothing between the cursor and the end.
// Any step of it can be done again after a crash. If more is to be written, it
// keeps a small active segment, and spares if the disk has room for them.
func (j *Journal) free(q *queue, writing bool) error {
	for i := 0; i < len(q.segments); {
		segment := q.segments[i]
		_, end := q.span(segment)
		last := i == len(q.segments)-1
		if segment < q.end && end > q.cursor || last && writing && q.active != nil && q.end-segment < j.segmentSize/16 {
			i++
			continue
		}
		if last {
			q.closeActive()
		}
		if segment < q.end {
			j.addSpare(q, segment)
		} else if err := errors.Join(vfs.Discard(j.fs, q.path(segment)), j.fs.SyncDir(q.dir)); err != nil {
			// If it came back after a power cut, it would hide what is written there next.
			return err
		}
		j.mu.Lock()
		q.segments = slices.Delete(q.segments, i, i+1)
		j.mu.Unlock()
	}
	if len(q.spares) > 0 && writing && j.fs.Free(j.dir) >= 4*headroom*j.segmentSize {
		return j.trimSpares(q, maxSpares)
	}
	return j.trimSpares(q, 0)
}

func (j *Journal) addSpare(q *queue, segment int64) {
	if q.spares = append(q.spares, segment); q.idle != nil {
		q.idle.Reset(spareLife)
		return
	}
	q.idle = time.AfterFunc(spareLife, func() {
		j.committing.Lock()
		defer j.committing.Unlock()
		if !j.closed {
			_ = j.trimSpares(q, 0) // Close tries again, and reports
		}
	})
}

func (j *Journal) trimSpares(q *queue, keep int) error {
	for ; len(q.spares) > keep; q.spares = q.spares[1:] {
		if err := vfs.Discard(j.fs, q.path(q.spares[0])); err != nil {
			return err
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
