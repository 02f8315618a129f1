package vfs

import (
	"errors"
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

func statPath(name string) (Info, error) { return stat(unix.AT_FDCWD, name, 0) }
func statOpen(fd int) (Info, error)      { return stat(fd, "", unix.AT_EMPTY_PATH) }

func stat(fd int, name string, flags int) (Info, error) {
	var s unix.Statx_t
	err := unix.Statx(fd, name, flags, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &s)
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) {
		// Kernels before 4.11, as under many Hadoop clusters, and strict sandboxes.
		var old unix.Stat_t
		err = unix.Fstatat(fd, name, &old, flags)
		return infoOf(&old), err
	}
	info := Info{
		ID:       ID{Device: unix.Mkdev(s.Dev_major, s.Dev_minor), Inode: s.Ino},
		Size:     int64(s.Size),
		Modified: time.Unix(s.Mtime.Sec, int64(s.Mtime.Nsec)),
		Regular:  s.Mode&unix.S_IFMT == unix.S_IFREG,
		Deleted:  s.Nlink == 0,
	}
	if s.Mask&unix.STATX_BTIME != 0 {
		info.ID.Born = s.Btime.Sec*1e9 + int64(s.Btime.Nsec)
	}
	return info, err
}

// Sync implements File.
func (f DiskFile) Sync() error {
	fd := int(f.Fd())
	err := unix.Fdatasync(fd)
	if err == nil {
		return nil
	}
	// Linux marks the pages that it could not write as clean, and would go on
	// showing them. Without them, a reader sees what the disk really has.
	_ = unix.Fadvise(fd, 0, 0, unix.FADV_DONTNEED)
	return &fs.PathError{Op: "sync", Path: f.Name(), Err: err}
}

// BeingWritten reports whether some process is known to have the file open for
// writing. Only the file's owner and root can tell.
func (f DiskFile) BeingWritten() bool {
	// The kernel refuses a read lease on such a file.
	_, err := unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		_, _ = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_UNLCK) // closing ends it too
	}
	return errors.Is(err, unix.EAGAIN)
}
