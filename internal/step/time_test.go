package step

import "testing"

func TestTime(t *testing.T) {
	check := func(value string, options Time, want string) {
		t.Helper()
		options.Field = "t"
		if want[0] == '2' {
			want = `{"t":` + value + `,"_time":"` + want + `"}`
		}
		expect(t, `{"t":`+value+`}`, want, asJSON, &options, &SQL{Query: "SELECT t, _time"})
	}
	check(`"10/Oct/2000:13:55:36 -0700"`, Time{}, "2000-10-10T20:55:36Z")
	check(`1772366400123`, Time{}, "2026-03-01T12:00:00.123Z")
	check(`1.7e9`, Time{}, "2023-11-14T22:13:20Z")
	check(`"Dec 31 23:59:58"`, Time{}, "2025-12-31T23:59:58Z")
	check(`"Dec 31 23:59:58"`, Time{Year: 2005, Timezone: "Europe/Berlin"}, "2005-12-31T22:59:58Z")
	check(`"13/02/2026"`, Time{Format: []string{"MM/dd/yyyy", "%d/%m/%Y"}}, "2026-02-13T00:00:00Z")

	check(`"soon"`, Time{}, "failed: cannot read \"soon\" as a time: it is in none of the usual spellings; say how to read it with `format`")
	check(`"soon"`, Time{Format: []string{"UNIX", "ISO8601"}}, `failed: cannot read "soon" as a time: expected UNIX or ISO8601`)
	check(`"2026-02-31"`, Time{}, `failed: cannot read "2026-02-31" as a time: there is no such date`)
	check(`null`, Time{}, `failed: the record has no field "t"`)
	check(`1`, Time{Timezone: "Berlin", Year: 26}, `error: unknown time zone "Berlin"; expected a name such as Europe/Berlin or an offset such as +02:00
expected a year of four digits, not 26`)
}

func TestTimeLeavesTheFieldsAlone(t *testing.T) {
	r, out := processFields(t, &Time{Field: "t"}, "t", "2020-01-02")
	if kept := out.Kept[0]; kept.Time.Year() != 2020 || kept.JSON != r.JSON || !r.Time.Equal(arrival) {
		t.Errorf("%+v became %+v", r, kept)
	}
}
