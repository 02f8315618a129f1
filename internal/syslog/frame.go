package syslog

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
)

// Splitter cuts one stream into messages. Each frame may be of either kind in
// RFC 6587: a length, a space and that many bytes, or a line.
type Splitter struct {
	Max int // the longest message

	counted bool // the last frame was
	long    bool // the position is inside a line that is too long
	scanned int  // this much of the unfinished line has no end in it
}

// Ending says what follows the bytes at hand.
type Ending int

const (
	More   Ending = iota // more bytes may
	Closed               // the sender has closed the connection, which ends a line
	Broken               // nothing, and the sender may have had more to say
)

var errCutOff = errors.New("the connection ended in the middle of this message")

// Split passes each whole message of data to found, with an error if it is only
// a piece of one. What it has not consumed must be given again, with what
// follows. After an error all is consumed, and the stream cannot be read on.
func (s *Splitter) Split(data []byte, ending Ending, found func(message []byte, err error)) (consumed int, err error) {
	for consumed < len(data) {
		rest, n := data[consumed:], 0
		if digits := s.countedBy(rest); digits == 0 {
			n = s.line(rest, ending, found)
		} else if n, err = s.frame(rest, digits, ending, found); err != nil {
			return len(data), err
		}
		if n == 0 {
			break
		}
		consumed += n
	}
	return consumed, nil
}

const maxDigits = 40

// countedBy returns how many digits of length the frame starts with: none for a
// line, and none while it is too early to tell. A line may start with a number
// too, so it takes a priority after that, or a counted frame before it.
func (s *Splitter) countedBy(data []byte) int {
	n := 0
	for n < len(data) && n < maxDigits && isDigit(data[n]) {
		n++
	}
	if n > 0 && !s.long && n+1 < len(data) && data[n] == ' ' && (s.counted || data[n+1] == '<') {
		return n
	}
	return 0
}

func (s *Splitter) frame(data []byte, digits int, ending Ending, found func([]byte, error)) (int, error) {
	s.counted, s.scanned = true, 0
	length, err := strconv.Atoi(string(data[:digits]))
	body := data[digits+1:]
	switch {
	case err != nil || length > s.Max:
		err = fmt.Errorf("a frame claims %s bytes, and max_record is %d", data[:digits], s.Max)
		found(data, err)
		return len(data), err
	case length <= len(body):
		if length > 0 {
			found(TrimEnd(body[:length]), nil)
		}
		return digits + 1 + length, nil
	case ending != More:
		found(body, errCutOff)
		return len(data), nil
	}
	return 0, nil
}

func (s *Splitter) line(data []byte, ending Ending, found func([]byte, error)) int {
	var err error
	size := s.scanned + bytes.IndexByte(data[s.scanned:], '\n') + 1
	ended := size > s.scanned
	if !ended {
		if size = len(data); ending == More && size <= s.Max+1 { // a CR may be the start of its end
			s.scanned = size
			return 0
		} else if ending == Broken {
			err = errCutOff
		}
	}
	line := TrimEnd(data[:size])
	cut := len(line) > s.Max || !ended && ending == More
	if cut {
		line, size = data[:s.Max], s.Max
	}
	if cut || s.long {
		err = fmt.Errorf("this is a piece of a message that is longer than max_record (%d bytes)", s.Max)
	}
	// Some senders put a newline after each counted frame.
	if s.scanned, s.long = 0, cut; len(line) > 0 {
		s.counted = false
		found(line, err)
	}
	return size
}

// TrimEnd removes what senders put after a message: a line end, a NUL, or both.
func TrimEnd(message []byte) []byte {
	n := len(message)
	if n > 0 && message[n-1] == 0 {
		n--
	}
	if n > 0 && message[n-1] == '\n' {
		if n--; n > 0 && message[n-1] == '\r' {
			n--
		}
	}
	return message[:n]
}
