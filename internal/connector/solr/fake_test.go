package solr

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

type document = map[string]any

// fake is a collection whose unique key is called key. It knows the requests that the connectors make.
type fake struct {
	url string

	mu        sync.Mutex
	documents map[string]document
	served    int // documents sent with all their fields
	// intercept may answer a request itself.
	intercept func(http.ResponseWriter, *http.Request) bool
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFake(t *testing.T) *fake {
	f := &fake{documents: map[string]document{}}
	s := httptest.NewServer(f)
	t.Cleanup(s.Close)
	f.url = s.URL + "/solr/audits"
	return f
}

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// show makes visible a document that was indexed, and happened, so long after noon.
func (f *fake) show(key string, indexed, happened time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.documents[key] = document{"key": key, versionField: noon.Add(indexed).UnixMilli() << 20, "at": noon.Add(happened).Format(time.RFC3339Nano)}
}

func fail(w http.ResponseWriter, status int, message string) bool {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"error":{"msg":%q}}`, message)
	return true
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case r.ParseForm() != nil, f.intercept != nil && f.intercept(w, r):
	case strings.HasSuffix(r.URL.Path, "/uniquekey"):
		fmt.Fprint(w, `{"uniqueKey":"key"}`)
	case strings.HasSuffix(r.URL.Path, "/update"):
		f.update(w, r)
	default:
		f.search(w, r)
	}
}

// update stores documents up to the first bad one, and does not name that.
func (f *fake) update(w http.ResponseWriter, r *http.Request) {
	var documents []document
	if err := json.NewDecoder(r.Body).Decode(&documents); err != nil {
		fail(w, http.StatusInternalServerError, err.Error())
		return
	}
	for _, d := range documents {
		if d["message"] == "bad" {
			fail(w, http.StatusBadRequest, "cannot add a document")
			return
		}
		f.documents[fmt.Sprint(d["key"])] = d
	}
	fmt.Fprint(w, `{"responseHeader":{"status":0}}`)
}

func number(v any) int64 {
	if t, err := time.Parse(time.RFC3339, fmt.Sprint(v)); err == nil {
		return t.UnixMilli()
	}
	n, _ := strconv.ParseInt(fmt.Sprint(v), 10, 64) // what is missing sorts as 0
	return n
}

var rangeFilter = regexp.MustCompile(`}(\w+):\[(\S+) TO (\S+)]`)

func (f *fake) search(w http.ResponseWriter, r *http.Request) {
	type hit struct {
		place string // it sorts as the document does, and serves as a cursor
		document
	}
	field, direction, _ := strings.Cut(r.Form.Get("sort"), " ")
	ranges := rangeFilter.FindAllStringSubmatch(strings.Join(r.Form["fq"], " "), -1)
	var hits []hit
	for key, d := range f.documents {
		place := fmt.Sprintf("%020d%s", number(d[field]), key)
		if place > r.Form.Get("cursorMark") && !slices.ContainsFunc(ranges, func(m []string) bool {
			return m[2] != "*" && number(d[m[1]]) < number(m[2]) || m[3] != "*" && number(d[m[1]]) > number(m[3])
		}) {
			hits = append(hits, hit{place, d})
		}
	}
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Compare(a.place, b.place) })
	if direction == "desc" {
		slices.Reverse(hits)
	}
	documents, next := []document{}, r.Form.Get("cursorMark")
	for _, h := range hits[:min(len(hits), int(number(r.Form.Get("rows"))))] {
		documents, next = append(documents, h.document), h.place
	}
	if strings.HasPrefix(r.Form.Get("fl"), "*") {
		f.served += len(documents)
	}
	_ = json.NewEncoder(w).Encode(document{"response": document{"numFound": len(hits), "docs": documents}, "nextCursorMark": next}) // the client may have gone
}
