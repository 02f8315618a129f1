package aggregate_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/component"
	"sluice/internal/step"
)

func randomLines(random *rand.Rand, n int) (lines []string) {
	values := []string{"null", "1", "1.0", "-2.50", "9223372036854775807", "18446744073709551617", `"7"`, `"-"`, `"x"`, "true", `[1, {"a": "b"}]`}
	pick := func() string { return values[random.IntN(len(values))] }
	for i := range n {
		t := i*3 - random.IntN(20) // a few are late
		if random.IntN(40) == 0 {
			t += 1e6
		}
		lines = append(lines, fmt.Sprintf(`{"t": %d, "k": %s, "v": %s, "w": %s}`, t, pick(), pick(), pick()))
	}
	return lines
}

func TestRestartingAnywhereGivesTheSameRows(t *testing.T) {
	queries := []string{
		"SELECT k, COUNT(*), SUM(v), AVG(v), STDDEV(v), MIN(w), MAX(w), MAX(_time), ANY_VALUE(w) GROUP BY k",
		"SELECT COUNT(DISTINCT k), SUM(DISTINCT v), LISTAGG(w), COLLECT(DISTINCT w), COLLECT(k) FILTER (WHERE t > 50)",
		"SELECT k, COUNT(*) AS n GROUP BY k HAVING n > 1 ORDER BY n DESC LIMIT 3 OFFSET 1",
		"SELECT DISTINCT k, v ORDER BY v DESC, k LIMIT 4 OFFSET 1",
		"SELECT DISTINCT k",
		"SELECT * ORDER BY w",
		"SELECT t LIMIT 2",
	}
	for seed := range uint64(140) {
		random := rand.New(rand.NewPCG(seed, 1))
		options := step.SQL{Query: queries[int(seed)%len(queries)], Window: time.Minute, Grace: 5 * time.Second, MaxGroups: 5 + random.IntN(100)}
		lines := randomLines(random, 100)
		whole, cut := newRig(t, options).feed(lines...).finish(), newRig(t, options)
		for _, line := range lines {
			cut.feed(line)
			if chance := random.IntN(6); chance < 2 {
				if cut.commit(); chance == 0 {
					cut.restart()
				}
			}
		}
		if cut.finish(); !slices.Equal(cut.results, whole.results) {
			t.Fatalf("seed %d: %s\n got %q\nwant %q", seed, options.Query, cut.results, whole.results)
		}
		if _, holds := cut.commit(); holds || len(cut.journal) > 1 {
			t.Fatalf("seed %d: more than the clock is left: %q", seed, cut.journal)
		}
	}
}

func TestRestartingWhileRowsLeave(t *testing.T) {
	r := windowed(t, "SELECT k GROUP BY k ORDER BY k DESC OFFSET 1")
	var want []string
	for k := range 700 {
		r.feed(fmt.Sprintf(`{"k": %d}`, k))
		want = slices.Insert(want, 0, fmt.Sprint(k, " 00:00 01:00"))
	}
	for more := true; more; r.restart() {
		more = r.tick(noon, true)
		if _, holds := r.commit(); holds != more {
			t.Errorf("holds is %v, and more is %v", holds, more)
		}
	}
	r.expect(strings.Join(want[1:], " | "))
}

func TestOnlyChangesAreStored(t *testing.T) {
	r := windowed(t, "SELECT k, COUNT(DISTINCT v) GROUP BY k")
	for i := range 500 {
		r.feed(fmt.Sprintf(`{"k": %d, "v": %d}`, i%5, i))
	}
	r.commit()
	if changes, _ := r.feed(`{"k": 1, "v": -1}`).commit(); len(changes) != 2 || len(changes["2.0"])+len(changes["2.2"]) > 40 {
		t.Errorf("one new value changed %q", changes)
	}
	if changes, holds := r.commit(); len(changes) > 0 || !holds {
		t.Errorf("nothing changed %q, and holds is %v", changes, holds)
	}
}

const storedQuery = "SELECT k, COUNT(DISTINCT v), SUM(v), MAX(v) GROUP BY k"

// These bytes are on users' disks. If this fails, fix the code and not the test.
var version1 = component.Notes{
	"0.0": []byte("\x01c\x84\xa9\xa1\x9a\r\x00"),
	"1.0": []byte("\x01g\x84\xa9\xa1\x9a\r\x00\x05\x02a\x00\x04\v\x04\x00\x04\x00\x00\x00\x00\x00\x00\x04@\x00\x00\x00\x00\x00\x00\x00\x00\x04\x04\t\x062.5\x04\x00\x00\x00\x00\x00\x00\x04@"),
	"1.1": []byte("\x01v\a\x04\t\x022\x03\x04\t\x062.5\x04\x00\x00\x00\x00\x00\x00\x04@\a\x00\a\x00"),
}

func TestStoredStateOpens(t *testing.T) {
	r := windowed(t, storedQuery)
	r.journal = version1
	r.restart()
	r.feed(`{"k": "a", "v": 2}`).finish().expect(`"a" 2 6.5 2.5 00:00 01:00`)
}

func TestUnreadableStateIsRefused(t *testing.T) {
	check := func(note []byte, want string) {
		t.Helper()
		if err := windowed(t, storedQuery).step.Restore(component.Notes{"1.0": note}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %s", note, err, want)
		}
	}
	check([]byte{2, 'g'}, "from a newer release")
	for n := range version1["1.0"] {
		check(version1["1.0"][:n], "damaged")
	}
}
