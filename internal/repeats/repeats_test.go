package repeats

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"sluice/record"
)

func TestMergeAgainstAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var m Merger
	for range 500 {
		var fields, want []record.Field
		values := map[string][]record.Value{}
		names := 1 + random.IntN(3*maxSearched)
		for i := range random.IntN(2 * names) {
			f := record.Field{Name: strconv.Itoa(random.IntN(names)), Value: record.Int(int64(i))}
			fields, values[f.Name] = append(fields, f), append(values[f.Name], f.Value)
			if len(values[f.Name]) > 1 {
				f.Value = record.List(values[f.Name])
			}
			want = record.Set(want, f.Name, f.Value)
		}
		if got := record.Map(m.Merge(fields, new(record.Arena))).String(); got != record.Map(want).String() {
			t.Fatalf("got  %s\nwant %s", got, record.Map(want))
		}
	}
}
