package step

import (
	"strings"
	"testing"
)

func TestScript(t *testing.T) {
	check := func(code, line string, want ...string) {
		t.Helper()
		newReducer(t, "json", "script "+code).feed(line).expect(want...)
	}
	check(`record["b"] = record["a"] * 2`, `{"a":2}`, `{"a":2,"b":4}`)
	check("if record['a']: return None", `{"a":1}`)
	check("N = {'x': 1}\ndef process(r):\n  return [{'n': N[k]} for k in r['l']]", `{"l":["x","x"]}`, `{"n":1}`, `{"n":1}`)
	const kinds = `{"a":1.50,"b":123456789012345678901234567890,"c":[null,true,{"d":1e400}],"_source":"own"}`
	check(`record["_source"]`, kinds, kinds)
	check(`record["at"] = record["_time"] + time.hour; record["s"] = record["_raw"] + record["_host"]`, `{}`, `{"at":"2026-03-01T13:00:00Z","s":"{}host1"}`)
	check(`return {"j": json.decode(record["s"]), "m": math.floor(2.5)}`, `{"s":"[1]"}`, `{"j":[1],"m":2}`)
	check(`return {"a": re.search(r"(\d)(x)?", "a1"), "b": re.findall(r"\d", "1 2"), "c": re.sub(r"(\w)=", r"\1:", "a=b="), "d": re.split(", *", "a, b"), "e": re.search("z", "a")}`,
		`{}`, `{"a":["1","1",null],"b":["1","2"],"c":"a:b:","d":["a","b"],"e":null}`)
}

func TestScriptFailsOneRecord(t *testing.T) {
	for code, want := range map[string]string{
		"x = 1\nrecord['nope']":                  `line 2: key "nope" not in dict`,
		"while True: pass":                       "line 1: it took more than max_steps (1000000)",
		"max(range(1 << 30))":                    "longer than max_steps",
		"time.now()":                             "has no .now",
		"return 1":                               "must return a dict",
		"return [record, {1: 2}]":                "name must be a string",
		"record['me'] = record":                  "holds itself",
		"record['f'] = len":                      "cannot hold a value of type builtin",
		"record['_time'] = 1":                    "_time is a built-in",
		"re.search('(', 'a')":                    "line 1: re.search:",
		"S = []\ndef process(r):\n  S.append(r)": "line 3: append: cannot append to frozen list",
		"def process(r, s=[]):\n  s.append(r)":   "frozen list",
		"l = []\nfor i in range(60): l = [l, l]\nreturn {'l': l}": "more than 1048576 values",
	} {
		if got := newReducer(t, "script "+code).feed("a").take(); !strings.HasPrefix(got, "failed") || !strings.Contains(got, want) {
			t.Errorf("%s\n got %s\nwant %s", code, got, want)
		}
	}
	newReducer(t, `script while record["message"] == "a": pass`).feed("a", "b").
		expect(`{"message":"b"}`, `failed {"message":"a"}: line 1: it took more than max_steps (1000000)`)
}

func TestScriptAtLoad(t *testing.T) {
	reducerRefuses(t, "column 5: undefined: open", "script x = open('f')")
	reducerRefuses(t, "--script:2:9: got '=', want", "script x = 1\ny = 2 = 3")
	reducerRefuses(t, "cannot load", "script load('x', 'y')")
	reducerRefuses(t, "max_steps", "script while True: pass\ndef process(r): pass")
	reducerRefuses(t, "takes the record", "script def process(): pass")
	reducerRefuses(t, `"code" or "file"`, "script")
	reducerRefuses(t, "s.star:2:10: undefined: nope", "script {file: "+reducerFile(t, "s.star", "def process(r):\n  return nope\n")+"}")
}
