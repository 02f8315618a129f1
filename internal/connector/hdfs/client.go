package hdfs

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"
)

// client is one protocol's calls. Each ends in time, and one goroutine makes them.
type client interface {
	stat(name string) (status, error)
	list(dir string) ([]status, error)
	mkdir(dir string) error
	remove(name string) error

	// rename may replace what has the new name.
	rename(from, to string) error

	// create makes a replicated file, even if its folder is erasure coded, or fails.
	create(name string, folder status) (output, error)
	append(name string) (output, error)

	// recoverLease takes a file from its writer, and truncate cuts it. Both may
	// go on in the background, and are called until they report that they are done.
	recoverLease(name string) (done bool, err error)
	truncate(name string, size int64) (done bool, err error)

	// open reads up to the last byte that a writer has flushed. offset may be past that.
	open(name string, offset int64) (r io.ReadCloser, beingWritten bool, err error)

	close()
}

// output is a file that is being written. After Sync the datanodes have its
// bytes, and the namenode its length.
type output interface {
	io.WriteCloser
	Sync() error
}

// status is what the namenode knows of a file. While that is being written, its size lags.
type status struct {
	name         string // in a listing
	id           uint64
	size         int64
	modified     time.Time
	isDir        bool
	erasureCoded bool
}

// remoteError is an exception in a namenode or a datanode.
type remoteError struct{ class, message string }

func newRemoteError(class, message string) *remoteError {
	message, _, _ = strings.Cut(message, "\n") // a stack trace follows
	return &remoteError{class[strings.LastIndexAny(class, ".$")+1:], message}
}

func (e *remoteError) Error() string { return fmt.Sprintf("%s: %.400s", e.class, e.message) }

func (e *remoteError) Unwrap() error {
	switch e.class {
	case "FileNotFoundException":
		return fs.ErrNotExist
	case "FileAlreadyExistsException":
		return fs.ErrExist
	case "AccessControlException":
		return fs.ErrPermission
	case "ParentNotDirectoryException":
		return syscall.ENOTDIR
	case "PathComponentTooLongException":
		return syscall.ENAMETOOLONG
	}
	return nil
}

// await repeats try until it is done. The pauses grow past a datanode's
// heartbeat, since asking an older namenode again starts a recovery afresh.
func await(ctx context.Context, timeout time.Duration, what string, try func() (done bool, err error)) error {
	deadline := time.Now().Add(timeout)
	for pause := 5 * time.Millisecond; ; pause = min(pause*3/2, 4*time.Second) {
		if done, err := try(); done || err != nil {
			return err
		} else if time.Now().After(deadline) {
			return fmt.Errorf("%s has not finished: %w", what, os.ErrDeadlineExceeded)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
