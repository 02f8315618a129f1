package rolling

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"sluice/component"
	"sluice/internal/vfs"
)

// This file names rolled files, and takes them from hidden to finished.

const stampLayout = "20060102T150405.000Z"

// rolledName turns dir/name.ext into the name of one rolled file.
func (s *Sink) rolledName(like string, at time.Time, series string) string {
	ext := path.Ext(like)
	name := fmt.Sprintf("%s-%s-%s%s", strings.TrimSuffix(like, ext), at.UTC().Format(stampLayout), series, ext)
	if s.packer != nil {
		name += s.packer.Extension
	}
	return name
}

// Hive, Spark and shells all pass over a name that starts with a dot.
func hiddenName(name string) string { return path.Join(path.Dir(name), "."+path.Base(name)+".tmp") }

func finalName(hidden string) string {
	return path.Join(path.Dir(hidden), strings.TrimSuffix(path.Base(hidden)[1:], ".tmp"))
}

func (s *Sink) rollKey(hidden string) string { return rollNotes + s.env.Portable(hidden) }

// publish gives hidden files their names, and then forgets them.
func (s *Sink) publish(hidden []string, ledger component.Ledger) error {
	notes, dirs := component.Notes{}, map[string]bool{}
	for _, name := range hidden {
		// If it is gone, it was renamed before, or had nothing delivered.
		if err := s.fs.Rename(name, finalName(name)); err != nil && !vfs.Absent(err) {
			return err
		}
		notes[s.rollKey(name)] = nil
		if info, err := s.fs.Stat(path.Dir(name)); !vfs.Absent(err) && !info.Regular {
			dirs[path.Dir(name)] = true
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		if err := s.fs.SyncDir(dir); err != nil {
			return err
		}
	}
	return ledger.Note(notes)
}

// finishLeftovers deals with the hidden files of a roller that was cut short.
func (s *Sink) finishLeftovers(ledger component.Ledger) error {
	notes, err := notesOf[rollNote](s, ledger, rollNotes)
	if err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(notes))
	for _, name := range names {
		info, err := s.fs.Stat(name)
		switch size := notes[name].Size; {
		case vfs.Absent(err):
			err = nil
		case err != nil:
		case size == 0:
			err = s.fs.Remove(name)
		default:
			err = s.cutBack(name, min(size, info.Size))
		}
		if err != nil {
			return err
		}
	}
	return s.publish(names, ledger)
}

func (s *Sink) cutBack(name string, size int64) error {
	f, err := s.fs.Append(name)
	if err != nil {
		return err
	}
	defer vfs.Release(f)
	if err := f.Truncate(size); err != nil {
		return err
	}
	return f.Sync()
}
