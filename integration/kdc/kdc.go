// Package kdc runs a Kerberos realm for integration tests: Debian's MIT KDC,
// in a temporary folder, on loopback only.
package kdc

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sluice/integration/server"
)

// KDC is a realm that runs until its test ends. Every host is in it.
type KDC struct {
	Realm  string
	Config string // the path of its krb5.conf, for Sluice, Java (-Djava.security.krb5.conf) and MIT's tools

	dir        string
	port       int
	principals []string
	process    *server.Process
}

const clientConfig = `[libdefaults]
  default_realm = %[1]s
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_canonicalize_hostname = false
  rdns = false
  udp_preference_limit = 1
[realms]
  %[1]s = {
    kdc = 127.0.0.1:%[2]d
  }
`

const serverConfig = `[kdcdefaults]
  kdc_listen = 127.0.0.1:%[2]d
  kdc_tcp_listen = 127.0.0.1:%[2]d
[realms]
  %[1]s = {
    database_name = %[3]s/principals
    key_stash_file = %[3]s/stash
    supported_enctypes = aes256-cts-hmac-sha1-96:normal aes128-cts-hmac-sha1-96:normal
    max_life = 24h
    max_renewable_life = 7d
  }
[logging]
  default = STDERR
`

// Start installs the KDC if it is missing, and starts a realm with no principals.
func Start(t testing.TB) *KDC {
	t.Helper()
	server.Debian(t, "krb5-kdc", "krb5-admin-server")
	k := &KDC{Realm: "SLUICE.TEST", dir: t.TempDir(), port: server.FreePort(t)}
	k.Config = server.WriteFile(t, k.dir, "krb5.conf", fmt.Sprintf(clientConfig, k.Realm, k.port))
	server.WriteFile(t, k.dir, "kdc.conf", fmt.Sprintf(serverConfig, k.Realm, k.port, k.dir))
	server.Run(t, k.command("/usr/sbin/kdb5_util", "create", "-s", "-P", "master password"))
	k.Restart(t)
	return k
}

// Stop makes the KDC unreachable.
func (k *KDC) Stop() { k.process.Kill() }

// Restart starts the KDC again, until t ends. A wrapper, such as faketime and its options, runs it.
func (k *KDC) Restart(t testing.TB, wrapper ...string) {
	t.Helper()
	if k.process != nil {
		k.Stop()
	}
	k.process = server.Start(t, k.command(append(wrapper, "/usr/sbin/krb5kdc", "-n")...))
	k.process.AwaitPort(k.port)
}

// Keytab returns the path of a new keytab for principals, such as "alice" or
// "HTTP/localhost". It creates those that are new, and changes no key.
func (k *KDC) Keytab(t testing.TB, principals ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "keytab")
	for _, p := range principals {
		if p = strings.TrimSuffix(p, "@"+k.Realm); !slices.Contains(k.principals, p) {
			k.Admin(t, "addprinc", "-randkey", p)
			k.principals = append(k.principals, p)
		}
		k.Admin(t, "ktadd", "-k", path, "-norandkey", p)
	}
	return path
}

// Admin runs one command of kadmin, such as "modprinc", "-maxlife", "10s", "alice".
func (k *KDC) Admin(t testing.TB, args ...string) {
	t.Helper()
	server.Run(t, k.command(append([]string{"/usr/sbin/kadmin.local", "-p", "admin"}, args...)...))
}

func (k *KDC) command(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = append(os.Environ(), "KRB5_CONFIG="+k.Config, "KRB5_KDC_PROFILE="+filepath.Join(k.dir, "kdc.conf"), "KRB5RCACHEDIR="+k.dir)
	return cmd
}
