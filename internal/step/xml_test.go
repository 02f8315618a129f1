package step

import (
	"strings"
	"testing"

	"sluice/component"
	"sluice/record"
)

const solrSchema = `{"type":"record","name":"doc","fields":[{"name":"field","type":{"type":"array","items":
	{"type":"record","name":"field","fields":[{"name":"name","type":"string"},{"name":"value","type":["null","string"]}]}}}]}`

func xmlWith(schema component.Document) *XML {
	return &XML{Input: Input{record.Message}, Typed: Typed{schema}, Content: "value"}
}

func TestXML(t *testing.T) {
	plain := XMLType.Options()
	expect(t, `<a id="1"><b>x</b><c/><b> y </b></a>`, `{"id":"1","b":["x"," y "],"c":null}`, plain)
	expect(t, "<?xml version='1.0'?>\n<p:a xmlns='u'>\n <p:b q:k='v'>t</p:b>\n</p:a>\n", `{"b":{"k":"v","value":"t"}}`, plain)
	expect(t, `<a>x<!-- c --> <![CDATA[<y>]]>&#33;</a>`, `{"value":"x <y>!"}`, plain)
	expect(t, `<a value="1">2<value>3</value></a>`, `{"value":["1","3","2"]}`, plain)
	expect(t, `<a/>`, `{}`, plain)
	expect(t, ` `, `dropped`, plain)
	expect(t, `<a><b></a>`, `failed: not valid XML: expected </b> at byte 7, but found the end of "a"`, plain)
	expect(t, `<a/><b/>`, `failed: not valid XML: expected the end at byte 5, but found "<"`, plain)
	expect(t, `<a k="1" k="2"/>`, `failed: not valid XML: the attribute "k" at byte 10 is there twice`, plain)
	expect(t, strings.Repeat("<a>", 513), `failed: the XML is nested more than 512 deep`, plain)
	expect(t, `<!DOCTYPE a [<!ENTITY e SYSTEM "secret.txt">]><a>&e;</a>`,
		`failed: not valid XML: expected amp, lt, gt, quot, apos or a character's number, and a semicolon, after the & at byte 50, but found "e"`, plain)

	expect(t, `<doc><field name="x"/><late>1</late></doc>`, `{"field":[{"name":"x","value":null}],"late":"1"}`, xmlWith(solrSchema))
	expect(t, `<doc><field>v</field></doc>`, `{"field":[{"name":null,"value":"v"}]}`, xmlWith(solrSchema))
	expect(t, `<a/>`, `error: expected the schema of a record, and this is of type int`, xmlWith(`{"type":"int"}`))
}

func TestJSONWithSchema(t *testing.T) {
	typed := &JSON{Input{record.Message}, Typed{`{"type":"record","name":"r","fields":[{"name":"n","type":"long"}]}`}}
	expect(t, `{"z":1,"n":"2"}`, `{"n":2,"z":1}`, typed)
	expect(t, `{"n":"two"}`, `failed: the schema expects a long in field "n", which holds "two"`, typed)
}
