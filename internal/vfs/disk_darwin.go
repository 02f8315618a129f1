package vfs

import "golang.org/x/sys/unix"

func statPath(name string) (Info, error) {
	var s unix.Stat_t
	err := unix.Stat(name, &s)
	return withBirth(&s), err
}

func statOpen(fd int) (Info, error) {
	var s unix.Stat_t
	err := unix.Fstat(fd, &s)
	return withBirth(&s), err
}

func withBirth(s *unix.Stat_t) Info {
	info := infoOf(s)
	info.ID.Born = s.Btim.Nano()
	return info
}

// BeingWritten reports false: macOS cannot tell who has a file open.
func (DiskFile) BeingWritten() bool { return false }
