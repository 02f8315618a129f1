package step

import (
	"encoding/hex"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"sluice/component"
)

func TestHoldbackReportsASilentKey(t *testing.T) {
	const a, b, report = `{"message":"a"}`, `{"message":"b"}`, `{"message":"a","repeats":1}`
	newReducer(t, "dedupe").feed("a", "1s a", "61s b", "62s c").expect(a, b, report, `{"message":"c"}`)

	idle := newReducer(t, "dedupe").feed("a", "40s a").expect(a)
	idle.tick(time.Hour, false).tick(time.Hour+19*time.Second, false).expect()
	idle.tick(time.Hour+20*time.Second, false).expect(report)
	// The pause does not let through what a replay would hold back.
	idle.feed("41s a").expect().finish().expect(report)
}

func TestHoldbackSurvivesWrongTimes(t *testing.T) {
	newReducer(t, "throttle {limit: 1, report: none}").feed("a", "b", "2000000h future", "c", "-400000h past", "2s d", "2s e").
		expect(`{"message":"a"}`, `{"message":"future"}`, `{"message":"past"}`, `{"message":"d"}`)
	newReducer(t, "dedupe").feed("a", "2000000h future", "1s a", "2s a", "70s b", "71s b").
		expect(`{"message":"a"}`, `{"message":"future"}`, `{"message":"b"}`, `{"message":"a","repeats":2}`)
	// One host's clock is an hour behind the other's.
	newReducer(t, "dedupe").feed("1h x", "1h x", "a", "1h x", "1h x", "1s a", "2s a").finish().
		expect(`{"message":"x"}`, `{"message":"a"}`, `{"message":"x","repeats":3}`, `{"message":"a","repeats":2}`)
}

func TestHoldbackReportsWhatItForgets(t *testing.T) {
	newReducer(t, "dedupe {max_keys: 2}").feed("a", "a", "b", "c", "a").
		expect(`{"message":"a"}`, `{"message":"b"}`, `{"message":"a","repeats":1}`, `{"message":"c"}`, `{"message":"a"}`)

	d, long := newReducer(t, "json", "dedupe k"), strings.Repeat("x", maxHeldBytes/4)
	for k := range 5 {
		records := d.records(fmt.Sprintf(`{"k":%d}`, k), fmt.Sprintf(`{"k":%d}`, k))
		records[1].Raw = long
		d.process(records, d.steps)
	}
	d.expect(`{"k":0}`, `{"k":1}`, `{"k":2}`, `{"k":3}`, `{"k":4}`, `{"k":0,"repeats":1}`)
}

func TestHoldbackSpreadsItsReports(t *testing.T) {
	d := newReducer(t, "dedupe")
	for i := range reportsPerTick + 1 {
		d.feed(fmt.Sprint(i), fmt.Sprint(i))
	}
	step := d.steps[0].(component.Stateful)
	for _, want := range []int{reportsPerTick, 1} {
		_, holds := step.Changes()
		out := d.output()
		if more := step.Tick(arrival, true, out); !holds || len(out.Kept) != want || more != (want > 1) {
			t.Fatalf("holds %v, sent %d, more %v; want %d sent", holds, len(out.Kept), more, want)
		}
	}
	if _, holds := step.Changes(); holds {
		t.Error("it still holds something")
	}
}

// Cutting the input anywhere, and going on in a new step with the stored state,
// changes nothing. And what comes out stands for all that went in.
func TestHoldbackAndSampleAcrossRestarts(t *testing.T) {
	flags := []string{"dedupe {key: k, period: 10s, max_keys: 5}", "throttle {limit: 2, key: k, period: 10s}", "throttle 2", "sample 3"}
	for seed := range uint64(200) {
		random, flag := rand.New(rand.NewPCG(seed, 0)), flags[seed%uint64(len(flags))]
		lines, clock := make([]string, 120), 0
		for i := range lines {
			clock += []int{0, 0, 0, 0, 1, 1, 1, 2, 30, -25}[random.IntN(10)]
			at := clock + []int{1e9, -1e9, -3, 0}[min(random.IntN(30), 3)]
			lines[i] = fmt.Sprintf(`%ds {"k":%d,"n":[%d,1.50,null,{"t":true}]}`, at, random.IntN(8), i)
		}
		whole := newReducer(t, "json", flag).feed(lines...).finish()
		total := int64(0)
		for _, r := range whole.kept {
			total += standsFor(r, repeatsField) * standsFor(r, sampleRateField)
		}
		if total != int64(len(lines)) {
			t.Fatalf("seed %d, %s: the output stands for %d records of %d", seed, flag, total, len(lines))
		}

		stored, cut := component.Notes{}, newReducer(t, "json", flag)
		for rest := lines; len(rest) > 0; {
			n := 1 + random.IntN(min(len(rest), 12))
			changes, _ := cut.feed(rest[:n]...).steps[1].(component.Stateful).Changes()
			maps.Copy(stored, changes)
			maps.DeleteFunc(stored, func(_ string, note []byte) bool { return note == nil })
			if rest = rest[n:]; random.IntN(2) == 0 {
				cut.steps = newReducer(t, "json", flag).steps
				if err := cut.steps[1].(component.Stateful).Restore(stored); err != nil {
					t.Fatal(err)
				}
			}
		}
		if got, want := cut.finish().take(), whole.take(); got != want {
			t.Fatalf("seed %d, %s: got\n%s\nwant\n%s", seed, flag, got, want)
		}
	}
}

// These bytes are in users' journals. They must open in every later release.
func TestHoldbackOpensVersion1(t *testing.T) {
	notes := component.Notes{}
	for name, text := range map[string]string{
		"clock":                  "0180c0f8daa6fda50680c9f2dba6fda50680c0f8daa6fda506",
		"ypeBEsobvcr6wjGzmiPcTQ": "010180c0f8daa6fda5060200000002022a82a9a19a0d000161037372630b2f6c6f67732f612e6c6f6705686f737431000901076d65737361676506",
	} {
		notes[name], _ = hex.DecodeString(text)
	}
	d := newReducer(t, "dedupe")
	if err := d.steps[0].(component.Stateful).Restore(notes); err != nil {
		t.Fatal(err)
	}
	d.feed("2s a").finish().expect(`{"message":"a","repeats":2}`)
}
