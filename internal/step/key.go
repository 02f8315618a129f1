package step

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"

	"sluice/component"
	"sluice/internal/keyed"
	"sluice/internal/stored"
	"sluice/record"
)

// keyFields is the fields by which a step tells records apart.
type keyFields []*component.Ref

func buildKey(names []string, scope *component.Scope) (keyFields, error) {
	key, errs := make(keyFields, len(names)), make([]error, len(names))
	for i, name := range names {
		ref, err := scope.Ref(name)
		key[i], errs[i] = ref, component.InOption(err, "key", i)
	}
	return key, errors.Join(errs...)
}

// of returns the digest of r's key, and whether r has any of its fields. Values
// count as text, so 7 and "7" are one key. Digests are stored, and decide what a
// sample holds, so they must be the same on every machine and in every release.
func (k keyFields) of(r *record.Record, arena *record.Arena) (key keyed.Key, found bool) {
	text := arena.Buffer()
	for _, ref := range k {
		v, start := ref.Get(r), len(text)
		text = v.AppendText(text)
		size := len(text) - start // after the text, it keeps "ab","c" apart from "a","bc"
		if !v.IsNull() {
			size, found = size+1, true
		}
		text = binary.LittleEndian.AppendUint32(text, uint32(size))
	}
	return digestKey(text, arena), found
}

// wholeKey is the digest of all that r says.
func wholeKey(r *record.Record, arena *record.Arena) keyed.Key {
	if len(r.Fields) == 1 && r.Fields[0].Name == record.Message {
		return digestKey(r.Fields[0].Value.AppendText(arena.Buffer()), arena)
	}
	// Not JSON, which makes all bytes that are not UTF-8 look alike.
	return digestKey(stored.AppendValue(arena.Buffer(), record.Map(r.Fields)), arena)
}

// digestKey takes text that was appended to the arena's Buffer.
func digestKey(text []byte, arena *record.Arena) keyed.Key {
	arena.Seal(text) // or the arena would never grow to fit it
	sum := sha256.Sum256(text)
	return keyed.Key(sum[:])
}
