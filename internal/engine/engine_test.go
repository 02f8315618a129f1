package engine_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sluice/internal/engine"
)

func padded(n int) []string {
	lines := numbers(0, n)
	for i := range lines {
		lines[i] += strings.Repeat(" ", 1000)
	}
	return lines
}

func TestSiblingSearchChangesNothing(t *testing.T) {
	r := newRig(t)
	rng := rand.New(rand.NewPCG(1, 2))
	vocabulary := []string{"WARN", "warn", "user=alice", "user=alice2", "user=bob", "Zürich", "a.b.c", "x", "timeout"}
	for range 5000 {
		r.add(fmt.Sprint(vocabulary[rng.IntN(9)], " ", vocabulary[rng.IntN(9)], vocabulary[rng.IntN(9)]))
	}
	patterns := []string{"WARN", "(?i)^warn ", `user=(alice|bob)\b`, "Zürich$", `a\.b\.c`, "x", "timeout|WARNWARN", "nowhere"}
	flows, sinks := "flows:\n", "sinks:\n"
	for i, p := range patterns {
		flows += fmt.Sprintf("  f%d: {from: in, steps: [match: '%s'], to: s%[1]d}\n", i, p)
		sinks += fmt.Sprintf("  s%d: {type: list}\n", i)
	}
	summary := r.mustOnce(flows + sinks)
	for i, p := range patterns {
		re := regexp.MustCompile(p)
		want := slices.DeleteFunc(slices.Clone(r.lines), func(line string) bool { return !re.MatchString(line) })
		r.expect(fmt.Sprint("s", i), want...)
		if c := summary.Flows[i]; c.In != 5000 || c.Out != int64(len(want)) || c.Dropped != c.In-c.Out {
			t.Errorf("%s: %+v, want %d out", p, c, len(want))
		}
	}
}

func TestHungSinkHoldsUpOthersOnlyAtItsAllowance(t *testing.T) {
	r := newRig(t)
	const config = `
flows: {f: {from: in, to: [good, bad]}}
sinks: {good: {type: list}, bad: {type: list, allowance: 1MiB}}`
	lines := padded(40000)
	r.add(lines...)
	r.set("bad", "hangs")
	_, stop := r.start(config)
	r.awaitLog(`paused: sink \"bad\" has used its allowance`)
	r.await("the healthy sink keep up", func() bool { return len(r.got["good"]) == r.read })
	stop()
	if n := len(r.received("good")); n < 1000 || n == len(lines) {
		t.Errorf("the healthy sink got %d of %d lines", n, len(lines))
	}
	r.awaitLog("wait in the journal for the next run")

	r.set("bad", "")
	r.mustOnce(config)
	r.expect("good", lines...)
	r.expect("bad", lines...)
}

func TestOnceGivesUpOnASinkAndKeepsItsData(t *testing.T) {
	r := newRig(t)
	const config = `
flows: {f: {from: in, to: out}}
sinks: {out: {type: list, allowance: 1MiB}}`
	lines := padded(40000)
	r.add(lines...)
	r.set("out", "refuses")
	_, err := r.once(config)
	if err == nil || !strings.Contains(err.Error(), "is not read to its end") || !strings.Contains(err.Error(), `sink "out": refused`) {
		t.Fatalf("got %v", err)
	}
	r.set("out", "")
	r.mustOnce(config)
	r.expect("out", lines...)
}

func TestFullDeadLettersStopTheSource(t *testing.T) {
	r := newRig(t)
	r.add(padded(40000)...)
	summary, err := r.once("dead_letters: {allowance: 1MiB}\nflows: {f: {from: in, steps: [grok: never]}}")
	if err == nil || !strings.Contains(err.Error(), "the dead letters have used their allowance") || summary.DeadLetters != int64(r.read) {
		t.Fatalf("%d dead letters of %d lines: %v", summary.DeadLetters, r.read, err)
	}
}

func TestReloadsLeaveNoGapAndNoRepeat(t *testing.T) {
	r := newRig(t)
	config := func(extra, into string) string {
		return fmt.Sprintf(`
flows: {all: {from: in, to: [all, moved]}, count: {from: in, steps: [tally: 1000], to: counts}, %s}
sinks: {all: {type: list}, counts: {type: list}, extra: {type: list}, moved: {type: list, into: %s}}`, extra, into)
	}
	r.set("wrong", "hangs")
	reload, stop := r.start(config("", "wrong"))
	for i := range 20 {
		r.add(numbers(i*1500, (i+1)*1500)...)
		reload(config(strings.Repeat("extra: {from: in, to: extra}", i%2), "wrong"))
	}
	reload(config("", "right"))
	r.await("every line", func() bool { return len(r.got["right"]) == 30000 })
	stop()
	r.expect("all", r.lines...)
	r.expect("right", r.lines...)
	r.expect("counts", slices.Repeat([]string{`{"n":1000}`}, 30)...)
}

func TestRemovedSinkStillGetsItsBacklog(t *testing.T) {
	r := newRig(t)
	r.set("old", "refuses")
	r.add("a")
	reload, stop := r.start("flows: {f: {from: in, to: old}}\nsinks: {old: {type: list}}")
	r.awaitLog("cannot deliver")
	reload("flows: {f: {from: in, to: new}}\nsinks: {new: {type: list}}")
	r.awaitLog("reloaded")
	r.add("b")
	r.set("old", "")
	r.await("both lines", func() bool { return len(r.got["old"])+len(r.got["new"]) == 2 })
	stop()
	r.expect("old", "a")
	r.expect("new", "b")
}

func TestStepStateOutlivesAStop(t *testing.T) {
	r := newRig(t)
	config := func(every int) string {
		return fmt.Sprintf("flows: {f: {from: in, steps: [tally: %d], to: out}}\nsinks: {out: {type: list}}", every)
	}
	r.add(numbers(0, 150)...)
	_, stop := r.start(config(100))
	r.await("all read", func() bool { return r.read == 150 })
	stop()
	r.expect("out", `{"n":100}`)

	// With the step changed, the 50 that it holds would be lost.
	_, err := r.once(config(7))
	if orphan := new(engine.Orphan); !errors.As(err, &orphan) || orphan.Kind != "step" {
		t.Fatalf("got %v", err)
	}

	// A reload that changes it has it send them on first.
	r.add(numbers(150, 230)...)
	reload, stop := r.start(config(100))
	r.await("all read", func() bool { return r.read == 230 })
	reload(config(7))
	r.awaitLog("reloaded")
	stop()
	r.add(numbers(230, 240)...)
	r.mustOnce(config(7))
	r.expect("out", `{"n":100}`, `{"n":100}`, `{"n":30}`, `{"n":7}`, `{"n":3}`)
}

func (r *rig) replay(yaml string, which engine.Letters, into string) (summary engine.Summary) {
	r.t.Helper()
	g := r.graph(yaml)
	err := r.withJournal(func(o engine.Options) (err error) {
		summary, err = engine.Replay(r.t.Context(), g, o, which, into)
		return err
	})
	if err != nil {
		r.t.Fatal(err)
	}
	return summary
}

func TestReplayStartsAfterASplit(t *testing.T) {
	r := newRig(t)
	config := func(flow, pattern string) string {
		return fmt.Sprintf("flows: {%s: {from: in, steps: [words, grok: '%s'], to: out}}\nsinks: {out: {type: list}}", flow, pattern)
	}
	r.add("1 two 3", "f\xffur")
	if summary := r.mustOnce(config("f", `^\d$`)); summary.DeadLetters != 2 {
		t.Fatalf("%+v", summary)
	}
	if summary := r.replay(config("renamed", "."), engine.Letters{}, ""); summary.Replayed != 0 || len(summary.Notices) != 1 {
		t.Fatalf("%+v", summary)
	}
	r.replay(config("renamed", "."), engine.Letters{Flow: "f"}, "renamed")
	r.replay(config("renamed", "."), engine.Letters{}, "")
	r.expect("out", "1", "3", "two", "f\xffur")
}

func TestRejectedRecordGoesBackToItsSinkAlone(t *testing.T) {
	r := newRig(t)
	const config = "flows: {f: {from: in, to: [easy, hard]}}\nsinks: {easy: {type: list}, hard: {type: list}}"
	r.add("a", "poison", "b")
	r.set("hard", "picky")
	if summary := r.mustOnce(config); summary.DeadLetters != 1 {
		t.Fatalf("%+v", summary)
	}
	r.set("hard", "")
	r.replay(config, engine.Letters{Sink: "hard"}, "")
	r.expect("easy", "a", "poison", "b")
	r.expect("hard", "a", "b", "poison")
}
