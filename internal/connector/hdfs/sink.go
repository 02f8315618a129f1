package hdfs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"sluice/component"
	"sluice/internal/rolling"
	"sluice/internal/sender"
	"sluice/internal/vfs"
)

// SinkType is the hdfs sink.
var SinkType = component.Type[component.SinkOptions]{
	Name:    "hdfs",
	Summary: "Write folders of rolled files to HDFS.",
	Options: func() component.SinkOptions {
		return &SinkOptions{rolling.DefaultOptions(), Connection{Timeouts: sender.DefaultTimeouts()}}
	},
}

// SinkOptions is the options of the hdfs sink.
type SinkOptions struct {
	rolling.Options
	Connection
}

// Build implements component.SinkOptions.
func (o *SinkOptions) Build(env component.Env) (component.Sink, error) {
	at, err := parseLocation(string(o.Path))
	if err == nil && !strings.HasSuffix(string(o.Path), "/") {
		err = errors.New("this sink writes folders of rolled files: end the path with /")
	}
	if err != nil {
		return nil, component.InOption(err, "path")
	}
	s := &sink{options: o.Options, env: env, root: at.scheme + "://" + at.authority}
	s.options.Path, s.env.Dir = component.PathTemplate(at.path), "/"
	var clusterErr error
	s.cluster, clusterErr = o.build(env, at, "path")
	s.files, err = s.options.Build(s.env, nil)
	return s, errors.Join(clusterErr, s.place(err))
}

type sink struct {
	cluster *cluster
	root    string // the path's scheme and authority
	options rolling.Options
	env     component.Env
	files   *rolling.Sink // has no file system: each connection gets one of its own
}

// place makes a mistake in the path point past the part that rolling did not see.
func (s *sink) place(err error) error {
	if inText := new(component.TextError); errors.As(err, &inText) {
		inText.Offset += len(s.root)
	}
	return err
}

func (s *sink) Encoder(scope *component.Scope) (component.Encoder, error) {
	encoder, err := s.files.Encoder(scope)
	return encoder, s.place(err)
}

// mount connects. Its calls end when ctx does.
func (s *sink) mount(ctx context.Context) (*fileSystem, error) {
	client, err := s.cluster.connect(ctx)
	return &fileSystem{ctx, client, s.cluster.timeout, map[string]*file{}}, err
}

func (s *sink) Open(ctx context.Context, ledger component.Ledger) (_ component.Writer, err error) {
	w := new(writer)
	ctx, w.hangUp = context.WithCancel(ctx)
	if w.fs, err = s.mount(ctx); err != nil {
		w.hangUp()
		return nil, err
	}
	files, err := s.options.Build(s.env, w.fs)
	if err == nil {
		w.Writer, err = files.Open(ctx, ledger)
	}
	if err != nil {
		w.hangUp()
		w.fs.client.close()
		return nil, err
	}
	return w, nil
}

// writer is a rolling writer, and the connection beneath it.
type writer struct {
	component.Writer
	fs     *fileSystem
	hangUp context.CancelFunc
}

// Close hangs up first, or each open file would wait for a cluster that may be gone.
func (w *writer) Close() {
	w.hangUp()
	w.Writer.Close()
	w.fs.client.close()
}

// Folder implements rolling.Foldered.
func (s *sink) Folder() rolling.Folder {
	folder := s.files.Folder()
	folder.Location = s.root + storable(s.files.Base())
	folder.Newest = func(ctx context.Context, limit int, use func(io.ReaderAt, int64) error) error {
		fsys, err := s.mount(ctx)
		if err != nil {
			return err
		}
		defer fsys.client.close()
		files, err := s.options.Build(s.env, readOnly{fsys})
		if err != nil {
			return err
		}
		return files.Folder().Newest(ctx, limit, use)
	}
	return folder
}

// Probe makes and removes an empty hidden file where the first folder would go.
func (s *sink) Probe(ctx context.Context) error {
	fsys, err := s.mount(ctx)
	if err != nil {
		return err
	}
	defer fsys.client.close()
	dir := s.files.Base()
	for _, err = fsys.Stat(dir); errors.Is(err, fs.ErrNotExist) && dir != "/"; _, err = fsys.Stat(dir) {
		dir = path.Dir(dir)
	}
	if err == nil {
		name := path.Join(dir, ".sluice-check-"+rand.Text())
		var f vfs.File
		if f, err = fsys.Append(name); err == nil {
			err = errors.Join(f.Close(), fsys.Remove(name))
		}
	}
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("no permission to write in %s: %w", dir, err)
	}
	return err
}
