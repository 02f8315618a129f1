package aggregate_test

import (
	"fmt"
	"testing"
	"time"

	"sluice/internal/step"
)

func at(seconds ...int) (lines []string) {
	for _, t := range seconds {
		lines = append(lines, fmt.Sprintf(`{"t": %d}`, t))
	}
	return lines
}

func TestAWindowClosesAfterItsGrace(t *testing.T) {
	r := windowed(t, "SELECT COUNT(*)")
	r.feed(at(0, 59, 60, 69, 30)...).expect("")
	r.feed(at(70)...).expect("3 00:00 01:00")
	r.feed(at(20, 71, 21, 72)...).expect("") // the late ones wait for the next boundary
	r.feed(at(130)...).expect("2 00:00 01:00 | 5 01:00 02:00")
	r.finish().expect("1 02:00 03:00")
}

func TestFilteredRecordsMoveTheTimeToo(t *testing.T) {
	windowed(t, "SELECT window_end AS until, COUNT(*) WHERE t < 9 GROUP BY window_start").feed(at(0, 70)...).expect("01:00 1 00:00")
}

func TestRowsOfAWindow(t *testing.T) {
	windowed(t, "SELECT t ORDER BY t DESC LIMIT 1").feed(at(1, 3, 61, 2, 62)...).finish().expect("3 00:00 01:00 | 62 01:00 02:00")
	windowed(t, "SELECT DISTINCT t / 100 AS c").feed(at(1, 2, 61)...).finish().expect("0 00:00 01:00 | 0 01:00 02:00")

	r := windowed(t, "SELECT COUNT(*) AS n").feed(at(75)...)
	r.step.Tick(noon, true, &r.out)
	const want = `{"n":1,"window_start":"2026-03-01T12:01:00Z","window_end":"2026-03-01T12:02:00Z"}`
	if got := r.out.Kept[0]; got.Raw != want || !got.Time.Equal(noon.Add(time.Minute)) {
		t.Errorf("got %s at %v", got.Raw, got.Time)
	}
}

func TestOneTimeFarAheadDisturbsNothing(t *testing.T) {
	const year = 365 * 24 * 3600
	r := windowed(t, "SELECT COUNT(*)")
	r.feed(at(0, year, 1, 2, 60, 61)...).expect("")
	r.feed(at(70)...).expect("3 00:00 01:00")
	r.feed(at(year, year+1)...).expect("3 01:00 02:00") // two in a row are believed
}

func TestAQuietWindowClosesWhenABusyOneWould(t *testing.T) {
	today := noon.AddDate(3, 0, 0)
	r := windowed(t, "SELECT COUNT(*)").feed(at(10)...)
	r.tick(today, false)
	r.tick(today.Add(30*time.Second), false)
	r.feed(at(40)...).tick(today.Add(30*time.Second), false)
	r.tick(today.Add(59*time.Second), false)
	r.expect("").tick(today.Add(60*time.Second), false)
	r.expect("2 00:00 01:00")
}

func TestAtTheBoundRowsLeaveEarly(t *testing.T) {
	r := newRig(t, step.SQL{Query: "SELECT t, COUNT(*) GROUP BY t", Window: time.Minute, MaxGroups: 2})
	r.feed(at(1, 2, 1)...).expect("")
	r.feed(at(3, 1)...).expect("1 2 00:00 01:00 | 2 1 00:00 01:00 | 3 1 00:00 01:00")
	r.finish().expect("1 1 00:00 01:00")
}
