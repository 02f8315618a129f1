package rolling

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"sluice/component"
	"sluice/internal/vfs"
)

// Retention holds the limits on all the finished files of one sink. Zero is no limit.
type Retention struct {
	Age   time.Duration  `option:"age" help:"Time since a file was last written to."`
	Count int            `option:"count" help:"Files."`
	Size  component.Size `option:"size" help:"Bytes on disk."`
}

// sweep applies retention if that is due, and returns when it is next due, or zero.
func (r *roller) sweep(now time.Time) time.Time {
	period := min(r.Retention.Age, time.Minute)
	if r.unswept || period > 0 && now.Sub(r.swept) >= period {
		r.deleteOld(now)
	}
	if period == 0 {
		return time.Time{}
	}
	return r.swept.Add(period)
}

type finishedFile struct {
	path, stamp string
	vfs.Info
}

// deleteOld deletes only files whose names carry this sink's series.
func (r *roller) deleteOld(now time.Time) {
	r.swept, r.unswept = now, false
	limits := r.Retention
	if limits == (Retention{}) {
		return
	}
	files := r.finished(r.base, r.depth, regexp.MustCompile(`^[^.].*-(\d{8}T\d{6}\.\d{3}Z)-`+r.series.ID+`(\.[^.]+)?(\.gz|\.zst)?$`))
	slices.SortFunc(files, func(a, b finishedFile) int { return strings.Compare(b.stamp, a.stamp) })
	var size int64
	for i, f := range files {
		size += f.Size
		tooOld := limits.Age > 0 && now.Sub(f.Modified) > limits.Age
		tooMany := limits.Count > 0 && i >= limits.Count
		tooLarge := limits.Size > 0 && size > int64(limits.Size) && i > 0
		if !tooOld && !tooMany && !tooLarge {
			continue
		}
		if err := vfs.Discard(r.fs, f.path); err != nil {
			r.ledger.Log().Warn("cannot delete an old file", "error", err)
		}
		// Removing a folder fails unless it is empty.
		for dir := path.Dir(f.path); dir != r.base && r.fs.Remove(dir) == nil; {
			dir = path.Dir(dir)
		}
	}
}

func (s *Sink) finished(dir string, depth int, own *regexp.Regexp) []finishedFile {
	var files []finishedFile
	entries, _ := s.fs.List(dir) // what cannot be listed is kept
	for _, e := range entries {
		name := path.Join(dir, e.Name)
		if e.Type.IsDir() && depth > 0 {
			files = append(files, s.finished(name, depth-1, own)...)
		} else if match := own.FindStringSubmatch(e.Name); match != nil {
			if info, err := s.fs.Stat(name); err == nil {
				files = append(files, finishedFile{name, match[1], info})
			}
		}
	}
	return files
}
