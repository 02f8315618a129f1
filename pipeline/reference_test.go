package pipeline

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"sluice/component"
	"sluice/internal/config"
)

var update = flag.Bool("update", false, "rewrite docs/reference.md")

// The reference is made from the option structs, so it cannot drift from them.
func TestReference(t *testing.T) {
	const file = "../docs/reference.md"
	page := &reference{t: t}
	page.WriteString("# Reference\n\nEvery source, step and sink, with its options. " +
		"`go test ./pipeline -update` makes this page from the code.\n")
	catalog, queueing := Builtin(), config.DefaultQueueing()
	section(page, "Sources", "", catalog.Sources)
	section(page, "Steps", "A step's short form sets the option marked *main*. Every step also takes:\n"+page.table(&config.Step{OnFailure: "fail"}), catalog.Steps)
	section(page, "Sinks", "Every sink also takes:\n"+page.table(&queueing), catalog.Sinks)
	if *update {
		if err := os.WriteFile(file, []byte(page.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if stored, err := os.ReadFile(file); err != nil || string(stored) != page.String() {
		t.Errorf("%s is out of date (%v); run: go test ./pipeline -update", file, err)
	}
}

type reference struct {
	strings.Builder
	t *testing.T
}

func section[O any](page *reference, title, intro string, types []component.Type[O]) {
	fmt.Fprintf(page, "\n## %s\n", title)
	if intro != "" {
		fmt.Fprintf(page, "\n%s", intro)
	}
	for _, typ := range types {
		fmt.Fprintf(page, "\n### %s\n\n%s\n%s", typ.Name, typ.Summary, page.table(typ.Options()))
	}
}

func (r *reference) table(options any) string {
	return "\n| option | takes | default | meaning |\n| --- | --- | --- | --- |\n" + r.rows("", config.Options(options))
}

func (r *reference) rows(prefix string, options []config.Option) string {
	var rows strings.Builder
	for _, o := range options {
		if o.Help == "" {
			r.t.Errorf("the option %s%s has no help", prefix, o.Name)
		}
		name, preset := "`"+prefix+o.Name+"`", ""
		if o.Main {
			name += " *main*"
		}
		if o.Required {
			preset = "required"
		} else if o.Default() != "" {
			preset = "`" + o.Default() + "`"
		}
		help := strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`).Replace(o.Help)
		fmt.Fprintf(&rows, "| %s | %s | %s | %s |\n%s", name, o.Kind(), preset, help, r.rows(prefix+o.Name+".", o.Inner()))
	}
	return rows.String()
}
