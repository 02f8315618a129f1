package file

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"

	"sluice/internal/codec"
	"sluice/internal/vfs"
)

// found is a file that a listing saw.
type found struct {
	name string // as a glob matched it, or "" if it is only near a stream
	path string // behind a symbolic link
	vfs.Info
}

func (f *found) isPacked() bool { return codec.CompressionOf(f.path) != nil }

// listing is the files that matter at one moment, and the folders that hold them.
type listing struct {
	files map[vfs.ID]*found
	dirs  map[string][]vfs.Entry
}

// list finds the files that the globs match, and beside each stream those that
// may be its rotated forms. In the folders of missing, it looks at every file.
func (t *tailer) list(missing []*stream) listing {
	l := listing{make(map[vfs.ID]*found, len(t.streams)), map[string][]vfs.Entry{}}
	looked := make(map[string]bool, len(t.streams))
	for _, g := range t.globs.include {
		t.entries(l, g.root())
		for _, dir := range g.folders() {
			for _, e := range t.entries(l, dir) {
				if !g.matchName(e.Name) {
					continue
				}
				if name := filepath.Join(dir, e.Name); !looked[name] && !t.globs.excluded(name) {
					looked[name] = true
					t.addMatch(l, name, e, g)
				}
			}
		}
	}
	near, searched := map[string]bool{}, map[string]bool{}
	for _, s := range t.streams {
		if s.wanted && !t.dropFolder() {
			near[dirOf(s.Home)], near[dirOf(s.Path)] = true, true
		}
	}
	for _, s := range missing {
		searched[dirOf(s.Path)] = true
	}
	for dir := range near {
		for _, e := range t.entries(l, dir) {
			path := strings.TrimSuffix(dir, "/") + "/" + e.Name
			if looked[path] || e.Type.IsDir() || !searched[dir] && t.byPath[path] == nil && len(t.origins(path)) == 0 {
				continue
			}
			info, err := t.disk.Stat(path)
			if f := (&found{path: path, Info: info}); err == nil && info.Regular && l.files[info.ID] == nil && t.concerns(f) {
				l.files[info.ID] = f
			}
		}
	}
	return l
}

// dirOf is filepath.Dir for a path that is clean already.
func dirOf(path string) string { return path[:max(1, strings.LastIndexByte(path, '/'))] }

func (t *tailer) entries(l listing, dir string) []vfs.Entry {
	entries, ok := l.dirs[dir]
	if !ok {
		var err error
		if entries, err = t.disk.List(dir); err == nil {
			l.dirs[dir] = entries
		} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			t.complain(dir, err)
		}
	}
	return entries
}

func (t *tailer) addMatch(l listing, name string, e vfs.Entry, g glob) {
	info, err := t.disk.Stat(name)
	f := &found{name: name, path: name, Info: info}
	if err == nil && e.Type&fs.ModeSymlink != 0 {
		f.path, err = filepath.EvalSymlinks(name)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		t.complain(name, err)
	case !info.Regular && g.name == e.Name:
		t.complain(name, errors.New("it is not a regular file; for the files in a folder, end the path with /"))
	case !info.Regular:
	case unreadablePacking[strings.ToLower(filepath.Ext(name))]:
		t.warnOnce(name, "passed over: only gzip and zstd can be unpacked")
	case l.files[info.ID] == nil:
		l.files[info.ID] = f
	}
}

// concerns reports whether a file that no glob matches is a stream's, or may be.
func (t *tailer) concerns(f *found) bool {
	if s := t.byID[f.ID]; s != nil {
		return s.wanted
	}
	for _, s := range t.origins(f.path) {
		// A packer may keep only the whole seconds of the original's time.
		if modified := f.Modified.UnixNano(); s.wanted && (modified >= s.Since || modified%1e9 == 0 && modified+1e9 > s.Since || f.path == s.Path) {
			return true
		}
	}
	return false
}

// origins returns the streams that a file at path may hold a copy of, by its name.
func (t *tailer) origins(path string) []*stream {
	var streams []*stream
	dir, name := filepath.Split(path)
	packed := codec.CompressionOf(name) != nil
	// Rotated files are often moved to a folder below, such as archive/2026-01/.
	for up := range 3 {
		for end := 0; end <= len(name); end++ {
			if end < len(name) && !isSeparator(name[end]) {
				continue
			}
			for _, s := range t.byStem[dir+name[:end]] {
				if packed || path == s.Path || up == 0 && name == s.homeName() || rotatedFrom(name, s.homeName()) {
					streams = append(streams, s)
				}
			}
		}
		if dir == "/" {
			break
		}
		dir, _ = filepath.Split(strings.TrimSuffix(dir, "/"))
	}
	return streams
}

// sameFiles reports whether two listings saw the same files under the same names.
func sameFiles(a, b listing) bool {
	for id, f := range a.files {
		if other := b.files[id]; other == nil || other.path != f.path {
			return false
		}
	}
	return len(a.files) == len(b.files)
}
