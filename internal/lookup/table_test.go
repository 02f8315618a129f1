package lookup

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"sluice/record"
)

func TestFormsOfOneTable(t *testing.T) {
	const clean = "id,name,team\n7,\"Zoë, A\",ops\n8,bob,\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{
		clean, "\ufeff" + clean, utf16, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
		"sep=;\nid;name;team\n7;Zoë, A;ops\n8;bob;",
		"id\tname\tteam\n7\tZoë, A\tops\n8\tbob\t\n",
		"Users, March\n\n" + clean, "[draft] Users,,\n,,\n" + clean + ",,\n\n", "Users, all, 2026\nid;name;team\n7;Zoë, A;ops\n8;bob;\n",
		" ID , Name , TEAM \n 7 , \"Zoë, A\", ops \n8,bob, \n",
		",id,name,team,\n,7,\"Zoë, A\",ops,\n,8,bob,,\n", clean + clean,
		`[{"id":7,"name":"Zoë, A","team":"ops"},{"id":"8","name":"bob","team":null}]`,
		`{"id":7,"name":"Zoë, A","team":"ops"}` + "\n" + `{"id":8,"name":"bob"}`,
		`{"7":{"name":"Zoë, A","team":"ops"},"8":{"name":"bob"}}`,
	} {
		for _, key := range []string{"id", ""} {
			table, err := Read([]byte(text), Query{key, []string{"name", "team"}})
			if err != nil {
				t.Errorf("%q by %q: %v", text, key, err)
				continue
			}
			got := record.Map(table.Row("7")).String() + record.Map(table.Row("8")).String()
			if got != `{"name":"Zoë, A","team":"ops"}{"name":"bob"}` || table.Len() != 2 {
				t.Errorf("%q by %q: %d rows, %s", text, key, table.Len(), got)
			}
		}
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                            "it is empty",
		"id\n1\n":                        "no header of two or more columns",
		"id,v\n1,a\n\n1,b\n":             `lines 2 and 4 have the same key "1" and different values`,
		"{\"1\": \"a\",\n\"1\": \"b\"}":  "lines 1 and 2 have the same key",
		"id,v,w\n1,a,b\n2,a":             "line 3 has 2 of the 3 cells",
		"id,v\n1,a,b\n":                  "line 2 has more cells",
		"id,v\n1,\"a\n":                  "line 2",
		"id,v,v\n1,a,b\n":                `names the column "v" twice`,
		"id,v\n1,Zo\xeb\n":               "line 2 is not UTF-8",
		"idd,v\n1,a\n":                   `no column "id"; the choices are idd, v`,
		"// users\n[{\"id\":1,\"v\":2}]": "if it is JSON, remove what stands above",
		"i\x00d\x00":                     "line 1 holds a NUL byte",
		"PK\x03\x04":                     "save the table as CSV",
		`[{"id":1},`:                     "cut short",
		`[{"id":1}`:                      "cut short",
		"[{\"id\":1},\n2]":               "line 2: a row must be an object",
		`[{"id":1}]]`:                    "more after the end",
	} {
		if _, err := Read([]byte(text), Query{Key: "id"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q\n got %v\nwant %s", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("Title\nid;v\n1;\"a\"\n")
	f.Add(`{"a":{"v":[1]},"b":2}`)
	f.Fuzz(func(t *testing.T, text string) {
		if table, err := Read([]byte(text), Query{}); (table == nil) == (err == nil) {
			t.Errorf("got %v and %v", table, err)
		}
	})
}
