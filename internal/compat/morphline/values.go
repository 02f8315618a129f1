package morphline

import (
	"crypto/rand"
	"encoding/hex"
	"net"
	"os"
	"slices"
	"time"

	"sluice/record"
)

func setValues(p *params, next command) command { return assign(p, next, true, false) }

func addValues(p *params, next command) command { return assign(p, next, false, false) }

func addValuesIfAbsent(p *params, next command) command { return assign(p, next, false, true) }

func assign(p *params, next command, clears, distinct bool) command {
	list := p.assignments()
	for _, a := range list {
		if clears && slices.Contains(a.pieces, a.field) && a.reads(a.field) {
			p.warn(a.field, "%s is cleared before @{%[1]s} is read, as in Kite, and so ends up with no value", a.field)
		}
	}
	return func(x *run, r *row) error {
		for i := range list {
			a := &list[i]
			if clears {
				r.remove(a.field)
			}
			values, err := a.values(x, r)
			if err != nil {
				return p.exception(err)
			}
			for _, v := range values {
				if !distinct || !slices.ContainsFunc(r.cells, func(f record.Field) bool { return f.Name == a.field && same(f.Value, v) }) {
					r.add(a.field, v)
				}
			}
		}
		return next(x, r)
	}
}

func equals(p *params, next command) command {
	return compare(p, next, "is not equal to", func(have, want []record.Value) bool { return slices.EqualFunc(have, want, same) })
}

func contains(p *params, next command) command {
	return compare(p, next, "holds none of", func(have, want []record.Value) bool {
		return slices.ContainsFunc(have, func(v record.Value) bool { return holds(want, v) })
	})
}

func compare(p *params, next command, verb string, test func(have, want []record.Value) bool) command {
	list := p.assignments()
	failures := make([]error, len(list))
	for i, a := range list {
		failures[i] = p.failure("the field %s %s the values given", a.field, verb)
	}
	return func(x *run, r *row) error {
		for i := range list {
			want, err := list[i].values(x, r)
			if err != nil {
				return p.exception(err)
			}
			if !test(r.values(list[i].field, x.arena), want) {
				return failures[i]
			}
		}
		return next(x, r)
	}
}

// generate makes a command that gives a field one value.
func generate(p *params, next command, field string, value func(*run) record.Value) command {
	field, preserves := p.text("field", field), p.flag("preserveExisting", true)
	return func(x *run, r *row) error {
		if _, exists := r.first(field); !exists || !preserves {
			r.set(field, value(x))
		}
		return next(x, r)
	}
}

func generateUUID(p *params, next command) command {
	prefix := p.text("prefix", "")
	p.choice("type", "secure", "nonSecure") // a secure one serves for both
	return generate(p, next, "id", func(x *run) record.Value {
		var id [16]byte
		_, _ = rand.Read(id[:]) // it never fails
		id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
		text := hex.AppendEncode(append(x.arena.Buffer(), prefix...), id[:4])
		for _, group := range [...][2]int{{4, 6}, {6, 8}, {8, 10}, {10, 16}} {
			text = hex.AppendEncode(append(text, '-'), id[group[0]:group[1]])
		}
		return record.Text(x.arena.Seal(text))
	})
}

func addCurrentTime(p *params, next command) command {
	return generate(p, next, "timestamp", func(*run) record.Value { return record.Int(time.Now().UnixMilli()) })
}

func addLocalHost(p *params, next command) command {
	host, err := os.Hostname()
	if p.flag("useIP", true) {
		host, err = localAddress()
	}
	if err != nil {
		p.fail("useIP", "cannot tell what this host is called: %v", err)
	}
	return generate(p, next, "host", func(*run) record.Value { return record.Text(host) })
}

// localAddress asks the interfaces and not DNS, since a load touches no network.
func localAddress() (string, error) {
	addresses, err := net.InterfaceAddrs()
	for _, a := range addresses {
		if network, ok := a.(*net.IPNet); ok && network.IP.IsGlobalUnicast() && network.IP.To4() != nil {
			return network.IP.String(), nil
		}
	}
	return "127.0.0.1", err
}
