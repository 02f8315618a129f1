package secure

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"

	"sluice/component"
	"sluice/internal/testcert"
	"sluice/internal/vfs"
)

const storePassword = "changeit"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// writeStores writes key, ca and leaf, each as .jks and .p12.
func writeStores(t *testing.T) component.Env {
	files, dir := testcert.New(t), t.TempDir()
	pair := must(tls.LoadX509KeyPair(files.Cert, files.Key))
	block, _ := pem.Decode(must(os.ReadFile(files.CA)))
	write := func(name string, data []byte) { must(0, os.WriteFile(filepath.Join(dir, name), data, 0o600)) }
	writeJKS := func(name string, fill func(keystore.KeyStore) error) {
		store, data := keystore.New(), new(bytes.Buffer)
		must(0, fill(store))
		must(0, store.Store(data, []byte(storePassword)))
		write(name, data.Bytes())
	}
	write("key.p12", must(pkcs12.Modern.Encode(pair.PrivateKey, pair.Leaf, nil, storePassword)))
	writeJKS("key.jks", func(s keystore.KeyStore) error {
		return s.SetPrivateKeyEntry("a", keystore.PrivateKeyEntry{
			PrivateKey: must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey)), CertificateChain: []keystore.Certificate{{Type: "X.509", Content: pair.Leaf.Raw}},
		}, []byte(storePassword))
	})
	for name, cert := range map[string]*x509.Certificate{"ca": must(x509.ParseCertificate(block.Bytes)), "leaf": pair.Leaf} {
		write(name+".p12", must(pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{cert}, storePassword)))
		writeJKS(name+".jks", func(s keystore.KeyStore) error {
			return s.SetTrustedCertificateEntry("a", keystore.TrustedCertificateEntry{Certificate: keystore.Certificate{Type: "X.509", Content: cert.Raw}})
		})
	}
	return component.Env{Dir: dir}
}

func TestStores(t *testing.T) {
	env, stranger := writeStores(t), writeStores(t)
	for _, kind := range []string{".jks", ".p12"} {
		config := must(ServerTLS{Stores: Stores{Keystore: "key" + kind, KeystorePassword: storePassword}}.Config(env))
		l := must(tls.Listen("tcp", "127.0.0.1:0", config))
		defer vfs.Release(l)
		go func() {
			for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
				_ = conn.(*tls.Conn).Handshake() // the client judges it
				vfs.Release(conn)
			}
		}()
		for _, c := range []struct {
			trust, host, name string
			ok                bool
		}{
			{"ca", "127.0.0.1", "", true},
			{"ca", "127.0.0.2", "", false},
			{"ca", "other", "", false},
			{"leaf", "other", "", true},
			{"key", "other", "", true},
			{"leaf", "localhost", "other", false},
			{stranger.Path("ca"), "127.0.0.1", "", false},
			{stranger.Path("leaf"), "127.0.0.1", "", false},
		} {
			o := TLS{ServerName: c.name, Stores: Stores{Truststore: c.trust + kind, TruststorePassword: storePassword}}
			conn, err := tls.Dial("tcp", l.Addr().String(), must(o.Pinning(env, c.host)))
			if err == nil {
				vfs.Release(conn)
			}
			if (err == nil) != c.ok {
				t.Errorf("%s, %+v: %v", kind, c, err)
			}
		}
		for _, wrong := range []Stores{{Keystore: "key" + kind, KeystorePassword: "s3cret"}, {Truststore: "ca" + kind, TruststorePassword: "s3cret"}} {
			if _, err := (TLS{Stores: wrong}).Config(env); err == nil || !strings.Contains(err.Error(), "password") || strings.Contains(err.Error(), "s3cret") {
				t.Errorf("%+v: %v", wrong, err)
			}
		}
	}
	if _, err := (TLS{Stores: Stores{Truststore: "ca.jks"}}).Config(env); err != nil {
		t.Errorf("a JKS truststore needs no password: %v", err)
	}
	if _, err := (ServerTLS{Stores: Stores{Truststore: "ca.jks"}}).Config(env); err == nil {
		t.Error("a server without a key was accepted")
	}
}
