// Package polled reads the new and growing files of a remote store, such as HDFS
// or S3, exactly once: it lists them again and again, and keeps a position for each.
package polled

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"sluice/component"
	"sluice/internal/codec"
)

// Store is where the files are. One goroutine calls it.
type Store interface {
	// List returns every file that the user asked for, or an error.
	List(ctx context.Context) ([]File, error)

	// Open reads f from offset, which may be at or past its end. If f is gone, or
	// another file has its name by now, the error is fs.ErrNotExist.
	Open(ctx context.Context, f File, offset int64) (Content, error)
}

// File is one entry of a listing.
type File struct {
	// ID stays the same while the file grows, and differs for a file that replaces it.
	ID       string
	Name     string // for _file and messages; its extension says how the file is packed
	Size     int64
	Modified time.Time
}

// Content is the bytes of a file from some offset. A read that is cut short must not end in io.EOF.
type Content struct {
	io.ReadCloser
	Growing bool // a writer has the file open, so a listing's size means nothing
}

// Options is the options that polling sources share.
type Options struct {
	Exclude  []string      `option:"exclude" help:"Files to pass over. A pattern with no / is matched against the name alone."`
	Interval time.Duration `option:"interval" help:"How long to wait between two looks for new data."`
	codec.Framing
}

// DefaultOptions returns the options' defaults.
func DefaultOptions() Options {
	return Options{Interval: 10 * time.Second, Framing: codec.DefaultFraming()}
}

// Reader is most of a component.Source. The rest is a Run that connects, and calls Poll.
type Reader struct {
	framer   *codec.Framer
	interval time.Duration
}

// Build checks the options.
func (o Options) Build(env component.Env) (*Reader, error) {
	framer, err := o.Framing.Build(env)
	if o.Interval <= 0 {
		err = errors.Join(err, component.InOption(errors.New("the interval must be more than zero"), "interval"))
	}
	return &Reader{framer, o.Interval}, errors.Join(err, o.checkExclude())
}

// Shape implements component.Source.
func (*Reader) Shape() component.Shape { return component.LineShape() }

// Describe implements component.Describer.
func (*Reader) Describe(_ string, value []byte) string {
	var p position
	if json.Unmarshal(value, &p) != nil || p.Missing != 0 {
		return ""
	} else if p.Done {
		return p.Name + ": read to its end"
	}
	return fmt.Sprintf("%s: at byte %d", p.Name, p.Offset)
}

// position is stored under its file's ID.
type position struct {
	Name   string           `json:"name"`
	Offset int64            `json:"offset"` // of unpacked bytes
	Frame  codec.FrameState `json:"frame,omitzero"`

	Done    bool  `json:"done,omitempty"` // nothing is left to read while the file has this size
	Size    int64 `json:"size,omitempty"`
	Missing int64 `json:"missing,omitempty"` // since when no listing has had it, in Unix seconds
}

func (p position) encode() []byte {
	data, _ := json.Marshal(p) // strings and numbers always encode
	return data
}

// A listing is no snapshot, and can miss a file that is being moved. So a
// position outlives its file.
const keepMissing = 24 * time.Hour

// Read as text, these would fill the outputs with noise.
var unreadable = []string{".parquet", ".orc", ".seq", ".snappy", ".deflate", ".bz2", ".lzo", ".lz4", ".xz", ".zip", ".tgz"}

// poller is one call of Poll.
type poller struct {
	*Reader
	store     Store
	in        component.Intake
	positions map[string]position
	paused    map[string]pause  // growing files whose last record waits for more
	warned    map[string]string // what was last said of each file
	empty     bool              // the last listing was
}

// Poll reads until ctx ends or, with Intake.Once, all that is there now.
func (r *Reader) Poll(ctx context.Context, store Store, in component.Intake) error {
	p := &poller{r, store, in, map[string]position{}, map[string]pause{}, map[string]string{}, false}
	for id, data := range in.Positions() {
		var at position
		if err := json.Unmarshal(data, &at); err != nil {
			return fmt.Errorf("the position of file %s is unreadable: %w", id, err)
		}
		p.positions[id] = at
	}
	for {
		if err := p.round(ctx); ctx.Err() != nil {
			return nil //nolint:nilerr // the stop caused it
		} else if err != nil || in.Once() {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(r.interval):
		}
	}
}

// round reads each file that has something new, the oldest first. One that
// cannot be read holds up no other.
func (p *poller) round(ctx context.Context) error {
	files, err := p.store.List(ctx)
	if err != nil {
		return err
	}
	if len(files) == 0 && !p.empty {
		p.in.Log().Warn("no file matches; names that start with . or _ are skipped")
	}
	p.empty = len(files) == 0
	if err := p.in.Emit(ctx, nil, p.account(files, time.Now())); err != nil {
		return err
	}
	slices.SortFunc(files, func(a, b File) int { return cmp.Or(a.Modified.Compare(b.Modified), strings.Compare(a.Name, b.Name)) })
	var failures []error
	for _, f := range files {
		if at := p.positions[f.ID]; at.Done && at.Size == f.Size {
			continue
		}
		if slices.Contains(unreadable, strings.ToLower(path.Ext(f.Name))) {
			p.warn(f, errors.New("it is in a format that this source does not read"))
			continue
		}
		if err := p.read(ctx, f); ctx.Err() != nil || errors.As(err, new(intakeError)) {
			return err
		} else if p.warn(f, err); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", f.Name, err))
		}
	}
	if p.in.Once() {
		return errors.Join(failures...)
	}
	return nil
}

// warn says once why a file cannot be read.
func (p *poller) warn(f File, err error) {
	if err == nil {
		delete(p.warned, f.ID)
	} else if p.warned[f.ID] != err.Error() {
		p.warned[f.ID] = err.Error()
		p.in.Log().Warn("cannot read a file", "file", f.Name, "error", err)
	}
}

// account notes which files have gone, come back or been renamed, and returns the changes.
func (p *poller) account(files []File, now time.Time) component.Notes {
	listed, changes := make(map[string]string, len(files)), component.Notes{}
	for _, f := range files {
		listed[f.ID] = f.Name
	}
	for id, at := range p.positions {
		switch name, ok := listed[id]; {
		case ok && (at.Missing != 0 || at.Name != name):
			at.Name, at.Missing = name, 0
		case !ok && at.Missing == 0:
			at.Missing = now.Unix()
		case !ok && now.Sub(time.Unix(at.Missing, 0)) > keepMissing:
			changes[id] = nil
			delete(p.positions, id)
			delete(p.paused, id)
			delete(p.warned, id)
			continue
		default:
			continue
		}
		p.positions[id], changes[id] = at, at.encode()
	}
	return changes
}
