package step

import (
	"strconv"
	"strings"
	"testing"

	"sluice/component"
	"sluice/record"
)

func xpathTo(name, source string) *XPath {
	return &XPath{Fields: component.Pairs{{Key: name, Value: record.Text(source)}}}
}

func TestXPath(t *testing.T) {
	const doc = `<doc xmlns:p="u" id="7"><field name="a">1</field><!--c--><field name="b">2<i>3</i></field><p:x>4</p:x></doc>`
	for source, want := range map[string]string{
		`/doc/field[@name='b']`: "23", `//field[@name="b"]/text()`: "2", `//field`: "1", `//none`: "", `/doc/@*`: "7",
		`count(//field)`: "2", `//field[1] = 1`: "true", `//p:x`: "4", `//comment()`: "c", `//i/../@name`: "b",
		`//p:x/preceding-sibling::field`: "1", `//i | //field[1]`: "1", `//field[last()]/@name`: "b", `name(/*)`: "doc",
	} {
		expect(t, doc, `{"message":`+strconv.Quote(doc)+`,"v":"`+want+`"}`, xpathTo("v", source))
	}
	expect(t, `<a>x</a>`, `{"value":"x","v":"x"}`, XMLType.Options(), xpathTo("v", "/a"))
	expect(t, `<a>`, `failed: not valid XML: expected </a> at byte 4, but the text ends`, xpathTo("v", "/a"))
	if got := run(t, doc, xpathTo("v", "/doc[")); !strings.HasPrefix(got, "error: not valid XPath") {
		t.Error(got)
	}
}
