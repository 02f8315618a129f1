// Package httpclient is how every connector speaks HTTP: the same options for
// addresses, TLS and credentials, and the same reading of a status.
package httpclient

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	krb "github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/klauspost/compress/gzip"

	"sluice/component"
	"sluice/internal/secure"
	"sluice/internal/sender"
	"sluice/internal/vfs"
)

// Options is the options of every connector that is an HTTP client.
type Options struct {
	URL       []string         `option:"url,required" help:"The server. Of several, the next is used when one fails."`
	Username  string           `option:"username" help:"For basic authentication."`
	Password  component.Secret `option:"password" help:"For basic authentication."`
	Kerberos  secure.Kerberos  `option:"kerberos" help:"Authenticate with SPNEGO."`
	TLS       secure.TLS       `option:"tls" help:"Settings for https."`
	Cleartext bool             `option:"allow_cleartext_password" help:"Allow a password or token over http:// to another host."`
	sender.Timeouts
}

// DefaultOptions returns the options' defaults.
func DefaultOptions() Options { return Options{Timeouts: sender.DefaultTimeouts()} }

// Client is safe for concurrent use. No error from it holds a credential, or a
// URL's path, which for a webhook is one.
type Client struct {
	urls    []*url.URL
	current atomic.Uint32
	http    http.Client
	header  http.Header
	secrets []string
	exposed error // why no credential may be sent

	login    *secure.Login
	mu       sync.Mutex
	kerberos *krb.Client
}

// Build checks the options, and touches no network.
func (o Options) Build(env component.Env) (*Client, error) {
	c := &Client{header: http.Header{"User-Agent": {"sluice"}}}
	config, tlsErr := o.TLS.Config(env)
	var loginErr error
	c.login, loginErr = o.Kerberos.Build(env)
	errs := []error{tlsErr, loginErr, o.CheckTimeout()}
	for i, text := range o.URL {
		u, err := ParseURL(text, o.TLS)
		if err == nil && u.Scheme == "http" && !o.Cleartext && !sender.IsLoopback(u.Hostname()) {
			c.exposed = component.InOption(errCleartext, "url", i)
		}
		c.urls, errs = append(c.urls, u), append(errs, component.InOption(err, "url", i))
	}
	if (o.Username == "") != (o.Password == "") {
		errs = append(errs, errors.New("username and password go together"))
	} else if o.Username != "" {
		c.secrets = append(c.secrets, string(o.Password))
		errs = append(errs, c.Authorize("Basic", component.Secret(base64.StdEncoding.EncodeToString([]byte(o.Username+":"+string(o.Password))))))
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig, transport.ResponseHeaderTimeout, transport.WriteBufferSize = config, o.Timeout, 64<<10
	transport.DialContext = dialer(o.Timeout)
	// Following a redirect would turn a POST into a GET, which then succeeds.
	c.http = http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return c, errors.Join(errs...)
}

var errCleartext = errors.New("the password or token would be sent in the clear; use https://, or else set `allow_cleartext_password: true`")

// ParseURL checks a server's URL. No error quotes it.
func ParseURL(text string, security secure.TLS) (*url.URL, error) {
	switch u, err := url.Parse(text); {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("a URL looks like https://host:port/path")
	case u.Port() != "" && sender.Port(u.Port()) == 0:
		return nil, errors.New("a port is from 1 to 65535")
	case u.User != nil:
		return nil, errors.New("give credentials as options, such as username and password, not in the URL")
	case u.Scheme == "http" && security.On():
		return nil, errors.New("tls is set, but this URL would send in the clear; start it with https://")
	default:
		return u, nil
	}
}

// Authorize sends `Authorization: scheme credential` with every request. Call it before the first.
func (c *Client) Authorize(scheme string, credential component.Secret) error {
	c.header.Set("Authorization", scheme+" "+string(credential))
	c.secrets = append(c.secrets, string(credential))
	return c.exposed
}

// Hide keeps a credential that the caller sends itself out of errors. Call it before the first request.
func (c *Client) Hide(secret string) { c.secrets = append(c.secrets, secret) }

// HideURLs keeps the URLs' paths and queries out of errors, whole or in part. Call it before the first request.
func (c *Client) HideURLs() {
	const minSecret = 8 // hiding shorter parts would garble errors
	for _, u := range c.urls {
		if u == nil {
			continue
		}
		query, _ := url.QueryUnescape(u.RawQuery) // if it fails, a server cannot do it either
		for _, text := range []string{u.RequestURI(), u.EscapedPath(), u.RawQuery, u.Path, query} {
			for _, part := range append([]string{text}, strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("/?&=", r) })...) {
				if len(part) >= minSecret {
					c.Hide(part)
				}
			}
		}
	}
}

// Request is one call.
type Request struct {
	Method string
	Path   string // escaped already; it follows the URL's own
	Query  url.Values
	Header http.Header
	Body   []byte
	Gzip   bool     // compress Body
	URL    *url.URL // in place of the configured one, as for a redirect that the caller has checked
}

// StatusError is a reply that is not 2xx.
type StatusError struct {
	Host   string
	Status int
	Header http.Header
	Body   []byte // its start

	NeedsTLS bool // the port speaks TLS, and the request was plain
}

func (e *StatusError) Error() string {
	hint := map[int]string{
		http.StatusUnauthorized: " (the credentials are missing or wrong)",
		http.StatusForbidden:    " (no permission: the credentials do not allow this)",
	}[e.Status]
	if e.NeedsTLS {
		hint = " (this port speaks TLS; start the url with https://)"
	}
	return fmt.Sprintf("%s answered %d %s%s: %.300s", e.Host, e.Status, http.StatusText(e.Status), hint, strings.Join(strings.Fields(string(e.Body)), " "))
}

// Blame marks as a sender.Refusal a status that blames what was sent.
func Blame(err error) error {
	if status := new(StatusError); errors.As(err, &status) && !status.NeedsTLS {
		switch status.Status {
		case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
			return sender.Refusal{Err: err}
		}
	}
	return err
}

const (
	maxReply      = 256 << 20
	maxErrorReply = 1 << 20
)

// Do sends a request, and appends a 2xx reply's body to dst. Any other reply is a *StatusError.
func (c *Client) Do(ctx context.Context, r Request, dst []byte) ([]byte, error) {
	reply, err := c.Open(ctx, r)
	if err != nil {
		return dst, err
	}
	defer vfs.Release(reply.Body)
	body := bytes.NewBuffer(dst)
	if _, err := body.ReadFrom(http.MaxBytesReader(nil, reply.Body, maxReply)); err != nil {
		return dst, fmt.Errorf("the reply from %s is incomplete: %w", reply.Request.URL.Host, err)
	}
	return body.Bytes(), nil
}

// Open is Do for a caller that reads the body itself, and closes it.
func (c *Client) Open(ctx context.Context, r Request) (*http.Response, error) {
	turn := c.current.Load()
	request, err := c.prepare(ctx, r, cmp.Or(r.URL, c.urls[int(turn)%len(c.urls)]))
	if err != nil {
		return nil, err
	}
	reply, err := c.http.Do(request)
	if err != nil || reply.StatusCode >= 500 {
		c.current.CompareAndSwap(turn, turn+1)
	}
	if failed := new(url.Error); errors.As(err, &failed) {
		return nil, fmt.Errorf("%s: %w", request.URL.Host, failed.Err)
	}
	if reply.StatusCode/100 == 2 {
		return reply, nil
	}
	defer vfs.Release(reply.Body)
	if reply.StatusCode == http.StatusUnauthorized {
		c.logOut()
	}
	body, _ := io.ReadAll(io.LimitReader(reply.Body, maxErrorReply)) // the status says enough
	needsTLS := reply.StatusCode == http.StatusBadRequest && request.URL.Scheme == "http" && slices.ContainsFunc(tlsComplaints, func(words string) bool {
		return bytes.Contains(body, []byte(words)) && !bytes.Contains(r.Body, []byte(words)) // or it only quotes a record
	})
	return nil, &StatusError{request.URL.Host, reply.StatusCode, reply.Header, []byte(secure.Redact(string(body), c.secrets...)), needsTLS}
}

// tlsComplaints is how Go, nginx, Apache and Tomcat answer plain HTTP on a TLS port.
var tlsComplaints = []string{"HTTP request to an HTTPS server", "HTTP request was sent to HTTPS port", "plain HTTP to an SSL-enabled", "port requires TLS"}

var packers = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return w
}}

func (c *Client) prepare(ctx context.Context, r Request, base *url.URL) (*http.Request, error) {
	u := *base
	if r.Path != "" {
		u = *base.JoinPath(r.Path)
	}
	if len(r.Query) > 0 {
		u.RawQuery = strings.TrimPrefix(u.RawQuery+"&"+r.Query.Encode(), "&")
	}
	header := c.header.Clone()
	for name, values := range r.Header {
		header[name] = values
	}
	if r.Gzip {
		packed, w := bytes.NewBuffer(make([]byte, 0, len(r.Body)/4)), packers.Get().(*gzip.Writer)
		defer packers.Put(w)
		w.Reset(packed)
		if _, err := w.Write(r.Body); errors.Join(err, w.Close()) != nil {
			return nil, errors.New("cannot compress the request")
		}
		r.Body, header["Content-Encoding"] = packed.Bytes(), []string{"gzip"}
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, u.String(), bytes.NewReader(r.Body))
	if err != nil {
		return nil, fmt.Errorf("cannot make a %s request to %s", r.Method, u.Host)
	}
	request.Header = header
	return request, c.negotiate(request)
}

func (c *Client) negotiate(request *http.Request) (err error) {
	if c.login == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.kerberos == nil {
		if c.kerberos, err = c.login.Client(); err != nil {
			return err
		}
	}
	return spnego.SetSPNEGOHeader(c.kerberos, request, cmp.Or(c.login.Service, "HTTP")+"/"+request.URL.Hostname())
}

func (c *Client) logOut() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.kerberos != nil {
		c.kerberos.Destroy()
		c.kerberos = nil
	}
}

// Close lets go of idle connections and tickets. The client can still be used.
func (c *Client) Close() {
	c.http.CloseIdleConnections()
	c.logOut()
}
