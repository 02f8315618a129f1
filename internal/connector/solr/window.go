package solr

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"sluice/component"
)

// window is how far a collection has been read. Every document below Floor is
// done with, and every one from there on that was emitted is in seen.
//
// It is stored as a position and a note for each page of sightings, so that a
// commit writes only what is new.
type window struct {
	position
	started bool             // a position was stored
	seen    map[uint64]int64 // the highest rank of each identity's hash
	pages   []sightings      // oldest first
	held    int              // sightings in pages; a document that is indexed again has several
	changes component.Notes  // since the last commit
}

type position struct {
	Order         order // empty until the collection has a document
	Floor, Newest int64
	Pages         int64 // how many there have been
}

// sightings is the documents that one page added, by rising rank.
type sightings struct {
	number int64
	list   []sighting
}

type sighting struct {
	Rank int64
	Hash uint64
}

const (
	positionKey = "position"
	pagePrefix  = "seen/"
)

func (s sightings) key() string { return pagePrefix + strconv.FormatInt(s.number, 10) }

func loadWindow(notes component.Notes) (*window, error) {
	w := &window{position: position{Floor: lowest, Newest: lowest}, seen: map[uint64]int64{}, changes: component.Notes{}}
	for key, value := range notes {
		var err error
		if number, ok := strings.CutPrefix(key, pagePrefix); ok {
			page := sightings{list: make([]sighting, len(value)/binary.Size(sighting{}))}
			if page.number, err = strconv.ParseInt(number, 10, 64); err == nil {
				_, err = binary.Decode(value, binary.LittleEndian, page.list)
			}
			w.add(page)
		} else if key == positionKey {
			w.started, err = true, json.Unmarshal(value, &w.position)
		}
		if err != nil {
			return nil, fmt.Errorf("the stored position %q is not a solr source's: %w", key, err)
		}
	}
	slices.SortFunc(w.pages, func(a, b sightings) int { return cmp.Compare(a.number, b.number) })
	w.raise(w.Floor)
	return w, nil
}

func (w *window) add(page sightings) {
	for _, s := range page.list {
		if !w.has(s) {
			w.seen[s.Hash] = s.Rank
		}
	}
	w.pages, w.held = append(w.pages, page), w.held+len(page.list)
}

// has reports whether the document was seen at this rank or, if s is from a replica that lags, a higher one.
func (w *window) has(s sighting) bool {
	rank, ok := w.seen[s.Hash]
	return ok && rank >= s.Rank
}

// remember keeps list, which is in order.
func (w *window) remember(list []sighting) {
	if len(list) == 0 {
		return
	}
	w.Pages++
	page := sightings{w.Pages, list}
	w.add(page)
	w.Newest = max(w.Newest, list[len(list)-1].Rank)
	w.changes[page.key()], _ = binary.Append(nil, binary.LittleEndian, list) // its size is fixed
}

// raise forgets what is below floor.
func (w *window) raise(floor int64) {
	w.Floor = max(w.Floor, floor)
	kept := w.pages[:0]
	for _, page := range w.pages {
		for ; len(page.list) > 0 && page.list[0].Rank < w.Floor; page.list = page.list[1:] {
			w.held--
			if s := page.list[0]; w.seen[s.Hash] == s.Rank {
				delete(w.seen, s.Hash)
			}
		}
		if len(page.list) > 0 {
			kept = append(kept, page)
		} else {
			w.changes[page.key()] = nil
		}
	}
	clear(w.pages[len(kept):])
	w.pages = kept
}

// shrink raises the floor early, but not past limit, until at most size sightings are remembered.
func (w *window) shrink(size int, limit int64) (shrunk bool) {
	for ; w.held > size && w.Floor < limit; shrunk = true {
		oldest := w.pages[0].list
		w.raise(min(oldest[len(oldest)-1].Rank+1, limit))
	}
	return shrunk
}

// commit returns the changes to emit.
func (w *window) commit() component.Notes {
	changes := maps.Clone(w.changes)
	clear(w.changes)
	changes[positionKey], _ = json.Marshal(w.position) // numbers and text
	w.started = true
	return changes
}
