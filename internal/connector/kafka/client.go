// Package kafka is the Kafka source and sink.
package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/kerberos"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"sluice/component"
	"sluice/internal/secure"
	"sluice/internal/sender"
)

// Connection is the options that the source and the sink share.
type Connection struct {
	Brokers   []string         `option:"brokers,required" help:"Some of the cluster's brokers, as host:port."`
	TLS       secure.TLS       `option:"tls" help:"Connect with TLS."`
	Username  string           `option:"username" help:"For SASL."`
	Password  component.Secret `option:"password" help:"For SASL."`
	Mechanism string           `option:"mechanism" choices:"scram-sha-512,scram-sha-256,plain" help:"How the password is proved."`
	Cleartext bool             `option:"allow_cleartext_password" help:"Allow the plain mechanism without TLS."`
	Kerberos  secure.Kerberos  `option:"kerberos" help:"Authenticate with GSSAPI."`
	sender.Timeouts
}

func defaultConnection() Connection {
	return Connection{Mechanism: "scram-sha-512", Timeouts: sender.DefaultTimeouts()}
}

// cluster is a Connection that has been checked.
type cluster struct {
	Connection
	tls   *tls.Config
	login *secure.Login
}

func (o Connection) build(env component.Env) (*cluster, error) {
	c := &cluster{Connection: o}
	var tlsErr, loginErr error
	c.tls, tlsErr = o.TLS.Config(env)
	c.login, loginErr = o.Kerberos.Build(env)
	errs := []error{tlsErr, loginErr}
	for i, broker := range o.Brokers {
		host, port, err := net.SplitHostPort(broker)
		if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || host == "" {
			errs = append(errs, component.InOption(errors.New("a broker looks like host:9092; give several as a list"), "brokers", i))
		}
	}
	switch {
	case (o.Username == "") != (o.Password == ""):
		errs = append(errs, errors.New("username and password go together"))
	case o.Username != "" && o.Kerberos.On():
		errs = append(errs, errors.New("give a username or kerberos, not both"))
	case o.Username != "" && o.Mechanism == "plain" && !o.TLS.On() && !o.Cleartext:
		errs = append(errs, component.InOption(errors.New("plain would send the password in the clear; set `tls: true`, or else `allow_cleartext_password: true`"), "mechanism"))
	}
	return c, errors.Join(append(errs, o.CheckTimeout())...)
}

// connect returns a client that a broker has accepted. Left alone, a client
// would try for ever and tell nobody why it fails.
func (c *cluster) connect(ctx context.Context, more ...kgo.Opt) (*kgo.Client, error) {
	opts := append(more, //nolint:gocritic // the slice is the caller's literal
		kgo.SeedBrokers(c.Brokers...), kgo.ClientID("sluice"), kgo.DialTimeout(c.Timeout),
		kgo.MetadataMinAge(250*time.Millisecond), kgo.DisableClientMetrics())
	if c.TLS.On() {
		opts = append(opts, kgo.DialTLSConfig(c.tls))
	}
	switch user, password := c.Username, string(c.Password); {
	case c.login != nil:
		login, err := c.login.Client()
		if err != nil {
			return nil, err
		}
		opts = append(opts, kgo.SASL(kerberos.Auth{Client: login, Service: cmp.Or(c.login.Service, "kafka")}.AsMechanismWithClose()))
	case user == "":
	case c.Mechanism == "plain":
		opts = append(opts, kgo.SASL(plain.Auth{User: user, Pass: password}.AsMechanism()))
	case c.Mechanism == "scram-sha-256":
		opts = append(opts, kgo.SASL(scram.Auth{User: user, Pass: password}.AsSha256Mechanism()))
	default:
		opts = append(opts, kgo.SASL(scram.Auth{User: user, Pass: password}.AsSha512Mechanism()))
	}
	client, err := kgo.NewClient(opts...)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	if err := client.Ping(ctx); err != nil {
		client.Close()
		return nil, explain(err)
	}
	return client, nil
}

// explain says in the user's terms what Kafka's commonest refusals mean.
func explain(err error) error {
	var hint string
	switch {
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		hint = "the credentials are wrong, or are for another mechanism"
	case errors.Is(err, kerr.UnsupportedSaslMechanism):
		hint = "this port takes another mechanism"
	case errors.Is(err, kerr.IllegalSaslState):
		hint = "this port takes no credentials"
	case errors.Is(err, kerr.TopicAuthorizationFailed), errors.Is(err, kerr.GroupAuthorizationFailed), errors.Is(err, kerr.ClusterAuthorizationFailed):
		hint = "no permission: the broker's ACLs do not allow this"
	case errors.Is(err, kerr.FencedInstanceID):
		hint = "another process runs with a copy of this data directory"
	case errors.Is(err, io.EOF):
		hint = "the broker hung up: does this port need tls, or credentials?"
	default:
		return err
	}
	return fmt.Errorf("%w (%s)", err, hint)
}

// describe asks how topics stand now, and creates none.
func describe(ctx context.Context, client *kgo.Client, topics []string) (map[string]kmsg.MetadataResponseTopic, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.IncludeTopicAuthorizedOperations = true
	for _, name := range topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	reply, err := request.RequestWith(ctx, client)
	if err != nil {
		return nil, err
	}
	found := map[string]kmsg.MetadataResponseTopic{}
	for _, t := range reply.Topics {
		if t.Topic != nil {
			found[*t.Topic] = t
		}
	}
	return found, nil
}

// checkTopics fails unless the topics exist and allow an operation.
func checkTopics(ctx context.Context, client *kgo.Client, topics []string, need kmsg.ACLOperation) error {
	found, err := describe(ctx, client, topics)
	errs := []error{err}
	for name, t := range found {
		err := kerr.ErrorForCode(t.ErrorCode)
		if told := t.AuthorizedOperations != math.MinInt32; err == nil && told && t.AuthorizedOperations&(1<<need) == 0 {
			err = fmt.Errorf("no permission: the broker's ACLs do not allow %v", need)
		}
		errs = append(errs, inTopic(name, err))
	}
	return errors.Join(errs...)
}

func inTopic(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("topic %s: %w", name, explain(err))
}

const maxTopic = 249

// appendLegal appends text with _ for each character that no topic can have.
func appendLegal(dst []byte, text string) []byte {
	for _, r := range text {
		if lower := r | 0x20; (lower < 'a' || lower > 'z') && (r < '0' || r > '9') && r != '.' && r != '-' {
			r = '_'
		}
		dst = append(dst, byte(r))
	}
	return dst
}

func checkTopicName(name string) error {
	if name == "" || name == "." || name == ".." || len(name) > maxTopic || string(appendLegal(nil, name)) != name {
		return fmt.Errorf("a topic cannot be named %.60q: use up to %d letters, digits, dots, - and _", name, maxTopic)
	}
	return nil
}
