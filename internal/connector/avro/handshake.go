package avro

import (
	"crypto/md5"
	"encoding/json"
	"errors"
	"fmt"

	"sluice/internal/flumeevent"
)

// protocol is Flume's, without its documentation.
const protocol = `{"protocol":"AvroSourceProtocol","namespace":"org.apache.flume.source.avro","types":[` +
	`{"type":"enum","name":"Status","symbols":["OK","FAILED","UNKNOWN"]},` +
	`{"type":"record","name":"AvroFlumeEvent","fields":[{"name":"headers","type":{"type":"map","values":"string"}},{"name":"body","type":"bytes"}]}],` +
	`"messages":{"append":{"request":[{"name":"event","type":"AvroFlumeEvent"}],"response":"Status"},` +
	`"appendBatch":{"request":[{"name":"events","type":{"type":"array","items":"AvroFlumeEvent"}}],"response":"Status"}}}`

// A handshake names a protocol by the MD5 of its text. Flume's own text has documentation in it.
const flumeHash = "\x86\xaa\xda\xe2\xc4\x54\x74\xc0\xfe\x93\xff\xd0\xf2\x35\x0a\x65"

var ownHash = md5.Sum([]byte(protocol))

func known(hash []byte) bool { return string(hash) == flumeHash || string(hash) == string(ownHash[:]) }

// How much of a client's handshake the server knew.
const (
	matchBoth = iota
	matchClient
	matchNone
)

// metaKey is the entry of Avro's metadata in which two Sluices talk. In a
// client's handshake it is empty, in the answer it is the largest request that
// the server takes, and in a call it is a stamp. Flume ignores it.
const metaKey = "sluice.1"

// readMeta returns the value of metaKey in a map of metadata, or nil.
func readMeta(d *flumeevent.Decoder) (value []byte) {
	for range d.Items {
		if key, v := d.Bytes(), d.Bytes(); string(key) == metaKey {
			value = v
		}
	}
	return value
}

func appendMeta(dst, value []byte) []byte {
	if value != nil {
		dst = flumeevent.AppendBytes(flumeevent.AppendBytes(flumeevent.AppendLong(dst, 1), metaKey), value)
	}
	return append(dst, 0)
}

// The branches of a union of null and a value, as they are encoded.
const absent, present = 0, 2

func isPresent(d *flumeevent.Decoder) bool {
	branch := d.Long()
	if branch != 0 && branch != 1 {
		d.Fail(errNotRPC)
	}
	return branch == 1
}

// appendGreeting appends a client's handshake, and the call with no name that
// asks for nothing else. With the text in it, any server can answer at once.
func appendGreeting(dst []byte) []byte {
	dst = flumeevent.AppendBytes(append(append(dst, ownHash[:]...), present), protocol)
	dst = appendMeta(append(append(dst, flumeHash...), present), []byte{})
	return flumeevent.AppendBytes(appendMeta(dst, nil), "")
}

// readWelcome reads the answer to a greeting. It returns the largest request that a Sluice takes, or 0 for Flume.
func readWelcome(data []byte) (limit int, err error) {
	d := &flumeevent.Decoder{Rest: data}
	match := d.Long()
	if isPresent(d) {
		err = checkProtocol(d.Bytes())
	}
	if isPresent(d) {
		d.Fixed(md5.Size)
	}
	if isPresent(d) {
		limit = int((&flumeevent.Decoder{Rest: readMeta(d)}).Long())
	}
	if d.Err != nil || match != matchBoth && match != matchClient || limit != 0 && limit < minRequest {
		return 0, errNotRPC
	}
	return limit, err
}

// welcome reads a client's handshake and appends the answer. Unless it is
// accepted, the call that follows is not run, and the client tries again with its protocol's text.
func welcome(dst []byte, d *flumeevent.Decoder, limit int) (_ []byte, accepted bool) {
	accepted = known(d.Fixed(md5.Size))
	if isPresent(d) {
		if err := checkProtocol(d.Bytes()); err != nil {
			d.Fail(err)
		}
		accepted = true
	}
	match := matchBoth
	if !known(d.Fixed(md5.Size)) {
		match = matchClient
	}
	if !accepted {
		match = matchNone
	}
	if dst = flumeevent.AppendLong(dst, match); match == matchBoth {
		dst = append(dst, absent, absent)
	} else {
		dst = append(append(flumeevent.AppendBytes(append(dst, present), protocol), present), ownHash[:]...)
	}
	if isPresent(d) && readMeta(d) != nil {
		return appendMeta(append(dst, present), flumeevent.AppendLong(nil, limit)), accepted
	}
	return append(dst, absent), accepted
}

// checkProtocol accepts a text whose events are laid out as ours are.
func checkProtocol(text []byte) error {
	var p struct {
		Protocol string
		Types    []struct {
			Name   string
			Fields []struct{ Name string }
		}
	}
	if len(text) > 64<<10 || json.Unmarshal(text, &p) != nil {
		return errors.New("the peer's Avro protocol cannot be read")
	}
	for _, t := range p.Types {
		if t.Name == "AvroFlumeEvent" && len(t.Fields) == 2 && t.Fields[0].Name == "headers" && t.Fields[1].Name == "body" {
			return nil
		}
	}
	return fmt.Errorf("the peer's Avro protocol is %.80q, not Flume's", p.Protocol)
}
