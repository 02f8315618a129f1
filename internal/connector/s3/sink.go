package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/minio/minio-go/v7"

	"sluice/component"
	"sluice/internal/rolling"
	"sluice/internal/vfs"
)

// SinkType is the s3 sink.
var SinkType = component.Type[component.SinkOptions]{
	Name:    "s3",
	Summary: "Write rolled objects to S3.",
	Options: func() component.SinkOptions { return &SinkOptions{rolling.DefaultOptions(), defaultConnection()} },
}

// SinkOptions is the options of the s3 sink.
type SinkOptions struct {
	rolling.Options
	Connection
}

// A key has at most 1024 bytes, and a rolled file's name needs some for its time and id.
const maxPath = 960

// Build implements component.SinkOptions.
func (o *SinkOptions) Build(env component.Env) (component.Sink, error) {
	bucket, key, err := splitPath(string(o.Path))
	if err == nil && !strings.HasSuffix(string(o.Path), "/") {
		err = errors.New("an object cannot be appended to, so this sink writes rolled ones: end the path with /")
	}
	service, serviceErr := o.build(env)
	if err != nil {
		return nil, errors.Join(component.InOption(err, "path"), serviceErr)
	}
	s := &sink{service: service, bucket: bucket, options: o.Options, env: env, partSize: defaultPartSize}
	s.options.Path = component.PathTemplate("/" + bucket + "/" + key)
	if s.files, err = s.options.Build(env, nil); err != nil {
		return nil, errors.Join(place(err), serviceErr)
	}
	// Notes are then relative to the fixed folder, so files that wait follow a corrected one.
	s.env.Dir = s.files.Base()
	if s.files.PathLimit = maxPath - len(s.prefix()); s.files.PathLimit <= 0 {
		err = component.InOption(fmt.Errorf("a path can have %d bytes after its bucket", maxPath), "path")
	} else if !o.Name.Unique() || !o.Name.Hidden() {
		err = component.InOption(errors.New("an object appears whole and replaces any of its name, so here only the prefix and the suffix can be set"), "name")
	} else if o.Roll.Size == 0 && o.Roll.Count == 0 && o.Roll.Age == 0 {
		err = component.InOption(errors.New("set a size, a count or an age: records wait on the local disk until their object is finished"), "roll")
	}
	return s, errors.Join(err, serviceErr)
}

// place makes a mistake in the path point past the part that rolling did not see.
func place(err error) error {
	if inText := new(component.TextError); errors.As(err, &inText) {
		inText.Offset += len(scheme) - len("/")
	}
	return err
}

type sink struct {
	service  *service
	bucket   string
	options  rolling.Options
	env      component.Env
	files    *rolling.Sink // has no file system: each session gets one of its own
	spool    string
	partSize int64
}

func (s *sink) key(path string) string { return strings.TrimPrefix(path, "/"+s.bucket+"/") }
func (s *sink) prefix() string         { return s.key(s.files.Base() + "/") }

func (s *sink) Encoder(scope *component.Scope) (component.Encoder, error) {
	encoder, err := s.files.Encoder(scope)
	return encoder, place(err)
}

// SpoolIn implements component.Spooler.
func (s *sink) SpoolIn(dir string) { s.spool = dir }

// mount starts a session, whose calls end when ctx does.
func (s *sink) mount(ctx context.Context, log *slog.Logger) (*rolling.Sink, *fileSystem, error) {
	client, err := s.service.connect()
	if err != nil {
		return nil, nil, err
	}
	fsys := &fileSystem{sink: s, ctx: ctx, client: client, log: log, retrying: true, changed: true, listed: map[string]vfs.Info{}}
	files, err := s.options.Build(s.env, fsys)
	return files, fsys, err
}

func (s *sink) Open(ctx context.Context, ledger component.Ledger) (component.Writer, error) {
	if s.spool == "" {
		return nil, errors.New("this sink needs a data directory")
	}
	files, fsys, err := s.mount(ctx, ledger.Log())
	if err != nil {
		return nil, err
	}
	w, err := files.Open(ctx, ownNotes{ledger})
	if err != nil {
		fsys.client.close()
		return nil, err
	}
	fsys.retrying = false
	return writer{w, fsys.client}, nil
}

// writer is a rolling writer, and the connections beneath it.
type writer struct {
	component.Writer
	client *client
}

func (w writer) Close() {
	w.Writer.Close()
	w.client.close()
}

// ownNotes keeps the notes apart from those of other rolling sinks. If a reload
// made this one of those, it would find no such files, and forget the spool's.
type ownNotes struct{ component.Ledger }

const notePrefix = "s3/"

func (l ownNotes) Notes() component.Notes {
	own := component.Notes{}
	for key, value := range l.Ledger.Notes() {
		if key, ok := strings.CutPrefix(key, notePrefix); ok {
			own[key] = value
		}
	}
	return own
}

func (l ownNotes) Note(changes component.Notes) error { return l.Delivered(0, changes) }

func (l ownNotes) Delivered(through component.Mark, changes component.Notes) error {
	stored := make(component.Notes, len(changes))
	for key, value := range changes {
		stored[notePrefix+key] = value
	}
	return l.Ledger.Delivered(through, stored)
}

// Folder implements rolling.Foldered.
func (s *sink) Folder() rolling.Folder {
	folder := s.files.Folder()
	folder.Location = "s3a:/" + s.files.Base() // Hadoop's name for the protocol
	folder.Newest = func(ctx context.Context, limit int, use func(io.ReaderAt, int64) error) error {
		files, fsys, err := s.mount(ctx, slog.New(slog.DiscardHandler))
		if err != nil {
			return err
		}
		defer fsys.client.close()
		return files.Folder().Newest(ctx, limit, use)
	}
	return folder
}

// Probe begins an upload and aborts it, which takes the right to write and leaves no object.
func (s *sink) Probe(ctx context.Context) error {
	c, err := s.service.connect()
	if err != nil {
		return err
	}
	defer c.close()
	key := s.prefix() + ".sluice-check"
	id, err := c.NewMultipartUpload(ctx, s.bucket, key, minio.PutObjectOptions{})
	if err != nil {
		return c.explain("write in", s.bucket, s.prefix(), err)
	}
	if err := c.AbortMultipartUpload(ctx, s.bucket, key, id); err != nil || s.options.Retention == (rolling.Retention{}) {
		return c.explain("abort an upload in", s.bucket, s.prefix(), err)
	}
	return c.list(ctx, s.bucket, s.prefix(), false, func(minio.ObjectInfo) bool { return false })
}
