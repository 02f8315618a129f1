package exec

import (
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"sluice/component"
	"sluice/internal/intaketest"
)

func options(shell bool, command ...string) *Options {
	o := SourceType.Options().(*Options)
	o.Shell, o.Command = shell, command
	return o
}

func build(t *testing.T, o *Options) component.Source {
	t.Helper()
	source, err := o.Build(component.Env{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func wantTexts(t *testing.T, in *intaketest.Intake, want ...string) {
	t.Helper()
	if got := in.Texts(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// awaitEnd waits until a process is gone, or only waits to be reaped.
func awaitEnd(t *testing.T, in *intaketest.Intake, pid string) {
	t.Helper()
	if _, err := exec.LookPath("ps"); err != nil {
		t.Skip(err)
	}
	in.Await(t, "process "+pid+" to end", func() bool {
		state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
		return len(state) == 0 || strings.Contains(string(state), "Z")
	})
}

func TestNoShellUnlessAsked(t *testing.T) {
	check := func(o *Options, want string) {
		t.Helper()
		in := new(intaketest.Intake)
		in.OneShot.Store(true)
		if err := build(t, o).Run(t.Context(), in); err != nil {
			t.Error(err)
		}
		wantTexts(t, in, want)
	}
	check(options(false, `echo $HOME * 'a  |' "&"`), "$HOME * a  | &")
	check(options(false, "echo", "a", ">", "b"), "a > b")
	check(options(true, "echo a | tr a b"), "b")
}

func TestMistakesInTheCommand(t *testing.T) {
	check := func(o *Options, want string) {
		t.Helper()
		if _, err := o.Build(component.Env{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", o.Command, err, want)
		}
	}
	check(options(false), "empty")
	check(options(true, " "), "empty")
	check(options(false, "tail -F a|grep b"), "| needs a shell")
	check(options(false, "dmesg 2>/dev/null"), "> needs a shell")
	check(options(false, "echo 'a"), "nterminated")
	check(options(true, "echo", "a"), "one line")
}

func TestRestartModes(t *testing.T) {
	check := func(restart, status string, want bool) {
		t.Helper()
		o, in := options(true, "printf unended; exit "+status), new(intaketest.Intake)
		o.Restart = restart
		if err := build(t, o).Run(t.Context(), in); (err != nil) != want {
			t.Errorf("%s, exit %s: the error, which asks for a restart, is %v", restart, status, err)
		}
		wantTexts(t, in, "unended")
	}
	check("always", "0", true)
	check("always", "1", true)
	check("on_failure", "0", false)
	check("on_failure", "1", true)
	check("never", "0", false)
	check("never", "1", false)
}

func TestStandardErrorIsLogged(t *testing.T) {
	in := new(intaketest.Intake)
	err := build(t, options(true, "echo out; echo trouble >&2; exit 3")).Run(t.Context(), in)
	if err == nil || !strings.Contains(err.Error(), "exit status 3") || !strings.Contains(in.Logged(), "stderr=trouble") {
		t.Errorf("the error is %v, and the log %q", err, in.Logged())
	}
	wantTexts(t, in, "out")
}

func TestStopTakesWhatWasWritten(t *testing.T) {
	t.Parallel()
	in := new(intaketest.Intake)
	stop := in.Start(t, build(t, options(true, `trap 'printf "last words"; exit' TERM; echo ready; while :; do sleep 0.05; done`)))
	in.Await(t, "the first line", func() bool { return len(in.Texts()) > 0 })
	if err := stop(); err != nil {
		t.Error(err)
	}
	wantTexts(t, in, "ready", "last words")
}

func TestStopEndsChildrenThatIgnoreIt(t *testing.T) {
	t.Parallel()
	in := new(intaketest.Intake)
	stop := in.Start(t, build(t, options(true, `trap '' TERM; sleep 300 & echo $!; wait`)))
	in.Await(t, "the child's id", func() bool { return len(in.Texts()) > 0 })
	if err := stop(); err != nil {
		t.Error(err)
	}
	awaitEnd(t, in, in.Texts()[0])
}

func TestChildrenDoNotOutliveTheCommand(t *testing.T) {
	t.Parallel()
	o, in := options(true, `sleep 300 >/dev/null & echo $!`), new(intaketest.Intake)
	o.Restart = "never"
	if err := build(t, o).Run(t.Context(), in); err != nil {
		t.Fatal(err)
	}
	awaitEnd(t, in, in.Texts()[0])
}

func TestCommandIsEndedWhenItsOutputIsRefused(t *testing.T) {
	t.Parallel()
	in := new(intaketest.Intake)
	in.Crashed.Store(true)
	if err := build(t, options(false, "yes")).Run(t.Context(), in); !errors.Is(err, intaketest.ErrCrashed) {
		t.Errorf("the error is %v", err)
	}
}
