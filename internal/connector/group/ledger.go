package group

import (
	"encoding/binary"
	"hash/crc32"
	"log/slog"
	"slices"
	"strings"
	"time"

	"sluice/component"
)

// settledNote lists the chunks that are delivered while an earlier one is not.
// It is stored in one commit with the member's own notes, so a member that is
// exactly once alone is so in a group too. No member's notes start like this.
const settledNote = "_settled"

// stamp is a chunk's mark and checksum. A mark alone could mean another chunk once a backlog has been moved.
type stamp [12]byte

func stampOf(c *component.Chunk) (s stamp) {
	binary.BigEndian.PutUint64(s[:], uint64(c.Mark))
	binary.BigEndian.PutUint32(s[8:], crc32.ChecksumIEEE(c.Data))
	return s
}

func (s stamp) mark() component.Mark { return component.Mark(binary.BigEndian.Uint64(s[:])) }

func readSettled(notes component.Notes) map[stamp]bool {
	settled := map[stamp]bool{}
	for data := notes[settledNote]; len(data) >= len(stamp{}); data = data[len(stamp{}):] {
		settled[stamp(data)] = true
	}
	return settled
}

// store commits changes, and that the parcels in delivered are done.
func (w *writer) store(delivered []*parcel, changes component.Notes) error {
	for _, p := range delivered {
		p.done = true
	}
	var through component.Mark
	n := 0
	for ; n < len(w.parcels) && w.parcels[n].done; n++ {
		p := w.parcels[n]
		for _, r := range p.rejects {
			w.ledger.Reject(&p.Chunk, r.index, r.err)
		}
		through, p.rejects = p.Mark, nil
	}
	var settled []byte
	for _, p := range w.parcels[n:] {
		// Dead letters are stored only when the ledger passes them. Until then a replay must find them again.
		if p.done && len(p.rejects) == 0 {
			settled = append(settled, p.stamp[:]...)
		}
	}
	for s := range w.settled {
		if s.mark() > through {
			settled = append(settled, s[:]...)
		}
	}
	if settled != nil || w.ledger.Notes()[settledNote] != nil {
		changes[settledNote] = settled
	}
	if err := w.ledger.Delivered(through, changes); err != nil {
		w.broken = err
		return err
	}
	for _, p := range w.parcels[:n] {
		for _, l := range w.links {
			delete(l.marks, p.Mark)
		}
	}
	w.parcels = slices.Delete(w.parcels, 0, n)
	return nil
}

// ledger is a member's part of the group's ledger.
type ledger struct{ link *link }

func (l ledger) Log() *slog.Logger { return l.link.group.ledger.Log().With("member", l.link.name) }

func (l ledger) Notes() component.Notes {
	own := component.Notes{}
	for key, value := range l.link.group.ledger.Notes() {
		if key, ok := strings.CutPrefix(key, l.link.name+"/"); ok {
			own[key] = value
		}
	}
	return own
}

func (l ledger) qualify(changes component.Notes) component.Notes {
	all := component.Notes{}
	for key, value := range changes {
		all[l.link.name+"/"+key] = value
	}
	return all
}

func (l ledger) Note(changes component.Notes) error {
	w := l.link.group
	if w.broken == nil {
		w.broken = w.ledger.Note(l.qualify(changes))
	}
	return w.broken
}

func (l ledger) Delivered(through component.Mark, changes component.Notes) error {
	w := l.link.group
	if w.broken != nil {
		return w.broken
	}
	var delivered []*parcel
	for _, p := range w.parcels {
		if p.holder == l.link && !p.done && p.mark <= through {
			delivered = append(delivered, p)
		}
	}
	if len(delivered) == 0 {
		return l.Note(changes)
	}
	if l.link.backoff > 0 {
		l.Log().Info("the member works again")
	}
	l.link.backoff, l.link.resting = 0, time.Time{}
	return w.store(delivered, l.qualify(changes))
}

func (l ledger) Reject(c *component.Chunk, index int, err error) {
	for _, p := range l.link.group.parcels {
		if p.holder == l.link && p.mark == c.Mark {
			p.rejects = append(p.rejects, reject{index, l.link.blame(err)})
		}
	}
}
