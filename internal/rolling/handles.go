package rolling

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
	"syscall"

	"sluice/component"
	"sluice/internal/vfs"
)

// output is a file that a writer has in hand, whether it is open just now or not.
type output struct {
	path   string
	handle vfs.File
	dirty  bool // its data may not be durable
	named  bool // its name is
}

// handles lets a writer have more outputs than the process may hold open.
type handles struct {
	disk  vfs.FS
	limit int
	open  map[*output]struct{}
}

func (s *Sink) newHandles() handles {
	return handles{s.fs, max(s.env.Handles, 1), map[*output]struct{}{}}
}

// get opens o if need be. The handle is good until the next call.
func (h *handles) get(o *output) (vfs.File, error) {
	if o.handle != nil {
		return o.handle, nil
	}
	// Any one will do: when writes go round more files than there are
	// handles, the least recently used is the very one needed next.
	for other := range h.open {
		if len(h.open) < h.limit {
			break
		}
		// On a network file system, this is where a failed write shows.
		if err := h.close(other); err != nil {
			return nil, err
		}
	}
	if !o.named {
		if err := vfs.MkdirAll(h.disk, path.Dir(o.path)); err != nil {
			return nil, err
		}
	}
	f, err := h.disk.Append(o.path)
	if err == nil {
		o.handle, h.open[o] = f, struct{}{}
	}
	return f, err
}

// close can fail only if o is dirty.
func (h *handles) close(o *output) error {
	handle := o.handle
	if handle == nil {
		return nil
	}
	o.handle = nil
	delete(h.open, o)
	if err := handle.Close(); o.dirty {
		return err
	}
	return nil
}

// Close implements component.Writer.
func (h *handles) Close() {
	for o := range h.open {
		_ = h.close(o) // the next writer checks what is there
	}
}

// sync makes outputs durable, and their names.
func (h *handles) sync(outputs []*output) error {
	var dirs []string
	for _, o := range outputs {
		if !o.named {
			dirs = append(dirs, path.Dir(o.path))
		}
		if !o.dirty {
			continue
		}
		f, err := h.get(o)
		if err != nil {
			return err
		}
		if err := f.Sync(); err != nil {
			return err
		}
	}
	if err := vfs.SyncPaths(h.disk, dirs...); err != nil {
		return err
	}
	for _, o := range outputs {
		o.dirty, o.named = false, true
	}
	return nil
}

type refusedPath struct{ error }

func (s *Sink) check(path string) error {
	if s.Check != nil && s.perRecord {
		if err := s.Check(path); err != nil {
			return refusedPath{err}
		}
	}
	return nil
}

// rejectUnusable makes dead letters of a chunk if err says that the name which
// its records gave can never be opened, and reports whether it did.
func (s *Sink) rejectUnusable(c *component.Chunk, err error, ledger component.Ledger) bool {
	unusable := errors.As(err, new(refusedPath)) || errors.Is(err, syscall.EISDIR) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG)
	if !unusable || !s.perRecord {
		return false
	}
	if _, listErr := s.fs.List(s.base); listErr != nil && !errors.As(err, new(refusedPath)) {
		return false // the fault is the sink's
	}
	for i := range c.Ends {
		ledger.Reject(c, i, err)
	}
	return true
}

// notesOf decodes the notes whose keys are prefix and a path, by absolute path.
func notesOf[T any](s *Sink, ledger component.Ledger, prefix string) (map[string]T, error) {
	found := map[string]T{}
	for key, data := range ledger.Notes() {
		if name, ok := strings.CutPrefix(key, prefix); ok {
			var note T
			if err := json.Unmarshal(data, &note); err != nil {
				return nil, fmt.Errorf("the note %q is unreadable: %w", key, err)
			}
			found[s.env.Path(name)] = note
		}
	}
	return found, nil
}

func encodeNote(note any) []byte {
	data, _ := json.Marshal(note) // numbers and strings always encode
	return data
}
