// Package rolling writes records to files, exactly once, on any vfs.FS: either
// appended to named files, or as folders of rolled files.
package rolling

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/naming"
	"sluice/internal/timefmt"
	"sluice/internal/vfs"
)

// Options is the options of every sink that writes files.
type Options struct {
	Path       component.PathTemplate `option:"path,required" help:"A file to append to or, if it ends in /, a folder of rolled files."`
	Timezone   string                 `option:"timezone" help:"The zone in which %Y and its kin show _time."`
	Round      time.Duration          `option:"round" help:"Take the time in the path down to a multiple of this, such as 10m."`
	AllowEmpty bool                   `option:"allow_empty" help:"Let a value in the path be missing or empty. Otherwise its record fails."`
	codec.Output
	Name      Name      `option:"name" help:"What rolled files are called."`
	Roll      Roll      `option:"roll" help:"When a rolled file is finished: at the first of these limits."`
	Retention Retention `option:"retention" help:"When the sink deletes its own oldest rolled files."`
}

// Roll holds the limits of one rolled file. Zero is no limit.
type Roll struct {
	Size  component.Size `option:"size" help:"Bytes, before compression."`
	Count int            `option:"count" help:"Records."`
	Age   time.Duration  `option:"age" help:"Time since its first record."`
	Idle  time.Duration  `option:"idle" help:"Time since its last record."`
}

// DefaultOptions returns the options' defaults.
func DefaultOptions() Options {
	return Options{
		Timezone: "UTC", Output: codec.DefaultOutput(), Name: defaultName(),
		Roll: Roll{Size: 128 << 20, Age: 10 * time.Minute},
	}
}

// Sink implements component.Sink.
//
// A chunk's Dest is its file's path below the template's fixed folder. So a
// backlog follows the sink when the user corrects that folder.
type Sink struct {
	Options

	// Check, if set, may refuse a path that records chose. They are then dead letters.
	Check func(path string) error

	// PathLimit may be set before Encoder is called, for a store that takes only
	// short paths. A record whose Dest has more bytes fails.
	PathLimit int

	env    component.Env
	fs     vfs.FS
	zone   *time.Location
	packer *codec.Compression // or nil

	base      string // the fixed folder, absolute
	file      string // below base, if the path has no variable part
	depth     int    // of folders below base
	isFolder  bool
	perRecord bool // records choose the path
}

// Build checks the options.
func (o Options) Build(env component.Env, fsys vfs.FS) (*Sink, error) {
	s := &Sink{Options: o, env: env, fs: fsys, packer: codec.CompressionNamed(o.Compression)}
	s.isFolder = strings.HasSuffix(string(o.Path), "/")
	var errs []error
	var err error
	s.zone, err = timefmt.Zone(o.Timezone)
	errs = append(errs, component.InOption(err, "timezone"), component.InOption(naming.CheckRound(o.Round), "round"))
	t, err := s.template(&component.Scope{Env: env, Shape: component.Shape{Open: true}})
	errs = append(errs, err)
	if err == nil {
		s.base, s.depth, s.perRecord = env.Path(t.base), strings.Count(t.sample(), "/"), t.PerRecord()
		if t.Literal() && !s.isFolder {
			s.file = t.sample()
		}
	}
	if !s.isFolder {
		errs = append(errs, s.checkAppended())
	} else {
		errs = append(errs, s.checkName())
	}
	return s, errors.Join(errs...)
}

// checkAppended refuses what a file that is appended to cannot be.
func (s *Sink) checkAppended() error {
	const fix = "is for rolled files: end the path with / to make it a folder of them"
	if s.IsContainer() {
		return component.InOption(fmt.Errorf("%s cannot be appended to, so it %s", s.Format, fix), "path")
	}
	var errs []error
	for option, set := range map[string]bool{
		"roll": s.Roll != DefaultOptions().Roll, "compression": s.packer != nil, "retention": s.Retention != Retention{},
		"name": s.Name != defaultName(), "no_newline": s.NoNewline,
	} {
		if set {
			errs = append(errs, component.InOption(fmt.Errorf("%s %s", option, fix), option))
		}
	}
	if c := codec.CompressionOf(string(s.Path)); c != nil && s.packer == nil {
		errs = append(errs, component.InOption(fmt.Errorf("this name promises %s, and compression %s, and set `compression: %[1]s`", c.Name, fix), "path"))
	}
	promised := codec.Output{Format: strings.ToLower(strings.TrimPrefix(path.Ext(string(s.Path)), "."))}
	if s.Format == "" && (promised.Format == "csv" || promised.IsContainer()) {
		remedy := fmt.Sprintf("add `format: %s`", promised.Format)
		if promised.IsContainer() {
			remedy += ", which " + fix
		}
		errs = append(errs, component.InOption(fmt.Errorf("this name promises %s, and a name does not choose the format; %s", promised.Format, remedy), "path"))
	}
	return errors.Join(errs...)
}

// Encoder implements component.Sink.
func (s *Sink) Encoder(scope *component.Scope) (component.Encoder, error) {
	format, formatErr := s.For(scope)
	t, err := s.template(scope)
	if err := errors.Join(formatErr, err); err != nil {
		return nil, err
	}
	if s.isFolder {
		t.Add(s.stem(format))
	}
	if !t.PerRecord() {
		dest, err := t.render(nil, nil, nil)
		return format.Encoder(string(dest), nil), component.InOption(err, "path")
	}
	return format.Encoder("", t.render), nil
}

// SamplePaths implements component.FileWriter.
func (s *Sink) SamplePaths(scope *component.Scope) []string {
	format, formatErr := s.For(scope)
	t, err := s.template(scope)
	if formatErr != nil || err != nil {
		return nil
	}
	if !s.isFolder {
		return []string{path.Join(s.base, t.sample())}
	}
	now := time.Now().UnixMilli()
	return []string{s.rolledName(path.Join(s.base, t.sample()+s.stem(format)), s.number(series{"00000000", now}, now, 1), format.Container)}
}

// Open implements component.Sink.
func (s *Sink) Open(_ context.Context, ledger component.Ledger) (component.Writer, error) {
	// Rolled files may be left from before the path was changed to a single file.
	if err := s.finishLeftovers(ledger); err != nil {
		return nil, err
	}
	unfinished, err := s.resumeAll(ledger)
	if err != nil {
		return nil, err
	}
	if s.isFolder {
		return s.newRoller(ledger)
	}
	return &appender{Sink: s, handles: s.newHandles(), ledger: ledger, files: unfinished, replaying: len(unfinished) > 0}, nil
}

// locate returns the absolute path that a chunk's Dest stands for.
func (s *Sink) locate(dest string) string {
	if s.file != "" {
		dest = s.file
	}
	return path.Join(s.base, dest)
}
