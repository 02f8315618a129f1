package file

import (
	"hash/crc32"
	"slices"
)

const (
	window    = 1024 // bytes in one checksum
	firstMark = 4
)

// fingerprint is how far a stream is read, and enough of what was read to know
// it again in any file: a checksum of the bytes before Offset, and of those
// before 4, 8, 16 and so on. It covers only what is read, so a file that grows
// keeps it, and files that share a header part ways as soon as they differ.
type fingerprint struct {
	Offset int64    `json:"offset"`
	Marks  []uint32 `json:"marks,omitempty"`
	Tail   uint32   `json:"tail"`
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// readAt is content.readAt, or the same for bytes in memory.
type readAt func(p []byte, offset int64) (int, error)

func inMemory(data []byte, start int64) readAt {
	return func(p []byte, offset int64) (int, error) {
		return copy(p, data[min(offset-start, int64(len(data))):]), nil
	}
}

// sumBefore checksums the window that ends at end. It is not whole if the bytes stop short of that.
func sumBefore(read readAt, end int64) (sum uint32, whole bool, err error) {
	buf := make([]byte, min(end, window))
	n, err := read(buf, end-int64(len(buf)))
	return crc32.Checksum(buf, castagnoli), n == len(buf), err
}

// advance returns the fingerprint of the same stream at a later offset.
func (f fingerprint) advance(to int64, read readAt) (_ fingerprint, err error) {
	f.Offset, f.Marks = to, slices.Clip(f.Marks)
	for firstMark<<len(f.Marks) <= to {
		sum, _, err := sumBefore(read, firstMark<<len(f.Marks))
		if err != nil {
			return f, err
		}
		f.Marks = append(f.Marks, sum)
	}
	f.Tail, _, err = sumBefore(read, to)
	return f, err
}

// headOf returns the fingerprint of c's first window, or of as much as can be read.
func headOf(c *content) (fingerprint, error) {
	head := make([]byte, window)
	n, err := c.readAt(head, 0)
	f, _ := fingerprint{}.advance(int64(n), inMemory(head[:n], 0)) // memory cannot fail
	return f, err
}

// wholeOf returns the fingerprint of a stream that has read all of c.
func wholeOf(c *content) (fingerprint, error) {
	length, err := c.length()
	if err != nil {
		return fingerprint{}, err
	}
	return fingerprint{}.advance(length, c.readAt)
}

type verdict int

const (
	different verdict = iota
	shorter           // the same, as far as it goes
	same
)

// compare says whether some bytes begin with what the stream has read.
func (f fingerprint) compare(read readAt) (verdict, error) {
	for i, sum := range f.Marks {
		if v, err := compareSum(read, firstMark<<i, sum); v == shorter && i == 0 {
			return different, err // nothing speaks for it
		} else if v != same {
			return v, err
		}
	}
	v, err := compareSum(read, f.Offset, f.Tail)
	if v == shorter && len(f.Marks) == 0 {
		v = different
	}
	return v, err
}

// beginsLike reports whether the marks that both have agree. It reads nothing.
func (f fingerprint) beginsLike(other fingerprint) bool {
	n := min(len(f.Marks), len(other.Marks))
	return slices.Equal(f.Marks[:n], other.Marks[:n])
}

func compareSum(read readAt, end int64, want uint32) (verdict, error) {
	switch sum, whole, err := sumBefore(read, end); {
	case err != nil, whole && sum != want:
		return different, err
	case !whole:
		return shorter, nil
	default:
		return same, nil
	}
}
