package timefmt

import (
	"fmt"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // hosts and containers often have no zone database
)

const secondsPerDay = 24 * 60 * 60

// Zone returns the zone with an IANA name, such as Europe/Berlin, or a fixed
// offset, such as +02:00 or UTC-5. The empty name is UTC.
func Zone(name string) (*time.Location, error) {
	var r reading
	if rest, ok := r.zone(name); ok && rest == "" && r.has(offset) {
		if r.offset == 0 {
			return time.UTC, nil
		}
		return time.FixedZone(name, r.offset), nil
	}
	if zone := loadZone(name); zone != nil {
		return zone, nil
	}
	return nil, fmt.Errorf("unknown time zone %q; expected a name such as Europe/Berlin or an offset such as +02:00", name)
}

// loaded spares a look at the zone database for each record that names its zone.
var loaded = struct {
	sync.RWMutex
	zones map[string]*time.Location
}{zones: map[string]*time.Location{}}

// loadZone returns nil if there is no such zone. The name may be borrowed.
func loadZone(name string) *time.Location {
	loaded.RLock()
	zone := loaded.zones[name]
	loaded.RUnlock()
	if zone != nil || strings.Contains(name, "//") { // one zone must not fill the map under many names
		return zone
	}
	own := strings.Clone(name)
	zone, err := time.LoadLocation(own)
	if err != nil {
		return nil
	}
	loaded.Lock()
	defer loaded.Unlock()
	loaded.zones[own] = zone
	return zone
}

// abbreviations holds, in hours, those that mean one thing in practice. CST,
// CDT, IST and BST do not.
var abbreviations = map[string]int{
	"HST": -10, "AKST": -9, "AKDT": -8, "PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "EST": -5, "EDT": -4,
	"WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3,
	"HKT": 8, "SGT": 8, "AWST": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
}

// namedOffset returns the offset that a zone's name or abbreviation stands for
// when clocks show wall. The abbreviations of home come before all others.
func namedOffset(name string, wall int64, home *time.Location) (int, error) {
	if strings.Contains(name, "/") {
		if zone := loadZone(name); zone != nil {
			return localOffset(wall, zone), nil
		}
		return 0, errZoneName
	}
	for _, days := range [...]int64{0, -1, 1, -182, 182} {
		if own, seconds := time.Unix(wall+days*secondsPerDay, 0).In(home).Zone(); strings.EqualFold(own, name) {
			return seconds, nil
		}
	}
	if hours, ok := abbreviations[name]; ok {
		return hours * 3600, nil
	}
	return 0, errAbbreviation
}

// localOffset returns the offset of zone when its clocks show wall. A time that
// a change of clocks skipped or repeated gets the offset from before the change,
// as in java.time. time.Date promises neither.
func localOffset(wall int64, zone *time.Location) int {
	if zone == time.UTC {
		return 0
	}
	at := func(unix int64) int {
		_, seconds := time.Unix(unix, 0).In(zone).Zone()
		return seconds
	}
	before, after := at(wall-secondsPerDay), at(wall+secondsPerDay)
	if before != after && at(wall-int64(before)) != before && at(wall-int64(after)) == after {
		return after
	}
	return before
}

// MoveWall changes what the clocks of t's zone show, and returns the instant at
// which they show that. Like java.time, it keeps t's offset if it can. The times
// that change takes and returns are readings of a clock, held as UTC.
func MoveWall(t time.Time, change func(time.Time) time.Time) time.Time {
	_, east := t.Zone()
	wall := change(t.UTC().Add(time.Duration(east) * time.Second))
	if _, then := time.Unix(wall.Unix()-int64(east), 0).In(t.Location()).Zone(); then != east {
		east = localOffset(wall.Unix(), t.Location())
	}
	return wall.Add(-time.Duration(east) * time.Second)
}
