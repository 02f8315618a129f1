package rolling

import (
	"context"
	"errors"
	"fmt"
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

	replaying bool // some files may have bytes to be matched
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

// matching reports whether the next record may be in the file already.
func (f *appendFile) matching() bool { return f.at < f.end }

func (s *Sink) appendKey(name string) string { return appendNotes + s.env.Portable(name) }

func (a *appender) Write(_ context.Context, chunks []*component.Chunk) error {
	fresh := slices.IndexFunc(chunks, func(c *component.Chunk) bool { return c.Fresh })
	if !a.replaying || fresh < 0 {
		return a.write(chunks)
	}
	if err := a.write(chunks[:fresh]); err != nil {
		return err
	}
	// What is still unmatched is someone else's, and must not pass for a new record that equals it.
	a.replaying = false
	if err := a.checkpoint(func(_ string, f *appendFile) bool { return f.matching() }); err != nil {
		return err
	}
	return a.write(chunks[fresh:])
}

func (a *appender) write(chunks []*component.Chunk) error {
	if err := a.forgetRotated(chunks); err != nil {
		return err
	}
	files, notes := make([]*appendFile, len(chunks)), component.Notes{}
	for i, c := range chunks {
		if codec.RejectRows(c, a.ledger) {
			continue
		}
		name := a.locate(c.Dest)
		if a.files[name] == nil {
			f, err := a.begin(name)
			if a.rejectUnusable(c, err, a.ledger) {
				continue
			} else if err != nil {
				return err
			}
			a.files[name], notes[a.appendKey(name)] = f, encodeNote(appendNote{f.id, f.at})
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
		if f := a.files[name]; f != nil && !f.matching() {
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
	if err := a.check(name); err != nil {
		return nil, err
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
		if err := f.needHeader(a.fs, handle, c.Header); err != nil {
			return err
		}
		original := c
		c = codec.AlignCSV(c, f.header, func(row int, err error) { a.ledger.Reject(original, row, err) })
	}
	return f.write(a.fs, handle, c)
}

// needHeader writes header into an empty file, or reads the one that is there.
func (f *appendFile) needHeader(fsys vfs.FS, handle vfs.File, header string) (err error) {
	switch {
	case f.at == 0:
		f.header = header
		line := new(component.Chunk)
		line.Append([]byte(header))
		return f.write(fsys, handle, line)
	case f.header == "":
		f.header, err = readHeader(handle)
	}
	return err
}

func (f *appendFile) write(fsys vfs.FS, handle vfs.File, c *component.Chunk) error {
	done, err := f.match(fsys, handle, c)
	if err != nil || done == len(c.Data) {
		return err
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
	if f.tidy {
		return nil
	}
	ended, err := startsLine(handle, f.at)
	if err == nil && !ended {
		_, err = handle.Write([]byte{'\n'})
		f.at++
	}
	f.tidy = true
	return err
}

func (a *appender) Sync(context.Context) (again time.Time, err error) {
	now := time.Now()
	err = a.checkpoint(func(_ string, f *appendFile) bool { return now.Sub(f.used) >= idleOutput })
	for _, f := range a.files {
		if !f.matching() {
			again = now.Add(idleOutput)
		}
	}
	return again, err
}

func (a *appender) Finish(context.Context) error {
	return a.checkpoint(func(string, *appendFile) bool { return true })
}

// checkpoint makes all that was written durable and delivered, and forgets the
// files that forget picks, unless the replay has yet to be matched against them.
func (a *appender) checkpoint(forget func(name string, f *appendFile) bool) error {
	notes := component.Notes{}
	var outputs []*output
	var forgotten []string
	for _, name := range slices.Sorted(maps.Keys(a.files)) {
		f := a.files[name]
		truncated := false
		if f.dirty {
			size, err := a.size(f)
			if err != nil {
				return err
			}
			if truncated = size < f.at; !truncated && !f.matching() {
				f.at = size // past what others have appended
			}
			outputs, notes[a.appendKey(name)] = append(outputs, &f.output), encodeNote(appendNote{f.id, f.at})
		}
		if (truncated || forget(name, f)) && (!a.replaying || !f.matching()) {
			forgotten = append(forgotten, name)
		}
	}
	if err := a.sync(outputs); err != nil {
		return err
	}
	for _, name := range forgotten {
		if err := a.close(&a.files[name].output); err != nil {
			return err
		}
		notes[a.appendKey(name)] = nil
		delete(a.files, name)
	}
	return a.ledger.Delivered(a.written, notes)
}

// size opens f if need be, under the name that it may have been rotated to meanwhile.
func (a *appender) size(f *appendFile) (int64, error) {
	if f.handle == nil {
		var err error
		if f.path, _, err = a.follow(f.path, f.id); err != nil {
			return 0, err
		}
	}
	handle, err := a.get(&f.output)
	if err != nil {
		return 0, err
	}
	info, err := handle.Info()
	return info.Size, err
}
