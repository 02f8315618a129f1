package flume

import (
	"cmp"
	"regexp"

	"sluice/internal/jvm"
)

// unknownOffset is an offset that a native config takes, and that Java takes for GMT.
var unknownOffset = regexp.MustCompile(`^(?:UTC?)?([+-][\d:]+)$`)

// zone is the zone of times that name none.
func (t *translation) zone() string {
	return t.javaZone(setting{text: cmp.Or(t.Properties["user.timezone"], "Local"), line: 1}).text
}

// javaZone returns the native name of the zone that Java finds under an id.
func (t *translation) javaZone(id setting) setting {
	if match := unknownOffset.FindStringSubmatch(id.text); match != nil {
		t.warn(id.line, "the time zone %s is taken for GMT, as in Flume; for that offset write GMT%s", id.text, match[1])
		return id.with("UTC")
	}
	return id.with(jvm.Zone(id.text))
}
