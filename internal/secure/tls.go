// Package secure is the TLS and Kerberos options that every connector shares,
// and the explanations of how they fail.
package secure

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"sluice/component"
)

// TLS is a client's `tls` option. There is no way to skip verification: a
// private server is trusted by giving its certificate as the CA.
type TLS struct {
	Enabled    bool   `option:"enabled,main" help:"Use TLS where the address does not say so itself. Any other option here implies it."`
	CAFile     string `option:"ca_file" help:"PEM certificates to trust, in place of the system's."`
	CertFile   string `option:"cert_file" help:"A PEM certificate to present."`
	KeyFile    string `option:"key_file" help:"Its PEM private key."`
	ServerName string `option:"server_name" help:"The name that the server's certificate must have, if not the address's."`
	Stores
}

// On reports whether the user asked for TLS.
func (o TLS) On() bool { return o != TLS{} }

// Config returns the client's settings, whether or not TLS is On. Its errors are blamed on `tls`.
func (o TLS) Config(env component.Env) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: o.ServerName}
	var caErr, pairErr error
	config.RootCAs, caErr = o.loadCAs(env, o.CAFile)
	if o.CertFile != "" || o.KeyFile != "" || o.Keystore != "" {
		var pair *keyPair
		pair, pairErr = o.loadKeyPair(env, o.CertFile, o.KeyFile)
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return pair.current(), nil }
	}
	return config, component.InOption(errors.Join(caErr, pairErr), "tls")
}

// Pinning is Config for a connection to host, for servers whose certificates often
// name no host. One that is itself in the truststore identifies
// the server without a name. Any other is verified as always.
func (o TLS) Pinning(env component.Env, host string) (*tls.Config, error) {
	config, err := o.Config(env)
	if err != nil || o.ServerName != "" {
		return config, err
	}
	config.ServerName = host
	pinned, err := o.trusted(env)
	if len(pinned) == 0 {
		return config, err
	}
	config.InsecureSkipVerify = true // VerifyConnection does it instead
	config.VerifyConnection = func(state tls.ConnectionState) error {
		leaf := state.PeerCertificates[0]
		rules := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
		for _, cert := range state.PeerCertificates[1:] {
			rules.Intermediates.AddCert(cert)
		}
		if !slices.ContainsFunc(pinned, leaf.Equal) {
			rules.DNSName = host
		}
		_, err := leaf.Verify(rules)
		return err
	}
	return config, nil
}

// ServerTLS is a listening source's `tls` option.
type ServerTLS struct {
	CertFile string `option:"cert_file" help:"The PEM certificate to present."`
	KeyFile  string `option:"key_file" help:"Its PEM private key."`
	CAFile   string `option:"ca_file" help:"If set, clients must present a certificate that one of these signed."`
	Stores
}

// Config returns the server's settings, or nil if TLS is off. Its errors are blamed on `tls`.
func (o ServerTLS) Config(env component.Env) (*tls.Config, error) {
	if o == (ServerTLS{}) {
		return nil, nil
	}
	pair, pairErr := o.loadKeyPair(env, o.CertFile, o.KeyFile)
	config := &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return pair.current(), nil },
	}
	var caErr error
	if config.ClientCAs, caErr = o.loadCAs(env, o.CAFile); config.ClientCAs != nil {
		config.ClientAuth = tls.RequireAndVerifyClientCert
	}
	return config, component.InOption(errors.Join(caErr, pairErr), "tls")
}

func (o Stores) loadCAs(env component.Env, file string) (*x509.CertPool, error) {
	if file == "" && o.Truststore == "" {
		return nil, nil
	}
	pool := x509.NewCertPool()
	trusted, err := o.trusted(env)
	for _, cert := range trusted {
		pool.AddCert(cert)
	}
	if err != nil || file == "" {
		return pool, err
	}
	data, err := os.ReadFile(env.Path(file))
	if err == nil && !pool.AppendCertsFromPEM(data) {
		err = fmt.Errorf("%s holds no PEM certificate; one starts with -----BEGIN CERTIFICATE-----", file)
	}
	return pool, component.InOption(err, "ca_file")
}

// keyPair follows its files, so that a renewed certificate needs no restart.
type keyPair struct {
	read func() (tls.Certificate, error)

	mu     sync.Mutex
	cert   *tls.Certificate
	loaded time.Time
}

func (o Stores) loadKeyPair(env component.Env, certFile, keyFile string) (*keyPair, error) {
	switch pem := certFile != "" || keyFile != ""; {
	case pem == (o.Keystore != ""):
		return nil, errors.New("give either cert_file and key_file, or keystore")
	case !pem:
		p := &keyPair{read: func() (tls.Certificate, error) { return o.identity(env) }}
		return p, component.InOption(p.load(), "keystore")
	case certFile == "" || keyFile == "":
		return nil, errors.New("cert_file and key_file go together")
	}
	p := &keyPair{read: func() (tls.Certificate, error) { return tls.LoadX509KeyPair(env.Path(certFile), env.Path(keyFile)) }}
	return p, component.InOption(p.load(), "cert_file")
}

func (p *keyPair) load() error {
	p.loaded = time.Now()
	cert, err := p.read()
	if err == nil {
		p.cert = &cert
	}
	return err
}

func (p *keyPair) current() *tls.Certificate {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.loaded) > time.Minute {
		_ = p.load() // while the files are half renewed, the old pair serves
	}
	return p.cert
}
