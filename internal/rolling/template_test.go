package rolling

import (
	"strings"
	"testing"
	"time"

	"sluice/component"
	"sluice/internal/vfs/simdisk"
	"sluice/record"
)

// checkPath wants a record with the field k to go to a path, or to meet an error with that text.
func checkPath(t *testing.T, o Options, k record.Value, at time.Time, want string) {
	t.Helper()
	env := component.Env{Dir: "/srv", Name: "s"}
	s, err := o.Build(env, simdisk.New(1))
	if err == nil {
		var encoder component.Encoder
		encoder, err = s.Encoder(&component.Scope{Env: env, Flow: "web", Shape: component.Shape{Open: true}})
		must(t, err)
		out := component.Chunks{Arena: new(record.Arena)}
		encoder.Encode([]*record.Record{{Time: at, Fields: []record.Field{{Name: "k", Value: k}}}}, &out)
		if len(out.Failed) == 0 {
			if got := s.locate(out.List[0].Dest); got != want {
				t.Errorf("%s gives %s, want %s", o.Path, got, want)
			}
			return
		}
		err = out.Failed[0].Err
	}
	if !strings.Contains(err.Error(), want) {
		t.Errorf("%s gives the error %q, want %s", o.Path, err, want)
	}
}

func withPath(path component.PathTemplate) Options {
	o := DefaultOptions()
	o.Path = path
	return o
}

func TestValuesStayInsideOneName(t *testing.T) {
	check := func(path component.PathTemplate, k, want string) {
		t.Helper()
		checkPath(t, withPath(path), record.Text(k), time.Time{}, want)
	}
	check("out/${k}/a.log", "café 1.2", "/srv/out/café 1.2/a.log")
	check("out/${k}/a.log", "..", "/srv/out/%2E./a.log")
	check("out/${k}/a.log", "_a_b", "/srv/out/%5Fa_b/a.log")
	check("out/.${k}/a.log", ".", "/srv/out/.%2E/a.log")
	check("out/${k}", "../../etc/x", "/srv/out/%2E.%2F..%2Fetc%2Fx")
	check("${k}", "/abs", "/srv/%2Fabs")
	check("out/${k}", "a\x00b\nc\\", "/srv/out/a%00b%0Ac%5C")
	check("out/${k}", "a%2Fb", "/srv/out/a%252Fb")
	check("out/${k}", "\xe9", "/srv/out/%E9")
	check("out/${k}", "", "missing or empty")
	check("out/${other}", "x", "missing or empty")
	check("out/${other:replaceEmpty('none')}", "x", "/srv/out/none")
	check("out/${k}", strings.Repeat("x", 255), "/srv/out/"+strings.Repeat("x", 255))
	check("out/${k}", strings.Repeat("x", 300), "too long")
	check("out/${k}", strings.Repeat("/", 100), "too long")
	check("/logs/${_flow}/", "", "/logs/web/s.json")
	check("../100%%/a.log", "", "/100%/a.log")
	check("out/${k}/../a.log", "x", "cannot hold ..")
	check("~/a.log", "", "${env:HOME}")
	check("a.log.gz", "", "promises gzip")
}

func TestDatesComeFromTheRecord(t *testing.T) {
	check := func(path component.PathTemplate, zone, at, want string) {
		t.Helper()
		when, err := time.Parse(time.DateTime, at)
		must(t, err)
		o := withPath(path)
		o.Timezone = zone
		checkPath(t, o, record.Value{}, when, want)
	}
	check("%Y-%m-%d.log", "UTC", "2019-03-01 23:59:59", "/srv/2019-03-01.log")
	check("%Y-%m-%d.log", "Europe/Berlin", "2019-03-01 23:59:59", "/srv/2019-03-02.log")
	check("dt=%Y-%m-%d/%H/", "UTC", "2019-03-01 07:00:00", "/srv/dt=2019-03-01/07/s.json")
	check("%G-W%V.log", "UTC", "2027-01-01 12:00:00", "/srv/2026-W53.log")
}

func TestRollingOptionsNeedAFolder(t *testing.T) {
	for want, change := range map[string]func(*Options){
		"roll is for rolled files":        func(o *Options) { o.Roll.Count = 1 },
		"compression is for rolled files": func(o *Options) { o.Compression = "gzip" },
		"retention is for rolled files":   func(o *Options) { o.Retention.Count = 1 },
	} {
		o := withPath("a.log")
		change(&o)
		checkPath(t, o, record.Value{}, time.Time{}, want)
	}
}
