// Package hdfs is the sink that writes rolled files to HDFS, and the source that
// reads files from it. Both speak Hadoop's own protocol or WebHDFS.
package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/user"
	"slices"
	"strings"
	"time"

	"sluice/component"
	"sluice/internal/secure"
	"sluice/internal/sender"
)

// Connection is the options that the source and the sink share.
type Connection struct {
	ConfDir  string          `option:"conf_dir" help:"The folder with core-site.xml and hdfs-site.xml; by default $HADOOP_CONF_DIR, $HADOOP_HOME/etc/hadoop or /etc/hadoop/conf."`
	Username string          `option:"username" help:"Who to act as without Kerberos; by default $HADOOP_USER_NAME, or the user that runs Sluice."`
	Kerberos secure.Kerberos `option:"kerberos" help:"Log in from a keytab."`
	TLS      secure.TLS      `option:"tls" help:"Settings for WebHDFS over TLS."`
	sender.Timeouts
}

const (
	schemeNative = "hdfs"
	schemeHTTP   = "webhdfs"
	schemeHTTPS  = "swebhdfs"
)

var defaultPorts = map[string]string{schemeNative: "8020", schemeHTTP: "9870", schemeHTTPS: "9871"}

// location is a URL in three parts. As in Hadoop, its path is not escaped.
type location struct{ scheme, authority, path string }

func parseLocation(text string) (location, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	authority, path, _ := strings.Cut(rest, "/")
	if defaultPorts[scheme] == "" {
		return location{}, errors.New("a path looks like hdfs://nameservice/logs/, hdfs://host:8020/logs/, hdfs:///logs/ or swebhdfs://host:9871/logs/")
	}
	if u, err := url.Parse("//" + authority); err != nil || u.Host != authority {
		return location{}, errors.New("after :// comes a nameservice, a host or host:port, with no user and nothing that varies")
	}
	return location{scheme, authority, "/" + path}, nil
}

// cluster is how to reach one HDFS.
type cluster struct {
	name      string   // its nameservice, or else its namenode's host
	scheme    string   // as spoken, which may be safer than what the user wrote
	namenodes []string // host:port
	conf      conf
	newFiles  newFiles
	user      string // without Kerberos
	timeout   time.Duration

	connect func(context.Context) (client, error) // its calls end when the context does
}

// build settles how to reach a location, and touches no network. pathOption is where the user gave it.
func (o Connection) build(env component.Env, at location, pathOption string) (*cluster, error) {
	c := &cluster{scheme: at.scheme, user: cmp.Or(o.Username, os.Getenv("HADOOP_USER_NAME")), timeout: o.Timeout}
	err := o.CheckTimeout()
	if err != nil {
		return nil, err
	}
	if c.conf, err = loadConf(env, o.ConfDir); err == nil {
		c.newFiles, err = c.conf.newFiles()
	}
	if err != nil {
		return nil, component.InOption(err, "conf_dir")
	}
	if err := c.locate(at.authority); err != nil {
		return nil, component.InOption(err, pathOption)
	}
	if c.user == "" && !o.Kerberos.On() {
		me, err := user.Current()
		if err != nil {
			return nil, fmt.Errorf("set username, since this process's is unknown: %w", err)
		}
		c.user = me.Username
	}
	switch {
	case o.Timeout <= 0:
		return nil, component.InOption(errors.New("the timeout must be more than zero"), "timeout")
	case c.conf.kerberos() && !o.Kerberos.On():
		return nil, errors.New("the cluster uses Kerberos: add `kerberos: {principal: ..., keytab: ...}`")
	case o.Username != "" && o.Kerberos.On():
		return nil, component.InOption(errors.New("with Kerberos, the principal is the user"), "username")
	case o.TLS.On() && c.scheme != schemeHTTPS:
		return nil, component.InOption(errors.New("tls is for WebHDFS over TLS: start the path with swebhdfs://"), "tls")
	case c.scheme == schemeNative:
		return c, c.useNative(env, o)
	case c.scheme != at.scheme:
		o.Kerberos.Service = "" // it named the principal of the other protocol
	}
	return c, c.useWeb(env, o)
}

// locate finds the namenodes, and a protocol that keeps what the cluster asks for.
func (c *cluster) locate(authority string) error {
	if authority == "" {
		// The default's port is that of the native protocol.
		if authority = c.conf.defaultAuthority(); authority == "" {
			return errors.New("the path names no cluster, and no core-site.xml gives an hdfs:// one as fs.defaultFS; name it, or set conf_dir")
		}
	} else if c.scheme != schemeNative && !c.conf.isNameservice(authority) {
		c.name, c.namenodes = hostOf(authority), []string{withPort(authority, c.scheme)}
		return c.refuseClearText()
	}
	c.name = hostOf(authority)
	protection := c.conf.rpcProtection()
	if c.scheme == schemeNative && protection != "" {
		if !c.conf.servesHTTPS() {
			return fmt.Errorf("%s; dfs.http.policy says that the cluster has no https, so set that to HTTPS_ONLY or HTTP_AND_HTTPS there", needsTLS(protection))
		}
		c.scheme = schemeHTTPS
	}
	if c.namenodes = c.conf.namenodes(authority, c.scheme); len(c.namenodes) > 0 {
		return c.refuseClearText()
	} else if protection != "" {
		return fmt.Errorf("%s; hdfs-site.xml has no https address for %s, so write swebhdfs://HOST:PORT/", needsTLS(protection), authority)
	}
	return fmt.Errorf("hdfs-site.xml has no %s for %s", addressKeys[c.scheme], authority)
}

func (c *cluster) refuseClearText() error {
	if c.scheme == schemeHTTP && (c.conf.rpcProtection() != "" || c.conf.protectsData()) {
		return errors.New("the cluster asks for protected connections, and webhdfs:// would send in the clear; use swebhdfs://")
	}
	return nil
}

// needsTLS says why the native client will not do: it does not wrap its requests.
func needsTLS(protection string) string {
	return fmt.Sprintf("the cluster has hadoop.rpc.protection=%s, which Sluice keeps only through WebHDFS over TLS", protection)
}

func hostOf(authority string) string { return (&url.URL{Host: authority}).Hostname() }

func withPort(authority, scheme string) string {
	u := url.URL{Host: authority}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPorts[scheme]))
}

func isWildcard(host string) bool { return slices.Contains([]string{"", "0.0.0.0", "::"}, host) }
