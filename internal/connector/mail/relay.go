package mail

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"net/textproto"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"sluice/component"
	"sluice/internal/secure"
)

// relay is the SMTP server, and the envelope of every mail.
type relay struct {
	host     string
	port     int
	tls      *tls.Config // nil for none
	implicit bool
	username string
	password component.Secret
	timeout  time.Duration
	from     *netmail.Address
	to       []*netmail.Address
}

// session is a connection on which the server waits for a mail's text.
type session struct {
	*relay
	client  *smtp.Client
	hangUp  func()
	refused []error // one for each recipient that the server will never take
}

// open gives the envelope itself. The library would send to nobody if one
// address is refused, so a closed mailbox would silence every alert.
func (r *relay) open(ctx context.Context) (*session, error) {
	s := &session{relay: r, hangUp: func() {}}
	err := s.connect(ctx)
	if err == nil {
		err = s.address()
	}
	if err != nil {
		s.hangUp()
		return nil, r.explain(err)
	}
	return s, nil
}

func (s *session) connect(ctx context.Context) error {
	dial := func(dialing context.Context, network, _ string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(dialing, network, s.server())
		if err != nil {
			return nil, err
		}
		// The library heeds ctx only while it dials, and leaves a failed connection open.
		closeConn := func() { _ = conn.Close() } // nothing is owed on it
		forget := context.AfterFunc(ctx, closeConn)
		s.hangUp = func() { forget(); closeConn() }
		if s.implicit {
			return tls.Client(conn, s.tls), nil
		}
		return conn, nil
	}
	options := []gomail.Option{gomail.WithDialContextFunc(dial), gomail.WithTimeout(s.timeout), gomail.WithTLSPolicy(gomail.NoTLS)}
	if s.tls != nil && !s.implicit {
		options = append(options, gomail.WithTLSPolicy(gomail.TLSMandatory), gomail.WithTLSConfig(s.tls))
	}
	if s.username != "" {
		plain, login := gomail.SMTPAuthPlain, gomail.SMTPAuthLogin
		if s.tls == nil { // Build has seen that this is allowed
			plain, login = gomail.SMTPAuthPlainNoEnc, gomail.SMTPAuthLoginNoEnc
		}
		options = append(options, gomail.WithUsername(s.username), gomail.WithPassword(string(s.password)),
			gomail.WithOpportunisticSMTPAuth(plain, login))
	}
	client, err := gomail.NewClient(s.host, options...)
	if err == nil {
		s.client, err = client.DialToSMTPClientWithContext(ctx)
	}
	return err
}

func (s *session) address() error {
	if err := s.client.Mail(path(s.from)); err != nil {
		return fmt.Errorf("the sender %s is refused: %w", s.from.Address, err)
	}
	for _, to := range s.to {
		if err := s.client.Rcpt(path(to)); replyCode(err) >= 500 {
			s.refused = append(s.refused, fmt.Errorf("the recipient %s is refused: %w", to.Address, err))
		} else if err != nil {
			return err
		}
	}
	if len(s.refused) == len(s.to) {
		return errors.Join(s.refused...)
	}
	return nil
}

// path returns an address as SMTP wants it: quoted, in brackets, and with no name.
func path(a *netmail.Address) string { return (&netmail.Address{Address: a.Address}).String() }

// send returns nil once the server has accepted m.
func (s *session) send(m *gomail.Msg) error {
	if err := s.client.UpdateDeadline(s.timeout); err != nil {
		return err
	}
	text, err := s.client.Data()
	if err != nil {
		return err
	}
	if _, err := m.WriteTo(text); err != nil {
		return err
	}
	if err = text.Close(); replyCode(err) >= 500 {
		return fmt.Errorf("%w: %w", errContent, err)
	}
	return err
}

var errContent = errors.New("the mail is refused for its content")

func (s *session) close() {
	if s.client.UpdateDeadline(time.Second) == nil {
		_ = s.client.Quit() // a courtesy
	}
	s.hangUp()
}

func (r *relay) server() string { return net.JoinHostPort(r.host, fmt.Sprint(r.port)) }

// replyCode returns the code with which the server refused, or 0.
func replyCode(err error) int {
	if reply := new(textproto.Error); errors.As(err, &reply) {
		return reply.Code
	}
	return 0
}

func (r *relay) explain(err error) error {
	// A server may quote the login that it refuses.
	text, password := err.Error(), string(r.password)
	if password != "" {
		encode := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
		text = secure.Redact(text, encode("\x00"+r.username+"\x00"+password), encode(password), password)
	}
	hint := ""
	switch {
	case replyCode(err) == 535:
		hint = " (the username or password is wrong)"
	case replyCode(err) == 530:
		hint = " (the server wants TLS or a login first)"
	case strings.Contains(text, "does not support STARTTLS"):
		hint = " (for a plain relay that you trust, set `tls: false`)"
	}
	if text != err.Error() {
		err = errors.New(text)
	}
	return fmt.Errorf("%s: %w%s", r.server(), err, hint)
}
