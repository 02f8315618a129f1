//go:build linux

// Bench measures sluice, alone and beside other log tools, and prints Markdown
// tables that say which targets are met. Run it from the repository:
//
//	go run ./bench [flags] [suite...]
//
// A missed target is a result. Only a failed run or a wrong output is an error.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
)

type suite struct {
	name, about string
	run         func(*bench) error
}

var suites = []suite{
	{"workloads", "four file-to-file jobs, beside each peer that is on PATH", workloadsSuite},
	{"footprint", "peak memory, its growth with the input, and start-up time", footprintSuite},
	{"daemon", "idle cost, delay, a large backlog, many flows and reload", daemonSuite},
	{"languages", "SQL beside Expression Language, the Ranger examples beside Java, GROUP BY beside DuckDB", languagesSuite},
	{"network", "syslog and HTTP in, Elasticsearch and HEC out, beside the peers", networkSuite},
	{"hdfs", "the hdfs sink beside hdfs dfs -put, on a minicluster", hdfsSuite},
	{"kafka", "the Kafka sink and source, beside the bare client", kafkaSuite},
	{"morphlines", "a grok morphline, beside the grok step and Kite", morphlinesSuite},
	{"flume", "an edge and a collector over Avro RPC, beside Flume with its file and memory channels", flumeSuite},
}

// bench is what the suites share. Its paths are absolute.
type bench struct {
	ctx     context.Context // ends every child process on an interrupt
	sluice  string
	data    string
	work    string
	scratch string // inside work, and removed at the end

	lines, runs int
	seed        uint64
	backlog     uint64
	idle        time.Duration
}

func main() {
	run := runSuites
	if len(os.Args) > 1 && os.Args[1] == launcherArg {
		run = func() error { return launch(os.Args[2:]) }
	}
	if len(os.Args) == 5 && os.Args[1] == bareKafkaArg {
		run = func() error { return bareKafka(os.Args[2], os.Args[3], os.Args[4]) }
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func runSuites() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b := &bench{ctx: ctx}
	chosen, err := b.parseFlags()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(b.work, 0o755); err != nil {
		return err
	}
	if b.scratch, err = os.MkdirTemp(b.work, "scratch-"); err != nil {
		return err
	}
	defer removeAll(b.scratch, &err)
	for _, prepare := range []func() error{b.build, b.generate, b.printHeader} {
		if err := prepare(); err != nil {
			return err
		}
	}
	for _, s := range chosen {
		fmt.Printf("## %s\n\n", s.name)
		if err := s.run(b); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

// parseFlags fills in b, and returns the suites that were asked for.
func (b *bench) parseFlags() ([]suite, error) {
	// Not the temporary folder by choice: it is often in memory, where a sync costs nothing.
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	b.work = filepath.Join(cache, "sluice-bench")
	pathFlag(&b.work, "work", "the `folder` for generated logs, which are kept, and for outputs, which are not (default "+b.work+")")
	pathFlag(&b.sluice, "sluice", "the `program` to measure, in place of a build of ./cmd/sluice")
	pathFlag(&b.data, "data", "a `folder` with access.log, ranger.log and log4j.log, in place of generated ones")
	flag.IntVar(&b.lines, "lines", 1_000_000, "lines in each generated log")
	flag.Uint64Var(&b.seed, "seed", 1, "seed of the generated logs")
	flag.IntVar(&b.runs, "runs", 3, "runs to take the median of")
	flag.DurationVar(&b.idle, "idle", 30*time.Second, "how long to watch an idle daemon")
	backlog := flag.String("backlog", "5GB", "the `size` of the backlog to drain; twice as much disk is needed")
	flag.Usage = printUsage
	flag.Parse()

	if b.backlog, err = humanize.ParseBytes(*backlog); err != nil {
		return nil, fmt.Errorf("-backlog: %w", err)
	}
	if b.lines < 1 || b.runs < 1 || b.idle <= 0 || b.backlog == 0 {
		return nil, errors.New("-lines, -runs, -idle and -backlog must be above zero")
	}
	if flag.NArg() == 0 {
		return suites, nil
	}
	var chosen []suite
	for _, name := range flag.Args() {
		i := slices.IndexFunc(suites, func(s suite) bool { return s.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no suite is named %q; flags go before suites, and -h lists both", name)
		}
		chosen = append(chosen, suites[i])
	}
	return chosen, nil
}

func pathFlag(path *string, name, help string) {
	flag.Func(name, help, func(value string) (err error) {
		*path, err = filepath.Abs(value)
		return err
	})
}

func printUsage() {
	fmt.Fprint(os.Stderr, "Usage: go run ./bench [flags] [suite...]\n\nSuites (all by default):\n")
	for _, s := range suites {
		fmt.Fprintf(os.Stderr, "  %-10s %s\n", s.name, s.about)
	}
	fmt.Fprint(os.Stderr, "\nFlags:\n")
	flag.PrintDefaults()
}

func (b *bench) build() error {
	if b.sluice != "" {
		return nil
	}
	progress("building sluice")
	b.sluice = filepath.Join(b.scratch, "sluice")
	cmd := exec.CommandContext(b.ctx, "go", "build", "-o", b.sluice, "sluice/cmd/sluice")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build sluice: %w\n%s", err, out)
	}
	return nil
}

// progress goes to stderr, so that stdout is only the report.
func progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "... "+format+"\n", args...)
}
