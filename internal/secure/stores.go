package secure

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"

	"sluice/component"
)

// Stores is the options for keys and certificates in Java's files. Their content tells JKS from PKCS12.
type Stores struct {
	Keystore           string           `option:"keystore" help:"A JKS or PKCS12 file with the key and certificate to present, in place of cert_file and key_file."`
	KeystorePassword   component.Secret `option:"keystore_password" help:"The password of the keystore, and of the key in it."`
	Truststore         string           `option:"truststore" help:"A JKS or PKCS12 file of certificates, which count as those of ca_file do."`
	TruststorePassword component.Secret `option:"truststore_password" help:"Its password."`
}

var jksMagic = []byte{0xfe, 0xed, 0xfe, 0xed}

func (o Stores) identity(env component.Env) (cert tls.Certificate, err error) {
	data, err := os.ReadFile(env.Path(o.Keystore))
	if err != nil {
		return cert, err
	}
	read := pkcs12Identity
	if bytes.HasPrefix(data, jksMagic) {
		read = jksIdentity
	}
	cert, err = read(data, string(o.KeystorePassword))
	return cert, inStore(o.Keystore, err)
}

func (o Stores) trusted(env component.Env) ([]*x509.Certificate, error) {
	if o.Truststore == "" {
		return nil, nil
	}
	data, err := os.ReadFile(env.Path(o.Truststore))
	if err != nil {
		return nil, component.InOption(err, "truststore")
	}
	read := pkcs12Trusted
	if bytes.HasPrefix(data, jksMagic) {
		read = jksTrusted
	}
	certs, err := read(data, string(o.TruststorePassword))
	if err == nil && len(certs) == 0 {
		err = errors.New("it holds no certificate")
	}
	return certs, component.InOption(inStore(o.Truststore, err), "truststore")
}

func inStore(file string, err error) error {
	if err != nil {
		err = fmt.Errorf("cannot use %s as a JKS or PKCS12 store: %w", file, err)
	}
	return err
}

func pkcs12Identity(data []byte, password string) (tls.Certificate, error) {
	key, leaf, issuers, err := pkcs12.DecodeChain(data, password)
	if err != nil {
		return tls.Certificate{}, err
	}
	cert := tls.Certificate{PrivateKey: key, Certificate: [][]byte{leaf.Raw}}
	for _, issuer := range issuers {
		cert.Certificate = append(cert.Certificate, issuer.Raw)
	}
	return cert, nil
}

// As in Java, a keystore may serve as a truststore.
func pkcs12Trusted(data []byte, password string) ([]*x509.Certificate, error) {
	certs, err := pkcs12.DecodeTrustStore(data, password)
	if err != nil {
		if _, leaf, others, keyErr := pkcs12.DecodeChain(data, password); keyErr == nil {
			return append(others, leaf), nil
		}
	}
	return certs, err
}

func openJKS(data []byte, password string) (keystore.KeyStore, error) {
	store := keystore.New(keystore.WithOrderedAliases())
	if err := store.Load(bytes.NewReader(data), []byte(password)); err != nil {
		return store, fmt.Errorf("the password is incorrect, or the file is damaged: %w", err)
	}
	return store, nil
}

func jksIdentity(data []byte, password string) (cert tls.Certificate, err error) {
	store, err := openJKS(data, password)
	if err != nil {
		return cert, err
	}
	for _, alias := range store.Aliases() {
		if !store.IsPrivateKeyEntry(alias) {
			continue
		}
		entry, err := store.GetPrivateKeyEntry(alias, []byte(password))
		if err != nil {
			return cert, fmt.Errorf("the key %q must have the store's password: %w", alias, err)
		}
		for _, c := range entry.CertificateChain {
			cert.Certificate = append(cert.Certificate, c.Content)
		}
		cert.PrivateKey, err = x509.ParsePKCS8PrivateKey(entry.PrivateKey)
		return cert, err
	}
	return cert, errors.New("it holds no private key")
}

func jksTrusted(data []byte, password string) (certs []*x509.Certificate, err error) {
	// The password only checks the file, after all of it is read, and Java lets it be left out.
	store, err := openJKS(data, password)
	if err != nil && (password != "" || len(store.Aliases()) == 0) {
		return nil, err
	}
	for _, alias := range store.Aliases() {
		var der []byte
		if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
			der = entry.Certificate.Content
		} else if chain, err := store.GetPrivateKeyEntryCertificateChain(alias); err == nil && len(chain) > 0 {
			der = chain[0].Content
		}
		// As with PEM, one outdated certificate among a system's hundreds does not spoil the rest.
		if cert, err := x509.ParseCertificate(der); err == nil {
			certs = append(certs, cert)
		}
	}
	return certs, nil
}
