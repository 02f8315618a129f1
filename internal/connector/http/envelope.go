package http

import (
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"sluice/internal/flumeevent"
	"sluice/internal/listen"
	"sluice/record"
)

var envelopeCharsets = map[string]encoding.Encoding{
	"": encoding.Nop, "utf-8": encoding.Nop,
	"utf-16": unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "utf-32": utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
}

// unwrap replaces the body in b, a JSON list of Flume's events, with those events.
func unwrap(b *record.Batch, contentType string) *listen.Refusal {
	events, err := splitEvents(b.Data, contentType)
	if err != nil {
		return &listen.Refusal{Status: http.StatusBadRequest, Reason: err.Error()}
	}
	var parser flumeevent.Parser
	b.Data, b.Attributes = b.Data[:0], nil
	for i, event := range events {
		headers, body, err := parser.JSON(event)
		if err != nil {
			return &listen.Refusal{Status: http.StatusBadRequest, Reason: fmt.Sprintf("item %d is %v", i+1, err)}
		}
		attributes := b.NewAttributes(len(headers))
		for _, h := range headers {
			attributes = append(attributes, record.Attribute{Name: strings.Clone(h.Name), Value: strings.Clone(h.Value)})
		}
		b.Data = append(b.Data, body...)
		b.Add(len(b.Data)-len(body), len(b.Data))
		b.Describe(record.Detail{Attributes: attributes})
	}
	return nil
}

func splitEvents(body []byte, contentType string) (events []json.RawMessage, err error) {
	_, parameters, _ := mime.ParseMediaType(contentType) // without them it is UTF-8
	charset := envelopeCharsets[strings.ToLower(parameters["charset"])]
	if charset == nil {
		return nil, errors.New("the charset may be UTF-8, UTF-16 or UTF-32")
	}
	if body, err = charset.NewDecoder().Bytes(body); err != nil || json.Unmarshal(body, &events) != nil {
		return nil, errors.New(`expected a JSON list of {"headers": {...}, "body": "..."}`)
	}
	return events, nil
}
