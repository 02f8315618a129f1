package hocon

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
)

func parse(o Options, text string) string {
	v, err := o.Parse("f", text)
	if err != nil {
		return err.Error()
	}
	return v.Record().String()
}

var cases = map[string]string{
	"a.b : 1, a { c = two words } // note\r\n\"d.e\" : [true, null,]": `{"a":{"b":1,"c":"two words"},"d.e":[true,null]}`,
	`a : """\d "x""""`:                             `{"a":"\\d \"x\""}`,
	"a : ${b} { y : ${a.x} }, b { x : 1 }":         `{"a":{"x":1,"y":1},"b":{"x":1}}`,
	"a += 1, a += 2, p : x, p : ${p}/y, q : ${?r}": `{"a":[1,2],"p":"x/y"}`,
	"a { x : 1 }, a : 5, a { y : 2 }":              `{"a":{"y":2}}`,

	"a : \"\"\"caf\xe9\"\"\"": "{\"a\":\"caf\ufffd\"}",
	"\xff\xfea\x00":           "f:1:1: this file is in UTF-16; save it as UTF-8",

	"a {\n  b : [1\n":  "f:2:7: this is never closed with ]",
	`é : "\d"`:         `f:1:6: this is not an escape; write \\ for a backslash, or put the text in triple quotes`,
	"a : http://x":     `f:1:9: expected a comma or a new line, not ':'; text that holds it needs double quotes`,
	"\na : ${HOME}":    "f:2:5: ${HOME} is not defined, or is defined only by way of itself",
	"a { b : ${a} }":   "f:1:9: this substitution is part of the value that it names",
	"a : [1] x":        "f:1:5: cannot join a list and text; is a comma or a line break missing?",
	`include "b.conf"`: `f:1:1: no other file is read here; put the text of "b.conf" in place of this include`,
	`include url("x")`: "f:1:1: only a file can be included, not a URL or a classpath resource",
}

func TestParse(t *testing.T) {
	for text, want := range cases {
		if got := parse(Options{}, text); got != want {
			t.Errorf("%q\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestPlaces(t *testing.T) {
	root, err := Options{}.Parse("f", "v : \"\"\"a\nb\"\"\"\nlist : [\n  { é : 1 }, ${v}\n]")
	if err != nil {
		t.Fatal(err)
	}
	items := root.Get("list").Items
	got := fmt.Sprint(root.Get("list").Pos, items[0].Fields[0].Pos, items[0].Get("é").Pos, items[1].Pos)
	if want := "f:3:8 f:4:5 f:4:9 f:1:5"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOutside(t *testing.T) {
	files := map[string]string{"inner": "x : 1, y : ${x}, z : ${top}", "loop": `include "loop"`}
	o := Options{
		Overrides: map[string]string{"top": "given"},
		Env:       func(name string, _ bool, _ Pos) (string, bool) { return "env", name != "unset" },
		Include: func(_, name string) (string, string, error) {
			if text, ok := files[name]; ok {
				return name, text, nil
			}
			return "", "", fs.ErrNotExist
		},
	}
	for text, want := range map[string]string{
		"top : own, a { include \"inner\" }\ninclude \"none\"": `{"top":"given","a":{"x":1,"y":1,"z":"given"}}`,
		"a : ${HOME}, b : ${?unset}, c : ${a}, PATH += 1":      `{"a":"env","c":"env","PATH":[1],"top":"given"}`,
		`include required(file("none"))`:                       `f:1:1: cannot include "none": file does not exist`,
		`include "loop"`:                                       "loop:1:1: there are more than 100 includes; does a file include itself?",
	} {
		if got := parse(o, text); got != want {
			t.Errorf("%q\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	doubling := func(first, format string) string {
		text := "a0 : " + first
		for i := range 40 {
			text += fmt.Sprintf("\na%d : "+format, i+1, i)
		}
		return text
	}
	for text, want := range map[string]string{
		strings.Repeat("[", 1000):                       "nested more than 128 deep",
		strings.Repeat("a.", 1000) + "a : 1":            "nested more than 128 deep",
		doubling("x", "${a%[2]d}${a%[2]d}"):             "more than 64 MiB of text",
		doubling("[1]", "${a%[2]d}${a%[2]d}"):           "too many values",
		doubling("1", "[${a%[2]d}, ${a%[2]d}]"):         "too many values",
		"a : x\n" + strings.Repeat("a : ${a}\n", 10000): "more than 4096 deep",
	} {
		if got := parse(Options{}, text); !strings.Contains(got, want) {
			t.Errorf("%.40q\n got %.200s\nwant %s", text, got, want)
		}
	}
}

// FuzzParse holds that a mistake has a place, and that a document means the same once written as JSON.
func FuzzParse(f *testing.F) {
	for text := range cases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := Options{}.Parse("f", strings.ToValidUTF8(text, "?"))
		if err != nil {
			if e := new(Error); !errors.As(err, &e) || e.Line < 1 || e.Column < 1 {
				t.Fatalf("an error with no place: %v", err)
			}
			return
		}
		json := v.Record().String()
		if again := parse(Options{}, json); again != json && !strings.Contains(again, "nested more than") {
			t.Fatalf("%s reads back as %s", json, again)
		}
	})
}
