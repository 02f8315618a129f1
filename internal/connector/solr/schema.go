package solr

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"sluice/internal/httpclient"
	"sluice/record"
)

// schemaLife is how long it may take for a field that is added to the schema to be sent.
const schemaLife = time.Minute

// schemaFields is the names that a collection takes.
type schemaFields struct {
	names   map[string]bool
	dynamic []string // each starts or ends with *
	read    time.Time
}

func (c collection) schemaFields(ctx context.Context) (schemaFields, error) {
	reply, err := c.call(ctx, httpclient.Request{Method: http.MethodGet, Path: "schema", Query: url.Values{"wt": {"json"}}}, nil)
	if err != nil {
		return schemaFields{}, fmt.Errorf("cannot read the schema, to tell which fields are unknown: %w", err)
	}
	var answer struct {
		Schema struct{ Fields, DynamicFields []struct{ Name string } }
	}
	if json.Unmarshal(reply, &answer) != nil || len(answer.Schema.Fields) == 0 {
		return schemaFields{}, errNotSolr
	}
	s := schemaFields{names: map[string]bool{}, read: time.Now()}
	for _, f := range answer.Schema.Fields {
		s.names[f.Name] = true
	}
	for _, f := range answer.Schema.DynamicFields {
		s.dynamic = append(s.dynamic, f.Name)
	}
	return s, nil
}

func (s schemaFields) has(name string) bool {
	return s.names[name] || slices.ContainsFunc(s.dynamic, func(pattern string) bool {
		start, end, _ := strings.Cut(pattern, "*")
		return strings.HasPrefix(name, start) && strings.HasSuffix(name, end)
	})
}

// sanitize gives the unknown fields of a document a prefix or, without one, leaves them out.
func (s schemaFields) sanitize(document record.Value, prefix string, arena *record.Arena) record.Value {
	fields := arena.Fields(len(document.Map()))
	for _, f := range document.Map() {
		if s.has(f.Name) {
			fields = append(fields, f)
		} else if prefix != "" { // should the name be there twice, Solr takes both values
			fields = append(fields, record.Field{Name: prefix + f.Name, Value: f.Value})
		}
	}
	return record.Map(fields)
}
