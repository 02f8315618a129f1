package rolling

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"sluice/component"
	"sluice/internal/vfs"
)

// This file reads what an appended file holds already: how far an appender got
// before it was cut short, and what others left there.

// mending keeps two sinks that share a file from both filling the same hole in it.
var mending sync.Mutex

// resumeAll returns the files that may hold bytes of the replay, and forgets the others.
func (s *Sink) resumeAll(ledger component.Ledger) (map[string]*appendFile, error) {
	notes, err := notesOf[appendNote](s, ledger, appendNotes)
	if err != nil {
		return nil, err
	}
	files, forgotten := map[string]*appendFile{}, component.Notes{}
	for _, name := range slices.Sorted(maps.Keys(notes)) {
		var at string
		var info vfs.Info
		note := notes[name]
		if s.appendsTo(name) {
			if at, info, err = s.follow(name, note.ID); err != nil {
				return nil, err
			}
		}
		if info.Regular && info.Size > note.Offset {
			files[name] = &appendFile{output: output{path: at}, id: info.ID, at: note.Offset, end: info.Size}
		} else {
			forgotten[s.appendKey(name)] = nil
		}
	}
	return files, ledger.Note(forgotten)
}

// appendsTo reports whether a chunk could go to name, which a former config may have given.
func (s *Sink) appendsTo(name string) bool {
	dest, below := strings.CutPrefix(name, strings.TrimSuffix(s.base, "/")+"/")
	return !s.isFolder && below && s.locate(dest) == name
}

// follow finds the file that had this name and id, even if it was rotated within
// its folder. Failing that it returns what has the name now, which may be the
// same file on a new mount, or nothing.
func (s *Sink) follow(name string, id vfs.ID) (string, vfs.Info, error) {
	info, err := s.fs.Stat(name)
	if err != nil && !vfs.Absent(err) {
		return name, info, err
	}
	// Without a time of birth, the inode could by now be a stranger's.
	if info.ID != id && id.Born != 0 {
		entries, _ := s.fs.List(path.Dir(name)) // what cannot be listed cannot be followed
		for _, e := range entries {
			moved := path.Join(path.Dir(name), e.Name)
			if info, err := s.fs.Stat(moved); err == nil && info.ID == id {
				return moved, info, nil
			}
		}
	}
	return name, info, nil
}

// match looks for the records of c from f.at on, between lines that others
// wrote, and returns how many bytes of c are in the file.
//
// A power cut or a failed sync can leave zeros where data was written, so a zero
// stands for any byte, and is mended in place. Cutting the file there would be
// simpler, and would destroy what others have written after the hole.
func (f *appendFile) match(fsys vfs.FS, handle vfs.File, c *component.Chunk) (done int, err error) {
	if !f.matching() {
		return 0, nil
	}
	mending.Lock()
	defer mending.Unlock()
	if f.tidy, err = startsLine(handle, f.at); err != nil {
		return 0, err
	}
	rest := bufio.NewReaderSize(io.NewSectionReader(handle, f.at, f.end-f.at), len(c.Data))
	for i := 0; i < len(c.Ends) && f.matching(); {
		want := c.Records(i, i+1)
		if !f.tidy {
			want = []byte{'\n'} // from endLastLine
		}
		want = want[:min(int64(len(want)), f.end-f.at)]
		have, err := rest.Peek(len(want))
		if err != nil {
			return 0, err
		}
		switch {
		case bytes.Equal(have, want):
		case couldBe(have, want):
			if err := mend(fsys, f.path, want, f.at); err != nil {
				return 0, err
			}
		default:
			if err := f.skipLine(rest); err != nil {
				return 0, err
			}
			continue
		}
		if f.tidy {
			done, i = done+len(want), i+1
		}
		_, _ = rest.Discard(len(want)) // they were peeked at
		f.at, f.tidy = f.at+int64(len(want)), true
	}
	return done, nil
}

func couldBe(have, want []byte) bool {
	for i, c := range have {
		if c != 0 && c != want[i] {
			return false
		}
	}
	return true
}

// mend leaves the sync to the next checkpoint, through the file's other handle.
func mend(fsys vfs.FS, name string, data []byte, offset int64) error {
	local, ok := fsys.(vfs.Local)
	if !ok {
		return fmt.Errorf("%s has zeros at offset %d, and cannot be written over", name, offset)
	}
	f, err := local.Overwrite(name)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(data, offset)
	return errors.Join(err, f.Close())
}

// skipLine steps over a line that someone else wrote.
func (f *appendFile) skipLine(rest *bufio.Reader) error {
	for {
		part, err := rest.ReadSlice('\n')
		f.at, f.tidy = f.at+int64(len(part)), err == nil
		if errors.Is(err, io.EOF) {
			f.end = f.at
			return nil
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

func startsLine(handle vfs.File, offset int64) (bool, error) {
	if offset == 0 {
		return true, nil
	}
	before := []byte{0}
	_, err := handle.ReadAt(before, offset-1)
	return before[0] == '\n', err
}

// readHeader returns a file's first row as the CSV encoder would have written
// it, whatever wrote it: with no byte order mark, and quotes only where needed.
func readHeader(handle vfs.File) (string, error) {
	const mark = "\ufeff"
	start := bufio.NewReader(io.NewSectionReader(handle, 0, 1<<20))
	if first, _ := start.Peek(len(mark)); string(first) == mark { // an error shows again below
		_, _ = start.Discard(len(mark))
	}
	rows := csv.NewReader(start)
	rows.LazyQuotes = true
	names, err := rows.Read()
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	for i, name := range names {
		if strings.ContainsAny(name, ",\"\r\n") {
			names[i] = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
	}
	return strings.Join(names, ",") + "\n", nil
}
