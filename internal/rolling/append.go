package rolling

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/vfs"
)

const (
	appendNotes = "append/"

	// An output that is idle for this long is closed and forgotten.
	idleOutput = 5 * time.Second
)

// appender adds records to files that others may read, rotate and even write to.
//
// Before it writes to a file, the ledger holds the offset at which the first
// undelivered byte for that file belongs. Whatever a later appender finds past
// that offset it matches against the replay, and writes only what is missing.
type appender struct {
	*Sink
	handles
	ledger  component.Ledger
	files   map[string]*appendFile // by the path that the template gives
	written component.Mark
}

type appendNote struct {
	ID     vfs.ID `json:"id"`
	Offset int64  `json:"offset"`
}

type appendFile struct {
	output
	id   vfs.ID
	at   int64 // where the next byte belongs
	end  int64 // past at, if there are bytes from an earlier appender to match
	used time.Time

	tidy   bool   // it is known to end where the next byte should follow
	header string // its first line, once that is needed
}

func (s *Sink) newAppender(ledger component.Ledger) (component.Writer, error) {
	a := &appender{Sink: s, handles: s.newHandles(), ledger: ledger, files: map[string]*appendFile{}}
	notes, err := notesOf[appendNote](s, ledger, appendNotes)
	if err != nil {
		return nil, err
	}
	forgotten := component.Notes{}
	for name, note := range notes {
		f, err := s.resume(name, note)
		if err != nil {
			return nil, err
		} else if f != nil {
			a.files[name] = f
		} else {
			forgotten[a.key(name)] = nil
		}
	}
	return a, ledger.Note(forgotten)
}

func (a *appender) key(name string) string { return appendNotes + a.env.Portable(name) }

func (a *appender) Write(_ context.Context, chunks []*component.Chunk) error {
	if err := a.forgetRotated(chunks); err != nil {
		return err
	}
	files, notes := make([]*appendFile, len(chunks)), component.Notes{}
	for i, c := range chunks {
		name := a.locate(c.Dest)
		if a.files[name] == nil {
			f, err := a.begin(name)
			if a.rejectUnusable(c, err, a.ledger) {
				continue
			} else if err != nil {
				return err
			}
			a.files[name], notes[a.key(name)] = f, encodeNote(appendNote{f.id, f.at})
		}
		files[i] = a.files[name]
	}
	if err := a.ledger.Note(notes); err != nil {
		return err
	}
	for i, c := range chunks {
		if files[i] != nil {
			if err := a.writeChunk(files[i], c); err != nil {
				return err
			}
		}
		a.written = c.Mark
	}
	return nil
}

// forgetRotated lets go of the chunks' files that were moved, deleted or truncated.
func (a *appender) forgetRotated(chunks []*component.Chunk) error {
	rotated := map[string]bool{}
	found := false
	for _, c := range chunks {
		name := a.locate(c.Dest)
		if _, checked := rotated[name]; checked {
			continue
		}
		if f := a.files[name]; f != nil && f.at >= f.end {
			info, err := a.fs.Stat(name)
			rotated[name] = err != nil || info.ID != f.id || info.Size < f.at
			found = found || rotated[name]
		}
	}
	if !found {
		return nil
	}
	return a.checkpoint(func(name string, _ *appendFile) bool { return rotated[name] })
}

func (a *appender) begin(name string) (*appendFile, error) {
	if info, err := a.fs.Stat(name); err == nil && !info.Regular && !a.perRecord {
		return nil, fmt.Errorf("%s is not a regular file; end the path with / for a folder of rolled files, or use a stdout sink", name)
	}
	f := &appendFile{output: output{path: name}}
	handle, err := a.get(&f.output)
	if err != nil {
		return nil, err
	}
	info, err := handle.Info()
	f.id, f.at = info.ID, info.Size
	return f, err
}

func (a *appender) writeChunk(f *appendFile, c *component.Chunk) error {
	handle, err := a.get(&f.output)
	if err != nil {
		return err
	}
	f.dirty, f.used = true, time.Now()
	if c.Header != "" {
		if err := f.needHeader(handle, c.Header); err != nil {
			return err
		}
		original := c
		c = codec.AlignCSV(c, f.header, func(row int, err error) { a.ledger.Reject(original, row, err) })
	}
	return f.write(handle, c)
}

// needHeader writes header into an empty file, or reads the one that is there.
func (f *appendFile) needHeader(handle vfs.File, header string) (err error) {
	switch {
	case f.at == 0:
		f.header = header
		line := new(component.Chunk)
		line.Append([]byte(header))
		return f.write(handle, line)
	case f.header == "":
		f.header, err = bufio.NewReader(io.NewSectionReader(handle, 0, 1<<20)).ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
	}
	return err
}

func (f *appendFile) write(handle vfs.File, c *component.Chunk) error {
	done := 0
	for i := 0; i < len(c.Ends) && f.at < f.end; i++ {
		n, err := f.match(handle, c.Records(i, i+1))
		if err != nil {
			return err
		}
		done += n
	}
	if done == len(c.Data) {
		return nil
	}
	if err := f.endLastLine(handle); err != nil {
		return err
	}
	n, err := handle.Write(c.Data[done:])
	f.at += int64(n)
	if err != nil {
		// The disk may stay full for long, and readers should see no half line meanwhile.
		whole, _ := slices.BinarySearch(c.Ends, uint32(done+n+1))
		if torn := int64(done + n - len(c.Records(0, whole))); torn > 0 {
			if info, statErr := handle.Info(); statErr == nil {
				err = errors.Join(err, handle.Truncate(info.Size-torn))
			}
		}
	}
	return err
}

// endLastLine keeps the first record from joining a line that someone left unended.
func (f *appendFile) endLastLine(handle vfs.File) error {
	if f.tidy || f.at == 0 {
		f.tidy = true
		return nil
	}
	last := []byte{0}
	if _, err := handle.ReadAt(last, f.at-1); err != nil {
		return err
	}
	if last[0] != '\n' {
		if _, err := handle.Write([]byte{'\n'}); err != nil {
			return err
		}
		f.at++
	}
	f.tidy = true
	return nil
}

func (a *appender) Sync(context.Context) (again time.Time, err error) {
	now := time.Now()
	err = a.checkpoint(func(_ string, f *appendFile) bool { return now.Sub(f.used) >= idleOutput })
	if len(a.open) > 0 {
		again = now.Add(idleOutput)
	}
	return again, err
}

func (a *appender) Finish(context.Context) error {
	return a.checkpoint(func(string, *appendFile) bool { return true })
}

// checkpoint makes all that was written durable and delivered, and forgets the
// files that forget picks, unless they still have bytes to be matched.
func (a *appender) checkpoint(forget func(name string, f *appendFile) bool) error {
	notes, names := component.Notes{}, slices.Sorted(maps.Keys(a.files))
	var outputs []*output
	for _, name := range names {
		f := a.files[name]
		if f.dirty {
			outputs = append(outputs, &f.output)
			notes[a.key(name)] = encodeNote(appendNote{f.id, f.position()})
		}
	}
	if err := a.sync(outputs); err != nil {
		return err
	}
	for _, name := range names {
		if f := a.files[name]; forget(name, f) {
			a.close(&f.output)
			if f.at >= f.end {
				notes[a.key(name)] = nil
				delete(a.files, name)
			}
		}
	}
	return a.ledger.Delivered(a.written, notes)
}

// position returns where the next byte belongs, past what others have appended.
func (f *appendFile) position() int64 {
	if f.handle != nil && f.at >= f.end {
		if info, err := f.handle.Info(); err == nil && info.Size > f.at {
			f.at = info.Size
		}
	}
	return f.at
}
