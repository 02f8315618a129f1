// Package file is the source that tails local files, and the sink that writes them.
//
// The source follows streams, not paths. A stream is one generation of a log:
// it is found by its inode, confirmed by its content at every read, and followed
// through renames, copies and compression. docs/tailing.md has the rules.
package file

import (
	"context"
	"errors"
	"time"

	"sluice/component"
	"sluice/internal/codec"
)

// SourceType is the file source.
var SourceType = component.Type[component.SourceOptions]{
	Name:    "file",
	Summary: "Read files, and follow them as they grow and are rotated.",
	Options: func() component.SourceOptions {
		return &SourceOptions{Start: "beginning", AfterRead: "keep", DoneSuffix: ".done", Settle: 5 * time.Second, Framing: codec.DefaultFraming()}
	},
}

// SourceOptions is the options of the file source.
type SourceOptions struct {
	Paths       []string      `option:"paths,required" help:"Files to read, with * ? [a-z] {a,b} and, for any depth of folders, **."`
	Exclude     []string      `option:"exclude" help:"Files to pass over. A pattern with no / is matched against the name alone."`
	NamePattern string        `option:"name_pattern" help:"A Java regular expression that a file's whole name must match too."`
	Start       string        `option:"start" choices:"beginning,end" help:"Where to begin in the files that are there at the source's very first start."`
	LastLines   int           `option:"last_lines" help:"With start: end, begin this many lines before the end, as tail does."`
	ResumeFrom  string        `option:"resume_from" help:"Another reader's offsets, which win over start: a file with a JSON list of {file, inode, pos}, as Flume's TAILDIR writes."`
	AfterRead   string        `option:"after_read" choices:"keep,delete,rename" help:"For a drop folder: what to do with a file once all of it is safe."`
	DoneSuffix  string        `option:"done_suffix" help:"What renaming adds to the name."`
	Settle      time.Duration `option:"settle" help:"How long a rotated or dropped file must be unchanged to count as finished."`
	codec.Framing
}

// Build implements component.SourceOptions.
func (o *SourceOptions) Build(env component.Env) (component.Source, error) {
	framer, framingErr := o.Framing.Build(env)
	globs, globErr := newGlobs(o, env)
	var startErr error
	if o.Start == "end" && o.AfterRead != "keep" {
		startErr = component.InOption(errors.New("with after_read, `start: end` would remove files unread"), "start")
	} else if o.LastLines > 0 && o.Start != "end" {
		startErr = component.InOption(errors.New("last_lines needs `start: end`"), "last_lines")
	}
	return &source{SourceOptions: o, globs: globs, env: env, framer: framer}, errors.Join(framingErr, globErr, startErr)
}

type source struct {
	*SourceOptions
	globs  globs
	env    component.Env
	framer *codec.Framer
}

func (*source) Shape() component.Shape { return component.LineShape() }

// Reads implements component.FileReader.
func (s *source) Reads(path string) bool {
	return s.globs.match(path) || !s.globs.excluded(path) && s.globs.match(unrotated(path)) || s.globs.matchResolved(path)
}

func (s *source) dropFolder() bool { return s.AfterRead != "keep" }

func (s *source) Run(ctx context.Context, in component.Intake) error {
	t, err := newTailer(s, in)
	if err != nil {
		return err
	}
	defer t.close()
	if err := t.run(ctx); ctx.Err() == nil {
		return errors.Join(append(t.failures(), err)...)
	}
	return t.rescue(context.WithoutCancel(ctx))
}
