package vfs_test

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"syscall"
	"testing"
	"time"

	"sluice/internal/vfs"
	"sluice/internal/vfs/simdisk"
)

// A simulation is worth as much as its likeness to the real thing.
func TestDisksAgree(t *testing.T) {
	t.Run("real", func(t *testing.T) { testDisk(t, vfs.Disk{}, t.TempDir()) })
	t.Run("simulated", func(t *testing.T) { testDisk(t, simdisk.New(1), "/top") })
}

func testDisk(t *testing.T, disk vfs.Local, top string) {
	want := func(err, target error) {
		t.Helper()
		if !errors.Is(err, target) {
			t.Fatalf("got %v, want %v", err, target)
		}
	}
	dir := top + "/a/b"
	_, err := disk.Append(dir + "/f")
	want(err, fs.ErrNotExist)
	want(vfs.MkdirAll(disk, dir), nil)
	want(vfs.SyncPaths(disk, dir), nil)
	_, err = disk.Append(dir)
	want(err, syscall.EISDIR)

	f, err := disk.Append(dir + "/f")
	want(err, nil)
	defer vfs.Release(f)
	_, err = io.WriteString(f, "one two")
	want(errors.Join(err, f.Truncate(4), disk.Rename(dir+"/f", dir+"/g")), nil)
	_, err = io.WriteString(f, "2")
	want(err, nil)
	data := make([]byte, 9)
	n, err := f.ReadAt(data, 0)
	want(err, io.EOF)
	opened, err := f.Info()
	want(err, nil)
	named, err := disk.Stat(dir + "/g")
	want(err, nil)
	entries, err := disk.List(dir)
	want(err, nil)
	if string(data[:n]) != "one 2" || opened != named || !named.Regular || !slices.Equal(entries, []vfs.Entry{{Name: "g"}}) {
		t.Errorf("data %q, open as %v, named as %v, in %v", data[:n], opened, named, entries)
	}

	want(vfs.MkdirAll(disk, dir+"/g"), syscall.ENOTDIR)
	want(vfs.MkdirAll(disk, dir+"/g/h"), syscall.ENOTDIR)
	want(disk.Remove(dir), syscall.ENOTEMPTY)
	want(disk.Remove(dir+"/f"), fs.ErrNotExist)
	want(vfs.Discard(disk, dir+"/f"), nil)

	lock, err := disk.Lock(top + "/lock")
	want(err, nil)
	defer vfs.Release(lock)
	_, err = disk.Lock(top + "/lock")
	want(err, vfs.ErrLocked)
	if disk.Free(top) <= 0 {
		t.Error("it has no free space")
	}
}

func TestSyncPathsCoversFoldersThatADeadProcessMade(t *testing.T) {
	for seed := range uint64(20) {
		disk := simdisk.New(seed)
		err := vfs.MkdirAll(disk, "/a/b/c")
		disk.Restart()
		err = errors.Join(err, vfs.MkdirAll(disk, "/a/b/c"), vfs.SyncPaths(disk, "/a/b/c"))
		disk.Reboot()
		if _, gone := disk.Stat("/a/b/c"); err != nil || gone != nil {
			t.Fatal(err, gone)
		}
	}
}

func TestLockWaitsForAHolderThatIsLeaving(t *testing.T) {
	name := t.TempDir() + "/lock"
	first, err := vfs.Disk{}.Lock(name)
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(20*time.Millisecond, func() { vfs.Release(first) })
	second, err := vfs.Disk{}.Lock(name)
	if err != nil {
		t.Fatal(err)
	}
	vfs.Release(second)
}
