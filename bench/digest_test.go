//go:build linux

package main

import "testing"

func TestAgreement(t *testing.T) {
	check := func(w workload, input, output string, agree bool) {
		t.Helper()
		dir := folder(t.TempDir())
		for name, text := range map[string]string{"in": input, "got": output} {
			if err := dir.write(name, text); err != nil {
				t.Fatal(err)
			}
		}
		j, err := newJob(w, dir.file("in"))
		if err != nil {
			t.Fatal(err)
		}
		if err := j.want[0].check(dir.file("got"), w.hash); (err == nil) != agree {
			t.Errorf("%s of %q against %q: error %v, want agreement %t", w.name, input, output, err, agree)
		}
	}
	check(relay, "a\nb\n", "b\na\n", true)
	check(relay, "a\nb\n", "a\n", false)
	check(relay, "a\nb\n", "a\nc\n", false)
	check(relay, "a\nb\n", "a\nb", false)
	check(relay, "a\na\n", "b\nb\n", false)
	check(relay, "a\na\nb\n", "a\nb\nb\n", false)

	const denied, allowed = `{"result":0,"a":"é/","b":[1,2]}` + "\n", `{"result":1}` + "\n"
	check(reduce, denied+allowed, `{ "b": [ 1, 2 ], "a": "\u00e9\/", "result": 0 }`+"\n", true)
	check(reduce, denied+allowed, allowed, false)
	check(reduce, denied, `{"result":"0","a":"é/","b":[1,2]}`+"\n", false)
	check(reduce, denied, `{"result":0,"b":"é/","a":[1,2]}`+"\n", false)
	check(reduce, denied, `{"result":0,"a":"é/","b":[2,1]}`+"\n", false)
	check(reduce, denied, `{"result":0,"a":"é/"}`+"\n", false)
	check(reduce, denied, `{"result":0,"a":"é/","b":[1,2]}{}`+"\n", false)
	check(reduce, denied, `{"result":0,"a":"é/","b":[1,2]}}`+"\n", false)
}
