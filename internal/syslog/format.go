package syslog

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"sluice/record"
)

// The lengths that RFC 5424 allows.
const (
	maxHostname = 255
	maxApp      = 48
	maxProcID   = 128
	maxName     = 32
)

// Append5424 appends m, which has a priority and a time. Whatever its parts
// hold, each stays in its own place in the header.
func (m *Message) Append5424(dst []byte, arena *record.Arena) []byte {
	dst = m.Time.AppendFormat(append(m.appendPriority(dst), "1 "...), "2006-01-02T15:04:05.999999Z07:00")
	dst = appendWord(append(dst, ' '), m.Hostname, maxHostname, "")
	dst = appendWord(append(dst, ' '), m.App, maxApp, "")
	dst = appendWord(append(dst, ' '), m.ProcID, maxProcID, "")
	dst = appendWord(append(dst, ' '), m.MsgID, maxName, "")
	dst = appendData(append(dst, ' '), m.Data, arena)
	return append(append(dst, ' '), m.Text...)
}

// Append3164 is Append5424 for the older format, which has no place for a message id or structured data.
func (m *Message) Append3164(dst []byte) []byte {
	dst = m.Time.AppendFormat(m.appendPriority(dst), time.Stamp)
	dst = appendWord(append(dst, ' '), cmp.Or(m.Hostname, "unknown"), maxHostname, "[]:")
	dst = appendWord(append(dst, ' '), m.App, maxApp, "[]:")
	if m.ProcID != "" {
		dst = append(appendWord(append(dst, '['), m.ProcID, maxProcID, "[]:"), ']')
	}
	return append(append(dst, ": "...), m.Text...)
}

func (m *Message) appendPriority(dst []byte) []byte {
	return append(strconv.AppendInt(append(dst, '<'), int64(m.Priority), 10), '>')
}

// appendWord appends word as printable ASCII, with _ for each other byte and each that is reserved.
func appendWord(dst []byte, word string, limit int, reserved string) []byte {
	if word == "" {
		return append(dst, '-')
	}
	for i := range min(len(word), limit) {
		c := word[i]
		if c <= ' ' || c > '~' || reserved != "" && strings.IndexByte(reserved, c) >= 0 {
			c = '_'
		}
		dst = append(dst, c)
	}
	return dst
}

// AppendCounted appends a message as an octet-counted frame.
func AppendCounted(dst []byte, message string) []byte {
	return append(append(strconv.AppendInt(dst, int64(len(message)), 10), ' '), message...)
}

// AppendLine appends a message as a frame that ends with a newline. The bytes
// that some receiver takes for a frame's end are escaped as rsyslog does it.
func AppendLine(dst []byte, message string) []byte {
	if strings.IndexByte(message, '\n') < 0 && strings.IndexByte(message, '\r') < 0 && strings.IndexByte(message, 0) < 0 {
		return append(append(dst, message...), '\n')
	}
	for i := range len(message) {
		if c := message[i]; c == '\n' || c == '\r' || c == 0 {
			dst = append(dst, '#', '0', '0'+c>>3, '0'+c&7)
		} else {
			dst = append(dst, c)
		}
	}
	return append(dst, '\n')
}
