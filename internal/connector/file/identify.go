package file

import (
	"errors"
	"io"
	"path/filepath"
	"slices"
	"time"

	"sluice/internal/vfs"
)

// This file decides what a file with an unknown inode is: a copy that is being
// made of a live stream, the new home of a stream that lost its file, or new.

// maxCompares bounds the live streams that one file is compared with: the likeliest.
const maxCompares = 8

// clockTick allows for file times that move in steps.
const clockTick = 50 * time.Millisecond

// errDoubtful means that a file only agrees with the start of a lost stream.
var errDoubtful = errors.New("another file may fit better")

// identify returns the new streams among files, and the paths that must wait for another scan.
func (t *tailer) identify(files []*found) (fresh []*stream, undecided []string) {
	t.sortByAge(files)
	// Originals go before their copies: logs before rotated names, and those before archives.
	var ranks [3][]*found
	for _, f := range files {
		rank := 0
		if f.isPacked() {
			rank = 2
		} else if unrotated(f.path) != f.path || f.name == "" {
			rank = 1
		}
		ranks[rank] = append(ranks[rank], f)
	}
	files = slices.Concat(ranks[:]...)
	for i := 0; i < len(files); i++ {
		f := files[i]
		placed, emptied, err := t.place(f)
		switch {
		case errors.Is(err, errDoubtful):
			f.doubted, files = true, append(files, f)
		case errors.Is(err, errMoved), errors.Is(err, io.ErrUnexpectedEOF) && time.Since(f.Modified) < t.Settle:
			undecided = append(undecided, f.path)
		case err != nil:
			t.complain(f.path, err)
		case !placed:
			if s := t.create(f); s != nil {
				fresh = append(fresh, s)
			}
		}
		files = slices.Insert(files, i+1, emptied...)
	}
	return fresh, undecided
}

func sameButForDevice(a, b vfs.ID) bool { return a.Inode == b.Inode && a.Born == b.Born }

// place reports whether f belongs to a known stream. It also returns the files
// of streams that turned out to be truncated, which now hold something new.
func (t *tailer) place(f *found) (placed bool, emptied []*found, err error) {
	var origins []*stream
	if !t.dropFolder() {
		origins = t.origins(f.path)
	} else if s := t.byPath[f.path]; s != nil && sameButForDevice(s.ID, f.ID) {
		origins = []*stream{s} // a file dropped again is new, whatever it holds
	}
	if len(origins) == 0 {
		return false, nil, nil
	}
	c, err := openContent(f.path, f.ID)
	if err != nil {
		return false, nil, err
	}
	defer c.close()
	for _, s := range originals(f, origins) {
		// In this order: if the copy is compared after a truncation, so is the fingerprint.
		if copying, err := t.isCopying(f, c, s); copying || err != nil {
			return copying, emptied, err
		}
		if s.isPacked() {
			continue
		}
		if v, err := s.compare(s.open.readAt); err != nil {
			return false, emptied, err
		} else if v != same {
			if info, ok := t.stat(s); ok && s.listed {
				emptied = append(emptied, &found{name: s.matched, path: s.Path, Info: info})
			}
			t.detach(s)
		}
	}
	placed, err = t.adopt(f, c, origins)
	return placed, emptied, err
}

// originals picks the streams that can still be read and that f may be copied from.
func originals(f *found, origins []*stream) []*stream {
	var live []*stream
	for _, s := range slices.Backward(origins) {
		readable, elsewhere := s.listed || s.open != nil, f.path != s.Path && !takesName(f, s)
		if readable && elsewhere && (!s.isPacked() || isTwin(f, s)) && !slices.Contains(live, s) {
			if live = append(live, s); len(live) == maxCompares {
				break
			}
		}
	}
	return live
}

// isTwin reports whether one is the other, packed or unpacked, going by their names.
func isTwin(f *found, s *stream) bool { return unpackedName(f.path) == unpackedName(s.Path) }

// takesName reports whether f is where s was first seen, as its next generation
// would be. A rotated file that is unpacked again is not that.
func takesName(f *found, s *stream) bool {
	return f.path == s.Home && (!s.isPacked() || !isTwin(f, s) || unrotated(f.path) == f.path || f.path == s.Path)
}

// isCopying reports whether f is a copy of the live stream s. Such a file is
// left alone: if the original is then truncated or deleted, it takes over.
func (t *tailer) isCopying(f *found, c *content, s *stream) (bool, error) {
	if err := t.hold(s); err != nil {
		return false, err
	}
	// An earlier generation is older than the live file. A copy is younger.
	if f.ID.Born != 0 && f.ID.Born < s.ID.Born && !isTwin(f, s) {
		return false, nil
	}
	// Under any other name it may be a second log that only begins alike.
	settled := time.Since(f.Modified) > t.Settle
	if !f.isPacked() && !isTwin(f, s) && !numberedFrom(filepath.Base(f.path), s.homeName()) && (t.in.Once() || settled) {
		return false, nil
	}
	copying, err := c.isPrefixOf(s.open)
	if copying && settled && f.name != "" && f.Size > 0 && s.listed {
		t.warnOnce(f.path, "passed over while it is only a copy of "+s.Path)
	}
	return copying, err
}

// adopt makes f the file of the lost stream that it agrees with furthest, if any.
func (t *tailer) adopt(f *found, c *content, origins []*stream) (bool, error) {
	head, err := headOf(c)
	if err != nil && head.Offset < firstMark {
		return false, err
	}
	var best *stream
	var fit verdict
	for _, s := range origins {
		// A stream that has read nothing can only be known by its open file.
		known := s.Offset > 0 || s.open != nil && s.info.Size > 0
		if s.listed || !known || !s.beginsLike(head) {
			continue
		}
		v, err := t.succeeds(f, c, s)
		if err != nil {
			return false, err
		}
		if v > fit || v == fit && v != different && s.Offset > best.Offset {
			best, fit = s, v
		}
	}
	switch {
	case best == nil:
		return false, nil
	case fit == shorter && !f.doubted:
		return false, errDoubtful
	case fit == shorter:
		whole, err := wholeOf(c)
		if err != nil {
			return false, err
		}
		best.fingerprint = whole
	}
	if f.path == best.Home && best.Offset > 0 {
		// It has not been rotated, so whatever came with it is no later generation.
		t.arrived[best.Home] = true
	}
	t.release(best)
	best.unread, best.Packed, best.longest = true, 0, 0
	t.attach(best, f)
	t.byPath[f.path] = best
	return true, nil
}

// succeeds says whether f carries on the stream s, which the scan did not find.
func (t *tailer) succeeds(f *found, c *content, s *stream) (verdict, error) {
	inPlace := takesName(f, s) || f.path == s.Path && !rotatedFrom(filepath.Base(f.path), s.homeName())
	// Once its path was seen without it, the same lines there are written anew.
	if inPlace && (f.path != s.Path || s.Gone != 0 && !sameButForDevice(s.ID, f.ID)) {
		return different, nil
	}
	if s.open != nil {
		// We can still read it, so only a file that has replaced it with all it held will do.
		if info, ok := t.stat(s); !ok || !info.Deleted {
			return different, nil
		}
		if whole, err := s.open.isPrefixOf(c); !whole {
			return different, err
		}
	}
	v, err := s.compare(c.readAt)
	// A copy falls short if we read lines that were written after it was made.
	// A later generation with the same header is younger than those lines.
	made := f.Modified.UnixNano()
	if f.ID.Born != 0 {
		made = min(made, f.ID.Born)
	}
	if v == shorter && (inPlace || made > s.Modified+int64(clockTick)) {
		return different, err
	}
	return v, err
}
