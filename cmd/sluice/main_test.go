package main

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"sluice/internal/codec"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scripts")

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"sluice": main}) }

func TestScripts(t *testing.T) {
	repo, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:           "testdata",
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("REPO", repo)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "printf": printf, "append": appendLine, "pack": pack, "unpack": unpack,
			"await": await, "signal": sendSignal, "example": example,
		},
	})
}

// status N COMMAND... runs a command that must exit with that status.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	if err, exit := ts.Exec(args[1], args[2:]...), new(exec.ExitError); errors.As(err, &exit) {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// printf FILE TEXT writes text with Go's escapes.
func printf(ts *testscript.TestScript, _ bool, args []string) {
	text, err := strconv.Unquote(`"` + strings.ReplaceAll(args[1], `"`, `\"`) + `"`)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
}

// append FILE LINE... adds lines to a file.
func appendLine(ts *testscript.TestScript, _ bool, args []string) {
	f, err := os.OpenFile(ts.MkAbs(args[0]), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	ts.Check(err)
	_, err = f.WriteString(strings.Join(args[1:], "\n") + "\n")
	ts.Check(errors.Join(err, f.Close()))
}

// pack FROM TO compresses a file as the extension of TO says.
func pack(ts *testscript.TestScript, _ bool, args []string) {
	var packed bytes.Buffer
	w := codec.CompressionOf(args[1]).NewWriter()
	w.Reset(&packed)
	_, err := io.WriteString(w, ts.ReadFile(args[0]))
	ts.Check(errors.Join(err, w.Close(), os.WriteFile(ts.MkAbs(args[1]), packed.Bytes(), 0o600)))
}

// unpack GLOB prints the files that match, in order, unpacked if need be.
func unpack(ts *testscript.TestScript, _ bool, args []string) {
	names, err := filepath.Glob(ts.MkAbs(args[0]))
	ts.Check(err)
	for _, name := range names {
		var r io.Reader = strings.NewReader(ts.ReadFile(name))
		if packing := codec.CompressionOf(name); packing != nil {
			r, err = packing.NewReader(r)
			ts.Check(err)
		}
		_, err = io.Copy(ts.Stdout(), r)
		ts.Check(err)
	}
}

// await FILE TEXT waits until the file holds the text.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		data, _ := os.ReadFile(ts.MkAbs(args[0])) // it may not exist yet
		if bytes.Contains(data, []byte(args[1])) {
			return
		} else if time.Now().After(deadline) {
			ts.Fatalf("%s never held %q:\n%s", args[0], args[1], data)
		}
	}
}

// signal HUP|TERM signals the commands in the background.
func sendSignal(ts *testscript.TestScript, _ bool, args []string) {
	for _, cmd := range ts.BackgroundCmds() {
		ts.Check(cmd.Process.Signal(map[string]os.Signal{"HUP": syscall.SIGHUP, "TERM": syscall.SIGTERM}[args[0]]))
	}
}

// example NAME DIR copies one of the examples, without what a run has left in it.
func example(ts *testscript.TestScript, _ bool, args []string) {
	dir := ts.MkAbs(args[1])
	ts.Check(os.CopyFS(dir, os.DirFS(filepath.Join(ts.Getenv("REPO"), "examples", args[0]))))
	ts.Check(errors.Join(os.RemoveAll(filepath.Join(dir, "out")), os.RemoveAll(filepath.Join(dir, ".sluice"))))
}

// Every example has tests of its own, and they pass.
func TestExamples(t *testing.T) {
	configs, err := filepath.Glob("../../examples/*/*.yaml")
	if err != nil || len(configs) == 0 {
		t.Fatalf("found %d examples: %v", len(configs), err)
	}
	for _, config := range configs {
		if out, err := exec.Command("sluice", "test", config).CombinedOutput(); err != nil || bytes.Contains(out, []byte("warning")) {
			t.Errorf("sluice test %s: %v\n%s", config, err, out)
		}
	}
}
