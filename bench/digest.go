//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"

	"github.com/go-faster/jx"
)

// A digest stands for a bag of lines. Their order does not matter, as some tools do
// not keep it, but a line that is changed, missing or repeated does.
type digest struct {
	lines int
	sum   uint64
}

// A lineHash decides which lines count as the same.
type lineHash func(line []byte) (uint64, error)

var hashSeed = maphash.MakeSeed()

func (d *digest) add(line []byte, hash lineHash) error {
	h, err := hash(line)
	d.lines++
	d.sum += h
	return err
}

// times is the digest of n copies.
func (d digest) times(n int) digest { return digest{d.lines * n, d.sum * uint64(n)} }

// check returns an error unless the file holds just the lines that d stands for.
func (d digest) check(path string, hash lineHash) error {
	var got digest
	err := eachLine(path, func(line []byte) error { return got.add(line, hash) })
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist): // a flow that keeps nothing need make no file
		return err
	case got.lines != d.lines:
		return fmt.Errorf("%s has %d lines, want %d", path, got.lines, d.lines)
	case got.sum != d.sum:
		return fmt.Errorf("%s has the right number of lines, but not the right content", path)
	}
	return nil
}

func hashText(line []byte) (uint64, error) { return maphash.Bytes(hashSeed, line), nil }

// hashJSON is blind to what encoders may differ in: spacing, escapes and the order of keys.
func hashJSON(line []byte) (uint64, error) {
	d := jx.GetDecoder()
	defer jx.PutDecoder(d)
	d.ResetBytes(line)
	h, err := hashValue(d)
	if err == nil && (!errors.Is(d.Skip(), io.EOF) || !bytes.HasSuffix(line, newline)) {
		err = errors.New("not one JSON value and a newline")
	}
	return h, err
}

func hashValue(d *jx.Decoder) (h uint64, err error) {
	var text []byte
	kind := d.Next()
	switch kind {
	case jx.Object:
		err = d.ObjBytes(func(d *jx.Decoder, key []byte) error {
			name := maphash.Bytes(hashSeed, key)
			value, err := hashValue(d)
			h += hashPair(name, value)
			return err
		})
	case jx.Array:
		err = d.Arr(func(d *jx.Decoder) error {
			value, err := hashValue(d)
			h = hashPair(h, value)
			return err
		})
	case jx.String:
		text, err = d.StrBytes()
		h = maphash.Bytes(hashSeed, text)
	default:
		text, err = d.Raw()
		h = maphash.Bytes(hashSeed, bytes.TrimSpace(text))
	}
	return hashPair(uint64(kind), h), err
}

func hashPair(a, b uint64) uint64 { return maphash.Comparable(hashSeed, [2]uint64{a, b}) }
