package file

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"time"

	"sluice/internal/codec"
	"sluice/internal/vfs"
)

// position is what is stored of a stream. In memory its paths are absolute.
type position struct {
	Name  string `json:"name"`  // the path that the user's glob found: _file
	Home  string `json:"home"`  // the same, behind a symbolic link
	Path  string `json:"path"`  // where the file was last seen
	ID    vfs.ID `json:"id"`    // of that file; zero once it was truncated
	Order int64  `json:"order"` // streams are read in this order
	fingerprint
	Frame codec.FrameState `json:"frame"`

	Modified int64 `json:"modified"`         // the file's time at the last read, in Unix nanoseconds
	Since    int64 `json:"since"`            // rotated files older than this were there before us
	Packed   int64 `json:"packed,omitempty"` // the size of a packed file that is read to its end
	Gone     int64 `json:"gone,omitempty"`   // when it was found missing, in Unix seconds
}

// stream is one generation of a log.
type stream struct {
	position
	key    string
	family string // its generations share this

	wanted  bool      // the globs still ask for Name
	listed  bool      // the last scan found it
	matched string    // the name by which a glob found it then, or ""
	rotated time.Time // when a newer generation took over, or zero

	open    *content
	info    vfs.Info  // as last seen
	changed time.Time // when that last differed, by our clock
	longest int64     // the greatest size that was seen
	unread  bool      // it may hold bytes that were never looked at
	pending bool      // it ends in an unfinished record
	holes   int64     // NUL bytes skipped and not yet logged
	block   int       // how much to read, while one record outgrows the usual block

	first   fingerprint // its first bytes, before any is read; see mayBegin
	sighted time.Time   // when those were seen

	awaited   bool // with Once: its writer has had time to finish a line
	abandoned bool // nothing that is written to it from now on will be read
}

func (t *tailer) newStream(key string, p position) *stream {
	s := &stream{position: p, key: key, family: unrotated(p.Name), wanted: t.globs.match(p.Name)}
	s.info = vfs.Info{ID: p.ID, Size: p.Offset, Modified: time.Unix(0, p.Modified)}
	if s.isPacked() {
		s.info.Size = p.Packed
	}
	t.streams[key] = s
	return s
}

func (s *stream) isPacked() bool { return codec.CompressionOf(s.Path) != nil }

func (s *stream) isRotated() bool { return !s.rotated.IsZero() }

func (s *stream) homeName() string { return filepath.Base(s.Home) }

// observe takes in a new look at the stream's file.
func (s *stream) observe(info vfs.Info, now time.Time) {
	differs := s.differs(info.Size, info.Modified)
	switch {
	case s.changed.IsZero() && info.Modified.Before(now):
		s.changed = info.Modified
	case s.changed.IsZero() || differs:
		s.changed = now
	}
	s.info, s.longest, s.unread = info, max(s.longest, info.Size), s.unread || differs
}

func (s *stream) differs(size int64, modified time.Time) bool {
	return size != s.info.Size || !modified.Equal(s.info.Modified)
}

const (
	streamKey  = "stream/"
	startedKey = "started" // the very first start is over
)

func (t *tailer) load() error {
	for key, data := range t.in.Positions() {
		var order int64
		if _, err := fmt.Sscanf(key, streamKey+"%d", &order); err != nil {
			t.started = t.started || key == startedKey
			continue
		}
		var p position
		if err := json.Unmarshal(data, &p); err != nil {
			return fmt.Errorf("the position %s is unreadable: %w", key, err)
		}
		p.Name, p.Home, p.Path = t.env.Path(p.Name), t.env.Path(p.Home), t.env.Path(p.Path)
		t.newStream(key, p)
		t.order = max(t.order, p.Order)
		if p.Gone == 0 {
			t.mostLive++
		}
	}
	return nil
}

func (t *tailer) encode(p position) []byte {
	p.Name, p.Home, p.Path = t.env.Portable(p.Name), t.env.Portable(p.Home), t.env.Portable(p.Path)
	data, _ := json.Marshal(p) // numbers and strings always encode
	return data
}

// save has s stored with the next Emit.
func (t *tailer) save(s *stream) { t.changes[s.key] = t.encode(s.position) }

func (t *tailer) forget(s *stream) {
	t.release(s)
	delete(t.streams, s.key)
	delete(t.due, s)
	s.listed, t.changes[s.key] = false, nil
}

// Describe implements component.Describer.
func (*source) Describe(key string, value []byte) string {
	var p position
	if key == startedKey || json.Unmarshal(value, &p) != nil {
		return ""
	}
	text := fmt.Sprintf("%q: %d bytes read", p.Name, p.Offset)
	if p.Gone != 0 {
		return text + ", now gone"
	} else if p.Path != p.Home {
		return text + fmt.Sprintf(", now at %q", p.Path)
	}
	return text
}

// detach records that the stream's file now holds something else. A copy of the
// stream may still turn up.
func (t *tailer) detach(s *stream) {
	t.release(s)
	s.ID, s.Gone, s.listed = vfs.ID{}, time.Now().Unix(), false
	t.save(s)
	t.rescan = true
}
