// Package mail is the sink that sends alerts, a burst of them as one digest.
package mail

import (
	"context"
	"errors"
	"fmt"
	netmail "net/mail"
	"time"

	"sluice/component"
	"sluice/internal/secure"
	"sluice/internal/sender"
)

// SinkType is the mail sink.
var SinkType = component.Type[component.SinkOptions]{
	Name:    "mail",
	Summary: "Send alerts by mail; a burst becomes one digest.",
	Options: func() component.SinkOptions {
		return &Options{
			Subject: "Sluice: ${_flow} on ${_host}", TLS: secure.TLS{Enabled: true}, Timeouts: sender.DefaultTimeouts(),
			Gather: 10 * time.Second, Period: 5 * time.Minute, Threshold: 1, Show: 20,
		}
	},
}

// Options is the options of the mail sink.
type Options struct {
	Server      string             `option:"server,required" help:"The SMTP server, as HOST:PORT."`
	From        string             `option:"from,required" help:"The sender's address."`
	To          []string           `option:"to,required" help:"The recipients' addresses."`
	Subject     component.Template `option:"subject" help:"Filled in from a digest's first record. The number of records is added."`
	Username    string             `option:"username" help:"To log in with, which needs TLS."`
	Password    component.Secret   `option:"password" help:"To log in with."`
	TLS         secure.TLS         `option:"tls" help:"Required of the server, unless this is false, as for a plain internal relay."`
	ImplicitTLS bool               `option:"implicit_tls" help:"Speak TLS from the first byte, in place of STARTTLS. Port 465 implies it."`
	Cleartext   bool               `option:"allow_cleartext_password" help:"Allow a login to another host without TLS."`
	Gather      time.Duration      `option:"gather" help:"How long to wait for the rest of a burst before mailing."`
	Period      time.Duration      `option:"period" help:"At most one mail is sent in this time."`
	Threshold   int                `option:"threshold" help:"Fewer records than this in a period send nothing."`
	Show        int                `option:"show" help:"How many records a digest quotes. The others are counted."`
	sender.Timeouts
}

const maxShow = 1000

type sink struct {
	Options
	relay *relay
	now   func() time.Time
}

// Build implements component.SinkOptions.
func (o *Options) Build(env component.Env) (component.Sink, error) {
	r := &relay{username: o.Username, password: o.Password, timeout: o.Timeout}
	var errs []error
	refuse := func(bad bool, option, message string) {
		if bad {
			errs = append(errs, component.InOption(errors.New(message), option))
		}
	}
	address := func(text string, option ...any) *netmail.Address {
		a, err := netmail.ParseAddress(text)
		if err != nil {
			errs = append(errs, component.InOption(fmt.Errorf("%q is not one address, such as ops@example.com or Ops <ops@example.com>", text), option...))
		}
		return a
	}
	r.from = address(o.From, "from")
	for i, text := range o.To {
		r.to = append(r.to, address(text, "to", i))
	}
	host, port, err := sender.SplitServer(o.Server)
	errs = append(errs, err, o.CheckTimeout())
	r.host, r.port, r.implicit = host, port, o.TLS.On() && (o.ImplicitTLS || port == 465)
	if o.TLS.On() {
		r.tls, err = o.TLS.Config(env)
		if errs = append(errs, err); r.tls.ServerName == "" {
			r.tls.ServerName = host
		}
	}
	refuse(len(o.To) == 0, "to", "give at least one recipient")
	refuse((o.Username == "") != (o.Password == ""), "username", "username and password go together")
	refuse(!o.TLS.On() && o.Username != "" && !o.Cleartext && !sender.IsLoopback(host), "tls",
		"without TLS the password would be sent in the clear; to allow that, set `allow_cleartext_password: true`")
	refuse(!o.TLS.On() && o.ImplicitTLS, "implicit_tls", "implicit_tls is set, but tls is false")
	refuse(o.Period <= 0, "period", "the period must be more than zero")
	refuse(o.Threshold < 1, "threshold", "the threshold must be at least 1")
	refuse(o.Show < 0 || o.Show > maxShow, "show", fmt.Sprintf("a digest can show 0 to %d records", maxShow))
	return &sink{*o, r, time.Now}, errors.Join(errs...)
}

// Probe implements component.Prober. It goes as far as naming the recipients.
func (s *sink) Probe(ctx context.Context) error {
	session, err := s.relay.open(ctx)
	if err != nil {
		return err
	}
	defer session.close()
	return errors.Join(session.refused...)
}
