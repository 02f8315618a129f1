package rolling

import (
	"bufio"
	"errors"
	"log/slog"
	"path"
	"slices"
	"strings"

	"sluice/internal/codec"
	"sluice/internal/vfs"
)

func isSpool(hidden string) bool {
	return strings.HasPrefix(path.Base(hidden), ".") && path.Ext(hidden) == spoolSuffix
}

// convertSpools replaces each spool among hidden with a hidden file that needs only its rename.
//
// A spool is removed after its file is durable, and before that is renamed. So
// while the spool exists its file can be made again, and once it is gone the file
// is whole. A file that a reader has already taken away is never made twice.
func (s *Sink) convertSpools(hidden []string, log *slog.Logger) error {
	spools := slices.DeleteFunc(slices.Clone(hidden), func(name string) bool { return !isSpool(name) })
	damage := map[string]error{}
	for _, spool := range spools {
		if err := s.convert(spool); errors.Is(err, codec.ErrDamaged) {
			damage[spool] = err
		} else if err != nil {
			return err
		}
	}
	if err := s.syncFolders(spools); err != nil {
		return err
	}
	for _, spool := range spools {
		var err error
		if kept := hide(finalName(spool), damagedSuffix); damage[spool] == nil {
			err = s.fs.Remove(spool)
		} else if err = s.fs.Rename(spool, kept); err == nil {
			log.Error("a rolled file lacks its records from the damage on", "error", damage[spool], "kept", kept)
		}
		if err != nil && !vfs.Absent(err) {
			return err
		}
	}
	return s.syncFolders(spools)
}

// convert makes and syncs the hidden file of a spool, if the spool is still there.
func (s *Sink) convert(spool string) error {
	from, err := s.fs.Open(spool)
	if vfs.Absent(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer vfs.Release(from)
	info, err := from.Info()
	if err != nil {
		return err
	}
	name := hide(finalName(spool), hiddenSuffix)
	if err := vfs.Discard(s.fs, name); err != nil {
		return err
	}
	to, err := s.fs.Append(name)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriterSize(to, 128<<10)
	var damage error
	if err = codec.Assemble(buffer, from, info.Size); errors.Is(err, codec.ErrDamaged) {
		damage, err = err, nil
	}
	if err == nil {
		err = buffer.Flush()
	}
	if err == nil {
		err = to.Sync()
	}
	made, infoErr := to.Info()
	if err = errors.Join(err, infoErr, to.Close()); err != nil || made.Size == 0 {
		// Half a file would only fill the disk, and an empty one is of no format.
		err = errors.Join(err, vfs.Discard(s.fs, name))
	}
	if err != nil {
		return err
	}
	return damage
}
