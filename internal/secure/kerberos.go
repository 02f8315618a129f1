package secure

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/keytab"

	"sluice/component"
	"sluice/internal/suggest"
)

// Kerberos is the `kerberos` option. A daemon logs in from a keytab, because a
// ticket cache runs out.
type Kerberos struct {
	Principal string `option:"principal,required" help:"Who to log in as, such as sluice/_HOST@EXAMPLE.COM. _HOST is this host's name."`
	Keytab    string `option:"keytab,required" help:"The file with that principal's keys."`
	Config    string `option:"config" help:"The krb5.conf to use; by default $KRB5_CONFIG or /etc/krb5.conf."`
	Service   string `option:"service" help:"The first part of the server's principal, if not the system's usual one."`
}

// On reports whether the user asked for Kerberos.
func (o Kerberos) On() bool { return o != Kerberos{} }

// Login is Kerberos options that have been checked.
type Login struct {
	Kerberos
	User, Realm string
	env         component.Env
}

// Build checks the files, and touches no network. It returns nil if Kerberos is
// off. Its errors are blamed on `kerberos`.
func (o Kerberos) Build(env component.Env) (*Login, error) {
	if !o.On() {
		return nil, nil
	}
	l := &Login{Kerberos: o, env: env}
	host, _ := os.Hostname() // with no name, the principal is not found in the keytab
	l.User, l.Realm, _ = strings.Cut(strings.ReplaceAll(o.Principal, "_HOST", strings.ToLower(host)), "@")
	conf, err := l.config()
	if err == nil {
		l.Realm = cmp.Or(l.Realm, conf.LibDefaults.DefaultRealm)
		_, err = l.keytab()
	}
	return l, component.InOption(err, "kerberos")
}

// Client logs in. It reads the files again, so a new keytab is taken up at the
// next connection. The client renews its tickets until it is destroyed.
func (l *Login) Client() (*client.Client, error) {
	conf, confErr := l.config()
	keys, keysErr := l.keytab()
	if err := errors.Join(confErr, keysErr); err != nil {
		return nil, err
	}
	// Active Directory does not answer FAST negotiation.
	c := client.NewWithKeytab(l.User, l.Realm, keys, conf, client.DisablePAFXFAST(true))
	if err := c.Login(); err != nil {
		return nil, fmt.Errorf("cannot log in to Kerberos as %s@%s: %w", l.User, l.Realm, err)
	}
	return c, nil
}

func (l *Login) keytab() (*keytab.Keytab, error) {
	data, err := os.ReadFile(l.env.Path(l.Keytab))
	if err != nil {
		return nil, component.InOption(err, "keytab")
	}
	keys := keytab.New()
	// The library's own message can quote the file's bytes, which are keys.
	if keys.Unmarshal(data) != nil {
		return nil, component.InOption(fmt.Errorf("%s is not a keytab", l.Keytab), "keytab")
	}
	var principals []string
	for _, e := range keys.Entries {
		principals = append(principals, strings.Join(e.Principal.Components, "/")+"@"+e.Principal.Realm)
	}
	if want := l.User + "@" + l.Realm; !slices.Contains(principals, want) {
		slices.Sort(principals)
		return nil, component.InOption(fmt.Errorf("the keytab has no key for %s%s", want, suggest.Hint(want, slices.Compact(principals))), "principal")
	}
	return keys, nil
}

func (l *Login) config() (*config.Config, error) {
	text, err := withIncludes(l.env.Path(cmp.Or(l.Config, os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf")), 0)
	if err != nil {
		return nil, component.InOption(err, "config")
	}
	conf, err := config.NewFromString(text)
	if errors.As(err, new(config.UnsupportedDirective)) {
		err = nil // the rest is parsed
	}
	return conf, component.InOption(err, "config")
}

var (
	includeLine  = regexp.MustCompile(`(?m)^include(dir)?[ \t]+(\S+)[ \t\r]*$`)
	includedName = regexp.MustCompile(`^[\w-]+$|^[^.].*\.conf$`)
)

// withIncludes follows include and includedir, which the library ignores, and
// which is where Red Hat and Cloudera installs keep their realms.
func withIncludes(file string, depth int) (string, error) {
	data, err := os.ReadFile(file)
	if err != nil || depth > 4 {
		return "", err
	}
	text := includeLine.ReplaceAllString(string(data), "")
	for _, match := range includeLine.FindAllStringSubmatch(string(data), -1) {
		files := []string{match[2]}
		if match[1] != "" {
			files, _ = filepath.Glob(filepath.Join(match[2], "*")) // a bad pattern matches nothing
			files = slices.DeleteFunc(files, func(f string) bool { return !includedName.MatchString(filepath.Base(f)) })
		}
		for _, included := range files {
			more, err := withIncludes(included, depth+1)
			if err != nil {
				return "", err
			}
			text += "\n" + more
		}
	}
	return text, nil
}
