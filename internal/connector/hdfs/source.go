package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"path"
	"slices"
	"strings"

	"sluice/component"
	"sluice/internal/connector/polled"
	"sluice/internal/sender"
	"sluice/internal/vfs"
)

// SourceType is the hdfs source.
var SourceType = component.Type[component.SourceOptions]{
	Name:    "hdfs",
	Summary: "Read new and growing files from HDFS.",
	Options: func() component.SourceOptions {
		return &SourceOptions{Options: polled.DefaultOptions(), Connection: Connection{Timeouts: sender.DefaultTimeouts()}}
	},
}

// SourceOptions is the options of the hdfs source.
type SourceOptions struct {
	Paths []string `option:"paths,required" help:"Files to read, such as hdfs://cluster/logs/**/*.log, with * ? [a-z] {a,b} and, for any depth of folders, **."`
	polled.Options
	Connection
}

// Build implements component.SourceOptions.
func (o *SourceOptions) Build(env component.Env) (component.Source, error) {
	reader, err := o.Options.Build(env)
	s, errs := &source{Reader: reader}, []error{err}
	for i, given := range o.Paths {
		at, err := parseLocation(given)
		if root := at.scheme + "://" + at.authority; err == nil && s.root == "" {
			s.root = root
			s.cluster, err = o.build(env, at, "paths")
			errs, err = append(errs, err), nil
		} else if err == nil && root != s.root {
			err = fmt.Errorf("one source reads one cluster, so each path starts with %s/", s.root)
		}
		glob, globErr := o.Glob(at.path)
		s.globs, errs = append(s.globs, glob), append(errs, component.InOption(errors.Join(err, globErr), "paths", i))
	}
	if len(o.Paths) == 0 {
		errs = append(errs, component.InOption(errors.New("give at least one path"), "paths"))
	}
	return s, errors.Join(errs...)
}

type source struct {
	*polled.Reader
	cluster *cluster
	root    string // the paths' scheme and authority
	globs   []polled.Glob
}

func (s *source) Run(ctx context.Context, in component.Intake) error {
	store := &store{source: s, log: in.Log(), denied: map[string]bool{}}
	defer store.disconnect()
	return s.Poll(ctx, store, in)
}

// Probe lists the folder above each path's first wildcard.
func (s *source) Probe(ctx context.Context) error {
	client, err := s.cluster.connect(ctx)
	if err != nil {
		return err
	}
	defer client.close()
	for _, glob := range s.globs {
		if _, err := client.list(glob.Root()); errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("no permission to read %s: %w", glob.Root(), err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// store implements polled.Store.
type store struct {
	*source
	log    *slog.Logger
	client client
	failed bool            // a file could not be read, perhaps because the connection's keys have run out
	denied map[string]bool // folders that the log has named
}

func (s *store) disconnect() {
	if s.client != nil {
		s.client.close()
	}
	s.client, s.failed = nil, false
}

// id is good for ever: a namenode gives no number twice.
func (s *store) id(file status) string { return fmt.Sprintf("%s/%d", s.cluster.name, file.id) }

func (s *store) List(ctx context.Context) (_ []polled.File, err error) {
	if s.client == nil || s.failed {
		s.disconnect()
		if s.client, err = s.cluster.connect(ctx); err != nil {
			return nil, err
		}
	}
	found := map[string]polled.File{}
	for _, glob := range s.globs {
		if err := s.walk(glob, glob.Root(), found); err != nil {
			return nil, err
		}
	}
	return slices.Collect(maps.Values(found)), nil
}

func (s *store) walk(glob polled.Glob, dir string, found map[string]polled.File) error {
	entries, err := s.client.list(dir)
	if errors.Is(err, fs.ErrPermission) && dir != glob.Root() {
		if !s.denied[dir] {
			s.log.Warn("cannot list a folder", "error", err)
		}
		s.denied[dir] = true
	} else if err != nil && !vfs.Absent(err) {
		return err
	}
	for _, e := range entries {
		if name := path.Join(dir, e.name); !e.isDir && glob.Match(name) {
			found[s.id(e)] = polled.File{ID: s.id(e), Name: s.root + name, Size: e.size, Modified: e.modified}
		} else if e.isDir && glob.MayHold(name) {
			if err := s.walk(glob, name, found); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *store) Open(_ context.Context, f polled.File, offset int64) (polled.Content, error) {
	name := strings.TrimPrefix(f.Name, s.root)
	r, beingWritten, err := s.client.open(name, offset)
	if err != nil {
		s.failed = s.failed || !errors.Is(err, fs.ErrPermission) && !errors.Is(err, errErasureCoded)
		return polled.Content{}, err
	}
	// What was opened is the listed file if that had the name both before and after.
	now, err := s.client.stat(name)
	if err == nil && s.id(now) != f.ID {
		err = fs.ErrNotExist
	}
	if err != nil {
		vfs.Release(r)
		return polled.Content{}, err
	}
	// If it was closed just now, r may stop at the length from before.
	return polled.Content{ReadCloser: reading{r, s}, Growing: beingWritten || now.size != f.Size}, nil
}

type reading struct {
	io.ReadCloser
	store *store
}

func (r reading) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.store.failed = r.store.failed || err != nil && !errors.Is(err, io.EOF)
	return n, err
}
