package hocon

import (
	"math"
	"strconv"

	"sluice/record"
)

// Record returns v as the value of a record's field. Like Typesafe Config, it
// makes an int of any number that is whole.
func (v *Value) Record() record.Value {
	switch v.Kind {
	case Bool:
		return record.Bool(v.Text == "true")
	case Number:
		if n, err := strconv.ParseInt(v.Text, 10, 64); err == nil {
			return record.Int(n)
		}
		f, _ := strconv.ParseFloat(v.Text, 64) // the scanner has checked its form
		if f == math.Trunc(f) && math.Abs(f) < math.MaxInt64 {
			return record.Int(int64(f))
		}
		return record.Float(f)
	case String:
		return record.Text(v.Text)
	case List:
		items := make([]record.Value, len(v.Items))
		for i, item := range v.Items {
			items[i] = item.Record()
		}
		return record.List(items)
	case Object:
		fields := make([]record.Field, len(v.Fields))
		for i, f := range v.Fields {
			fields[i] = record.Field{Name: f.Key, Value: f.Value.Record()}
		}
		return record.Map(fields)
	}
	return record.Value{}
}
