package hdfs

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"sluice/internal/testcert"
)

// mock is a namenode and a datanode that speak WebHDFS over TLS.
type mock struct {
	*httptest.Server
	certs testcert.Files

	mu         sync.Mutex
	nodes      map[string]*node
	lastID     int
	redirectTo string // in place of itself

	// fault may answer in place of apply, or beside it. Its op is the datanode's if it starts with "data ".
	fault func(op, name string, apply func(), w http.ResponseWriter)
}

type node struct {
	id     int
	isDir  bool
	data   string
	leased int // how many more appends it takes to end a dead writer's lease
}

func (n *node) status(name string) map[string]any {
	size, kind := len(n.data), "FILE"
	if n.leased > 0 {
		size = 0
	} else if n.isDir {
		kind = "DIRECTORY"
	}
	return map[string]any{"pathSuffix": name, "fileId": n.id, "length": size, "type": kind}
}

func newMock(t *testing.T) *mock {
	m := &mock{certs: testcert.New(t), nodes: map[string]*node{"/": {isDir: true}}}
	pair, err := tls.LoadX509KeyPair(m.certs.Cert, m.certs.Key)
	must(t, err)
	m.Server = httptest.NewUnstartedServer(m)
	m.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	m.StartTLS()
	t.Cleanup(m.Close)
	return m
}

func (m *mock) root() string { return "swebhdfs://" + m.Listener.Addr().String() }

func (m *mock) locked(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

// files returns the names of all files, and their bytes end to end.
func (m *mock) files() (names []string, data string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(m.nodes)) {
		if !m.nodes[name].isDir {
			names, data = append(names, name), data+m.nodes[name].data
		}
	}
	return names, data
}

func throw(w http.ResponseWriter, status int, class, message string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"RemoteException": {"exception": %q, "message": %q}}`, class, message)
}

func (m *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m.mu.Lock()
	defer m.mu.Unlock()
	op, name := r.FormValue("data")+r.FormValue("op"), path.Clean(strings.TrimPrefix(r.URL.Path, webRoot))
	apply := func() { m.apply(w, r, op, name, string(body)) }
	if m.fault == nil {
		apply()
	} else {
		m.fault(op, name, apply, w)
	}
}

func (m *mock) apply(w http.ResponseWriter, r *http.Request, op, name, body string) {
	n := m.nodes[name]
	number := func(key string) int { i, _ := strconv.Atoi(r.FormValue(key)); return i }
	var reply any = map[string]bool{"boolean": true}
	switch {
	case strings.Contains(name, ":"):
		throw(w, http.StatusBadRequest, "InvalidPathException", name)
		return
	case op == "CREATE" || op == "APPEND" || op == "OPEN":
		if m.redirectTo == "" {
			m.redirectTo = m.URL
		}
		http.Redirect(w, r, m.redirectTo+r.URL.RequestURI()+"&data=data+", http.StatusTemporaryRedirect)
		return
	case op == "MKDIRS" || op == "data CREATE":
		m.lastID++
		m.nodes[name] = &node{id: m.lastID, isDir: op == "MKDIRS"}
	case n == nil:
		throw(w, http.StatusNotFound, "FileNotFoundException", name)
		return
	case op == "GETFILESTATUS":
		reply = map[string]any{"FileStatus": n.status("")}
	case op == "LISTSTATUS":
		var list []any
		for child, c := range m.nodes {
			if child != name && path.Dir(child) == name {
				list = append(list, c.status(path.Base(child)))
			}
		}
		reply = map[string]any{"FileStatuses": map[string]any{"FileStatus": list}}
	case op == "GET_BLOCK_LOCATIONS":
		reply = map[string]any{"LocatedBlocks": map[string]any{"fileLength": n.status("")["length"], "isUnderConstruction": n.leased > 0}}
	case op == "data OPEN":
		_, _ = io.WriteString(w, n.data[number("offset"):])
		return
	case n.leased > 0 && (op == "data APPEND" || op == "TRUNCATE"):
		n.leased--
		throw(w, http.StatusForbidden, "AlreadyBeingCreatedException", name)
		return
	case op == "data APPEND":
		n.data += body
	case op == "TRUNCATE":
		reply = map[string]bool{"boolean": len(n.data) == number("newlength")}
		n.data = n.data[:number("newlength")]
	case op == "RENAME":
		m.nodes[r.FormValue("destination")] = n
		delete(m.nodes, name)
	case op == "DELETE":
		delete(m.nodes, name)
	}
	_ = json.NewEncoder(w).Encode(reply)
}
