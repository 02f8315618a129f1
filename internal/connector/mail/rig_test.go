package mail

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"maps"
	"mime"
	"mime/quotedprintable"
	"net"
	netmail "net/mail"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"sluice/component"
	"sluice/internal/secure"
	"sluice/internal/testcert"
	"sluice/record"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type received struct {
	netmail.Header
	subject, body string
}

// postOffice is an SMTP server.
type postOffice struct {
	mu    sync.Mutex
	mails []received
	fault string // "down", "refuses" or "mute"
}

func (p *postOffice) set(fault string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = fault
}

type visit struct {
	*postOffice
	conn *smtp.Conn
}

func (visit) Reset()                   {}
func (visit) Logout() error            { return nil }
func (visit) AuthMechanisms() []string { return []string{sasl.Plain} }

func (visit) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, _, password string) error {
		if password != "correct-horse" {
			return &smtp.SMTPError{Code: 535, Message: "no such password: " + password}
		}
		return nil
	}), nil
}

func (v visit) Mail(string, *smtp.MailOptions) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.fault == "down" {
		return errors.New("down")
	}
	return nil
}

func (visit) Rcpt(to string, _ *smtp.RcptOptions) error {
	if strings.HasPrefix(to, "gone@") {
		return &smtp.SMTPError{Code: 550, Message: "no such mailbox"}
	}
	return nil
}

func (v visit) Data(r io.Reader) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	m, err := netmail.ReadMessage(r)
	if err != nil || v.fault == "refuses" {
		return &smtp.SMTPError{Code: 451, Message: "not now"}
	}
	body, bodyErr := io.ReadAll(quotedprintable.NewReader(m.Body))
	subject, subjectErr := new(mime.WordDecoder).DecodeHeader(m.Header.Get("Subject"))
	if strings.Contains(subject+string(body), "virus") {
		return &smtp.SMTPError{Code: 554, Message: "content refused"}
	}
	v.mails = append(v.mails, received{m.Header, subject, strings.ReplaceAll(string(body), "\r\n", "\n")})
	if v.fault == "mute" {
		return v.conn.Conn().Close()
	}
	return errors.Join(bodyErr, subjectErr)
}

// rig is the engine, the journal and the clock of one sink.
type rig struct {
	postOffice
	t      *testing.T
	sink   *sink
	writer component.Writer
	now    time.Time

	backlog []*component.Chunk
	mark    component.Mark
	notes   component.Notes
	log     bytes.Buffer
}

func newRig(t *testing.T, change func(*Options)) *rig {
	r := &rig{t: t, now: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC), notes: component.Notes{}}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	certs := testcert.New(t)
	o := SinkType.Options().(*Options)
	o.Server, o.From, o.To, o.Subject = listener.Addr().String(), "Sluice <sluice@example.com>", []string{"ops@example.com"}, "${message}"
	o.TLS.CAFile, o.Username, o.Password = certs.CA, "sluice", "correct-horse"
	change(o)
	server := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) { return visit{&r.postOffice, c}, nil }))
	server.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.TLSConfig, err = secure.ServerTLS{CertFile: certs.Cert, KeyFile: certs.Key}.Config(component.Env{})
	if must(t, err); o.ImplicitTLS {
		listener = tls.NewListener(listener, server.TLSConfig)
	}
	go func() { _ = server.Serve(listener) }() // it ends with the listener
	t.Cleanup(func() { must(t, listener.Close()) })
	s, err := o.Build(component.Env{})
	must(t, err)
	r.sink = s.(*sink)
	r.sink.now = func() time.Time { return r.now }
	r.restart()
	return r
}

func (r *rig) Notes() component.Notes                      { return r.notes }
func (r *rig) Note(changes component.Notes) error          { return r.Delivered(0, changes) }
func (r *rig) Reject(_ *component.Chunk, _ int, err error) { r.t.Error(err) }
func (r *rig) Log() *slog.Logger                           { return slog.New(slog.NewTextHandler(&r.log, nil)) }

func (r *rig) Delivered(through component.Mark, changes component.Notes) error {
	maps.Copy(r.notes, changes)
	r.backlog = slices.DeleteFunc(r.backlog, func(c *component.Chunk) bool { return c.Mark <= through })
	return nil
}

// restart opens a new writer, as after a crash or an error.
func (r *rig) restart() {
	var err error
	r.writer, err = r.sink.Open(r.t.Context(), r)
	must(r.t, err)
	must(r.t, r.writer.Write(r.t.Context(), slices.Clone(r.backlog)))
}

// alert writes one chunk.
func (r *rig) alert(lines ...string) {
	e, err := r.sink.Encoder(&component.Scope{Flow: "errors", Shape: component.LineShape()})
	must(r.t, err)
	out := &component.Chunks{Arena: new(record.Arena)}
	for _, line := range lines {
		e.Encode([]*record.Record{out.Arena.Line(line, &record.Record{Time: r.now})}, out)
	}
	r.mark++
	out.List[0].Mark = r.mark
	r.backlog = append(r.backlog, out.List...)
	must(r.t, r.writer.Write(r.t.Context(), out.List))
}

// after lets time pass, syncs, and checks the subjects of all mail so far. It returns when to sync again.
func (r *rig) after(d time.Duration, subjects ...string) time.Duration {
	r.t.Helper()
	r.now = r.now.Add(d)
	again, err := r.writer.Sync(r.t.Context())
	if err != nil {
		r.Log().Warn("cannot deliver", "error", err)
		r.restart()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	var got []string
	for _, m := range r.mails {
		got = append(got, m.subject)
	}
	if !slices.Equal(got, subjects) {
		r.t.Fatalf("got %q, want %q; the log: %s", got, subjects, &r.log)
	}
	return again.Sub(r.now)
}

func (r *rig) wantBacklog(chunks int) {
	r.t.Helper()
	if len(r.backlog) != chunks {
		r.t.Fatalf("%d chunks are in the journal, want %d", len(r.backlog), chunks)
	}
}
