package journal

import (
	"path/filepath"

	"sluice/internal/vfs"
)

// A spool is a folder of files that a queue's reader keeps for itself. The
// journal never looks inside them.

func (j *Journal) spoolDir(queue string) string { return filepath.Join(j.dir, "spools", queue) }

// Spool returns the named queue's spool, which it makes if need be.
func (j *Journal) Spool(queue string) (string, error) {
	dir := j.spoolDir(queue)
	if err := vfs.MkdirAll(j.fs, dir); err != nil {
		return "", err
	}
	return dir, vfs.SyncPaths(j.fs, dir)
}

// Spooled reports whether the named queue's spool holds files.
func (j *Journal) Spooled(queue string) bool {
	files, _ := j.fs.List(j.spoolDir(queue)) // most queues have none
	return len(files) > 0
}

// MoveSpool gives the files of one spool to another, or deletes them if to is "".
func (j *Journal) MoveSpool(from, to string) error {
	source := j.spoolDir(from)
	files, err := j.fs.List(source)
	if vfs.Absent(err) {
		return nil
	} else if err != nil {
		return err
	}
	target := source
	if to != "" {
		if target, err = j.Spool(to); err != nil {
			return err
		}
	}
	for _, f := range files {
		if name := filepath.Join(source, f.Name); to == "" {
			err = j.fs.Remove(name)
		} else {
			err = j.fs.Rename(name, filepath.Join(target, f.Name))
		}
		if err != nil {
			return err
		}
	}
	return vfs.SyncPaths(j.fs, target, source)
}
