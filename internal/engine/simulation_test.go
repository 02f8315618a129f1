package engine_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/parquet-go/parquet-go"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/config"
	"sluice/internal/engine"
	"sluice/internal/journal"
	"sluice/internal/rolling"
	"sluice/internal/step"
	"sluice/internal/vfs/simdisk"
)

var simSeeds = flag.Uint64("sim.seeds", 1, "how many seeds the simulation sweeps with further faults during recovery")

// TestSimulation runs the real engine, journal and file writers on a simulated
// disk and clock, and breaks each change to the disk in turn, in each way.
// A seed fixes the faults, but not how the sinks' goroutines interleave.
func TestSimulation(t *testing.T) {
	runs := 0
	for seed := range 1 + *simSeeds {
		runs += simdisk.Sweep(seed, seed > 0, func(disk *simdisk.Disk) {
			synctest.Test(t, func(t *testing.T) {
				if err := simulate(disk); err != nil {
					t.Fatalf("seed %d, %s: %v", seed, disk.History(), err)
				}
			})
		})
	}
	t.Logf("%d runs", runs)
}

func simulate(disk *simdisk.Disk) error {
	for restarts := 0; ; restarts++ {
		err := simRun(disk)
		if err == nil {
			break
		} else if restarts == 3 {
			return fmt.Errorf("it fails more often than the disk does: %w", err)
		}
		disk.Restart()
	}
	// What a run reports as done is durable, and another run adds nothing to it.
	disk.Reboot()
	if err := simCheck(disk); err != nil {
		return err
	}
	if err := simRun(disk); err != nil {
		return err
	}
	if open, _ := disk.Handles(); open > 0 {
		return fmt.Errorf("%d files are left open", open)
	}
	return simCheck(disk)
}

const (
	simData    = "/var/sluice/data"
	simRecords = 24
	simBatch   = 6
)

var simLog = slog.New(slog.DiscardHandler)

// simRun is the life of one process.
func simRun(disk *simdisk.Disk) error {
	graph, problems := engine.Build(simConfig(disk))
	if len(problems) > 0 {
		return problems
	}
	j, err := journal.Open(disk, simData, simLog)
	if err != nil {
		return err
	}
	_, err = engine.Run(context.Background(), graph, engine.Options{
		Journal: j, Log: simLog, Once: true, Patience: 2 * time.Second, Deadline: 2 * time.Second,
	})
	time.Sleep(time.Minute) // a process that fails may leave goroutines, which must not outlive it
	return errors.Join(err, j.Close())
}

func simConfig(disk *simdisk.Disk) *config.Config {
	queueing := config.Queueing{Allowance: 1 << 20}
	sink := func(name, path, format string) *config.Sink {
		o := simSink{rolling.DefaultOptions(), disk}
		if o.Path, o.Format = component.PathTemplate(path), format; name == "rolled" {
			o.Compression, o.Roll.Count = "gzip", 8
		} else if name == "columns" {
			o.Roll.Count = 13
		}
		return &config.Sink{Name: name, Options: o, Queueing: queueing, Place: new(config.Place)}
	}
	return &config.Config{
		Env:     component.Env{Dir: "/srv"},
		Sources: []*config.Source{{Name: "in", Options: simSource{}, Place: new(config.Place)}},
		Flows: []*config.Flow{{
			Name: "all", From: []string{"in"}, To: []string{"split", "table", "rolled", "columns"}, Place: new(config.Place),
			Steps: []*config.Step{{Type: "json", Options: step.JSONType.Options(), Place: new(config.Place)}},
		}},
		Sinks: []*config.Sink{
			sink("split", "out/by/${key}/app.log", "raw"),
			sink("table", "out/table.csv", "csv"),
			sink("rolled", "out/rolled/", "raw"),
			sink("columns", "out/columns/", "parquet"),
		},
		DeadLetters: queueing,
	}
}

type simSink struct {
	rolling.Options
	disk *simdisk.Disk
}

func (o simSink) Build(env component.Env) (component.Sink, error) {
	env.Handles = 1 // fewer than it has files
	return o.Options.Build(env, o.disk)
}

// simRecord is one line of the input, and what should become of it.
type simRecord struct {
	line, key, row string
	unparsed       bool // the json step fails it
	wide           bool // the CSV writer rejects it
}

// simRecordAt makes records that cross sectors, and neighbours that are equal.
func simRecordAt(i int) simRecord {
	if i%6 == 1 {
		i--
	}
	text := strings.Repeat("x", 1+i*97%400)
	r := simRecord{key: "k" + strconv.Itoa(i%4/2), unparsed: i%10 == 3, wide: i == 14}
	r.line, r.row = fmt.Sprintf(`{"n":%d,"key":%q,"text":%q`, i, r.key, text), fmt.Sprintf("%d,%s,%s\n", i, r.key, text)
	if r.wide {
		r.line += `,"late":true`
	}
	if !r.unparsed {
		r.line += "}"
	}
	return r
}

// simSource goes on from its stored offset, slowly enough for the sinks to sync meanwhile.
type simSource struct{}

func (s simSource) Build(component.Env) (component.Source, error) { return s, nil }
func (simSource) Shape() component.Shape                          { return component.LineShape() }

func (simSource) Run(ctx context.Context, in component.Intake) error {
	next, _ := strconv.Atoi(string(in.Positions()["offset"]))
	for next < simRecords {
		b := in.Batch()
		for range simBatch {
			start := len(b.Data)
			b.Data = append(b.Data, simRecordAt(next).line...)
			b.Add(start, len(b.Data))
			next++
		}
		if err := in.Emit(ctx, b, component.Notes{"offset": []byte(strconv.Itoa(next))}); err != nil {
			return err
		}
		time.Sleep(600 * time.Millisecond)
	}
	return nil
}

// simCheck wants each record in each output once, whole and in order, and no other file.
func simCheck(disk *simdisk.Disk) error {
	want := map[string]string{"table.csv": "n,key,text\n"}
	for i := range simRecords {
		r := simRecordAt(i)
		if r.unparsed {
			want["failed"] += r.line + "\n"
			continue
		}
		want["by/"+r.key+"/app.log"] += r.line + "\n"
		want["columns"] += r.row
		if want["rolled"] += r.line + "\n"; r.wide {
			want["rejected"] += strings.TrimSpace(r.row) + ",true\n"
		} else {
			want["table.csv"] += r.row
		}
	}
	got, err := simOutputs(disk)
	if err != nil {
		return err
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got))) {
		if _, wanted := want[name]; !wanted || got[name] != want[name] {
			brief := strings.NewReplacer("xxxxxxxxxx", "", "\x00", "?").Replace
			return fmt.Errorf("%s holds\n%s\nwant\n%s", name, brief(got[name]), brief(want[name]))
		}
	}
	return nil
}

func simUnpack(file string) (string, error) {
	r, err := codec.CompressionNamed("gzip").NewReader(strings.NewReader(file))
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(r)
	return string(text), err
}

func simReadParquet(file string) (text string, err error) {
	rows, err := parquet.Read[struct {
		N    int64  `parquet:"n,optional"`
		Key  string `parquet:"key,optional"`
		Text string `parquet:"text,optional"`
	}](strings.NewReader(file), int64(len(file)))
	for _, r := range rows {
		text += fmt.Sprintf("%d,%s,%s\n", r.N, r.Key, r.Text)
	}
	return text, err
}

// simOutputs returns the files, with the rolled ones unpacked and joined, and the dead letters.
func simOutputs(disk *simdisk.Disk) (map[string]string, error) {
	got := disk.Files("/srv/out")
	for _, name := range slices.Sorted(maps.Keys(got)) {
		read := map[string]func(string) (string, error){".gz": simUnpack, ".parquet": simReadParquet}[path.Ext(name)]
		if read == nil {
			continue
		}
		text, err := read(got[name])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		got[path.Dir(name)] += text
		delete(got, name)
	}
	j, err := journal.Inspect(disk, simData, simLog)
	if err != nil {
		return nil, err
	}
	for letters := j.Read("_dead-letters"); ; {
		chunks, err := letters.Next()
		if err != nil || len(chunks) == 0 {
			return got, err
		}
		for _, c := range chunks {
			for i := range c.Ends {
				var letter struct{ Sink, Raw string }
				if err := json.Unmarshal(c.Records(i, i+1), &letter); err != nil {
					return nil, err
				} else if letter.Sink == "" {
					got["failed"] += letter.Raw + "\n"
				} else {
					got["rejected"] += letter.Raw
				}
			}
		}
	}
}
