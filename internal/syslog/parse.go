package syslog

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"sluice/internal/timefmt"
	"sluice/record"
)

var (
	errNotSyslog = errors.New("a syslog message starts with a priority such as <13>, or a time such as Oct 11 22:14:15 or 2026-10-11T22:14:15Z")
	errHeader    = errors.New("the RFC 5424 header is cut off: it has a time, a host, an application, a process, a message id and structured data, each of which may be -")
)

// The time of RFC 3164, with the year and the fraction that some devices add.
var bsdTime, _ = timefmt.Java("MMM d[ yyyy] HH:mm:ss[.S]") // the pattern is valid

// Parse reads a message in either format. What its time leaves out comes from d.
func Parse(text string, d timefmt.Defaults, arena *record.Arena) (m Message, err error) {
	m.Priority, text = CutPriority(text)
	if rest, ok := strings.CutPrefix(text, "1 "); ok && (strings.HasPrefix(rest, "- ") || startsWithDate(rest)) {
		err = m.parse5424(rest, d, arena)
	} else {
		err = m.parse3164(text, d)
	}
	return m, err
}

func startsWithDate(s string) bool {
	return len(s) > 10 && isDigit(s[0]) && s[4] == '-' && s[7] == '-'
}

func (m *Message) parse5424(s string, d timefmt.Defaults, arena *record.Arena) (err error) {
	var parts [5]string
	for i := range parts {
		space := strings.IndexByte(s, ' ')
		if space < 0 {
			return errHeader
		}
		if s[:space] != "-" {
			parts[i] = s[:space]
		}
		s = s[space+1:]
	}
	m.Hostname, m.App, m.ProcID, m.MsgID = parts[1], parts[2], parts[3], parts[4]
	if parts[0] != "" {
		if m.Time, err = timefmt.ISO8601(parts[0], d); err != nil {
			return badTime(parts[0], err)
		}
	}
	if s == "-" || strings.HasPrefix(s, "- ") {
		s = s[1:]
	} else if m.Data, s, err = parseData(s, arena); err != nil {
		return err
	}
	m.Text = strings.TrimPrefix(strings.TrimPrefix(s, " "), "\ufeff")
	return nil
}

func badTime(text string, err error) error {
	return fmt.Errorf("cannot read %.60q as a time: %w", text, err)
}

// parse3164 is lenient, as that RFC is: after a priority, whatever is no header is the text.
func (m *Message) parse3164(s string, d timefmt.Defaults) (err error) {
	if m.Priority >= 0 {
		s = strings.TrimPrefix(s, " ")
	}
	stamp, t, err := readTime(s, d)
	switch {
	case err == nil:
		m.Time, s = t, strings.TrimLeft(strings.TrimPrefix(s[len(stamp):], ":"), " ")
		// A message from the local socket has no host, and goes on with its tag.
		if word, rest, _ := strings.Cut(s, " "); !isTag(word) {
			m.Hostname, s = word, rest
		}
	case !errors.Is(err, timefmt.ErrMismatch):
		return badTime(stamp, err)
	case m.Priority < 0:
		return errNotSyslog
	}
	m.Text = s
	if word, rest, _ := strings.Cut(s, " "); isTag(word) {
		m.App, m.Text = strings.TrimSuffix(word, ":"), rest
		if open := strings.LastIndexByte(m.App, '['); open >= 0 && strings.HasSuffix(m.App, "]") {
			m.App, m.ProcID = m.App[:open], m.App[open+1:len(m.App)-1]
		}
	}
	return nil
}

// isTag reports whether word is like app:, app[12]: or app[12].
func isTag(word string) bool {
	last := len(word) - 1
	return last > 0 && word[0] != '[' &&
		(word[last] == ':' && word[last-1] != ':' || word[last] == ']' && isDigit(word[last-1]) && strings.Contains(word, "["))
}

// readTime reads the time that s starts with, and returns its text too.
func readTime(s string, d timefmt.Defaults) (string, time.Time, error) {
	// Either kind ends with the word that holds the first colon.
	colon := strings.IndexByte(s[:min(len(s), len("Oct  1 2026 22:"))], ':')
	if colon < 0 {
		return "", time.Time{}, timefmt.ErrMismatch
	}
	if space := strings.IndexByte(s[colon:], ' '); space >= 0 {
		s = s[:colon+space]
	}
	s = strings.TrimSuffix(s, ":")
	if !startsWithDate(s) {
		t, err := bsdTime.Parse(s, d)
		return s, t, err
	}
	t, err := timefmt.ISO8601(s, d)
	return s, t, err
}
