package rolling

import (
	"log/slog"
	"maps"
	"path"
	"slices"
	"strings"

	"sluice/component"
	"sluice/internal/vfs"
)

// This file takes rolled files from hidden to finished.

const (
	stampLayout = "20060102T150405.000Z"

	hiddenSuffix  = ".tmp"
	spoolSuffix   = ".rows"
	damagedSuffix = ".damaged"
)

// Base returns the fixed folder that all the sink's files are below.
func (s *Sink) Base() string { return s.base }

// Hive, Spark and shells all pass over a name that starts with a dot.
func hide(name, suffix string) string { return path.Join(path.Dir(name), "."+path.Base(name)+suffix) }

// InProgress reports whether name is that of a hidden file which has yet to be finished.
func InProgress(name string) bool {
	return strings.HasPrefix(path.Base(name), ".") && (path.Ext(name) == hiddenSuffix || isSpool(name))
}

func finalName(hidden string) string {
	return path.Join(path.Dir(hidden), strings.TrimSuffix(path.Base(hidden)[1:], path.Ext(hidden)))
}

func (s *Sink) rollKey(hidden string) string { return rollNotes + s.env.Portable(hidden) }

// publish gives hidden files their names, and then forgets them.
func (s *Sink) publish(files map[string]rollNote, ledger component.Ledger) error {
	hidden := slices.Sorted(maps.Keys(files))
	if err := s.convertSpools(hidden, ledger.Log()); err != nil {
		return err
	}
	notes := component.Notes{}
	for _, name := range hidden {
		notes[s.rollKey(name)] = nil
		from, final := name, path.Join(path.Dir(name), files[name].Final)
		if files[name].Final == "" {
			final = finalName(name)
			from = hide(final, hiddenSuffix)
		}
		if from == final {
			continue
		}
		// If it is gone, it was renamed before, or had nothing delivered.
		if err := s.fs.Rename(from, final); err != nil && !vfs.Absent(err) {
			return err
		}
	}
	if err := s.syncFolders(hidden); err != nil {
		return err
	}
	return ledger.Note(notes)
}

// syncFolders syncs the folders of files, those that still exist.
func (s *Sink) syncFolders(files []string) error {
	dirs := map[string]bool{}
	for _, name := range files {
		dirs[path.Dir(name)] = true
	}
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		if info, err := s.fs.Stat(dir); vfs.Absent(err) || info.Regular {
			continue
		}
		if err := s.fs.SyncDir(dir); err != nil {
			return err
		}
	}
	return nil
}

// finishLeftovers deals with the hidden files of a roller that was cut short.
func (s *Sink) finishLeftovers(ledger component.Ledger) error {
	notes, err := notesOf[rollNote](s, ledger, rollNotes)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(notes)) {
		_, err := s.fs.Stat(name)
		switch size := notes[name].Size; {
		case vfs.Absent(err):
			err = nil
		case err != nil:
		case size == 0:
			err = s.fs.Remove(name)
		default:
			err = s.cutBack(name, size, ledger.Log())
		}
		if err != nil {
			return err
		}
	}
	return s.publish(notes, ledger)
}

func (s *Sink) cutBack(name string, size int64, log *slog.Logger) error {
	f, err := s.fs.Append(name)
	if err != nil {
		return err
	}
	defer vfs.Release(f)
	// On HDFS, a dead writer's file shows its real size only once it is opened.
	info, err := f.Info()
	if err != nil {
		return err
	} else if info.Size < size {
		log.Error("a file in progress has lost bytes that were delivered", "file", name, "bytes", size-info.Size)
	}
	if err := f.Truncate(min(size, info.Size)); err != nil {
		return err
	}
	return f.Sync()
}
