package file

import (
	"cmp"
	"slices"
	"time"

	"sluice/internal/vfs"
)

const (
	// Events only hurry things up: polling decides. Many files are scanned less
	// often, so that it takes a small share of a core.
	minPoll, maxPoll = 500 * time.Millisecond, 30 * time.Second
	pollShare        = 400
	rescanShare      = 10

	maxListings = 4

	// A vanished stream is remembered in case it comes back, as on a remount.
	keepGone = 7 * 24 * time.Hour
	maxGone  = 10000
)

// scan brings the streams into line with what is on disk.
func (t *tailer) scan() {
	t.scanBegan, t.rescan, t.unsettled = time.Now(), false, map[string]bool{}
	l := t.list(nil)
	t.listTime = time.Since(t.scanBegan)
	if missing, changed := t.differences(l); changed {
		var moving []string
		l, moving = t.steadyListing(l, missing)
		t.reconcile(l, moving)
		t.expire()
	}
	for id, f := range l.files {
		if s := t.byID[id]; s != nil && s.listed {
			t.attend(s, f.Info)
		}
	}
	if t.watch(l.dirs) {
		t.rescan = true // for what happened in a folder before it was watched
	}
	if !t.started {
		t.started, t.changes[startedKey] = true, []byte{}
	}
	t.scanEnded = time.Now()
}

// nextScan returns when to scan: if one is asked for, as early as its cost allows.
func (t *tailer) nextScan() time.Time {
	switch {
	case t.in.Once() && t.rescan:
		return t.scanEnded.Add(roundPace)
	case t.in.Once():
		return t.scanEnded.Add(1000 * time.Hour)
	case t.rescan:
		return t.scanEnded.Add(min(max(roundPace, rescanShare*t.listTime, t.scanEnded.Sub(t.scanBegan)), maxPoll))
	}
	return t.scanEnded.Add(min(max(minPoll, pollShare*t.listTime), maxPoll))
}

// differences reports whether l shows any file that is new, moved or missing.
func (t *tailer) differences(l listing) (missing []*stream, changed bool) {
	known := 0
	for _, s := range t.streams {
		if f := l.files[s.ID]; f != nil {
			known++
			changed = changed || f.path != s.Path || f.name != s.matched || !s.listed
		} else if s.Gone == 0 {
			missing = append(missing, s)
		}
	}
	return missing, changed || len(missing) > 0 || known < len(l.files) || len(l.vanished) > 0 || !t.reconciled
}

// steadyListing lists until two listings agree, since one that overlaps a rotation
// can miss a file that was there all along. It also returns the paths that still move.
func (t *tailer) steadyListing(l listing, missing []*stream) (_ listing, moving []string) {
	for i := 1; i < maxListings; i++ {
		before := l
		l = t.list(missing)
		if moving = slices.Concat(l.vanished, l.notIn(before), before.notIn(l)); len(moving) == 0 {
			break
		}
	}
	return l, moving
}

// attend has a stream read if it has changed, and keeps it open if there is a
// handle to spare: then not even deleting it loses what a stalled sink has yet to get.
func (t *tailer) attend(s *stream, info vfs.Info) {
	first := s.changed.IsZero()
	s.observe(info, time.Now())
	if _, waiting := t.due[s]; (s.unread || first && t.dropFolder()) && (!waiting || !t.troubled(s)) {
		t.wake(s, 0)
	}
	if s.open == nil && (s.unread && t.freeHandle(isIdle) || first && !s.isRotated() && len(t.held) < t.handles) {
		_ = t.hold(s) // reading reports the error
	}
}

// reconcile matches files to streams: by inode, else by content. The rest are new.
func (t *tailer) reconcile(l listing, moving []string) {
	var unknown []*found
	for _, s := range t.streams {
		s.listed = false
	}
	for id, f := range l.files {
		if s := t.byID[id]; s != nil && s.ID == id {
			t.attach(s, f)
		} else {
			unknown = append(unknown, f)
		}
	}
	t.index()
	fresh, undecided := t.identify(unknown)
	for _, path := range append(moving, undecided...) {
		t.rescan = true
		for _, s := range t.origins(path) {
			// That job-1 comes and goes says nothing of job-2.
			if path != s.Home || s.Name == s.family {
				t.unsettled[s.family] = true
			}
		}
	}
	t.markMissing(fresh)
	t.number(fresh)
	t.markRotated()
	t.index()
	t.reconciled = true
}

// attach makes f the file of s.
func (t *tailer) attach(s *stream, f *found) {
	// A file that the globs have come to match by another name starts a family of its own.
	renamed := f.name != "" && (!s.wanted || t.dropFolder() && f.name != s.Name)
	if renamed {
		s.Name, s.Home, s.family, s.wanted = f.name, f.path, unrotated(f.name), true
	}
	if renamed || s.Path != f.path || s.ID != f.ID || s.Gone != 0 {
		s.Path, s.ID, s.Gone = f.path, f.ID, 0
		t.save(s)
	}
	s.listed, s.matched = true, f.name
}

// markMissing notes the streams that no file was found for, and says what that costs.
func (t *tailer) markMissing(fresh []*stream) {
	renewed := familiesOf(fresh)
	for _, s := range t.streams {
		if s.listed {
			continue
		}
		if s.open != nil && s.Gone == 0 {
			t.wake(s, 0)
		}
		if t.unsettled[s.family] && s.open == nil {
			continue
		}
		left := s.longest - s.Offset
		unread := left > 0 && (s.unread || s.pending) && !s.isPacked()
		if s.Gone == 0 {
			s.Gone = time.Now().Unix()
			if t.save(s); unread && s.open != nil && !t.in.Ready() {
				t.in.Log().Warn("a file is gone, and its disk space is held until the rest is read", "file", s.Name, "held", s.info.Size, "unread", left)
			}
		}
		if s.open == nil {
			// With nothing read there is nothing to know a copy by, so it counts as new.
			if s.unread, s.pending = false, false; unread && (s.Offset > 0 || !renewed[s.family]) {
				t.in.Log().Warn("a file is gone or truncated, and no copy of its last bytes is found", "file", s.Name, "bytes", left)
			}
		}
	}
}

// markRotated notes which streams have lost their name, or are named after a live log.
func (t *tailer) markRotated() {
	logs := map[string]bool{}
	for _, s := range t.streams {
		if s.Name == s.family {
			logs[s.family] = true
		}
	}
	now := time.Now()
	for _, s := range t.streams {
		moved := !s.listed || s.matched != s.Name
		switch {
		case !moved && (s.Name == s.family || !logs[s.family]):
			s.rotated = time.Time{}
		case !s.isRotated():
			if s.rotated = now; moved && !s.changed.IsZero() {
				s.changed = now // however long it was idle, its writer gets time to notice
			}
			if s.open != nil || s.pending {
				t.wake(s, 0)
			}
		}
	}
}

// expire forgets the streams that are long gone, so that the state cannot grow for ever.
func (t *tailer) expire() {
	var gone []*stream
	for _, s := range t.streams {
		if s.Gone != 0 && s.open == nil {
			gone = append(gone, s)
		}
	}
	slices.SortFunc(gone, func(a, b *stream) int { return cmp.Or(cmp.Compare(b.Gone, a.Gone), byOrder(b, a)) })
	before := len(t.streams)
	for i, s := range gone {
		// The limit never falls below the number of files that were there at once.
		if i >= max(maxGone, 2*t.mostLive) || time.Since(time.Unix(s.Gone, 0)) > keepGone {
			t.forget(s)
		}
	}
	if t.mostLive = max(t.mostLive, before-len(gone)); len(t.streams) < before {
		t.index()
	}
}
