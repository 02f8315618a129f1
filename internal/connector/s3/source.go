package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"

	"sluice/component"
	"sluice/internal/connector/polled"
	"sluice/internal/vfs"
)

// SourceType is the s3 source.
var SourceType = component.Type[component.SourceOptions]{
	Name:    "s3",
	Summary: "Read each object under a prefix in S3 once.",
	Options: func() component.SourceOptions {
		return &SourceOptions{Options: polled.DefaultOptions(), Connection: defaultConnection()}
	},
}

// SourceOptions is the options of the s3 source.
type SourceOptions struct {
	Paths []string `option:"paths,required" help:"Objects to read: all under s3://bucket/prefix/, or those that a glob such as s3://bucket/logs/**/*.gz matches."`
	polled.Options
	Connection
}

// Build implements component.SourceOptions.
func (o *SourceOptions) Build(env component.Env) (component.Source, error) {
	reader, readerErr := o.Options.Build(env)
	service, serviceErr := o.build(env)
	s, errs := &source{Reader: reader, service: service}, []error{readerErr, serviceErr}
	for i, given := range o.Paths {
		bucket, pattern, err := splitPath(given)
		if pattern == "" || strings.HasSuffix(pattern, "/") {
			pattern += "**"
		}
		glob, globErr := o.Glob("/" + pattern)
		prefix := pattern[:strings.IndexAny(pattern+"*", `*?[{\`)]
		s.wanted, errs = append(s.wanted, selection{bucket, prefix, glob}), append(errs, component.InOption(errors.Join(err, globErr), "paths", i))
	}
	if len(o.Paths) == 0 {
		errs = append(errs, component.InOption(errors.New("give at least one path"), "paths"))
	}
	return s, errors.Join(errs...)
}

type source struct {
	*polled.Reader
	service *service
	wanted  []selection
}

// selection is one of the paths. Its prefix is what comes before the first wildcard.
type selection struct {
	bucket, prefix string
	glob           polled.Glob
}

// each passes the selected objects to use, until that returns false.
func (s selection) each(ctx context.Context, c *client, use func(polled.File) bool) error {
	return c.list(ctx, s.bucket, s.prefix, true, func(o minio.ObjectInfo) bool {
		if strings.HasSuffix(o.Key, "/") || !s.glob.Match("/"+o.Key) {
			return true
		}
		name := scheme + s.bucket + "/" + o.Key
		return use(polled.File{ID: name + " " + o.ETag, Name: name, Size: o.Size, Modified: o.LastModified})
	})
}

func (s *source) Run(ctx context.Context, in component.Intake) error {
	c, err := s.service.connect()
	if err != nil {
		return err
	}
	defer c.close()
	return s.Poll(ctx, store{c, s.wanted}, in)
}

// Probe lists each path, and asks for the last byte of its first object.
func (s *source) Probe(ctx context.Context) error {
	c, err := s.service.connect()
	if err != nil {
		return err
	}
	defer c.close()
	for _, wanted := range s.wanted {
		var readErr error
		err := wanted.each(ctx, c, func(f polled.File) bool {
			var content polled.Content
			content, readErr = store{client: c}.Open(ctx, f, f.Size-1)
			vfs.Release(content.ReadCloser)
			return f.Size == 0 || errors.Is(readErr, fs.ErrNotExist)
		})
		if errors.Is(readErr, fs.ErrNotExist) {
			readErr = nil
		}
		if err := cmp.Or(err, readErr); err != nil {
			return err
		}
	}
	return nil
}

// store implements polled.Store. An object's id is its name, a space and its ETag.
type store struct {
	*client
	wanted []selection
}

func (s store) List(ctx context.Context) ([]polled.File, error) {
	found := map[string]polled.File{} // paths may overlap
	for _, wanted := range s.wanted {
		err := wanted.each(ctx, s.client, func(f polled.File) bool {
			found[f.ID] = f
			return true
		})
		if err != nil {
			return nil, err
		}
	}
	return slices.Collect(maps.Values(found)), nil
}

func (s store) Open(ctx context.Context, f polled.File, offset int64) (polled.Content, error) {
	if offset >= f.Size || f.Size == 0 {
		return polled.Content{ReadCloser: http.NoBody}, nil
	}
	bucket, key, _ := strings.Cut(strings.TrimPrefix(f.Name, scheme), "/")
	var options minio.GetObjectOptions
	if offset > 0 {
		options.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	body, got, _, err := s.GetObject(ctx, bucket, key, options)
	switch r := reply(err); {
	case r.Code == minio.NoSuchKey || r.StatusCode == http.StatusRequestedRangeNotSatisfiable:
		return polled.Content{}, fs.ErrNotExist
	case err != nil:
		return polled.Content{}, s.explain("read", bucket, key, err)
	// The reply is checked, because a store or a proxy may ignore a condition or a range.
	case f.ID != f.Name+" "+got.ETag:
		err = fs.ErrNotExist
	case got.Size != f.Size-offset:
		err = fmt.Errorf("the store sent %d bytes where %d were asked for", got.Size, f.Size-offset)
	default:
		return polled.Content{ReadCloser: body}, nil
	}
	vfs.Release(body)
	return polled.Content{}, err
}
