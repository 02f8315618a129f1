package secure

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
)

// Explain adds to a failed connection's error what usually causes it, if that is known.
func Explain(err error) error {
	if hint := hintFor(err); hint != "" {
		return fmt.Errorf("%w (%s)", err, hint)
	}
	return err
}

func hintFor(err error) string {
	var invalid x509.CertificateInvalidError
	var dns *net.DNSError
	switch {
	case err == nil:
		return ""
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return "unknown CA: give the certificate that signed the server's as tls.ca_file"
	case errors.As(err, new(x509.HostnameError)):
		return "connect by a name that the certificate has, or set tls.server_name"
	case errors.As(err, &invalid) && invalid.Reason == x509.Expired:
		return "the server's certificate has run out, or this host's clock is wrong"
	case errors.As(err, new(tls.RecordHeaderError)):
		return "the server does not speak TLS on this port"
	case errors.As(err, &dns):
		return "the host's name does not resolve"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "nothing listens there: is the server up, and is the port right?"
	case errors.Is(err, syscall.EADDRINUSE):
		return "another process listens there"
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return "no answer in time: the server is stuck or a firewall drops the packets"
	}
	// The Kerberos library, and the clients above it, keep only the text of their causes.
	for _, known := range hintsByText {
		if strings.Contains(strings.ToLower(err.Error()), strings.ToLower(known.text)) {
			return known.hint
		}
	}
	return ""
}

var hintsByText = []struct{ text, hint string }{
	{"clock skew", "clock skew: this host's clock and the KDC's are too far apart; check NTP"},
	{"KDC_ERR_C_PRINCIPAL_UNKNOWN", "wrong principal: the KDC does not know kerberos.principal"},
	{"KDC_ERR_S_PRINCIPAL_UNKNOWN", "wrong principal: the KDC does not know the server's; check kerberos.service, and connect by the host name that is in it"},
	{"KDC_ERR_PREAUTH_FAILED", "the keytab's keys are out of date; export a new one"},
	{"password/keytab incorrect", "the keytab's keys are out of date; export a new one"},
	{"KDC_ERR_CLIENT_REVOKED", "the account is locked or disabled"},
	{"KDC_ERR_ETYPE_NOSUPP", "the keytab and the KDC share no kind of encryption"},
	{"Networking_Error", "the KDC cannot be reached; check the realm in krb5.conf"},
	{"connection refused", "nothing listens there: is the server up, and is the port right?"},
	{"certificate signed by unknown authority", "unknown CA: give the certificate that signed the server's as tls.ca_file"},
	{"certificate required", "the server wants a client certificate: set tls.cert_file and tls.key_file"},
}
