package listen

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"sluice/component"
	"sluice/internal/vfs"
)

// HTTPOptions is the options of every source that is an HTTP server.
type HTTPOptions struct {
	Options
	Token      component.Secret `option:"token" help:"What senders must present."`
	Anonymous  bool             `option:"anonymous" help:"Take records from anyone who can reach the address, with no token or client certificate."`
	MaxRequest component.Size   `option:"max_request" help:"The largest body, both as it is sent and once it is unpacked."`
	Timeout    time.Duration    `option:"timeout" help:"How long a sender may take over one request."`
}

// DefaultHTTPOptions returns the options' defaults.
func DefaultHTTPOptions() HTTPOptions {
	return HTTPOptions{Options: DefaultOptions(), MaxRequest: 32 << 20, Timeout: time.Minute}
}

const (
	maxMaxRequest = 512 << 20
	maxHeader     = 64 << 10
	headerTimeout = 10 * time.Second

	// Bodies may take this many times max_request of memory between them, and at least minMemory.
	memoryFactor = 4
	minMemory    = 64 << 20
)

// HTTP is checked HTTPOptions.
type HTTP struct {
	*Server
	token      *[sha256.Size]byte // nil if none is needed
	maxRequest int64
	timeout    time.Duration
	memory     *semaphore.Weighted
}

// Build checks the options, and touches no network.
func (o HTTPOptions) Build(env component.Env) (*HTTP, error) {
	server, err := o.Options.Build(env)
	h := &HTTP{Server: server, maxRequest: int64(o.MaxRequest), timeout: o.Timeout}
	h.memory = semaphore.NewWeighted(max(memoryFactor*h.maxRequest, minMemory))
	if o.Token != "" {
		h.token = new(sha256.Sum256([]byte(o.Token)))
	}
	errs := []error{err, Positive(o.Timeout, "timeout")}
	if o.MaxRequest < 1 || o.MaxRequest > maxMaxRequest {
		errs = append(errs, component.InOption(errors.New("max_request must be between 1 byte and 512MiB"), "max_request"))
	}
	switch guarded := o.Token != "" || o.TLS.CAFile != ""; {
	case guarded && o.Anonymous:
		errs = append(errs, component.InOption(errors.New("anonymous cannot go with a token or tls.ca_file"), "anonymous"))
	case !guarded && !o.Anonymous && o.Check() == nil && !o.IsLoopback():
		err := fmt.Errorf("anyone who can reach %s could send records; set token or tls.ca_file, or say that this is meant with `anonymous: true`", o.Listen)
		errs = append(errs, component.InOption(err, "listen"))
	}
	return h, errors.Join(errs...)
}

// Serve passes requests to handle until ctx ends, and then lets those in progress finish.
func (h *HTTP) Serve(ctx context.Context, in component.Intake, handle func(*Request)) error {
	if SkipOnce(in) {
		return nil
	}
	l, err := h.Listen(ctx, in.Log())
	if err != nil {
		return err
	}
	Announce(in, l.Addr())
	serving, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var handlers sync.RWMutex
	server := http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			handlers.RLock()
			defer handlers.RUnlock()
			request := Request{Request: r, Reply: w, server: h, in: in, complaints: &l.clients}
			defer func() { h.memory.Release(request.held) }()
			handle(&request)
		}),
		BaseContext: func(net.Listener) context.Context { return serving },
		ErrorLog:    log.New(complaintWriter{&l.clients}, "", 0),
		// A reply waits for the body, for room, and for the commit.
		ReadHeaderTimeout: min(headerTimeout, h.timeout), ReadTimeout: h.timeout, WriteTimeout: 3 * h.timeout,
		IdleTimeout: h.options.IdleTimeout, MaxHeaderBytes: maxHeader,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	grace, endGrace := context.WithTimeout(serving, drainLimit)
	defer endGrace()
	_ = server.Shutdown(grace) // a sender that is cut off gets no answer, and so sends again
	cancel()
	vfs.Release(&server)
	vfs.Release(l)
	// No handler may emit once the source has returned.
	handlers.Lock()
	defer handlers.Unlock()
	return err
}

type complaintWriter struct{ *Complaints }

func (w complaintWriter) Write(line []byte) (int, error) {
	w.Warn("a connection failed", "error", strings.TrimSpace(string(line)))
	return len(line), nil
}

// accepts compares digests, so that the time taken tells nothing of the token, not even its length.
func (h *HTTP) accepts(token string) bool {
	digest := sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(digest[:], h.token[:]) == 1
}
