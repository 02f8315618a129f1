package rolling

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"path"

	"sluice/internal/vfs"
)

// This file finds out how far an appender got before it was cut short.

// resume returns the file that note speaks of, or nil if it has no bytes that
// may be from the replay.
func (s *Sink) resume(name string, note appendNote) (*appendFile, error) {
	at := name
	info, err := s.fs.Stat(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if info.ID != note.ID {
		if moved, movedInfo, ok := s.findMoved(path.Dir(name), note.ID); ok {
			at, info = moved, movedInfo
		}
	}
	if info.Size < note.Offset {
		note.Offset = 0 // it was truncated, and perhaps written to before that was noticed
	}
	if info.Size == note.Offset || !info.Regular {
		return nil, nil
	}
	return &appendFile{output: output{path: at}, id: info.ID, at: note.Offset, end: info.Size}, nil
}

// findMoved looks for an output that was rotated meanwhile. Without a time of
// birth, the inode could by now be a stranger's.
func (s *Sink) findMoved(dir string, id vfs.ID) (string, vfs.Info, bool) {
	entries, _ := s.fs.List(dir) // what cannot be listed cannot be resumed
	for _, e := range entries {
		name := path.Join(dir, e.Name)
		if info, err := s.fs.Stat(name); err == nil && info.ID == id && id.Born != 0 {
			return name, info, true
		}
	}
	return "", vfs.Info{}, false
}

// match looks for the next record of the replay at f.at, and returns how much
// of it is in the file: all, or at the end of the file a part or nothing.
func (f *appendFile) match(handle vfs.File, record []byte) (int, error) {
	for f.at < f.end {
		have := make([]byte, min(int64(len(record)), f.end-f.at))
		if _, err := handle.ReadAt(have, f.at); err != nil {
			return 0, err
		}
		same := 0
		for same < len(have) && have[same] == record[same] {
			same++
		}
		switch {
		case same == len(have):
			f.at, f.tidy = f.at+int64(same), true
			return same, nil
		case have[same] == 0:
			// A power cut left a hole. Nothing after it was delivered, so all
			// of that is still to come from the journal.
			f.end = f.at + int64(same)
			if err := handle.Truncate(f.end); err != nil {
				return 0, err
			}
		default:
			if err := f.skipLine(handle); err != nil {
				return 0, err
			}
		}
	}
	return 0, nil
}

// skipLine steps over a line that someone else wrote.
func (f *appendFile) skipLine(handle vfs.File) error {
	lines := bufio.NewReaderSize(io.NewSectionReader(handle, f.at, f.end-f.at), 1024)
	for f.tidy = false; ; {
		part, err := lines.ReadSlice('\n')
		f.at += int64(len(part))
		if errors.Is(err, io.EOF) {
			f.end = f.at
			return nil
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}
