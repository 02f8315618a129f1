package solr

import (
	"strconv"

	"sluice/record"
)

// appendXML appends a document as NiFi's GetSolr writes it, which is as SolrJ
// does. Solr's JSON spells numbers and dates the way that Java prints them.
func appendXML(dst []byte, fields []record.Field) []byte {
	dst = append(dst, "<doc>"...)
	for _, f := range fields {
		dst = appendXMLField(dst, f.Name, f.Value)
	}
	return append(dst, "</doc>"...)
}

func appendXMLField(dst []byte, name string, v record.Value) []byte {
	switch v.Kind() {
	case record.KindNull:
		return dst
	case record.KindList:
		for _, item := range v.List() {
			dst = appendXMLField(dst, name, item)
		}
		return dst
	}
	dst = append(appendEscaped(append(dst, `<field name="`...), name, true), `">`...)
	switch v.Kind() {
	case record.KindMap:
		dst = appendXML(dst, v.Map())
	case record.KindText:
		dst = appendEscaped(dst, v.Text(), false)
	default:
		dst = v.AppendJSON(dst)
	}
	return append(dst, "</field>"...)
}

func appendEscaped(dst []byte, text string, attribute bool) []byte {
	for i := range len(text) {
		switch c := text[i]; {
		case c == '&':
			dst = append(dst, "&amp;"...)
		case c == '<':
			dst = append(dst, "&lt;"...)
		case c == '>' && !attribute:
			dst = append(dst, "&gt;"...)
		case c == '"' && attribute:
			dst = append(dst, "&quot;"...)
		case c < ' ' && c != '\t' && c != '\n' && c != '\r':
			// XML cannot hold it even as a reference, so SolrJ leaves out the &.
			dst = append(strconv.AppendInt(append(dst, '#'), int64(c), 10), ';')
		default:
			dst = append(dst, c)
		}
	}
	return dst
}
