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

	"sluice/internal/vfs"
)

const (
	// A vanished stream is remembered in case it comes back, as on a remount.
	keepGone = 7 * 24 * time.Hour
	maxGone  = 10000

	maxListings = 4
)

// scan brings the streams into line with what is on disk.
func (t *tailer) scan() {
	start := time.Now()
	l := t.list(nil)
	t.scheduleScan(time.Since(start))
	if missing, changed := t.differences(l); changed {
		// A listing that overlaps a rotation can miss a file that was there all along.
		for i := 1; i < maxListings; i++ {
			before := l
			if l = t.list(missing); sameFiles(before, l) {
				break
			}
		}
		t.reconcile(l)
	}
	now := time.Now()
	for id, f := range l.files {
		if s := t.byID[id]; s != nil && s.listed {
			t.attend(s, f.Info, now)
		}
	}
	if now.Sub(t.expired) > time.Minute {
		t.expire(now)
	}
	if t.watch(l.dirs) {
		t.scanSoon() // for what happened in a folder before it was watched
	}
	if !t.started {
		t.started, t.changes[startedKey] = true, []byte{}
	}
	t.scanned = time.Now()
}

// differences reports whether l shows any file that is new, moved or missing.
func (t *tailer) differences(l listing) (missing []*stream, changed bool) {
	known := 0
	for _, s := range t.streams {
		if f := l.files[s.ID]; f != nil {
			known++
			changed = changed || f.path != s.Path || !s.listed
		} else if s.Gone == 0 {
			missing = append(missing, s)
		}
	}
	return missing, changed || len(missing) > 0 || known < len(l.files)
}

// attend has a stream read if it has changed, and keeps it open if there is a
// handle to spare: then not even deleting it loses what a stalled sink has yet to get.
func (t *tailer) attend(s *stream, info vfs.Info, now time.Time) {
	first := s.changed.IsZero()
	if s.observe(info, now); s.unread || first && t.dropFolder() {
		if _, waiting := t.due[s]; !waiting || !t.troubled(s) {
			t.due[s] = now
		}
	}
	if s.open == nil && len(t.held) < t.handles && (s.unread || first && s.rotated.IsZero()) {
		_ = t.hold(s) // reading reports the error
	}
}

// reconcile matches files to streams: by inode, else by content. The rest are new.
func (t *tailer) reconcile(l listing) {
	now := time.Now()
	for _, s := range t.streams {
		s.listed = false
	}
	var unknown []*found
	for id, f := range l.files {
		if s := t.byID[id]; s != nil && s.ID == id {
			t.attach(s, f)
		} else {
			unknown = append(unknown, f)
		}
	}
	sortByAge(unknown)
	fresh, unsettled := t.identify(unknown)
	for _, s := range t.streams {
		if !s.listed && s.Gone == 0 && !unsettled[s] {
			s.Gone = now.Unix()
			t.save(s)
		}
		if !s.listed && s.open != nil {
			t.due[s] = now
		} else if lost := s.info.Size - s.Offset; !s.listed && !unsettled[s] && (s.unread || s.pending) && lost > 0 && !s.isPacked() {
			t.in.Log().Warn("a file is gone or truncated, and no copy of its last bytes is found", "file", s.Name, "bytes", lost)
			s.unread, s.pending = false, false
		}
	}
	t.number(fresh)
	t.index()
	for _, s := range t.streams {
		f := l.files[s.ID]
		moved := !s.listed || f != nil && f.name != s.Name
		superseded := s.Name != s.family && slices.ContainsFunc(t.families[s.family], func(o *stream) bool { return o.Name == s.family })
		if !moved && !superseded {
			s.rotated = time.Time{}
		} else if s.rotated.IsZero() {
			if s.rotated = now; s.open != nil || s.pending {
				t.due[s] = now
			}
		}
	}
}

func (t *tailer) attach(s *stream, f *found) {
	s.listed = true
	// A file that the globs have come to match by another name starts a family of its own.
	renamed := f.name != "" && (!s.wanted || t.dropFolder() && f.name != s.Name)
	if renamed {
		s.Name, s.Home, s.family, s.wanted = f.name, f.path, unrotated(f.name), true
	}
	if renamed || s.Path != f.path || s.ID != f.ID || s.Gone != 0 {
		s.Path, s.ID, s.Gone = f.path, f.ID, 0
		t.save(s)
	}
}

// sortByAge puts the oldest first, and each log after all its rotated files.
func sortByAge(files []*found) {
	newest := map[string]time.Time{}
	for _, f := range files {
		if family := unrotated(f.path); f.Modified.After(newest[family]) {
			newest[family] = f.Modified
		}
	}
	age := func(f *found) time.Time {
		if at, isFamily := newest[f.path]; isFamily {
			return at.Add(1)
		}
		return f.Modified
	}
	slices.SortFunc(files, func(a, b *found) int {
		return cmp.Or(age(a).Compare(age(b)), cmp.Compare(a.ID.Born, b.ID.Born), strings.Compare(a.path, b.path))
	})
}

// create makes a stream of a file that holds none that is known, or returns nil
// if it is only the neighbour of one.
func (t *tailer) create(f *found) *stream {
	p := position{Name: f.name, Home: f.path, Path: f.path, ID: f.ID, Since: f.Modified.UnixNano()}
	origins, inherited := t.origins(f.path), false
	for _, s := range origins {
		if s.Order == 0 {
			continue // it is new too, so nothing was rotated under our eyes
		}
		if name := filepath.Base(f.path); f.name == "" && s.wanted && !t.globs.excluded(f.path) &&
			(numberedFrom(name, s.homeName()) || s.Path != s.Home && sameScheme(name, filepath.Base(s.Path))) {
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
	s.listed, s.unread, s.info = true, true, f.Info
	t.byStem[stem(s.Home)] = append(t.byStem[stem(s.Home)], s)
	if !inherited {
		t.firsts = append(t.firsts, s)
	}
	return s
}

// number gives new streams their place in the order of reading. One of their
// family that has read nothing yet may hold newer lines than they do, as after
// a copy and a truncation, and is placed again with them.
func (t *tailer) number(fresh []*stream) {
	byFile, families := map[*found]*stream{}, map[string]bool{}
	for _, s := range fresh {
		families[s.family] = true
	}
	for _, s := range t.streams {
		if s.Order == 0 || families[s.family] && s.Offset == 0 && s.listed {
			info, err := t.disk.Stat(s.Path)
			if err != nil || info.ID != s.ID {
				info = s.info
			}
			byFile[&found{path: s.Path, Info: info}] = s
		}
	}
	t.passOverOlder()
	files := slices.Collect(maps.Keys(byFile))
	sortByAge(files)
	for _, f := range files {
		t.order++
		byFile[f].Order = t.order
		t.save(byFile[f])
	}
	if t.Start == "end" && !t.started {
		for _, f := range slices.Backward(files) { // the busiest first
			if err := t.skipToEnd(byFile[f]); err != nil && !errors.Is(err, errMoved) {
				t.complain(f.path, err)
			}
		}
	}
}

// passOverOlder notes, for each log that is seen for the first time, that the
// rotated files beside it are history, which the user did not ask for.
func (t *tailer) passOverOlder() {
	dirs := map[string]bool{}
	first := map[*stream]bool{}
	for _, s := range t.firsts {
		dirs[dirOf(s.Home)], first[s] = true, true
	}
	t.firsts = nil
	for dir := range dirs {
		entries, _ := t.disk.List(dir) // the scan has reported any error
		for _, e := range entries {
			path := filepath.Join(dir, e.Name)
			for _, s := range t.origins(path) {
				if !first[s] || path == s.Path || t.globs.match(path) {
					continue
				}
				if info, err := t.disk.Stat(path); err == nil {
					s.Since = max(s.Since, info.Modified.UnixNano()+1)
				}
			}
		}
	}
}

// index rebuilds the ways of finding a stream.
func (t *tailer) index() {
	t.byID, t.byPath = make(map[vfs.ID]*stream, len(t.streams)), make(map[string]*stream, len(t.streams))
	t.byStem, t.families = make(map[string][]*stream, len(t.streams)), make(map[string][]*stream, len(t.streams))
	for _, s := range slices.SortedFunc(maps.Values(t.streams), byOrder) {
		if s.ID != (vfs.ID{}) {
			t.byID[s.ID] = s
		}
		if s.Gone == 0 {
			t.byPath[s.Path] = s
		}
		t.byStem[stem(s.Home)], t.families[s.family] = append(t.byStem[stem(s.Home)], s), append(t.families[s.family], s)
	}
}

func byOrder(a, b *stream) int { return cmp.Compare(a.Order, b.Order) }

// expire forgets the streams that are long gone, so that the state cannot grow for ever.
func (t *tailer) expire(now time.Time) {
	t.expired = now
	var gone []*stream
	for _, s := range t.streams {
		if s.Gone != 0 && s.open == nil {
			gone = append(gone, s)
		}
	}
	slices.SortFunc(gone, func(a, b *stream) int { return cmp.Compare(b.Gone, a.Gone) })
	before := len(t.streams)
	for i, s := range gone {
		if i >= max(maxGone, 2*(before-len(gone))) || now.Sub(time.Unix(s.Gone, 0)) > keepGone {
			t.forget(s)
		}
	}
	if len(t.streams) < before {
		t.index()
	}
}
