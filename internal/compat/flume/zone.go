package flume

import (
	"cmp"
	"regexp"
)

// shortZones are Java's own ids, which the zone database does not have.
var shortZones = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires", "ART": "Africa/Cairo",
	"AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka", "CAT": "Africa/Harare",
	"CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai", "EAT": "Africa/Addis_Ababa",
	"ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo", //nolint:misspell // Java's id
	"MIT": "Pacific/Apia", "NET": "Asia/Yerevan", "NST": "Pacific/Auckland", "PLT": "Asia/Karachi",
	"PNT": "America/Phoenix", "PRT": "America/Puerto_Rico", "PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal",
	"VST": "Asia/Ho_Chi_Minh",
}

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
	return id.with(cmp.Or(shortZones[id.text], id.text))
}
