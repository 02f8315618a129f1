package s3

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"sluice/internal/secure"
	"sluice/internal/vfs"
)

// client is one session with the store.
type client struct {
	*minio.Core
	keys      *credentials.Credentials
	transport *http.Transport
}

func (s *service) connect() (*client, error) {
	keys, err := s.keys()
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: s.dial, TLSClientConfig: s.tls,
		IdleConnTimeout: s.Timeout / 2, WriteBufferSize: 64 << 10,
		DisableCompression: true, // offsets count stored bytes
	}
	// One try: the engine retries, and first finds out what the last try did.
	core, err := minio.NewCore(s.url.Host, &minio.Options{Creds: keys, Secure: s.url.Scheme == "https", Transport: transport, Region: s.Region, MaxRetries: 1})
	if err != nil {
		return nil, err
	}
	core.SetS3EnableDualstack(false) // private networks often route only the plain names
	return &client{core, keys, transport}, nil
}

func (c *client) close() { c.transport.CloseIdleConnections() }

func (s *service) dial(ctx context.Context, network, address string) (net.Conn, error) {
	raw, err := (&net.Dialer{Timeout: s.Timeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &conn{raw, s.Timeout}, nil
}

// conn fails when no byte has moved either way for the timeout. So a large
// object may take as long as it needs, and a stuck one may not.
type conn struct {
	net.Conn
	timeout time.Duration
}

func (c *conn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // the read meets the same error
	return c.Conn.Read(p)
}

func (c *conn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // the write meets the same error
	return c.Conn.Write(p)
}

// list passes the objects under prefix to use, until that returns false. Unless
// it is deep, those beyond the next / come as one key that ends there.
func (c *client) list(ctx context.Context, bucket, prefix string, deep bool, use func(minio.ObjectInfo) bool) error {
	for object := range c.ListObjectsIter(ctx, bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: deep, FetchOwner: new(false)}) {
		if object.Err != nil {
			return c.explain("list", bucket, prefix, object.Err)
		} else if !use(object) {
			break
		}
	}
	return ctx.Err() // the library ends the listing without a word
}

// reply returns what the store answered, or zero if err is no answer.
func reply(err error) (r minio.ErrorResponse) {
	errors.As(err, &r)
	return r
}

var hints = map[string]string{
	"AccessDenied":          "no permission: the credentials do not allow this",
	"InvalidAccessKeyId":    "wrong credentials: the store does not know the access key",
	"SignatureDoesNotMatch": "wrong credentials: the secret key is not that of the access key",
	"ExpiredToken":          "the session token has run out",
	"InvalidToken":          "wrong credentials: the session token is not that of the access key",
	"RequestTimeTooSkewed":  "clock skew: this host's clock and the store's are too far apart; check NTP",
	"NoSuchBucket":          "sluice makes no buckets",
	"InvalidObjectState":    "the object is archived; restore it, or exclude it",
}

// explain says what failed and what usually causes it. Its result is never
// vfs.Absent, which callers take to mean that nothing is left to do.
func (c *client) explain(verb, bucket, key string, err error) error {
	what, r := fmt.Sprintf("cannot %s %s%s/%s", verb, scheme, bucket, key), reply(err)
	switch {
	case err == nil:
		return nil
	case vfs.Absent(err):
		return errors.New(what + ": " + err.Error())
	case r.StatusCode == 0:
		return fmt.Errorf("%s: %w", what, err)
	}
	used, _ := c.keys.GetWithContext(nil) // the request was signed, so it is at hand
	text := secure.Redact(r.Message, used.SessionToken, used.SecretAccessKey, used.AccessKeyID)
	text = fmt.Sprintf("%s: %s: %.300s", what, r.Code, strings.Join(strings.Fields(text), " "))
	if hint := hints[r.Code]; hint != "" {
		return fmt.Errorf("%s (%s)", text, hint)
	} else if r.Region != "" && r.StatusCode < http.StatusUnauthorized {
		return fmt.Errorf("%s (the bucket's region is %s)", text, r.Region)
	}
	return errors.New(text)
}
