package table

import (
	"bytes"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
	"time"

	"sluice/record"
)

// randomValue leans to the kind that a name and a seed choose, so that columns
// of every type arise, and now and then strays from it.
func randomValue(r *rand.Rand, leaning uint64, depth int) record.Value {
	kind := record.Kind(rand.New(rand.NewPCG(leaning, 0)).IntN(8))
	if n := r.IntN(24); n < 4 {
		kind = record.KindNull
	} else if n == 4 || depth > 3 {
		kind = record.Kind(r.IntN(6))
	}
	switch kind {
	case record.KindBool:
		return record.Bool(r.IntN(2) == 0)
	case record.KindInt:
		return record.Int(int64(r.Uint64()) >> r.IntN(64))
	case record.KindFloat:
		return record.Float([]float64{r.NormFloat64(), 3, math.Inf(1), math.MaxFloat64}[r.IntN(4)])
	case record.KindText:
		return record.Text([]string{"", "a", "ü\x00", "\xff"}[r.IntN(4)])
	case record.KindTime:
		return record.Time(time.UnixMicro(r.Int64N(1<<53) - 1<<52))
	case record.KindList:
		items := make([]record.Value, r.IntN(4))
		for i := range items {
			items[i] = randomValue(r, leaning*7, depth+1)
		}
		return record.List(items)
	case record.KindMap:
		return record.Map(randomFields(r, leaning, depth+1))
	}
	return record.Value{}
}

func randomFields(r *rand.Rand, leaning uint64, depth int) (fields []record.Field) {
	for _, i := range r.Perm(4)[r.IntN(3):] {
		fields = append(fields, record.Field{Name: "abcd"[i : i+1], Value: randomValue(r, leaning*7+uint64(i)+1, depth)})
	}
	return fields
}

// says reports whether what was read back is v, as itself or as its text.
func says(got any, v record.Value) bool {
	switch got := got.(type) {
	case bool:
		return v.Kind() == record.KindBool && got == v.Bool()
	case int64:
		return v.Kind() == record.KindInt && got == v.Int()
	case float64:
		return v.Kind() == record.KindFloat && got == v.Float() ||
			v.Kind() == record.KindInt && big.NewFloat(got).Cmp(new(big.Float).SetInt64(v.Int())) == 0
	case string:
		return !v.IsNull() && got == string(bytes.ToValidUTF8(v.AppendText(nil), []byte("\ufffd")))
	case time.Time:
		return got.Equal(v.Time())
	case []any:
		same := v.Kind() == record.KindList && len(got) == len(v.List())
		for i := 0; same && i < len(got); i++ {
			same = says(got[i], v.List()[i])
		}
		return same
	case map[string]any:
		same := v.Kind() == record.KindMap
		for _, f := range v.Map() {
			same = same && says(got[f.Name], f.Value)
			delete(got, f.Name)
		}
		for _, surplus := range got {
			same = same && surplus == nil
		}
		return same
	}
	return got == nil && v.IsNull()
}

func TestRoundTrip(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 1))
		var records []record.Value
		var rows []byte
		for range 1 + r.IntN(8) {
			fields := randomFields(r, seed+1, 0)
			records, rows = append(records, record.Map(fields)), AppendRow(rows, fields, []string{"c", "a"}[:seed%3])
		}
		for _, format := range formats {
			got := readBack(t, format, write(t, File{Format: format, Compression: "none"}, rows))
			if !says(got, record.List(records)) {
				t.Fatalf("seed %d: %s does not hold %v", seed, format, record.List(records))
			}
		}
	}
}
