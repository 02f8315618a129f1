package rolling

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/vfs"
)

// Name says what rolled files are called: a prefix, a number and a suffix.
type Name struct {
	Prefix           component.PathTemplate `option:"prefix" help:"What comes before the number. Records that differ in it go to different files. With a unique number it is by default the sink's name."`
	Number           string                 `option:"number" choices:"unique,counter,run,clock" help:"The time and the sink's id; Unix milliseconds, counting up; those of the start, and a count from 1; or the time in digits, and that count."`
	Suffix           string                 `option:"suffix" help:"What comes after the number. By default the compression's extension, and with a unique number the format's before it."`
	InProgressPrefix string                 `option:"in_progress_prefix" help:"What comes before the name until the file is finished."`
	InProgressSuffix string                 `option:"in_progress_suffix" help:"What comes after the name until the file is finished."`
}

const uniqueNumber = "unique"

func defaultName() Name {
	return Name{Number: uniqueNumber, InProgressPrefix: ".", InProgressSuffix: hiddenSuffix}
}

// Hidden reports whether files in progress have the names that InProgress knows.
func (n Name) Hidden() bool { return n.InProgressPrefix == "." && n.InProgressSuffix == hiddenSuffix }

// Unique reports whether no other sink, on any host, can choose the same name.
func (n Name) Unique() bool { return n.Number == uniqueNumber }

func (s *Sink) checkName() error {
	var errs []error
	refuse := func(wrong bool, message string, option ...any) {
		if wrong {
			errs = append(errs, component.InOption(errors.New(message), option...))
		}
	}
	n := s.Name
	for option, text := range map[string]string{"suffix": n.Suffix, "in_progress_prefix": n.InProgressPrefix, "in_progress_suffix": n.InProgressSuffix} {
		refuse(strings.ContainsAny(text, "/\x00"), option+" is part of a file's name, so it cannot hold a /", "name", option)
	}
	refuse(n.InProgressSuffix == spoolSuffix, spoolSuffix+" marks the rows that a file is made from; choose another suffix", "name", "in_progress_suffix")
	refuse(s.IsContainer() && !n.Hidden(), s.Format+" cannot be read until it is finished, so it is always hidden until then", "name")
	refuse(s.Retention != Retention{} && (!n.Unique() || !n.Hidden() || n.Suffix != ""),
		"retention knows its own files by their names, so of `name` only the prefix can be set with it", "retention")
	return errors.Join(errs...)
}

// stem is what follows the path in a chunk's Dest.
func (s *Sink) stem(format codec.Format) string {
	if s.Name.Prefix == "" && s.Name.Unique() {
		return s.env.Name + format.Extension
	}
	return format.Extension
}

// rolledName turns dir/prefix.ext into the name of one rolled file. container may be nil.
func (s *Sink) rolledName(like string, number string, container *codec.Container) string {
	ext, packer := path.Ext(like), s.packer
	if container != nil {
		packer = container.Packing()
	}
	prefix := strings.TrimSuffix(like, ext)
	if !s.Name.Unique() {
		ext = ""
	}
	if packer != nil {
		ext += packer.Extension
	}
	return prefix + number + cmp.Or(s.Name.Suffix, ext)
}

// number is the middle of the name of the count'th file of a run that began at start.
func (s *Sink) number(at series, start int64, count int) string {
	switch s.Name.Number {
	case "counter":
		return strconv.FormatInt(at.Last, 10)
	case "run":
		return fmt.Sprintf("%d-%d", start, count)
	case "clock":
		return fmt.Sprintf("%s-%d", time.UnixMilli(at.Last).In(s.zone).Format("20060102150405"), count)
	default:
		return "-" + time.UnixMilli(at.Last).UTC().Format(stampLayout) + "-" + at.ID
	}
}

// choosing keeps two sinks that share a folder from choosing one name, between the look and the making of the file.
var choosing sync.Map // of folder to *sync.Mutex

// reserve locks the sink's folder if its names are not unique, and returns how to unlock it.
func (s *Sink) reserve() (release func()) {
	if s.Name.Unique() {
		return func() {}
	}
	stored, _ := choosing.LoadOrStore(s.base, new(sync.Mutex))
	lock := stored.(*sync.Mutex)
	lock.Lock()
	return lock.Unlock
}

// nextName returns the names of a new file: while it is in progress, and after.
func (r *roller) nextName(like string, container *codec.Container, now time.Time) (working, final string, err error) {
	for {
		r.series.Last = max(r.series.Last+1, now.UnixMilli())
		r.start, r.count = cmp.Or(r.start, r.series.Last), r.count+1
		final = r.rolledName(like, r.number(r.series, r.start, r.count), container)
		working = path.Join(path.Dir(final), r.Name.InProgressPrefix+path.Base(final)+r.Name.InProgressSuffix)
		if container != nil {
			working = hide(final, spoolSuffix)
		}
		if r.Name.Unique() {
			return working, final, nil
		}
		// In the order in which another's file would go through them.
		if taken, err := r.anyExists(working, hide(final, hiddenSuffix), final); !taken || err != nil {
			return working, final, err
		}
	}
}

func (s *Sink) anyExists(names ...string) (bool, error) {
	for _, name := range names {
		if _, err := s.fs.Stat(name); !vfs.Absent(err) {
			return err == nil, err
		}
	}
	return false, nil
}
