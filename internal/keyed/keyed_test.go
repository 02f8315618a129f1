package keyed

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"sluice/component"
	"sluice/internal/stored"
	"sluice/record"
)

func TestRecordKeepsEveryTypeAndByte(t *testing.T) {
	at := time.Date(9999, 1, 2, 3, 4, 5, 6, time.UTC)
	values := []record.Value{
		{}, record.Bool(true), record.Bool(false), record.Int(math.MinInt64), record.Float(1.5).Spelled("1.50"),
		record.Float(math.Inf(1)), record.Text("\xff"), record.Text("raw"), record.Time(at), record.Map(nil),
	}
	want := record.Record{
		Fields: []record.Field{{Name: "all", Value: record.List(values)}}, Attributes: []record.Attribute{{Name: "a", Value: "b"}},
		Raw: "raw", Time: at, Origin: &record.Origin{Source: "s", File: "f", Host: "h"},
	}
	describe := func(r record.Record, origin record.Origin) string {
		text := fmt.Sprint(r.Attributes, r.Raw, r.Time, origin, r.Fields[0].Name)
		for _, v := range r.Fields[0].Value.List() {
			text += fmt.Sprintf(" %s %q", v.Kind(), v)
		}
		return text
	}
	data := string(AppendRecord(nil, &want))
	if got := describe(ReadRecord(stored.NewReader(data), new(record.Arena))); got != describe(want, *want.Origin) {
		t.Errorf("got %s\nwant %s", got, describe(want, *want.Origin))
	}
	for cut := range len(data) {
		r := stored.NewReader(data[:cut])
		if ReadRecord(r, new(record.Arena)); r.Err() == nil {
			t.Errorf("it read a record from %d of its %d bytes", cut, len(data))
		}
	}
}

func TestTableStaysBoundedIfNeverStored(t *testing.T) {
	table, evicted := NewTable[int](3), 0
	for i := range 200 {
		table.Add(Key{byte(i)}, i, func(e *Entry[int]) {
			if e.Value != evicted {
				t.Fatalf("it forgot %d before %d", e.Value, evicted)
			}
			evicted++
		})
	}
	if evicted != 197 || len(table.changed)+len(table.removed) != 3 {
		t.Errorf("%d evicted, %d changed, %d removed", evicted, len(table.changed), len(table.removed))
	}
}

func TestTableRefusesALaterVersion(t *testing.T) {
	err := NewTable[int64](1).Restore(component.Notes{Key{}.name(): {Version + 1, 1, 0}}, (*stored.Reader).Int)
	if err == nil || !strings.Contains(err.Error(), "has version 2") {
		t.Errorf("got %v", err)
	}
}

func TestClock(t *testing.T) {
	check := func(want int64, times ...int64) {
		t.Helper()
		c := Clock{Period: 10}
		for _, at := range times {
			c.Observe(at)
		}
		if c.Now() != want {
			t.Errorf("after %v it is %d, want %d", times, c.Now(), want)
		}
	}
	check(2, 1, 2, 3)
	check(3, 1, 2, 999, 3, 4)
	check(2, 1, 2, 2, -999, 3)
	check(999, 1, 999, 1000)
	check(999, 999, 999, 1, 5, 9)
	check(11, 999, 999, 1, 5, 11, 12)
	check(999, 999, 999, 1, 999, 999, 11, 999, 999)
	if span := Instant(time.Unix(math.MaxInt64/2, 0)) - Instant(time.Unix(math.MinInt64/2, 0)); span <= 0 {
		t.Errorf("the span of two absurd times overflows to %d", span)
	}
}
