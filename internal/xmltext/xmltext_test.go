package xmltext

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"sluice/record"
)

// Attributes are compared without their white space, which encoding/xml does not normalise as it should.
var withoutSpace = strings.NewReplacer(" ", "", "\t", "", "\n", "", "\r", "")

// outline writes out the elements, attributes and text from a node down.
func outline(d *Document, at int32) string {
	n := &d.nodes[at]
	var inside string
	for i := at + 1; i < n.end; i = d.nodes[i].end {
		inside += outline(d, i)
	}
	switch n.kind {
	case elementNode:
		return "(" + d.localName(n) + ":" + inside + ")"
	case attributeNode, namespaceNode:
		return "[" + d.localName(n) + "=" + withoutSpace.Replace(d.at(n.value)) + "]"
	case textNode:
		return d.at(n.value)
	}
	return inside
}

func standardOutline(text string) (string, error) {
	decoder, depth, all := xml.NewDecoder(strings.NewReader(text)), 0, ""
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return "", err
		}
		switch token := token.(type) {
		case xml.StartElement:
			all, depth = all+"("+token.Name.Local+":", depth+1
			for _, a := range token.Attr {
				all += "[" + a.Name.Local + "=" + withoutSpace.Replace(a.Value) + "]"
			}
		case xml.EndElement:
			all, depth = all+")", depth-1
		case xml.CharData:
			if depth > 0 {
				all += string(token)
			}
		}
	}
}

func generate(r *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	text := func() (s string) {
		for range r.IntN(4) {
			s += pick("a", "a longer run of text", " ", "\n", "\r\n", "\t", "é€😀", "&amp;", "&lt;", "&#233;", "&#x1F600;", "] ", ">", "=%/")
		}
		return s
	}
	name := pick("a", "field", "p:b", "é", "c-1.d")
	s := "<" + name
	for i := range r.IntN(3) {
		s += fmt.Sprintf(pick(` %s%d="%s'"`, "\n%s%d = '\"%s'"), pick("k", "p:k", "xmlns:n"), i, text())
	}
	if r.IntN(5) == 0 {
		return s + pick("/>", " />")
	}
	s += ">"
	for range r.IntN(4) {
		if s += pick(text(), text(), "<![CDATA[<&"+text()+"]]>", "<!-- <c> -->", "<?pi x?>"); depth > 0 && r.IntN(2) == 0 {
			s += generate(r, depth-1)
		}
	}
	return s + "</" + name + pick(">", " >")
}

// What is well-formed must read the same. Once damaged, a text may be refused,
// since encoding/xml lets some mistakes pass, but never read differently.
func TestAgainstEncodingXML(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var d Document
	for i := range 10_000 {
		text := []string{"", `<?xml version="1.0"?>` + "\n", `<!DOCTYPE a [<!ENTITY e "x>">]><!-- c -->`}[r.IntN(3)]
		element, damaged := generate(r, 2), i%2 == 1
		if at := r.IntN(len(element)); damaged {
			element = element[:at] + []string{"", "<", ">", "&", `"`, "/", "\x00", "\xff", "]]>", "--"}[r.IntN(10)] + element[at+r.IntN(2):]
		}
		text += element
		err := d.Parse(text, new(record.Arena))
		if err != nil && damaged {
			continue
		}
		if want, wantErr := standardOutline(text); err != nil || wantErr != nil || outline(&d, 0) != want {
			t.Fatalf("%q: %v, %v\n got %q\nwant %q", text, err, wantErr, outline(&d, 0), want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e "x">]><a xmlns:p="u" p:k='&#65;'>x<![CDATA[y]]><!--c--><b/><b>&lt;</b></a>`)
	f.Add(`<doc><field name="id">1</field></doc>`)
	query, err := CompileQuery(`//*[last()]/preceding-sibling::node() | //@*`)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var d Document
		if d.Parse(text, new(record.Arena)) != nil {
			return
		}
		if _, err := query.Text(&d); err != nil || d.Fields("value").Kind() != record.KindMap {
			t.Errorf("got %v, %v", d.Fields("value"), err)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	text := "<doc>" + strings.Repeat(`<field name="resource">/warehouse/sales</field>`, 20) + "</doc>"
	b.Run("xmltext", func(b *testing.B) {
		var d Document
		arena := new(record.Arena)
		for b.Loop() {
			if err := d.Parse(text, arena); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("encoding/xml", func(b *testing.B) {
		for b.Loop() {
			decoder := xml.NewDecoder(strings.NewReader(text))
			for err := error(nil); err == nil; {
				_, err = decoder.RawToken()
			}
		}
	})
}
