// Package secure is the TLS and Kerberos options that every connector shares,
// and the explanations of how they fail.
package secure

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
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
}

// On reports whether the user asked for TLS.
func (o TLS) On() bool { return o != TLS{} }

// Config returns the client's settings, whether or not TLS is On. Its errors are blamed on `tls`.
func (o TLS) Config(env component.Env) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: o.ServerName}
	var caErr, pairErr error
	config.RootCAs, caErr = loadCAs(env, o.CAFile)
	if o.CertFile != "" || o.KeyFile != "" {
		var pair *keyPair
		pair, pairErr = loadKeyPair(env, o.CertFile, o.KeyFile)
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return pair.current(), nil }
	}
	return config, component.InOption(errors.Join(caErr, pairErr), "tls")
}

// ServerTLS is a listening source's `tls` option.
type ServerTLS struct {
	CertFile string `option:"cert_file,required" help:"The PEM certificate to present."`
	KeyFile  string `option:"key_file,required" help:"Its PEM private key."`
	CAFile   string `option:"ca_file" help:"If set, clients must present a certificate that one of these signed."`
}

// Config returns the server's settings, or nil if TLS is off. Its errors are blamed on `tls`.
func (o ServerTLS) Config(env component.Env) (*tls.Config, error) {
	if o == (ServerTLS{}) {
		return nil, nil
	}
	pair, pairErr := loadKeyPair(env, o.CertFile, o.KeyFile)
	config := &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return pair.current(), nil },
	}
	var caErr error
	if config.ClientCAs, caErr = loadCAs(env, o.CAFile); o.CAFile != "" {
		config.ClientAuth = tls.RequireAndVerifyClientCert
	}
	return config, component.InOption(errors.Join(caErr, pairErr), "tls")
}

func loadCAs(env component.Env, file string) (*x509.CertPool, error) {
	if file == "" {
		return nil, nil
	}
	pool := x509.NewCertPool()
	data, err := os.ReadFile(env.Path(file))
	if err == nil && !pool.AppendCertsFromPEM(data) {
		err = fmt.Errorf("%s holds no PEM certificate; one starts with -----BEGIN CERTIFICATE-----", file)
	}
	return pool, component.InOption(err, "ca_file")
}

// keyPair follows its files, so that a renewed certificate needs no restart.
type keyPair struct {
	certFile, keyFile string

	mu     sync.Mutex
	cert   *tls.Certificate
	loaded time.Time
}

func loadKeyPair(env component.Env, certFile, keyFile string) (*keyPair, error) {
	if certFile == "" || keyFile == "" {
		return nil, errors.New("cert_file and key_file go together")
	}
	p := &keyPair{certFile: env.Path(certFile), keyFile: env.Path(keyFile)}
	return p, component.InOption(p.load(), "cert_file")
}

func (p *keyPair) load() error {
	p.loaded = time.Now()
	cert, err := tls.LoadX509KeyPair(p.certFile, p.keyFile)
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
