package rolling

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"sluice/component"
	"sluice/internal/vfs"
)

// This file reads what an appended file holds already: how far an appender got
// before it was cut short, and what others left there.

// sector is the least that a disk loses of a write.
const sector = 512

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
func (f *appendFile) match(handle vfs.File, c *component.Chunk) (done int, err error) {
	if !f.matching() {
		return 0, nil
	}
	if f.tidy, err = startsLine(handle, f.at); err != nil {
		return 0, err
	}
	// Room for any record, and to see whether zeros in it are a hole.
	rest := bufio.NewReaderSize(io.NewSectionReader(handle, f.at, f.end-f.at), len(c.Data)+2*sector)
	for i := 0; i < len(c.Ends) && f.matching(); {
		record := c.Records(i, i+1)
		have, err := rest.Peek(int(min(int64(len(record)+sector), f.end-f.at)))
		if err != nil {
			return 0, err
		}
		same := 0
		for f.tidy && same < min(len(have), len(record)) && have[same] == record[same] {
			same++
		}
		switch {
		case same == len(record) || same == len(have):
			_, _ = rest.Discard(same) // they were peeked at
			f.at, done, i = f.at+int64(same), done+same, i+1
		case isHole(have[same:], f.at+int64(same)):
			// Nothing after a hole was synced, so all of it is still to come from the journal.
			f.at += int64(same)
			f.end = f.at
			return done + same, handle.Truncate(f.at)
		default:
			if err := f.skipLine(rest); err != nil {
				return 0, err
			}
		}
	}
	return done, nil
}

// isHole tells what a power cut leaves, zeros up to the end of a sector or of
// the file, from a zero byte that someone wrote.
func isHole(data []byte, offset int64) bool {
	return len(bytes.TrimLeft(data[:min(int64(len(data)), sector-offset%sector)], "\x00")) == 0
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
