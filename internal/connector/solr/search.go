package solr

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"sluice/internal/httpclient"
	"sluice/internal/jsontext"
	"sluice/record"
)

// searcher asks the source's questions of Solr, for one goroutine.
type searcher struct {
	*source
	keyName string
	order   order

	reply  []byte
	parser jsontext.Parser
	arena  record.Arena
}

// page is one reply. It is valid until the next search.
type page struct {
	documents []record.Value
	found     int
	next      string // the cursor
}

var errPartial = errors.New("the results are partial, because a shard is down or Solr ran out of time; none of them are taken")

func (s *searcher) search(ctx context.Context, query url.Values) (_ page, err error) {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	// Said outright, since a collection can have other defaults.
	for name, value := range map[string]string{"q": "*:*", "defType": "lucene", "wt": "json", "indent": "false", "omitHeader": "false", "shards.tolerant": "false"} {
		query.Set(name, value)
	}
	s.reply, err = s.call(ctx, httpclient.Request{
		Method: http.MethodPost, Path: "select", Body: []byte(query.Encode()),
		Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded; charset=UTF-8"}},
	}, s.reply[:0])
	if err != nil {
		return page{}, err
	}
	s.arena.Reset()
	v, _, err := s.parser.Parse(record.Borrow(s.reply), &s.arena)
	if err != nil {
		return page{}, fmt.Errorf("%w: %w", errNotSolr, err)
	}
	if partial := v.Member("responseHeader").Member("partialResults"); !partial.IsNull() && partial.String() != "false" {
		return page{}, errPartial
	}
	response := v.Member("response")
	documents := response.Member("docs")
	if documents.Kind() != record.KindList {
		return page{}, errNotSolr
	}
	return page{documents.List(), int(response.Member("numFound").Int()), strings.Clone(v.Member("nextCursorMark").Text())}, nil
}

// filters returns what the user asked for, and more. Each is a parameter of its
// own, so that the user's query cannot combine with ours.
func (s *searcher) filters(more ...string) []string {
	if strings.TrimSpace(s.Query) != "" {
		more = append(more, s.Query)
	}
	if date := order(s.DateField); !s.since.IsZero() && date != "" {
		more = append(more, date.between(date.rank(s.since), highest))
	}
	return more
}

// chooseOrder tries _version_, because a schema can have the field while no
// update log fills it. It returns "" if there is no document to tell by.
func (s *searcher) chooseOrder(ctx context.Context) (order, error) {
	p, err := s.search(ctx, url.Values{"rows": {"1"}, "sort": {versionField + " desc"}, "fl": {versionField}})
	switch {
	case err != nil && (statusOf(err) != http.StatusBadRequest || !strings.Contains(err.Error(), versionField)):
		return "", err
	case err == nil && len(p.documents) == 0:
		return "", nil
	case err == nil && p.documents[0].Member(versionField).Kind() == record.KindInt:
		return versionField, nil
	case s.DateField == "":
		return "", errors.New("the collection cannot be sorted by _version_; set date_field")
	}
	return order(s.DateField), nil
}

// top returns the highest rank of at least from, or lowest if there is none.
func (s *searcher) top(ctx context.Context, from int64) (int64, error) {
	p, err := s.search(ctx, url.Values{"rows": {"1"}, "sort": {string(s.order) + " desc"}, "fl": {string(s.order)}, "fq": s.filters(s.order.between(from, highest))})
	if err != nil || len(p.documents) == 0 {
		return lowest, err
	}
	return s.order.rankOf(p.documents[0])
}

func (s *searcher) count(ctx context.Context, from, to int64) (int, error) {
	p, err := s.search(ctx, url.Values{"rows": {"0"}, "fq": s.filters(s.order.between(from, to))})
	return p.found, err
}

// walk visits the documents of a range in order, a page at a time, until visit
// reports false. They have the given fields, and those that identify them.
func (s *searcher) walk(ctx context.Context, from, to int64, fields []string, rows int, visit func([]record.Value) (bool, error)) error {
	fields = slices.Concat(fields, []string{s.keyName, string(s.order)}, strings.Fields(s.DateField))
	query := url.Values{
		"fq": s.filters(s.order.between(from, to)), "fl": {strings.Join(fields, ",")}, "rows": {strconv.Itoa(rows)},
		"sort": {fmt.Sprintf("%s asc,%s asc", s.order, s.keyName)}, "cursorMark": {"*"},
	}
	for {
		p, err := s.search(ctx, query)
		switch {
		case err != nil:
			return err
		case p.next == "":
			return errors.New("the reply has no cursor")
		case p.next == query.Get("cursorMark"):
			return nil
		}
		if more, err := visit(p.documents); err != nil || !more {
			return err
		}
		query.Set("cursorMark", p.next)
	}
}
