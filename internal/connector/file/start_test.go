package file

import (
	"fmt"
	"os"
	"testing"

	"sluice/internal/vfs"
)

func (h *harness) put(name, text string) {
	h.Helper()
	h.must(os.WriteFile(h.env.Path(name), []byte(text), 0o600))
}

func TestLastLines(t *testing.T) {
	for text, want := range map[string][]string{"a\nb\n\nd\n": {"", "d"}, "a\nb\nc": {"b", "c"}, "a\n": {"a"}} {
		t.Run(text, func(t *testing.T) {
			h := newHarness(t, "log")
			h.Start, h.LastLines = "end", 2
			h.put("log", text)
			h.once(want...)
			h.once()
		})
	}
}

func TestResumeFrom(t *testing.T) {
	h := newHarness(t, "*")
	h.ResumeFrom, h.NamePattern = "positions", `[a-c]`
	entry := func(name string, otherInode uint64, pos int) string {
		h.put(name, name+"1\n"+name+"2\n")
		info, err := vfs.Disk{}.Stat(h.env.Path(name))
		h.must(err)
		return fmt.Sprintf(`{"inode":%d,"pos":%d,"file":%q}`, info.ID.Inode+otherInode, pos, h.env.Path(name))
	}
	entries := entry("a", 0, 3) + "," + entry("b", 1, 3) + "," + entry("c", 0, 99)
	h.put("positions", "["+entries)
	if h.runOnce() == nil {
		t.Fatal("half a list of positions was accepted")
	}
	h.put("positions", "["+entries+"]")
	h.once("a2", "b1", "b2", "c1", "c2")
	h.once()
}
