package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"sluice/component"
)

// conf is the properties of core-site.xml and hdfs-site.xml. It may be empty.
type conf map[string]string

func loadConf(env component.Env, dir string) (conf, error) {
	load := hadoopconf.LoadFromEnvironment
	if dir != "" {
		load = func() (hadoopconf.HadoopConf, error) { return hadoopconf.Load(env.Path(dir)) }
	}
	raw, err := load()
	if err == nil && raw == nil && dir != "" {
		err = fmt.Errorf("%s holds neither core-site.xml nor hdfs-site.xml", dir)
	}
	c := conf{}
	for key, value := range raw {
		c[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	// A value may name other properties, which may do the same.
	reference := regexp.MustCompile(`\$\{[^${}]+\}`)
	for range 4 {
		for key, value := range c {
			c[key] = reference.ReplaceAllStringFunc(value, func(ref string) string { return cmp.Or(c[ref[2:len(ref)-1]], ref) })
		}
	}
	return c, err
}

func (c conf) list(key string) []string {
	return strings.Fields(strings.ReplaceAll(c[key], ",", " "))
}

func (c conf) has(key, word string) bool {
	return slices.ContainsFunc(c.list(key), func(item string) bool { return strings.EqualFold(item, word) })
}

func (c conf) kerberos() bool { return c.has("hadoop.security.authentication", "kerberos") }

// rpcProtection returns privacy or integrity if the cluster asks for more than
// a login. Without Kerberos, Hadoop ignores the property.
func (c conf) rpcProtection() string {
	for _, level := range []string{"privacy", "integrity"} {
		if c.kerberos() && c.has("hadoop.rpc.protection", level) {
			return level
		}
	}
	return ""
}

func (c conf) protectsData() bool {
	const key = "dfs.data.transfer.protection"
	return c.has("dfs.encrypt.data.transfer", "true") || c.has(key, "privacy") || c.has(key, "integrity")
}

// servesHTTPS takes a client's configuration that is silent on it for a yes.
func (c conf) servesHTTPS() bool { return !c.has("dfs.http.policy", "HTTP_ONLY") }

func (c conf) isNameservice(name string) bool {
	return slices.Contains(c.list("dfs.nameservices"), name)
}

func (c conf) defaultAuthority() string {
	u, err := url.Parse(cmp.Or(c["fs.defaultFS"], c["fs.default.name"]))
	if err != nil || u.Scheme != schemeNative {
		return ""
	}
	return u.Host
}

var addressKeys = map[string]string{
	schemeNative: "dfs.namenode.rpc-address",
	schemeHTTP:   "dfs.namenode.http-address",
	schemeHTTPS:  "dfs.namenode.https-address",
}

// namenodes returns where a scheme is served for a nameservice, or for the namenode with this native address.
func (c conf) namenodes(authority, scheme string) []string {
	rpcKey := addressKeys[schemeNative]
	rpc := map[string]string{} // native addresses, by what ends the names of their namenodes' properties
	var ends []string
	switch address := withPort(authority, schemeNative); {
	case c.isNameservice(authority):
		for _, id := range c.list("dfs.ha.namenodes." + authority) {
			ends = append(ends, "."+authority+"."+id)
		}
		if ends == nil {
			ends = []string{"." + authority}
		}
	case scheme == schemeNative:
		return []string{address}
	case address == withPort(c.defaultAuthority(), schemeNative):
		ends, rpc[""] = []string{""}, address
	default:
		for key, value := range c {
			if end, ok := strings.CutPrefix(key, rpcKey); ok && value == address {
				ends = []string{end}
			}
		}
	}
	var addresses []string
	for _, end := range ends {
		host, port, err := net.SplitHostPort(c[addressKeys[scheme]+end])
		if isWildcard(host) {
			host = hostOf(cmp.Or(rpc[end], c[rpcKey+end]))
		}
		if err == nil && host != "" {
			addresses = append(addresses, net.JoinHostPort(host, port))
		}
	}
	return addresses
}

// newFiles is what Hadoop leaves to the client. Zero is the namenode's default.
type newFiles struct {
	umask       fs.FileMode
	replication int
	blockSize   int64
}

func (c conf) newFiles() (n newFiles, err error) {
	blame := func(key string, cause error) {
		if cause != nil {
			err = errors.Join(err, fmt.Errorf("%s cannot be %q", key, c[key]))
		}
	}
	var cause error
	n.umask, cause = parseUmask(cmp.Or(c["fs.permissions.umask-mode"], "022"))
	blame("fs.permissions.umask-mode", cause)
	n.replication, cause = strconv.Atoi(cmp.Or(c["dfs.replication"], "0"))
	blame("dfs.replication", cause)
	size := strings.ToLower(cmp.Or(c["dfs.blocksize"], "0"))
	n.blockSize, cause = strconv.ParseInt(strings.TrimRight(size, "kmg"), 10, 64)
	n.blockSize <<= 10 * (1 + strings.IndexByte("kmg", size[len(size)-1]))
	blame("dfs.blocksize", cause)
	return n, err
}

// parseUmask reads 027, or the same as what it leaves: u=rwx,g=rx,o=.
func parseUmask(text string) (fs.FileMode, error) {
	if !strings.Contains(text, "=") {
		mask, err := strconv.ParseUint(text, 8, 9)
		return fs.FileMode(mask), err
	}
	mask := fs.ModePerm
	for clause := range strings.SplitSeq(text, ",") {
		who, rights, _ := strings.Cut(strings.TrimSpace(clause), "=")
		for bit := range 9 {
			if strings.ContainsAny(who, "a"+"ogu"[bit/3:][:1]) && strings.Contains(rights, "xwr"[bit%3:][:1]) {
				mask &^= 1 << bit
			}
		}
	}
	return mask, nil
}
