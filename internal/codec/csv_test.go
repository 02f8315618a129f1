package codec

import (
	"fmt"
	"testing"

	"sluice/component"
	"sluice/record"
)

// csvOf encodes one record for each list of names and values.
func csvOf(t *testing.T, o Output, shape component.Shape, rows ...[]string) *component.Chunk {
	t.Helper()
	o.Format = "csv"
	format, err := o.For(&component.Scope{Shape: shape})
	if err != nil {
		t.Fatal(err)
	}
	var records []*record.Record
	for _, row := range rows {
		r := &record.Record{Raw: "raw"}
		for i := 0; i < len(row); i += 2 {
			r.Fields = append(r.Fields, record.Field{Name: row[i], Value: record.Text(row[i+1])})
		}
		records = append(records, r)
	}
	out := &component.Chunks{Arena: new(record.Arena)}
	format.Encoder("", nil).Encode(records, out)
	return out.List[0]
}

func TestCSV(t *testing.T) {
	open := component.Shape{Open: true}
	check := func(c *component.Chunk, want string) {
		t.Helper()
		if got := c.Header + string(c.Data); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	check(csvOf(t, DefaultOutput(), component.Shape{Fields: []string{"a", "b", "c"}}, []string{"c", "x,\"y\"\n", "a", "1"}), "a,b,c\n1,,\"x,\"\"y\"\"\n\"\n")
	check(csvOf(t, DefaultOutput(), open, []string{"a", "1"}, []string{"b", "2", "a", "3"}), "a,b\n1,\n3,2\n")
	check(csvOf(t, Output{Columns: []string{"B", "_raw"}}, open, []string{"a", "1", "b", "=2"}), "B,_raw\n=2,raw\n")
	check(csvOf(t, DefaultOutput(), open, []string{"a", ""}), "a\n\"\"\n")
	check(csvOf(t, DefaultOutput(), open, []string{"=h", "=1+1", "b", "@x,y", "c", "-", "d", "-1.5", "e", "-1+cmd"}), "'=h,b,c,d,e\n'=1+1,\"'@x,y\",-,-1.5,'-1+cmd\n")

	var rejected string
	late := csvOf(t, DefaultOutput(), open, []string{"b", "x,y", "a", "1"}, []string{"a", "2", "new", "!"}, []string{"a", "3"})
	check(AlignCSV(late, "a,old,b\n", func(row int, err error) { rejected += fmt.Sprint(row, " ", err) }), "a,old,b\n1,,\"x,y\"\n3,,\n")
	if want := fmt.Sprint("1 ", errNoColumn("new")); rejected != want {
		t.Errorf("rejected %q, want %q", rejected, want)
	}
	if got := WidenHeader("a,old\n", late.Header); got != "a,old,b,new\n" {
		t.Errorf("widened to %q", got)
	}
}
