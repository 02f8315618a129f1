package pipeline_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"

	"sluice/internal/vfs"
	"sluice/pipeline"
)

func TestAPortInUseIsADoubtAndNoFailure(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer vfs.Release(l)
	file := filepath.Join(t.TempDir(), "sluice.yaml")
	config := "sources: {in: {type: tcp, listen: '%s'}}\nflows: {all: {from: in, to: out}}\nsinks: {out: {type: file, path: out.log}}\n"
	if err := os.WriteFile(file, fmt.Appendf(nil, config, l.Addr()), 0o600); err != nil {
		t.Fatal(err)
	}
	p, err := pipeline.Load(file, pipeline.Builtin())
	if err != nil {
		t.Fatal(err)
	}
	if got := p.Connect(t.Context()); len(got) == 0 || got[0].Err != nil || got[0].Doubt == nil {
		t.Errorf("got %v", got)
	}
}
