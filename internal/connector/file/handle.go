package file

import "sluice/internal/vfs"

const (
	maxHandles = 4096

	// How many open files are looked at to find an idle one.
	idleSearch = 16
)

// hold opens s if need be. With all handles in use it closes another stream's.
func (t *tailer) hold(s *stream) (err error) {
	if s.open != nil {
		return nil
	}
	if !t.freeHandle(isIdle) {
		t.freeHandle(func(*stream) bool { return true })
	}
	if s.open, err = openContent(s.Path, s.ID); err == nil {
		t.held[s] = true
	}
	return err
}

func isIdle(s *stream) bool { return !s.unread && !s.pending }

// freeHandle reports whether a handle is free, if need be after closing a file
// that is expendable and can be opened again by name, or is deleted and read.
func (t *tailer) freeHandle(expendable func(*stream) bool) bool {
	tries := 0
	for s := range t.held {
		if len(t.held) < t.handles || tries == idleSearch {
			break
		}
		if !s.listed && (!s.info.Deleted || !isIdle(s)) {
			continue
		}
		if expendable(s) {
			t.release(s)
		} else {
			tries++
		}
	}
	return len(t.held) < t.handles
}

func (t *tailer) release(s *stream) {
	if s.open != nil {
		s.open.close()
		s.open = nil
		delete(t.held, s)
	}
}

// stat looks at the stream's file, and reports whether it is still to be found.
func (t *tailer) stat(s *stream) (vfs.Info, bool) {
	if s.open != nil {
		info, err := s.open.file.Info()
		return info, err == nil
	}
	info, err := t.disk.Stat(s.Path)
	return info, err == nil && info.ID == s.ID
}
