package solr

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"sluice/component"
	"sluice/record"
)

// keysPerPage is the size of a page that only identifies its documents.
const keysPerPage = 5000

// poller is one run of the source.
//
// Documents do not become visible in the order of their ranks: each shard
// commits when it likes. So a rank is settled only once the collection has a
// document that is LookBack newer, and is looked at again before it is.
type poller struct {
	searcher
	*window
	in       component.Intake
	identity []byte // of the document last identified
	warned   bool
}

func (p *poller) poll(ctx context.Context) error {
	if p.order == "" {
		if err := p.begin(ctx); err != nil || p.order == "" {
			return err
		}
	}
	top, err := p.top(ctx, p.Floor)
	if err != nil || top == lowest {
		return err
	}
	// Our clock keeps one document with a date in the future from settling the present.
	present := p.order.time(min(top, p.order.rank(time.Now())))
	settled := p.order.rank(present.Add(-cmp.Or(p.LookBack, p.order.defaultLookBack())))
	from, err := p.firstUnseen(ctx, settled)
	if err != nil || from > top {
		return err
	}
	fields := p.Fields
	if len(fields) == 0 {
		fields = []string{"*"}
	}
	return p.walk(ctx, from, top, fields, p.PageSize, func(documents []record.Value) (bool, error) {
		return true, p.emit(ctx, documents, settled)
	})
}

// begin settles the order, and at the very first start the floor.
func (p *poller) begin(ctx context.Context) (err error) {
	if p.order = p.Order; p.order == "" {
		if p.order, err = p.chooseOrder(ctx); err != nil || p.order == "" && p.started {
			return err
		}
	}
	switch p.Order = p.order; {
	case p.order == "":
	case p.order != versionField && p.order != order(p.DateField):
		return fmt.Errorf("the stored position is a value of %s; set date_field to that again, or start afresh with `sluice state drop`", p.order)
	case p.Start == "end" && !p.started:
		top, err := p.top(ctx, lowest)
		if err != nil {
			return err
		} else if top != lowest {
			p.raise(min(top+1, p.order.rank(time.Now())))
		}
	case !p.since.IsZero() && p.DateField == "":
		p.raise(p.order.rank(p.since))
	}
	if p.order != "" && p.order != versionField {
		p.in.Log().Warn("the collection cannot be sorted by _version_, so a document is missed if it has no date, or is indexed later than look_back after it",
			"date_field", p.DateField, "look_back", cmp.Or(p.LookBack, p.order.defaultLookBack()))
	}
	return p.in.Emit(ctx, nil, p.commit())
}

// firstUnseen returns the rank to read from: that of the first document that
// turned up late, or else the one after the newest.
func (p *poller) firstUnseen(ctx context.Context, settled int64) (int64, error) {
	if p.Newest < p.Floor {
		return p.Floor, nil
	}
	to := p.Newest
	if len(p.seen) > keysPerPage && !p.in.Once() {
		// Listing a large window at each poll is dear, and a count shows that it has grown.
		// A deletion can hide that, so the ranks that are about to settle are listed anyway.
		found, err := p.count(ctx, p.Floor, to)
		if err != nil {
			return 0, err
		} else if found <= len(p.seen) {
			to = max(p.Floor, min(to, settled))
		}
	}
	first := p.Newest + 1
	err := p.walk(ctx, p.Floor, to, nil, keysPerPage, func(documents []record.Value) (bool, error) {
		for _, document := range documents {
			if s, err := p.identify(document); err != nil || !p.has(s) {
				first = s.Rank
				return false, err
			}
		}
		return true, nil
	})
	return first, err
}

// identify tells documents apart by key and date or, for want of a date, by key and version.
func (p *poller) identify(document record.Value) (sighting, error) {
	rank, err := p.order.rankOf(document)
	key := document.Member(p.keyName)
	if key.IsNull() {
		return sighting{}, fmt.Errorf("a document has no %s; the unique key must be stored", p.keyName)
	}
	edition := document.Member(cmp.Or(p.DateField, versionField))
	p.identity = edition.AppendText(append(key.AppendText(p.identity[:0]), '/'))
	sum := sha256.Sum256(p.identity)
	return sighting{rank, binary.LittleEndian.Uint64(sum[:])}, err
}

// emit hands over the new documents of a page, with the window that follows from it.
func (p *poller) emit(ctx context.Context, documents []record.Value, settled int64) error {
	b, reached := p.in.Batch(), lowest
	b.Time = time.Now()
	var fresh []sighting
	for _, document := range documents {
		s, err := p.identify(document)
		if err != nil {
			b.Reset()
			return cmp.Or(p.in.Emit(ctx, b, nil), err)
		}
		if reached = s.Rank; p.has(s) {
			continue
		}
		fresh = append(fresh, s)
		if _, rewritten := p.seen[s.Hash]; !rewritten {
			p.addRecord(b, document.Map())
		}
	}
	p.remember(fresh)
	// The next page may have more of the rank that this one reached.
	p.raise(min(settled, reached))
	if p.shrink(p.maxSeen, reached) && !p.warned {
		p.warned = true
		p.in.Log().Warn("look_back holds more documents than are remembered, so late ones are looked for over less time",
			"documents", p.maxSeen, "time", p.order.time(reached).Sub(p.order.time(p.Floor)))
	}
	return p.in.Emit(ctx, b, p.commit())
}

// addRecord adds the document that was identified last.
func (p *poller) addRecord(b *record.Batch, fields []record.Field) {
	fields = slices.DeleteFunc(fields, func(f record.Field) bool {
		ours := f.Name == p.keyName || f.Name == p.DateField || f.Name == versionField
		return ours && !p.wants(f.Name)
	})
	start := len(b.Data)
	if p.Format == "xml" {
		b.Data = appendXML(b.Data, fields)
	} else {
		b.Data = record.Map(fields).AppendJSON(b.Data)
	}
	b.Add(start, len(b.Data))
	// A hash, because the mask step leaves ids alone and a key may be personal.
	id := sha256.Sum256(append([]byte(p.name+"/"), p.identity...))
	b.Describe(record.Detail{Attributes: []record.Attribute{{Name: component.IDAttribute, Value: hex.EncodeToString(id[:16])}}})
}
