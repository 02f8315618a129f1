package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"sluice/internal/httpclient"
)

// maxUpload is how much one request appends, all within the timeout.
const maxUpload = 8 << 20

type webStatus struct {
	PathSuffix, Type         string
	FileID                   uint64
	Length, ModificationTime int64
	ECBit                    bool
}

func (s webStatus) status() status {
	return status{s.PathSuffix, s.FileID, s.Length, time.UnixMilli(s.ModificationTime), s.Type == "DIRECTORY", s.ECBit}
}

func (w *web) stat(name string) (status, error) {
	var reply struct{ FileStatus webStatus }
	err := w.ask(call{http.MethodGet, "GETFILESTATUS", name, nil}, &reply)
	return reply.FileStatus.status(), err
}

func (w *web) list(dir string) ([]status, error) {
	var reply struct {
		FileStatuses struct{ FileStatus []webStatus }
	}
	err := w.ask(call{http.MethodGet, "LISTSTATUS", dir, nil}, &reply)
	var entries []status
	for _, s := range reply.FileStatuses.FileStatus {
		if s.PathSuffix != "" { // a file lists as itself
			entries = append(entries, s.status())
		}
	}
	return entries, err
}

// change makes a call whose reply is true or false. ifFalse is the error for false.
func (w *web) change(c call, ifFalse error) error {
	var reply struct{ Boolean bool }
	if err := w.ask(c, &reply); err != nil || reply.Boolean {
		return err
	}
	return c.failed(ifFalse)
}

var errRefused = errors.New("the namenode refuses, and does not say why")

func (w *web) permission(most fs.FileMode) []string {
	return []string{strconv.FormatUint(uint64(most&^w.newFiles.umask), 8)}
}

func (w *web) mkdir(dir string) error {
	return w.change(call{http.MethodPut, "MKDIRS", dir, url.Values{"permission": w.permission(0o777)}}, errRefused)
}

func (w *web) remove(name string) error {
	return w.change(call{http.MethodDelete, "DELETE", name, url.Values{"recursive": {"false"}}}, fs.ErrNotExist)
}

func (w *web) rename(from, to string) error {
	return w.change(call{http.MethodPut, "RENAME", from, url.Values{"destination": {to}}}, errRefused)
}

func (w *web) truncate(name string, size int64) (bool, error) {
	var reply struct{ Boolean bool }
	err := w.ask(call{http.MethodPost, "TRUNCATE", name, url.Values{"newlength": {fmt.Sprint(size)}}}, &reply)
	return reply.Boolean, err
}

// blocks returns a file's length, and whether it has a writer.
func (w *web) blocks(name string) (size int64, beingWritten bool, err error) {
	var reply struct {
		LocatedBlocks struct {
			FileLength          int64
			IsUnderConstruction bool
		}
	}
	err = w.ask(call{http.MethodGet, "GET_BLOCK_LOCATIONS", name, url.Values{"length": {"1"}}}, &reply)
	return reply.LocatedBlocks.FileLength, reply.LocatedBlocks.IsUnderConstruction, err
}

// recoverLease has no call of its own. The writer is a datanode, which closes the
// file when its request breaks off. If it has died instead, the namenode starts
// a recovery once a minute has passed and someone else tries to append.
func (w *web) recoverLease(name string) (bool, error) {
	_, beingWritten, err := w.blocks(name)
	if beingWritten {
		_ = w.appendBytes(name, nil) // it fails until the file is closed
	}
	return !beingWritten, err
}

func (w *web) create(name string, folder status) (output, error) {
	query := url.Values{"overwrite": {"false"}, "permission": w.permission(0o666)}
	if folder.erasureCoded { // such a file could be neither appended to nor cut back
		query.Set("createflag", "CREATE,SHOULD_REPLICATE")
	}
	for key, value := range map[string]int64{"replication": int64(w.newFiles.replication), "blocksize": w.newFiles.blockSize} {
		if value > 0 {
			query.Set(key, fmt.Sprint(value))
		}
	}
	return &webOutput{client: w, name: name}, w.upload(call{http.MethodPut, "CREATE", name, query}, nil)
}

func (w *web) append(name string) (output, error) { return &webOutput{client: w, name: name}, nil }

func (w *web) appendBytes(name string, data []byte) error {
	return w.upload(call{http.MethodPost, "APPEND", name, url.Values{}}, data)
}

type webOutput struct {
	client  *web
	name    string
	pending []byte
	err     error // an append that fails may have been applied, so none can follow it
}

func (o *webOutput) Write(p []byte) (int, error) {
	if o.pending = append(o.pending, p...); len(o.pending) >= maxUpload {
		return len(p), o.Sync()
	}
	return len(p), o.err
}

func (o *webOutput) Sync() error {
	if o.err == nil && len(o.pending) > 0 {
		o.err = o.client.appendBytes(o.name, o.pending)
	}
	o.pending = nil // or each of many files would keep a large buffer
	return o.err
}

func (o *webOutput) Close() error { return o.Sync() }

func (w *web) open(name string, offset int64) (io.ReadCloser, bool, error) {
	size, beingWritten, err := w.blocks(name)
	if err != nil || !beingWritten && offset >= size {
		return io.NopCloser(strings.NewReader("")), false, err
	}
	// The namenode refuses an offset past the length that it knows. The datanode knows the real one.
	c := call{http.MethodGet, "OPEN", name, url.Values{"offset": {fmt.Sprint(min(offset, max(size-1, 0)))}}}
	if !beingWritten {
		c.query.Set("length", fmt.Sprint(size-offset)) // whatever a new writer adds meanwhile
	}
	to, err := w.redirect(c)
	if err != nil {
		return nil, false, err
	}
	query := to.Query()
	query.Set("offset", fmt.Sprint(offset))
	to.RawQuery = query.Encode()
	ctx, cancel := context.WithCancelCause(w.ctx)
	reply, err := w.datanode.Open(ctx, httpclient.Request{Method: c.method, URL: to}) //nolint:bodyclose // download does
	if err != nil {
		cancel(nil)
		return nil, false, c.failed(w.describe(err))
	}
	return download{reply.Body, w.timeout, cancel}, beingWritten, nil
}

// download gives each read the whole timeout.
type download struct {
	body    io.ReadCloser
	timeout time.Duration
	cancel  context.CancelCauseFunc
}

func (d download) Read(p []byte) (int, error) {
	defer time.AfterFunc(d.timeout, func() { d.cancel(os.ErrDeadlineExceeded) }).Stop()
	return d.body.Read(p)
}

func (d download) Close() error {
	defer d.cancel(nil)
	return d.body.Close()
}
