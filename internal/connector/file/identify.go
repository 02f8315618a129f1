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

// maxCompares bounds the live streams that one file is compared with: the newest.
const maxCompares = 8

// clockTick allows for file times that move in steps.
const clockTick = 50 * time.Millisecond

// identify returns the new streams among files, which come oldest first, and
// the streams whose fate must wait for another scan.
func (t *tailer) identify(files []*found) (fresh []*stream, unsettled map[*stream]bool) {
	unsettled = map[*stream]bool{}
	// Originals go before their copies: logs before rotated names, and those before archives.
	rank := func(f *found) int {
		if f.isPacked() {
			return 2
		} else if unrotated(f.path) != f.path || f.name == "" {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(files, func(a, b *found) int { return rank(a) - rank(b) })
	for i := 0; i < len(files); i++ {
		f := files[i]
		origins := t.origins(f.path)
		if t.dropFolder() {
			// A file dropped again is new, whatever it holds.
			origins = slices.DeleteFunc(origins, func(s *stream) bool { return !sameButForDevice(s.ID, f.ID) })
		}
		placed, emptied, err := t.place(f, origins)
		switch {
		case errors.Is(err, errMoved):
			t.scanSoon()
			for _, s := range origins {
				unsettled[s] = true
			}
		case err != nil && !errors.Is(err, io.ErrUnexpectedEOF):
			t.complain(f.path, err)
		case err == nil && !placed:
			if s := t.create(f); s != nil {
				fresh = append(fresh, s)
			}
		}
		files = slices.Insert(files, i+1, emptied...)
	}
	return fresh, unsettled
}

func sameButForDevice(a, b vfs.ID) bool { return a.Inode == b.Inode && a.Born == b.Born }

// place reports whether f belongs to one of origins. It also returns the files
// of origins that turned out to be truncated, which now hold something new.
func (t *tailer) place(f *found, origins []*stream) (placed bool, emptied []*found, err error) {
	if len(origins) == 0 {
		return false, nil, nil
	}
	c, err := openContent(f.path, f.ID)
	if err != nil {
		return false, nil, err
	}
	defer c.close()
	compares := 0
	for _, s := range slices.Backward(origins) {
		if !s.listed && s.open == nil || s.isPacked() || f.path == s.Path || f.path == s.Home {
			continue
		}
		if compares++; compares > maxCompares {
			break
		}
		// In this order: if the copy is compared after a truncation, so is the fingerprint.
		if copying, err := t.isCopying(f, c, s); copying || err != nil {
			return copying, emptied, err
		}
		if v, err := s.compare(s.open.readAt); err != nil {
			return false, emptied, err
		} else if v != same {
			if info, err := s.open.file.Info(); err == nil && s.listed && s.Path == s.Home {
				emptied = append(emptied, &found{name: s.Name, path: s.Path, Info: info})
			}
			t.detach(s)
		}
	}
	placed, err = t.adopt(f, c, origins)
	return placed, emptied, err
}

// isCopying reports whether f is a copy of the live stream s. Such a file is
// left alone: if the original is then truncated or deleted, it takes over.
func (t *tailer) isCopying(f *found, c *content, s *stream) (bool, error) {
	if err := t.hold(s); err != nil {
		return false, err
	}
	// An earlier generation is older than the live file. A copy is younger.
	if f.ID.Born != 0 && f.ID.Born < s.ID.Born {
		return false, nil
	}
	// Under any other name it may be a second log that only begins alike.
	if !f.isPacked() && !numberedFrom(filepath.Base(f.path), s.homeName()) && (t.in.Once() || time.Since(f.Modified) > t.Settle) {
		return false, nil
	}
	copying, err := c.isPrefixOf(s.open)
	if copying && time.Since(f.Modified) > t.Settle && f.name != "" && f.Size > 0 && s.listed {
		t.warnOnce(f.path, "passed over while it is only a copy of "+s.Path)
	}
	return copying, err
}

// adopt makes f the file of the lost stream that it agrees with furthest, if any.
func (t *tailer) adopt(f *found, c *content, origins []*stream) (bool, error) {
	head := make([]byte, window)
	n, err := c.readAt(head, 0)
	if err != nil && n == 0 {
		return false, err
	}
	var best *stream
	var bestVerdict verdict
	for _, s := range origins {
		if v, _ := s.compareMarks(headMarks, inMemory(head[:n], 0)); s.listed || s.Offset == 0 || v == different {
			continue
		}
		v, err := t.succeeds(f, c, s)
		if err != nil {
			return false, err
		}
		if v > bestVerdict || v == bestVerdict && v != different && s.Offset > best.Offset {
			best, bestVerdict = s, v
		}
	}
	if best == nil {
		return false, nil
	}
	if bestVerdict == shorter {
		length, err := c.length()
		if err != nil {
			return false, err
		}
		read, err := fingerprint{}.advance(length, c.readAt)
		if err != nil {
			return false, err
		}
		best.fingerprint = read
	}
	t.release(best)
	best.unread, best.Packed = true, 0
	t.attach(best, f)
	return true, nil
}

// succeeds says whether f carries on the stream s, which the scan did not find.
func (t *tailer) succeeds(f *found, c *content, s *stream) (verdict, error) {
	inPlace := f.path == s.Home || f.path == s.Path && !rotatedFrom(filepath.Base(f.path), s.homeName())
	// Once its path was seen without it, the same lines there are written anew.
	if inPlace && (f.path != s.Path || s.Gone != 0 && !sameButForDevice(s.ID, f.ID)) {
		return different, nil
	}
	if s.open != nil {
		// We can still read it, so only a file that has replaced it with all it held will do.
		info, err := s.open.file.Info()
		if err != nil || !info.Deleted {
			return different, err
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
