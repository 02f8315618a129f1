package step

import (
	"sync"

	"sluice/record"
)

// enriched returns r with more fields, which take over from those of the same names.
func enriched(r *record.Record, more []record.Field, arena *record.Arena) *record.Record {
	if len(more) == 0 {
		return r
	}
	fields := append(arena.Fields(len(r.Fields)+len(more)), r.Fields...)
	for _, f := range more {
		fields = record.Set(fields, f.Name, f.Value)
	}
	return arena.Derive(r, fields)
}

func prefixedNames(prefix string, names []string) []string {
	all := make([]string, len(names))
	for i, name := range names {
		all[i] = prefix + name
	}
	return all
}

// knownFields pairs names with values, leaving out nulls and empty texts.
func knownFields(names []string, values ...record.Value) []record.Field {
	fields := make([]record.Field, 0, len(values))
	for i, v := range values {
		if !v.IsNull() && (v.Kind() != record.KindText || v.Text() != "") {
			fields = append(fields, record.Field{Name: names[i], Value: v})
		}
	}
	return fields
}

const fieldCacheSize = 16 << 10 // of each generation

// fieldCache remembers the fields that were costly to work out for a key. When
// its recent generation is full, the one before is let go. So a hit changes
// nothing, and workers share a read lock. The zero value is ready.
type fieldCache[K comparable] struct {
	mu            sync.RWMutex
	recent, older map[K]cachedFields[K]
}

type cachedFields[K comparable] struct {
	key    K // the cache's own, where the caller's may be borrowed
	fields []record.Field
}

func (c *fieldCache[K]) get(key K) ([]record.Field, bool) {
	c.mu.RLock()
	entry, recent := c.recent[key]
	older := false
	if !recent {
		entry, older = c.older[key]
	}
	c.mu.RUnlock()
	if older {
		c.put(entry.key, entry.fields)
	}
	return entry.fields, recent || older
}

// put keeps key and fields, so neither may be borrowed.
func (c *fieldCache[K]) put(key K, fields []record.Field) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.recent == nil || len(c.recent) == fieldCacheSize {
		c.recent, c.older = map[K]cachedFields[K]{}, c.recent
	}
	c.recent[key] = cachedFields[K]{key, fields}
}
