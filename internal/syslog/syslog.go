// Package syslog reads and writes the messages of RFC 5424 and RFC 3164, and
// the lines that syslog daemons put in files. It is written here because the
// library, which is its test oracle, allocates for every part of every message.
package syslog

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/record"
)

// Message is one message. Its strings point into the text that it was read
// from, or into an arena. A part that is absent is empty.
type Message struct {
	Priority int // 8 × facility + severity, or -1
	Time     time.Time
	Hostname string
	App      string
	ProcID   string
	MsgID    string
	Data     []record.Field // structured data: a map of parameters for each id
	Text     string
}

// Facilities and Severities are the usual names, by number.
var (
	Facilities = []string{
		"kern", "user", "mail", "daemon", "auth", "syslog", "lpr", "news", "uucp", "cron", "authpriv", "ftp",
		"ntp", "audit", "console", "clock", "local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7",
	}
	Severities = []string{"emerg", "alert", "crit", "err", "warning", "notice", "info", "debug"}
)

// levels are what logging libraries call the severities.
var levels = []struct {
	name     string
	severity int
}{{"emergency", 0}, {"panic", 0}, {"critical", 2}, {"fatal", 2}, {"error", 3}, {"severe", 3}, {"warn", 4}, {"trace", 7}}

// Facility returns the facility with this name or number, or -1.
func Facility(name string) int { return lookUp(Facilities, name) }

// Severity returns the severity with this name or number, or -1.
func Severity(name string) int {
	for _, level := range levels {
		if len(name) == len(level.name) && strings.EqualFold(name, level.name) {
			return level.severity
		}
	}
	return lookUp(Severities, name)
}

func lookUp(names []string, name string) int {
	if name == "" || !isDigit(name[0]) {
		return slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
	}
	if n, err := strconv.Atoi(name); err == nil && n < len(names) {
		return n
	}
	return -1
}

// The names of a message's parts as fields.
const (
	FieldPriority  = "priority"
	FieldFacility  = "facility"
	FieldSeverity  = "severity"
	FieldTimestamp = "timestamp"
	FieldHostname  = "hostname"
	FieldApp       = "appname"
	FieldProcID    = "procid"
	FieldMsgID     = "msgid"
	FieldData      = "structured_data"
)

// FieldNames lists all that Fields may return, in order.
var FieldNames = []string{
	FieldPriority, FieldFacility, FieldSeverity, FieldTimestamp, FieldHostname, FieldApp, FieldProcID, FieldMsgID, FieldData, record.Message,
}

// Fields returns the parts that m has.
func (m *Message) Fields(arena *record.Arena) []record.Field {
	fields := arena.Fields(len(FieldNames))
	add := func(present bool, name string, v record.Value) {
		if present {
			fields = append(fields, record.Field{Name: name, Value: v})
		}
	}
	if m.Priority >= 0 {
		add(true, FieldPriority, record.Int(int64(m.Priority)))
		add(true, FieldFacility, record.Text(Facilities[m.Priority/8]))
		add(true, FieldSeverity, record.Text(Severities[m.Priority%8]))
	}
	add(!m.Time.IsZero(), FieldTimestamp, record.Time(m.Time))
	add(m.Hostname != "", FieldHostname, record.Text(m.Hostname))
	add(m.App != "", FieldApp, record.Text(m.App))
	add(m.ProcID != "", FieldProcID, record.Text(m.ProcID))
	add(m.MsgID != "", FieldMsgID, record.Text(m.MsgID))
	add(len(m.Data) > 0, FieldData, record.Map(m.Data))
	add(true, record.Message, record.Text(m.Text))
	return fields
}

// CutPriority returns the priority that text starts with, or -1, and the rest.
func CutPriority(text string) (int, string) {
	if text == "" || text[0] != '<' {
		return -1, text
	}
	priority, i := 0, 1
	for ; i < len(text) && i <= 3 && isDigit(text[i]); i++ {
		priority = 10*priority + int(text[i]-'0')
	}
	if i == 1 || i == len(text) || text[i] != '>' || priority >= 8*len(Facilities) {
		return -1, text
	}
	return priority, text[i+1:]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
