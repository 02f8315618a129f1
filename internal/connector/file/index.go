package file

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"sluice/internal/codec"
	"sluice/internal/vfs"
)

// lookup is the ways of finding a stream. Its lists are oldest first.
type lookup struct {
	byID    map[vfs.ID]*stream
	byPath  map[string]*stream
	byHome  map[string][]*stream
	byStem  map[string][]*stream // those that an archive of any like name may hold
	retired map[string][]*stream // the rotated ones, by family
}

// index rebuilds the lookup.
func (t *tailer) index() {
	n := len(t.streams)
	t.lookup = lookup{
		byID: make(map[vfs.ID]*stream, n), byPath: make(map[string]*stream, n),
		byHome: make(map[string][]*stream, n), byStem: make(map[string][]*stream, n), retired: map[string][]*stream{},
	}
	for _, s := range slices.SortedFunc(maps.Values(t.streams), byOrder) {
		t.enter(s)
	}
}

func (l *lookup) enter(s *stream) {
	if s.ID != (vfs.ID{}) {
		l.byID[s.ID] = s
	}
	if other := l.byPath[s.Path]; s.listed || other == nil || !other.listed {
		l.byPath[s.Path] = s
	}
	l.byHome[s.Home] = append(l.byHome[s.Home], s)
	// Thousands of numbered files may share a stem. While they are there, only
	// an archive of their very name can be theirs.
	if !s.listed || unrotated(s.Home) == s.Home {
		stem := stem(s.Home)
		l.byStem[stem] = append(l.byStem[stem], s)
	}
	if s.isRotated() {
		l.retired[s.family] = append(l.retired[s.family], s)
	}
}

// origins returns the streams that a file at path may hold a copy of, by its
// name. The likeliest come last, and one may be there twice.
func (l *lookup) origins(path string) []*stream {
	var streams []*stream
	dir, name := filepath.Split(path)
	packed, ext := codec.CompressionOf(name) != nil, filepath.Ext(name)
	// Rotated files are often moved to a folder below, such as archive/2026-01/.
	for up := 0; up < 3 && dir != ""; up++ {
		for end := range len(name) {
			if !isSeparator(name[end]) {
				continue
			}
			prefix := dir + name[:end]
			streams = append(streams, l.byHome[prefix]...)
			if packed {
				streams = append(streams, l.byStem[prefix]...)
			} else if others := l.byHome[prefix+ext]; ext != "" && len(others) > 0 && rotatedFrom(name, name[:end]+ext) {
				streams = append(streams, others...)
			}
		}
		dir, _ = filepath.Split(strings.TrimSuffix(dir, "/"))
	}
	streams = append(streams, l.byHome[path]...)
	plain := unpackedName(path)
	for _, twin := range [...]string{plain, plain + ".gz", plain + ".zst"} {
		if s := l.byPath[twin]; s != nil {
			streams = append(streams, s)
		}
	}
	return streams
}

func byOrder(a, b *stream) int { return cmp.Compare(a.Order, b.Order) }

func familiesOf(streams []*stream) map[string]bool {
	families := map[string]bool{}
	for _, s := range streams {
		families[s.family] = true
	}
	return families
}
