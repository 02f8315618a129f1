package listen

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"

	"sluice/component"
	"sluice/record"
)

// Request is one HTTP request to a source. A handler calls Authorize, Read and
// Store in turn, and answers with success only if none refuses.
type Request struct {
	*http.Request
	Reply http.ResponseWriter

	server     *HTTP
	in         component.Intake
	complaints *Complaints
	held       int64 // of the server's memory
}

// Refusal is why a request is not taken.
type Refusal struct {
	Status int
	Reason string
}

// The refusals that a protocol may have its own words for.
var (
	NoToken    = &Refusal{http.StatusUnauthorized, "a token is required, in the Authorization header"}
	BadScheme  = &Refusal{http.StatusUnauthorized, "the Authorization header does not have the expected form"}
	WrongToken = &Refusal{http.StatusUnauthorized, "the token is wrong"}
	Busy       = &Refusal{http.StatusServiceUnavailable, "there is no room for records now; send them again later"}
)

// Refuse logs a refusal, and sets the headers that go with it. The caller writes the reply.
func (r *Request) Refuse(why *Refusal) {
	r.complaints.Warn("refused a request", "peer", r.RemoteAddr, "reason", why.Reason)
	if why.Status == http.StatusServiceUnavailable {
		r.Reply.Header().Set("Retry-After", "1")
	}
}

var sameOrigin http.CrossOriginProtection

// Authorize checks the token, which comes after scheme or as the password of basic authentication.
func (r *Request) Authorize(scheme string) *Refusal {
	if r.server.token == nil {
		// Any web page could otherwise post to a source on its reader's own host.
		if sameOrigin.Check(r.Request) != nil {
			return &Refusal{http.StatusForbidden, "requests from web pages are not taken"}
		}
		return nil
	}
	given, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if _, password, ok := r.BasicAuth(); ok {
		given, token = scheme, password
	}
	switch {
	case given == "":
		return NoToken
	case !strings.EqualFold(given, scheme):
		return BadScheme
	case !r.server.accepts(strings.TrimSpace(token)):
		return WrongToken
	}
	return nil
}

// Ready reports whether there is room for records.
func (r *Request) Ready() bool { return r.in.Ready() }

var unpackers = sync.Pool{New: func() any { return new(gzip.Reader) }}

// Read returns a batch that holds the whole body, unpacked, and has no events yet.
func (r *Request) Read() (*record.Batch, *Refusal) {
	limit := r.server.maxRequest
	switch {
	case r.Method != http.MethodPost && r.Method != http.MethodPut:
		r.Reply.Header().Set("Allow", "POST, PUT")
		return nil, &Refusal{http.StatusMethodNotAllowed, "send records with POST"}
	case r.ContentLength > limit:
		return nil, r.unreadable(new(http.MaxBytesError))
	case !r.Ready():
		return nil, Busy
	}
	body := http.MaxBytesReader(r.Reply, r.Body, limit)
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
	case "gzip", "x-gzip":
		unpacker := unpackers.Get().(*gzip.Reader)
		defer unpackers.Put(unpacker)
		if err := unpacker.Reset(body); err != nil {
			return nil, r.unreadable(err)
		}
		body = http.MaxBytesReader(r.Reply, unpacker, limit)
	default:
		return nil, &Refusal{http.StatusUnsupportedMediaType, fmt.Sprintf("the Content-Encoding may be gzip, but not %.40q", encoding)}
	}
	b := r.in.Batch()
	b.Attributes = []record.Attribute{Peer(r.RemoteAddr)}
	return b, r.fill(b, body)
}

// A body is given memory as it arrives, from this much on, whatever length it claims.
const firstRoom = 32 << 10

func (r *Request) fill(b *record.Batch, body io.Reader) *Refusal {
	for {
		if len(b.Data) == int(r.held) {
			// One more byte than the body has lets a read find its end.
			more := min(max(r.held, firstRoom), r.server.maxRequest+1-r.held)
			if left := r.ContentLength + 1 - r.held; left > 0 {
				more = min(more, left)
			}
			if !r.server.memory.TryAcquire(more) {
				return Busy
			}
			r.held, b.Data = r.held+more, slices.Grow(b.Data, int(more))
		}
		n, err := body.Read(b.Data[len(b.Data):r.held])
		if b.Data = b.Data[:len(b.Data)+n]; errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return r.unreadable(err)
		}
	}
}

func (r *Request) unreadable(err error) *Refusal {
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return &Refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than max_request (%d bytes)", r.server.maxRequest)}
	case errors.Is(err, os.ErrDeadlineExceeded):
		return &Refusal{http.StatusRequestTimeout, fmt.Sprintf("the request took longer than timeout (%s)", r.server.timeout)}
	}
	return &Refusal{http.StatusBadRequest, "the body is cut off or damaged: " + err.Error()}
}

// A record takes far more memory than a short line, so their number has a limit of its own.
const maxRecords = 500_000

// Store returns once b is on disk. One batch is one commit, so a request is taken whole or not at all.
func (r *Request) Store(b *record.Batch) *Refusal {
	if len(b.Events) > maxRecords {
		return &Refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body holds more than %d records", maxRecords)}
	}
	waiting, cancel := context.WithTimeout(r.Context(), r.server.timeout)
	defer cancel()
	// Once it is handed over it will be stored, and giving up would only have it sent twice.
	if r.in.Emit(waiting, b, nil) != nil || r.in.Sync(r.Context()) != nil {
		return Busy
	}
	return nil
}
