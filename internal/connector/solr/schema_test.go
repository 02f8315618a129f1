package solr

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"sluice/component"
)

func TestUnknownFields(t *testing.T) {
	for prefix, want := range map[string]string{"": "map[key:k n_i:1]", "other_": "map[key:k n_i:1 other_x:2]"} {
		f := newFake(t)
		f.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			asked := strings.HasSuffix(r.URL.Path, "/schema")
			if asked {
				fmt.Fprint(w, `{"schema":{"fields":[{"name":"key"}],"dynamicFields":[{"name":"*_i"},{"name":"other_*"}]}}`)
			}
			return asked
		}
		o := SinkType.Options().(*SinkOptions)
		o.URL, o.UnknownFields, o.UnknownPrefix = []string{f.url}, "drop", prefix
		s, err := o.Build(component.Env{})
		must(t, err)
		_, err = deliver(t, s, encode(t, `{"key":"k","n_i":1,"x":2}`))
		must(t, err)
		if got := fmt.Sprint(f.documents["k"]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
