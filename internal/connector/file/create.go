package file

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// create makes a stream of a file that holds none that is known, or returns nil
// if it is only the neighbour of one.
func (t *tailer) create(f *found) *stream {
	p := position{Name: f.name, Home: f.path, Path: f.path, ID: f.ID, Since: f.Modified.UnixNano()}
	inherited := false
	for _, s := range t.origins(f.path) {
		if s.Order == 0 {
			continue // it is new too, so nothing was rotated under our eyes
		}
		if f.name == "" && t.isLaterGeneration(f, s) {
			p.Name, p.Home = s.Name, s.Home
		}
		if s.Home == p.Home && (!inherited || s.Since < p.Since) {
			p.Since, inherited = s.Since, true
		}
	}
	if p.Name == "" {
		return nil
	}
	t.order++
	s := t.newStream(fmt.Sprintf("%s%d", streamKey, t.order), p)
	s.listed, s.matched, s.unread, s.info = true, f.name, true, f.Info
	if t.enter(s); !inherited {
		t.arrived[s.Home] = true
	}
	return s
}

// isLaterGeneration reports whether f, which no glob matches, had the name of s
// after s did, and lost it before we looked.
func (t *tailer) isLaterGeneration(f *found, s *stream) bool {
	name := filepath.Base(f.path)
	named := numberedFrom(name, s.homeName()) || s.Path != s.Home && sameScheme(name, filepath.Base(s.Path))
	return named && s.wanted && !t.arrived[s.Home] && !t.globs.excluded(f.path)
}

// number gives new streams their place in the order of reading. One of their
// family that has read nothing yet may hold newer lines than they do, as after
// a copy and a truncation, and is placed again with them.
func (t *tailer) number(fresh []*stream) {
	byFile, families := map[*found]*stream{}, familiesOf(fresh)
	for _, s := range t.streams {
		if s.Order == 0 || families[s.family] && s.Offset == 0 && (s.listed || s.open != nil) {
			info, ok := t.stat(s)
			if !ok {
				info = s.info
			}
			info.Deleted = !s.listed
			byFile[&found{path: s.Path, Info: info}] = s
		}
	}
	t.passOverHistory()
	files := slices.Collect(maps.Keys(byFile))
	t.sortByAge(files)
	for _, f := range files {
		t.order++
		byFile[f].Order = t.order
		t.save(byFile[f])
	}
	if !t.started {
		for _, f := range slices.Backward(files) { // the busiest first
			if err := t.skipToStart(byFile[f]); err != nil && !errors.Is(err, errMoved) {
				t.complain(f.path, err)
			}
		}
	}
}

// sortByAge puts the oldest first, and each live log after all its rotated files.
// Where times do not tell, logrotate's numbers do: the higher, the older.
func (t *tailer) sortByAge(files []*found) {
	type age struct {
		time.Time
		number int
	}
	ages, newest, oldestPlain := map[*found]age{}, map[string]time.Time{}, map[string]age{}
	for _, f := range files {
		family, a := unrotated(f.path), age{Time: f.Modified}
		if !t.dropFolder() {
			a.number = rotationNumber(f.path)
		}
		if ages[f] = a; a.After(newest[family]) {
			newest[family] = a.Time
		}
		if !f.isPacked() && a.number > oldestPlain[family].number {
			oldestPlain[family] = a
		}
	}
	for f, a := range ages {
		if at, isFamily := newest[f.path]; isFamily && !f.Deleted {
			ages[f] = age{Time: at.Add(1)}
		} else if plain, ok := oldestPlain[unrotated(f.path)]; ok && a.number > plain.number && a.After(plain.Time) {
			ages[f] = age{plain.Time, a.number} // the archive has the time of its packing
		}
	}
	slices.SortFunc(files, func(f, g *found) int {
		a, b := ages[f], ages[g]
		return cmp.Or(a.Compare(b.Time), cmp.Compare(b.number, a.number), cmp.Compare(f.ID.Born, g.ID.Born), strings.Compare(f.path, g.path))
	})
}

// passOverHistory notes, for each log that has just arrived, that the rotated
// files beside it are history, which the user did not ask for.
func (t *tailer) passOverHistory() {
	dirs := map[string]bool{}
	for home := range t.arrived {
		dirs[dirOf(home)] = true
	}
	for dir := range dirs {
		entries, _ := t.disk.List(dir) // the scan has reported any error
		for _, e := range entries {
			path := filepath.Join(dir, e.Name)
			if s := t.byPath[path]; s != nil && s.listed && s.Path == path || t.globs.match(path) {
				continue
			}
			for _, s := range t.origins(path) {
				if !t.arrived[s.Home] {
					continue
				}
				if info, err := t.disk.Stat(path); err == nil && info.Modified.UnixNano() >= s.Since {
					s.Since = info.Modified.UnixNano() + 1
					t.save(s)
				}
			}
		}
	}
	t.arrived = map[string]bool{}
}
