package flume

import (
	"cmp"
	"net/url"
	"os"

	"sluice/component"
	"sluice/internal/compat/morphline"
	"sluice/record"
)

// morphlineSink is the morphline step, and a solr sink for what its loadSolr sends.
func morphlineSink(s *section) (*mapping, []*mapping) {
	s.tuning("batchSize", "batchDurationMillis")
	if s.get("handlerClass", "").set {
		s.refuse("handlerClass", "handlerClass names a Java class, which Sluice cannot run; leave it out")
	}
	source := morphline.Options{File: s.text("morphlineFile", ""), ID: s.text("morphlineId", ""), Result: "fields"}
	own := s.sub("morphlineVariable")
	for _, name := range own.keys() {
		source.Variables = append(source.Variables, component.Pair{Key: name, Value: record.Text(own.text(name, ""))})
	}
	steps := []*mapping{s.mapping("morphline", morphlineOptions(s))}
	if s.t.Printing {
		s.warn("morphlineFile", "the morphline is not read; set SOLR_URL to its collection's URL, and add `unknown_fields: drop` if it has sanitizeUnknownSolrFields")
		return s.mapping("type", "solr", "url", "${env:SOLR_URL}"), steps
	}
	dir, _ := os.Getwd() // without it, a relative file is not found, and the step says so
	solr, err := source.Solr(component.Env{Dir: dir})
	if err != nil { // the step reports it, with the morphline's own lines
		return s.mapping("type", "discard"), steps
	} else if solr == nil {
		s.warn("morphlineFile", "the morphline has no loadSolr, so its records are only counted")
		return s.mapping("type", "discard"), steps
	}
	return solrOptions(s, solr), steps
}

func solrOptions(s *section, solr *morphline.Solr) *mapping {
	options := s.mapping("type", "solr", "url", solr.URL)
	if solr.URL == "" {
		s.refuse("morphlineFile", "ZooKeeper is not asked for Solr's nodes; give the solrLocator a solrUrl, such as http://host:8983/solr/%s", cmp.Or(solr.Collection, "collection1"))
	} else if u, err := url.Parse(solr.URL); err == nil && u.User != nil {
		password, _ := u.User.Password()
		options.set("username", u.User.Username()).set("password", password)
		u.User = nil
		options.set("url", u.String())
	}
	if solr.BatchSize > 0 {
		options.set("batch", s.mapping("count", solr.BatchSize))
	}
	if solr.DropUnknown {
		options.set("unknown_fields", "drop")
	}
	return options.optional("unknown_prefix", solr.UnknownPrefix)
}
