package hdfs

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"sluice/component"
	"sluice/internal/vfs"
)

// confDir writes properties, each name=value.
func confDir(t *testing.T, properties ...string) string {
	text, dir := "<configuration>", t.TempDir()
	for _, p := range properties {
		name, value, _ := strings.Cut(p, "=")
		text += fmt.Sprintf("<property><name>%s</name><value>\n  %s\n</value></property>", name, value)
	}
	must(t, os.WriteFile(filepath.Join(dir, "hdfs-site.xml"), []byte(text+"</configuration>"), 0o600))
	return dir
}

func TestLocate(t *testing.T) {
	check := func(url, want string, properties ...string) {
		t.Helper()
		at, err := parseLocation(url)
		c := &cluster{scheme: at.scheme}
		if err == nil {
			c.conf, err = loadConf(component.Env{}, confDir(t, properties...))
			must(t, err)
			err = c.locate(at.authority)
		}
		if got := fmt.Sprint(c.scheme, c.namenodes); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %s, %v; want %s", url, got, err, want)
		}
	}
	ha := []string{
		"fs.defaultFS=hdfs://${dfs.nameservices}", "dfs.nameservices=ns", "dfs.ha.namenodes.ns=a, b",
		"dfs.namenode.rpc-address.ns.a=one:8020", "dfs.namenode.rpc-address.ns.b=two:8020",
		"dfs.namenode.https-address.ns.a=one:50470", "dfs.namenode.https-address.ns.b=0.0.0.0:50470",
	}
	secured := func(level string, more ...string) []string {
		return append([]string{"hadoop.security.authentication=kerberos", "hadoop.rpc.protection=" + level}, more...)
	}
	check("hdfs://nn/logs/", "hdfs[nn:8020]")
	check("hdfs://[::1]:9000/logs/", "hdfs[[::1]:9000]")
	check("swebhdfs://nn/logs/", "swebhdfs[nn:9871]")
	check("hdfs://ns/logs/", "hdfs[one:8020 two:8020]", ha...)
	check("hdfs:///logs/", "hdfs[one:8020 two:8020]", ha...)
	check("swebhdfs:///logs/", "swebhdfs[one:50470 two:50470]", ha...)
	check("webhdfs://ns/logs/", "has no dfs.namenode.http-address for ns", ha...)
	check("hdfs:///logs/", "names no cluster")
	check("/logs/", "a path looks like")
	check("hdfs://bob@nn/logs/", "with no user")
	check("hdfs://${host}/logs/", "nothing that varies")

	check("hdfs://ns/", "hdfs[one:8020 two:8020]", secured("authentication", ha...)...)
	check("hdfs://ns/", "swebhdfs[one:50470 two:50470]", secured("authentication,Privacy", ha...)...)
	check("hdfs://two/", "swebhdfs[two:50470]", secured("integrity", ha...)...)
	check("hdfs:///", "swebhdfs[nn:9871]", secured("privacy", "fs.defaultFS=hdfs://nn", "dfs.namenode.https-address=0.0.0.0:9871")...)
	check("hdfs://other/", "write swebhdfs://HOST:PORT/", secured("privacy", ha...)...)
	check("hdfs://ns/", "HTTPS_ONLY", secured("privacy", append(ha, "dfs.http.policy=HTTP_ONLY")...)...)
	check("webhdfs://nn/", "would send in the clear", secured("privacy")...)
	check("webhdfs://nn/", "would send in the clear", "dfs.encrypt.data.transfer=true")
}

func TestNewFiles(t *testing.T) {
	for _, umask := range []string{"027", "u=rwx,g=rx,o="} {
		got, err := conf{"fs.permissions.umask-mode": umask, "dfs.blocksize": "64M", "dfs.replication": "2"}.newFiles()
		if err != nil || got != (newFiles{0o027, 2, 64 << 20}) {
			t.Errorf("%s: got %v, %v", umask, got, err)
		}
	}
	if _, err := (conf{"dfs.blocksize": "large"}).newFiles(); err == nil {
		t.Error("a block size that is no number was accepted")
	}
}

func TestBuildRefuses(t *testing.T) {
	check := func(o *SinkOptions, want string) {
		t.Helper()
		if _, err := o.Build(component.Env{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	check(sinkOptions(t, "hdfs://nn/app.log"), "end the path with /")
	check(sinkOptions(t, "hdfs://nn/logs/", "hadoop.security.authentication=kerberos"), "the cluster uses Kerberos")
	o := sinkOptions(t, "hdfs://nn/logs/")
	o.TLS.Enabled = true
	check(o, "start the path with swebhdfs://")
	o.ConfDir = t.TempDir()
	check(o, "holds neither")
}

func TestTheLibraryHasTheFieldsThatAreRead(t *testing.T) {
	kms, _ := reflect.TypeFor[gohdfs.Client]().FieldByName("http")
	if kms.Type != reflect.TypeFor[*http.Client]() || beingWritten(new(gohdfs.FileReader)) {
		t.Errorf("the KMS client is of type %v", kms.Type)
	}
}

// listen says greeting to each connection, and then nothing.
func listen(t *testing.T, greeting []byte) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { vfs.Release(l) })
	go func() {
		for c, err := l.Accept(); err == nil; c, err = l.Accept() {
			go func() {
				defer vfs.Release(c)
				_, _ = c.Write(greeting)
				_, _ = io.Copy(io.Discard, c)
			}()
		}
	}()
	return l.Addr().String()
}

func TestASilentNamenodeHoldsNothingUp(t *testing.T) {
	for _, scheme := range []string{schemeNative, schemeHTTP, schemeHTTPS} {
		o := sinkOptions(t, scheme+"://"+listen(t, nil)+"/logs/")
		// First the timeout ends the call, and then the context does.
		for _, limits := range [][2]time.Duration{{20 * time.Millisecond, time.Hour}, {time.Hour, 20 * time.Millisecond}} {
			o.Timeout = limits[0]
			s, err := o.Build(component.Env{})
			must(t, err)
			ctx, cancel := context.WithTimeout(t.Context(), limits[1])
			if err := s.(component.Prober).Probe(ctx); err == nil {
				t.Errorf("%s: no error", scheme)
			}
			cancel()
		}
	}
}

func TestAnOfferOfPrivacyEndsTheNativeConnection(t *testing.T) {
	for levels, want := range map[string]string{"auth": "", "auth-int": "=integrity", "auth,auth-conf": "=privacy"} {
		text := `realm="default",qop="` + levels + `",charset=utf-8`
		sent := append(binary.BigEndian.AppendUint32(nil, uint32(len(text))), text+"what follows"...)
		c, err := dialer{t.Context(), time.Minute, true}.dial(t.Context(), "tcp", listen(t, sent))
		must(t, err)
		got := make([]byte, len(sent))
		_, err = io.ReadFull(c, got)
		if want == "" && string(got) != string(sent) || want != "" && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %q, %v", levels, got, errors.Join(err, c.Close()))
		}
	}
}
