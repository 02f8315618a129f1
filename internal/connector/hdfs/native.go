package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"reflect"
	"regexp"
	"strings"

	gohdfs "github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"sluice/component"
	"sluice/internal/secure"
	"sluice/internal/vfs"
)

// native speaks Hadoop's own protocols. The library finds the active namenode.
// A failed datanode fails the file, which is then recovered as after a crash.
type native struct {
	*cluster
	ctx      context.Context
	rpc      *gohdfs.Client
	defaults gohdfs.ServerDefaults
	logOut   func()
}

func (c *cluster) useNative(env component.Env, o Connection) error {
	options := gohdfs.ClientOptionsFromConf(hadoopconf.HadoopConf(c.conf))
	options.Addresses, options.User = c.namenodes, c.user
	if o.Kerberos.Service != "" {
		options.KerberosServicePrincipleName = o.Kerberos.Service + "/_HOST"
	}
	login, err := o.Kerberos.Build(env)
	if login != nil && options.KerberosServicePrincipleName == "" {
		err = errors.Join(err, component.InOption(errors.New("no hdfs-site.xml gives dfs.namenode.kerberos.principal; set conf_dir, or kerberos.service, which is usually nn or hdfs"), "kerberos"))
	}
	c.connect = func(ctx context.Context) (client, error) { return c.dialNative(ctx, options, login) }
	return err
}

func (c *cluster) dialNative(ctx context.Context, options gohdfs.ClientOptions, login *secure.Login) (_ client, err error) {
	n := &native{cluster: c, ctx: ctx, logOut: func() {}}
	if login != nil {
		if options.KerberosClient, err = login.Client(); err != nil {
			return nil, err
		}
		n.logOut = options.KerberosClient.Destroy
	}
	options.DatanodeDialFunc = dialer{ctx, c.timeout, false}.dial
	options.NamenodeDialFunc = dialer{ctx, c.timeout, login != nil}.dial
	if n.rpc, err = gohdfs.NewClient(options); err == nil {
		kmsClient(n.rpc).Timeout = c.timeout
		// The first call names no path, in case the cluster wants a login that would have shown its need for privacy.
		n.defaults, err = n.rpc.ServerDefaults()
	}
	if err == nil {
		return n, nil
	}
	n.close()
	// The library does not read the refusal, and keeps only the text of what it meets instead.
	hungUp := regexp.MustCompile("unexpected sequence number|broken pipe|connection reset|closed the connection")
	if login == nil && hungUp.MatchString(err.Error()) {
		err = fmt.Errorf("%w (the namenode hung up, as it does if it wants a login: set kerberos)", err)
	}
	return nil, fmt.Errorf("%s: %w", strings.Join(c.namenodes, ", "), translate(err))
}

func (n *native) close() {
	if n.rpc != nil {
		vfs.Release(n.rpc)
	}
	n.logOut()
}

// translate brings out an exception's message, which the library's error leaves out.
func translate(err error) error {
	var remote gohdfs.Error
	if !errors.As(err, &remote) {
		return err
	}
	described := newRemoteError(remote.Exception(), remote.Message())
	if outer := new(fs.PathError); errors.As(err, &outer) {
		return &fs.PathError{Op: outer.Op, Path: outer.Path, Err: described}
	}
	return described
}

func nativeStatus(info fs.FileInfo) status {
	raw := info.Sys().(*gohdfs.FileStatus)
	return status{info.Name(), raw.GetFileId(), info.Size(), info.ModTime(), info.IsDir(), raw.GetEcPolicy() != nil}
}

func (n *native) stat(name string) (status, error) {
	info, err := n.rpc.Stat(name)
	if err != nil {
		return status{}, translate(err)
	}
	return nativeStatus(info), nil
}

func (n *native) list(dir string) ([]status, error) {
	infos, err := n.rpc.ReadDir(dir)
	entries := make([]status, len(infos))
	for i, info := range infos {
		entries[i] = nativeStatus(info)
	}
	return entries, translate(err)
}

func (n *native) mkdir(dir string) error {
	return translate(n.rpc.Mkdir(dir, 0o777&^n.newFiles.umask))
}

func (n *native) remove(name string) error     { return translate(n.rpc.Remove(name)) }
func (n *native) rename(from, to string) error { return translate(n.rpc.Rename(from, to)) }

func (n *native) recoverLease(name string) (bool, error) {
	done, err := n.rpc.RecoverLease(name)
	return done, translate(err)
}

func (n *native) truncate(name string, size int64) (bool, error) {
	done, err := n.rpc.Truncate(name, size)
	return done, translate(err)
}

var errErasureCoded = errors.New("it is erasure coded, which needs WebHDFS: start the path with swebhdfs:// or webhdfs://, or use a folder with `hdfs ec -setPolicy -replicate`")

func (n *native) create(name string, folder status) (output, error) {
	if folder.erasureCoded {
		return nil, &fs.PathError{Op: "create", Path: name, Err: errErasureCoded}
	}
	w, err := n.rpc.CreateFile(name, cmp.Or(n.newFiles.replication, n.defaults.Replication), cmp.Or(n.newFiles.blockSize, n.defaults.BlockSize), 0o666&^n.newFiles.umask)
	return nativeOutput{n, w}, translate(err)
}

func (n *native) append(name string) (output, error) {
	w, err := n.rpc.Append(name)
	return nativeOutput{n, w}, translate(err)
}

type nativeOutput struct {
	client *native
	w      *gohdfs.FileWriter
}

func (o nativeOutput) Write(p []byte) (int, error) {
	n, err := o.w.Write(p)
	return n, translate(err)
}

func (o nativeOutput) Sync() error { return translate(o.w.Hsync()) }

// Close waits until the datanodes have told the namenode of the last block.
func (o nativeOutput) Close() error {
	return await(o.client.ctx, o.client.timeout, "closing a file", func() (bool, error) {
		if err := o.w.Close(); !gohdfs.IsErrReplicating(err) {
			return true, translate(err)
		}
		return false, nil
	})
}

func (n *native) open(name string, offset int64) (io.ReadCloser, bool, error) {
	r, err := n.rpc.Open(name)
	if err != nil {
		return nil, false, translate(err)
	} else if nativeStatus(r.Stat()).erasureCoded {
		return nil, false, errErasureCoded
	}
	// Only a read makes the library ask a datanode for the real length, which a seek needs.
	if _, err := r.Read(nil); err != nil && !errors.Is(err, io.EOF) {
		return nil, false, translate(err)
	}
	if _, err := r.Seek(offset, io.SeekStart); err != nil {
		return io.NopCloser(strings.NewReader("")), beingWritten(r), nil //nolint:nilerr // it is past the end
	}
	return r, beingWritten(r), nil
}

// The library has no method for the next two. A test notices if their fields go.

// kmsClient fetches the keys of encryption zones.
func kmsClient(c *gohdfs.Client) *http.Client {
	return (*http.Client)(reflect.ValueOf(c).Elem().FieldByName("http").UnsafePointer())
}

// beingWritten is known after a read.
func beingWritten(r *gohdfs.FileReader) bool {
	return reflect.ValueOf(r).Elem().FieldByName("underConstruction").Bool()
}
