// Package loggen writes made-up logs. The same seed gives the same bytes.
package loggen

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"
)

// A Kind is one log format.
type Kind struct {
	File string // its usual file name
	line func(*dice) string
}

var (
	Access = Kind{"access.log", accessLine} // a web server's combined log, about 249 bytes a line
	Ranger = Kind{"ranger.log", rangerLine} // Ranger audit events as JSON, about 536
	Log4j  = Kind{"log4j.log", log4jLine}   // NiFi's application log, about 225

	Kinds = []Kind{Access, Ranger, Log4j}
)

// Write writes that many lines to w.
func (k Kind) Write(w io.Writer, lines int, seed uint64) error {
	d := &dice{Rand: rand.New(rand.NewPCG(seed, 0)), now: time.Date(2026, 3, 2, 8, 0, 0, 0, time.UTC)}
	out := bufio.NewWriterSize(w, 1<<20)
	for ; d.seq < lines; d.seq++ {
		d.now = d.now.Add(time.Duration(d.IntN(4000)) * time.Microsecond)
		if _, err := fmt.Fprintln(out, k.line(d)); err != nil {
			return err
		}
	}
	return out.Flush()
}

var (
	topics = strings.Fields(`bookings tickets parcels vehicles contracts refunds branches visitors
		sensors readings tariffs meters accounts payroll vendors catalog baskets coupons
		licences patients routes deposits surveys warranties`)
	// "bobbie" and "alice_w" are there to trip a rule that forgets its word boundary.
	users = strings.Fields(`alice bob bobbie alice_w chen dmitri esra farid greta hugo
		imani jonas kaito lucia etl_batch bi_reader oncall1 oncall2 rsingh mokafor`)
)

// dice makes the choices for a log, and keeps its clock.
type dice struct {
	*rand.Rand
	now time.Time
	seq int
}

func (d *dice) percent(p int) bool { return d.IntN(100) < p }

// between returns a number from lo to hi, both included.
func (d *dice) between(lo, hi int) int { return lo + d.IntN(hi-lo+1) }

func (d *dice) oneOf(words ...string) string { return words[d.IntN(len(words))] }

// share is a value with how often it comes up, against the others in its list.
type share struct {
	weight int
	value  string
}

func (d *dice) weighted(shares []share) string {
	total := 0
	for _, s := range shares {
		total += s.weight
	}
	n, i := d.IntN(total), 0
	for ; n >= shares[i].weight; i++ {
		n -= shares[i].weight
	}
	return shares[i].value
}

func (d *dice) innerIP() string {
	return fmt.Sprintf("10.%d.%d.%d", d.between(40, 47), d.IntN(256), d.between(1, 254))
}

func (d *dice) uuid() string { return uuidOf(d.Uint64()) }

// uuidOf spreads n over a UUID, so that a small range of n is a set of ids that recur.
func uuidOf(n uint64) string {
	bits := rand.NewPCG(n, 1)
	a, b := bits.Uint64(), bits.Uint64()
	return fmt.Sprintf("%08x-%04x-4%03x-9%03x-%012x", a>>32, a>>16&0xffff, a&0xfff, b>>52, b&(1<<48-1))
}
