//go:build integration

package kdc

import (
	"strings"
	"testing"

	"sluice/component"
	"sluice/integration/server"
	"sluice/internal/secure"
)

func TestLoginAndItsExplanations(t *testing.T) {
	server.Debian(t, "faketime")
	k := Start(t)
	keytab := k.Keytab(t, "alice", "careful", "gone", "stale", "stale-careful", "locked", "HTTP/localhost")
	k.Admin(t, "modprinc", "+requires_preauth", "careful")
	k.Admin(t, "modprinc", "+requires_preauth", "stale-careful")
	k.Admin(t, "delprinc", "gone")
	k.Admin(t, "cpw", "-randkey", "stale")
	k.Admin(t, "cpw", "-randkey", "stale-careful")
	k.Admin(t, "modprinc", "-allow_tix", "locked")

	check := func(principal, service, want string) {
		t.Helper()
		login, err := secure.Kerberos{Principal: principal, Keytab: keytab, Config: k.Config}.Build(component.Env{})
		if err != nil {
			t.Fatal(err)
		}
		client, err := login.Client()
		if err == nil {
			defer client.Destroy()
			_, _, err = client.GetServiceTicket(service)
		}
		if err = secure.Explain(err); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s to %s: got %v, want %q", principal, service, err, want)
		}
	}
	check("alice", "HTTP/localhost", "")
	check("careful@"+k.Realm, "HTTP/localhost", "")
	check("alice", "HTTP/elsewhere", "the KDC does not know the server's")
	check("gone", "HTTP/localhost", "the KDC does not know kerberos.principal")
	check("stale", "HTTP/localhost", "keys are out of date")
	check("stale-careful", "HTTP/localhost", "keys are out of date")
	check("locked", "HTTP/localhost", "locked or disabled")

	k.Restart(t, "faketime", "-f", "+1h")
	check("alice", "HTTP/localhost", "check NTP")
	check("careful", "HTTP/localhost", "check NTP")

	k.Stop()
	check("alice", "HTTP/localhost", "the KDC cannot be reached")
}
