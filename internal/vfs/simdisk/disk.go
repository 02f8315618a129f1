// Package simdisk is a disk in memory that tests can break. It knows what is
// durable: a file's data after Sync, and a folder's names after SyncDir.
package simdisk

import (
	"io"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"sluice/internal/vfs"
)

// Disk implements vfs.Local. It is safe for concurrent use.
type Disk struct {
	mu       sync.Mutex
	random   *rand.Rand
	root     *node
	inodes   uint64
	capacity int64
	locks    map[string]bool

	process     int // files that an earlier one opened are dead
	down        bool
	handles     int
	peakHandles int

	steps   []step // the changes so far
	faults  map[int]Fault
	history []string
}

// node is a file or, if it has names, a folder.
type node struct {
	inode    uint64
	modified time.Time

	data, stored []byte
	dirty        bool

	names, storedNames map[string]*node
	renames            []rename // since storedNames
}

// rename is one atomic change to a folder. A new name has no from, and a removal no to.
type rename struct {
	from, to string
	node     *node
}

func (r rename) apply(names map[string]*node) {
	if names[r.from] == r.node {
		delete(names, r.from)
	}
	if r.to != "" {
		names[r.to] = r.node
	}
}

func (n *node) change(r rename) {
	r.apply(n.names)
	n.renames = append(n.renames, r)
}

// New returns an empty disk. The seed decides what its faults do.
func New(seed uint64) *Disk {
	d := &Disk{random: rand.New(rand.NewPCG(seed, 0)), capacity: math.MaxInt64, locks: map[string]bool{}, faults: map[int]Fault{}}
	d.root = d.newNode(true)
	return d
}

func (d *Disk) newNode(folder bool) *node {
	d.inodes++
	n := &node{inode: d.inodes, modified: time.Now()}
	if folder {
		n.names, n.storedNames = map[string]*node{}, map[string]*node{}
	}
	return n
}

func (n *node) info() vfs.Info {
	return vfs.Info{ID: vfs.ID{Inode: n.inode, Born: 1}, Size: int64(len(n.data)), Modified: n.modified, Regular: n.names == nil}
}

// find returns the folder that name is in, and its node. If only the node is
// missing, it returns the folder with the error.
func (d *Disk) find(name string) (parent, n *node, err error) {
	if d.down {
		return nil, nil, ErrDown
	}
	n = d.root
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '/' }) {
		switch {
		case n == nil:
			return nil, nil, failure(name, syscall.ENOENT)
		case n.names == nil:
			return nil, nil, failure(name, syscall.ENOTDIR)
		}
		parent, n = n, n.names[part]
	}
	if n == nil {
		err = failure(name, syscall.ENOENT)
	}
	return parent, n, err
}

func failure(name string, err error) error { return &fs.PathError{Op: "simdisk", Path: name, Err: err} }

func (d *Disk) open(name string, create bool) (vfs.RandomFile, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	parent, n, err := d.find(name)
	if create && parent != nil && n == nil {
		if err = d.step("create", name, nil); err == nil {
			n = d.newNode(false)
			parent.change(rename{to: path.Base(name), node: n})
		}
	}
	if err != nil {
		return nil, err
	} else if n.names != nil {
		return nil, failure(name, syscall.EISDIR)
	}
	d.handles++
	d.peakHandles = max(d.peakHandles, d.handles)
	return &file{disk: d, node: n, name: name, process: d.process, writable: create}, nil
}

// Append implements vfs.FS.
func (d *Disk) Append(name string) (vfs.File, error) { return d.open(name, true) }

// Open implements vfs.FS.
func (d *Disk) Open(name string) (vfs.File, error) { return d.open(name, false) }

// Overwrite implements vfs.Local.
func (d *Disk) Overwrite(name string) (vfs.RandomFile, error) { return d.open(name, true) }

// Stat implements vfs.FS.
func (d *Disk) Stat(name string) (vfs.Info, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	_, n, err := d.find(name)
	if err != nil {
		return vfs.Info{}, err
	}
	return n.info(), nil
}

// List implements vfs.FS.
func (d *Disk) List(dir string) ([]vfs.Entry, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	_, n, err := d.find(dir)
	if err != nil {
		return nil, err
	} else if n.names == nil {
		return nil, failure(dir, syscall.ENOTDIR)
	}
	var entries []vfs.Entry
	for _, name := range slices.Sorted(maps.Keys(n.names)) {
		e := vfs.Entry{Name: name}
		if n.names[name].names != nil {
			e.Type = fs.ModeDir
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// Rename implements vfs.FS, within one folder.
func (d *Disk) Rename(from, to string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	parent, n, err := d.find(from)
	if err != nil {
		return err
	} else if path.Dir(from) != path.Dir(to) {
		return failure(to, syscall.EXDEV)
	}
	if err = d.step("rename", from, nil); err == nil {
		parent.change(rename{path.Base(from), path.Base(to), n})
	}
	return err
}

// Remove implements vfs.FS.
func (d *Disk) Remove(name string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	parent, n, err := d.find(name)
	if err != nil {
		return err
	} else if len(n.names) > 0 {
		return failure(name, syscall.ENOTEMPTY)
	}
	if err = d.step("remove", name, nil); err == nil {
		parent.change(rename{from: path.Base(name), node: n})
	}
	return err
}

// Mkdir implements vfs.FS.
func (d *Disk) Mkdir(dir string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	parent, n, err := d.find(dir)
	if n != nil {
		return failure(dir, syscall.EEXIST)
	} else if parent == nil {
		return err
	}
	if err = d.step("mkdir", dir, nil); err == nil {
		parent.change(rename{to: path.Base(dir), node: d.newNode(true)})
	}
	return err
}

// SyncDir implements vfs.FS.
func (d *Disk) SyncDir(dir string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	_, n, err := d.find(dir)
	if err != nil {
		return err
	}
	if err = d.step("syncdir", dir, nil); err == nil {
		n.storedNames, n.renames = maps.Clone(n.names), nil
	}
	return err
}

// Lock implements vfs.Local.
func (d *Disk) Lock(name string) (io.Closer, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.locks[name] {
		return nil, vfs.ErrLocked
	}
	d.locks[name] = true
	return lock{d, d.locks, name}, nil
}

type lock struct {
	disk *Disk
	held map[string]bool // by its process
	name string
}

func (l lock) Close() error {
	l.disk.mu.Lock()
	defer l.disk.mu.Unlock()
	delete(l.held, l.name)
	return nil
}

// Free implements vfs.Local.
func (d *Disk) Free(string) int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.free()
}

func (d *Disk) free() int64 {
	if d.capacity == math.MaxInt64 {
		return d.capacity
	}
	return max(0, d.capacity-d.used())
}

func (d *Disk) used() (size int64) {
	d.root.walk("/", func(_ string, n *node) { size += int64(len(n.data)) })
	return size
}

// SetFree makes the disk so large that size more bytes fit.
func (d *Disk) SetFree(size int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.capacity = d.used() + size
}

// Files returns the contents of all files below dir, by their paths from there.
func (d *Disk) Files(dir string) map[string]string {
	d.mu.Lock()
	defer d.mu.Unlock()
	files := map[string]string{}
	if _, top, err := d.find(dir); err == nil {
		top.walk("", func(name string, n *node) {
			if n.names == nil {
				files[name] = string(n.data)
			}
		})
	}
	return files
}

// Handles returns how many files are open, and the most that ever were.
func (d *Disk) Handles() (now, peak int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.handles, d.peakHandles
}

// walk visits a folder before it looks at the names in it.
func (n *node) walk(name string, visit func(string, *node)) {
	visit(name, n)
	for _, child := range slices.Sorted(maps.Keys(n.names)) {
		n.names[child].walk(path.Join(name, child), visit)
	}
}
