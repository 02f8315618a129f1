package step

import (
	"strings"

	"sluice/record"
)

// These make some parsing steps component.Parsers. One that reads some other
// field than the message has no say in how lines are cut.

func recordsIf(field, records string) string {
	if field == "" || field == record.Message {
		return records
	}
	return ""
}

func (*Mask) Records() string       { return "any" }
func (*Jolt) Records() string       { return "json" }
func (o *JSON) Records() string     { return recordsIf(o.Field, "json") }
func (o *JSONPath) Records() string { return recordsIf(o.Field, "json") }
func (o *XML) Records() string      { return recordsIf(o.Field, "xml") }
func (o *XPath) Records() string    { return recordsIf(o.Field, "xml") }

func (o *CSV) Records() string {
	if len(o.Columns) > 0 {
		return recordsIf(o.Field, "csv:"+strings.ReplaceAll(o.Separator, `\t`, "\t"))
	}
	return recordsIf(o.Field, "csv")
}
