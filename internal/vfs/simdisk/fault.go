package simdisk

import (
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
)

// Fault is a way in which a change to the disk goes wrong.
type Fault int

// The faults.
const (
	Fail       Fault = iota + 1 // it returns an error; a sync also loses unsynced data
	ShortWrite                  // as Fail, but a write stores a part first
	Kill                        // the process ends, perhaps inside a write; all that it wrote stays
	PowerCut                    // as Kill, and what is not durable is forgotten, kept, torn or zeroed
)

func (f Fault) String() string {
	return [...]string{"no fault", "failure", "short write", "kill", "power cut"}[f]
}

// ErrDown is what every call returns from a Kill or a PowerCut until Restart.
var ErrDown = errors.New("the simulated process has ended")

const sector = 512

type step struct{ op, name string }

// Inject makes the nth change from now go wrong, counting from zero. A change
// is a create, write, truncate, sync, mkdir, rename, remove or SyncDir.
func (d *Disk) Inject(n int, f Fault) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.faults[len(d.steps)+n] = f
}

// step counts one change, and returns an error if it is not to be made.
// If it can be made in part, partly does that.
func (d *Disk) step(op, name string, partly func()) error {
	fault := d.faults[len(d.steps)]
	d.steps = append(d.steps, step{op, name})
	if fault == 0 {
		return nil
	}
	d.history = append(d.history, fmt.Sprintf("%v at change %d (%s %s)", fault, len(d.steps)-1, op, name))
	if partly != nil && (fault == ShortWrite || fault != Fail && d.random.IntN(2) == 0) {
		partly()
	}
	switch fault {
	case PowerCut:
		d.cutPower()
	case Kill:
	case ShortWrite:
		return failure(name, syscall.ENOSPC)
	default:
		return failure(name, syscall.EIO)
	}
	d.down = true
	return ErrDown
}

// Restart ends the process, if nothing has, and lets the next one begin.
func (d *Disk) Restart() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.process, d.down, d.handles, d.locks = d.process+1, false, 0, map[string]bool{}
}

// Reboot cuts the power now, and restarts. Faults that are still to come are called off.
func (d *Disk) Reboot() {
	d.mu.Lock()
	clear(d.faults)
	d.cutPower()
	d.mu.Unlock()
	d.Restart()
}

func (d *Disk) cutPower() {
	d.root.walk("/", func(_ string, n *node) {
		if n.names != nil {
			kept := d.chance()
			for _, r := range n.renames {
				if kept() {
					r.apply(n.storedNames)
				}
			}
			n.names, n.renames = maps.Clone(n.storedNames), nil
		} else if n.dirty {
			before, after := len(n.stored), len(n.data)
			between := min(before, after) + d.random.IntN(max(before-after, after-before)+1)
			if after < before {
				between = after // a truncation is whole or not at all
			}
			d.settle(n, [...]int{before, between, after}[d.random.IntN(3)])
		}
	})
}

// chance returns a coin that says no always, yes always, or either.
func (d *Disk) chance() func() bool {
	odds := d.random.IntN(3)
	return func() bool { return d.random.IntN(2) < odds }
}

// settle gives a file a size, and leaves each sector as it was written or as it
// was stored, which past the stored end is zeros.
func (d *Disk) settle(n *node, size int) {
	if !n.dirty {
		return
	}
	kept := d.chance()
	n.stored = resized(n.stored, size)
	for at := 0; at < min(size, len(n.data)); at += sector {
		if kept() {
			copy(n.stored[at:min(at+sector, size)], n.data[at:])
		}
	}
	n.data, n.dirty = append(n.data[:0], n.stored...), false
}

// History says which faults have struck, and where.
func (d *Disk) History() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return strings.Join(d.history, ", then ")
}

// recovery is how many changes after the first fault of a sweep others may follow.
const recovery = 40

// Sweep calls scenario on a sound disk, and then on a new disk for each change
// that it made and each fault, with that fault at that change. With again, two
// more faults of any kind follow while it recovers. It returns the number of runs.
func Sweep(seed uint64, again bool, scenario func(*Disk)) (runs int) {
	sound := New(seed)
	scenario(sound)
	for at, by := 0, stride(); at < len(sound.steps); at += by {
		for fault := Fail; fault <= PowerCut; fault++ {
			if fault == ShortWrite && sound.steps[at].op != "write" {
				continue
			}
			runs++
			d := New(seed<<32 | uint64(runs))
			d.Inject(at, fault)
			for next, i := at, 0; again && i < 2; i++ {
				next += 1 + d.random.IntN(recovery)
				d.Inject(next, Fail+Fault(d.random.IntN(int(PowerCut))))
			}
			scenario(d)
		}
	}
	return runs
}

// stride thins a sweep out under the race detector, which makes it twenty times slower.
func stride() int {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return 11
	}
	return 1
}
