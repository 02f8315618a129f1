package secure

import "strings"

// Redact hides secrets in a server's words: servers like to quote the request that they refuse.
func Redact(text string, secrets ...string) string {
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[hidden]")
		}
	}
	return text
}
