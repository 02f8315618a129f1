package component

import (
	"testing"

	"sluice/record"
)

func TestIDs(t *testing.T) {
	idsOf := func(nonce byte, flow string, records ...*record.Record) (ids []string) {
		maker := (&Chunks{Nonce: [16]byte{nonce}}).IDs(flow)
		for _, r := range records {
			ids = append(ids, string(maker.Append(nil, r)))
		}
		return ids
	}
	travelled := []record.Attribute{{Name: IDAttribute, Value: "x"}}
	batch := []*record.Record{{Event: 0}, {Event: 1}, {Event: 1}, {Event: 2, Attributes: travelled}, {Event: 2, Attributes: travelled}}
	seen := map[string]bool{}
	for _, ids := range [][]string{idsOf(1, "a", batch...), idsOf(1, "b", batch...), idsOf(2, "a", batch[:3]...)} {
		for _, id := range ids {
			if seen[id] || len(id) != 22 {
				t.Errorf("the id %q is not new, or has the wrong length", id)
			}
			seen[id] = true
		}
	}
	if again := idsOf(3, "a", &record.Record{Event: 9, Attributes: travelled})[0]; again != idsOf(1, "a", batch...)[3] {
		t.Error("a record that was read again has another id")
	}
}
