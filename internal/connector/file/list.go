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

	doubted bool // identify has put it off once
}

func (f *found) isPacked() bool { return codec.CompressionOf(f.path) != nil }

// listing is the files that matter at one moment, and the folders that hold them.
type listing struct {
	files    map[vfs.ID]*found
	dirs     map[string][]vfs.Entry
	vanished []string // between listing their folder and looking at them
}

// list finds the files that the globs match, and beside each stream those that
// may be its rotated forms. In the folders of missing, it looks at every file.
func (t *tailer) list(missing []*stream) listing {
	l := listing{files: make(map[vfs.ID]*found, len(t.streams)), dirs: map[string][]vfs.Entry{}}
	matched := make(map[string]bool, len(t.streams))
	for _, g := range t.globs.include {
		t.entries(&l, g.root())
		for _, dir := range g.folders() {
			for _, e := range t.entries(&l, dir) {
				if !g.matchName(e.Name) {
					continue
				}
				if name := join(dir, e.Name); !matched[name] && !t.globs.excluded(name) {
					matched[name] = true
					t.addMatch(&l, name, e, g)
				}
			}
		}
	}
	if !t.dropFolder() {
		t.addNeighbours(&l, matched, missing)
	}
	return l
}

func (t *tailer) addNeighbours(l *listing, matched map[string]bool, missing []*stream) {
	near, searched := map[string]bool{}, map[string]bool{}
	for _, s := range t.streams {
		if s.wanted {
			near[dirOf(s.Home)], near[dirOf(s.Path)] = true, true
		}
	}
	for _, s := range missing {
		searched[dirOf(s.Path)] = true
	}
	for dir := range near {
		for _, e := range t.entries(l, dir) {
			path := join(dir, e.Name)
			if matched[path] || !e.Type.IsRegular() || !searched[dir] && t.byPath[path] == nil && len(t.origins(path)) == 0 {
				continue
			}
			info, err := t.disk.Stat(path)
			if f := (&found{path: path, Info: info}); errors.Is(err, fs.ErrNotExist) {
				l.vanished = append(l.vanished, path)
			} else if err == nil && l.files[info.ID] == nil && t.concerns(f) {
				l.files[info.ID] = f
			}
		}
	}
}

// join is filepath.Join for a folder that is clean already.
func join(dir, name string) string { return strings.TrimSuffix(dir, "/") + "/" + name }

// dirOf is filepath.Dir for a path that is clean already.
func dirOf(path string) string { return path[:max(1, strings.LastIndexByte(path, '/'))] }

func (t *tailer) entries(l *listing, dir string) []vfs.Entry {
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

func (t *tailer) addMatch(l *listing, name string, e vfs.Entry, g glob) {
	info, err := t.disk.Stat(name)
	f := &found{name: name, path: name, Info: info}
	if err == nil && e.Type&fs.ModeSymlink != 0 {
		f.path, err = filepath.EvalSymlinks(name)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if e.Type.IsRegular() { // a link may lead nowhere for good
			l.vanished = append(l.vanished, name)
		}
	case err != nil:
		t.complain(name, err)
	case !info.Regular && g.name == e.Name:
		t.complain(name, errors.New("it is not a regular file; for the files in a folder, end the path with /"))
	case !info.Regular:
	case isUnreadable(name):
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
	if isUnreadable(f.path) {
		return false
	}
	for _, s := range t.origins(f.path) {
		// A packer may keep only the whole seconds of the original's time.
		if modified := f.Modified.UnixNano(); s.wanted && (modified >= s.Since || modified%1e9 == 0 && modified+1e9 > s.Since || f.path == s.Path) {
			return true
		}
	}
	return false
}

// notIn returns the paths at which other did not see the same file.
func (l listing) notIn(other listing) []string {
	var paths []string
	for id, f := range l.files {
		if same := other.files[id]; same == nil || same.path != f.path {
			paths = append(paths, f.path)
		}
	}
	return paths
}
