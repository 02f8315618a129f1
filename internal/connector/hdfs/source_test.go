package hdfs

import (
	"net/http"
	"slices"
	"testing"

	"sluice/component"
	"sluice/internal/intaketest"
)

func TestSourceGoesByFileID(t *testing.T) {
	m := newMock(t)
	open := &node{id: 1, data: "a\nb", leased: 1}
	m.nodes["/logs"], m.nodes["/logs/app.log"], m.nodes["/logs/_SUCCESS"] = &node{isDir: true}, open, &node{id: 9, data: "x\n"}
	o := SourceType.Options().(*SourceOptions)
	o.Paths, o.ConfDir, o.TLS.CAFile = []string{m.root() + "/**", m.root() + "/logs/", m.root() + "/absent/"}, confDir(t), m.certs.CA
	source, err := o.Build(component.Env{})
	must(t, err)
	var in intaketest.Intake
	in.OneShot.Store(true)
	expect := func(want ...string) {
		t.Helper()
		if must(t, source.Run(t.Context(), &in)); !slices.Equal(in.Texts(), want) {
			t.Fatalf("got %q, want %q", in.Texts(), want)
		}
	}
	expect("a")

	// The file is rotated between the listing and the read.
	m.locked(func() {
		open.data, open.leased = "a\nbb", 0
		m.fault = func(op, _ string, apply func(), _ http.ResponseWriter) {
			if op == "GET_BLOCK_LOCATIONS" {
				m.nodes["/logs/app.1"], m.nodes["/logs/app.log"], m.fault = open, &node{id: 2, data: "the next\n"}, nil
			}
			apply()
		}
	})
	expect("a")
	expect("a", "bb", "the next")
	if got := in.Events()[1].File; got != m.root()+"/logs/app.1" {
		t.Errorf("_file is %q", got)
	}
}
