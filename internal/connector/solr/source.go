package solr

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"sluice/component"
	"sluice/internal/httpclient"
)

// SourceType is the solr source.
var SourceType = component.Type[component.SourceOptions]{
	Name:    "solr",
	Summary: "Poll a Solr collection for new documents.",
	Options: func() component.SourceOptions {
		return &SourceOptions{
			Collection: Collection{Options: httpclient.DefaultOptions()},
			Start:      "beginning", Format: "json", Interval: 10 * time.Second, PageSize: 1000,
		}
	},
}

// SourceOptions is the options of the solr source.
type SourceOptions struct {
	Collection
	Query     string        `option:"query" help:"Which documents to read, in Solr's syntax. By default all."`
	DateField string        `option:"date_field" help:"The field that says when a document happened, such as evtTime. One that is indexed again with the same key and date is a repeat."`
	Fields    []string      `option:"fields,names" help:"The fields to read; * stands for any text. By default all."`
	Start     string        `option:"start" help:"Where to begin at the very first start: beginning, end, or a time such as 2026-03-01T00:00:00Z."`
	Format    string        `option:"format" choices:"json,xml" help:"A record's text: a JSON object, or a <doc> as NiFi's GetSolr writes it."`
	Interval  time.Duration `option:"interval" help:"The pause between polls."`
	LookBack  time.Duration `option:"look_back" help:"How far behind the newest document a late one is still found. By default 15m, or 24h if the collection has no _version_."`
	PageSize  int           `option:"page_size" help:"Documents in one reply."`
}

type source struct {
	SourceOptions
	collection
	name    string    // of the collection
	since   time.Time // if Start is a time
	maxSeen int
}

// maxSeen bounds the documents that are remembered, at 16 bytes of state each.
const maxSeen = 500_000

// Build implements component.SourceOptions.
func (o *SourceOptions) Build(env component.Env) (component.Source, error) {
	c, err := o.build(env)
	s := &source{SourceOptions: *o, collection: c, maxSeen: maxSeen}
	errs := []error{err, component.InOption(checkField(o.DateField), "date_field")}
	refuse := func(bad bool, option, message string) {
		if bad {
			errs = append(errs, component.InOption(errors.New(message), option))
		}
	}
	if o.Start != "beginning" && o.Start != "end" {
		if s.since, err = time.Parse(time.RFC3339, o.Start); err != nil {
			s.since, err = time.Parse(time.DateOnly, o.Start)
		}
		refuse(err != nil, "start", "start is beginning, end, a day such as 2026-03-01, or a time such as 2026-03-01T09:00:00Z")
	}
	refuse(o.Interval <= 0, "interval", "the interval must be more than zero")
	refuse(o.PageSize < 1, "page_size", "page_size must be at least 1")
	s.Fields = strings.Fields(strings.ReplaceAll(strings.Join(o.Fields, " "), ",", " "))
	for _, name := range s.Fields {
		refuse(checkField(strings.ReplaceAll(name, "*", "x")) != nil, "fields", fmt.Sprintf("%q is not the name of a field", name))
	}
	for _, text := range o.URL {
		if u, err := url.Parse(text); err == nil {
			s.name = path.Base(u.Path)
		}
	}
	return s, errors.Join(errs...)
}

func (*source) Shape() component.Shape {
	shape := component.LineShape()
	shape.Attributes = true
	return shape
}

// wants reports whether the user asked for a field.
func (s *source) wants(field string) bool {
	return len(s.Fields) == 0 || slices.ContainsFunc(s.Fields, func(pattern string) bool {
		matched, _ := path.Match(pattern, field) // Build has checked it
		return matched
	})
}

// Run implements component.Source.
func (s *source) Run(ctx context.Context, in component.Intake) error {
	defer s.http.Close()
	err := s.follow(ctx, in)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // what was not emitted is still in Solr
	}
	return err
}

func (s *source) follow(ctx context.Context, in component.Intake) error {
	w, err := loadWindow(in.Positions())
	if err != nil {
		return err
	}
	p := &poller{searcher: searcher{source: s}, in: in, window: w}
	if p.keyName, err = s.key(ctx); err != nil {
		return err
	}
	for {
		if err := p.poll(ctx); err != nil || in.Once() {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(s.Interval):
		}
	}
}

// Probe implements component.Prober.
func (s *source) Probe(ctx context.Context) (err error) {
	defer s.http.Close()
	q := searcher{source: s}
	if q.keyName, err = s.key(ctx); err != nil {
		return err
	}
	if q.order, err = q.chooseOrder(ctx); err != nil {
		return err
	}
	_, err = q.search(ctx, url.Values{"rows": {"0"}, "fq": q.filters()})
	return err
}

// Describe implements component.Describer.
func (*source) Describe(key string, value []byte) string {
	if key != positionKey {
		return ""
	}
	w, err := loadWindow(component.Notes{key: value})
	if err != nil || w.Newest == lowest {
		return "nothing read yet"
	}
	return fmt.Sprintf("read up to %s by %s", w.Order.time(w.Newest).Format(time.RFC3339), w.Order)
}
