package morphline

import (
	"cmp"
	"strings"

	"sluice/component"
	"sluice/internal/hocon"
)

// Solr is where a morphline's loadSolr sends records: its solrLocator, and
// what its sanitizeUnknownSolrFields asks. A solr sink does both.
type Solr struct {
	URL        string // of the collection, or "" if the locator has only ZKHost
	Collection string
	ZKHost     string
	BatchSize  int // 0 if it is not given

	DropUnknown   bool   // the sink's `unknown_fields: drop`
	UnknownPrefix string // its `unknown_prefix`
}

// Solr compiles the morphline, and returns nil if it has no loadSolr.
func (o *Options) Solr(env component.Env) (*Solr, error) {
	c, err := o.compile(env)
	if err != nil {
		return nil, err
	}
	return c.destination(), nil
}

func (c *compiler) destination() *Solr {
	if c.solr == nil {
		return nil
	}
	solr := *c.solr
	if c.sanitize != nil {
		solr.UnknownPrefix = c.sanitize.text("renameToPrefix", "")
		solr.DropUnknown = solr.UnknownPrefix == ""
	}
	return &solr
}

func (p *params) solrLocator() Solr {
	object := cmp.Or(p.get(p.need("solrLocator"), hocon.Object), &hocon.Value{})
	l := p.params("solrLocator", object.Pos, object, p.path)
	solr := Solr{
		URL: strings.TrimRight(l.text("solrUrl", ""), "/"), Collection: l.text("collection", ""),
		ZKHost: l.text("zkHost", ""), BatchSize: l.count("batchSize", 0),
	}
	if strings.HasSuffix(solr.URL, "/solr") {
		solr.URL += "/" + cmp.Or(solr.Collection, "collection1")
	}
	l.ignore("the sink asks Solr itself for the schema", "solrHomeDir")
	l.ignore("ZooKeeper is not used", "zkClientSessionTimeout", "zkClientConnectTimeout")
	l.checkUnread()
	return solr
}

// ignore warns of each of the parameters that is given.
func (p *params) ignore(why string, keys ...string) {
	p.known = append(p.known, keys...)
	for _, key := range keys {
		if p.has(key) {
			p.warn(key, "%s is ignored: %s", key, why)
		}
	}
}

// loadSolr is where records leave the step.
func loadSolr(p *params, next command) command {
	solr := p.solrLocator()
	if p.solr != nil && *p.solr != solr {
		p.fail("solrLocator", "another loadSolr has a different solrLocator; give each collection a flow and a `solr` sink of its own")
	}
	p.solr = &solr
	p.ignore("Solr no longer has index-time boosts", "boosts")
	p.ignore("the sink retries until Solr takes a batch", "retryPolicy")
	p.ignore("the sink sends as fast as Solr answers", "maxRecordsPerSecond")
	return func(x *run, r *row) error {
		x.keep(r)
		return next(x, r)
	}
}

// sanitizeUnknownSolrFields leaves its work to the sink, since a step cannot
// wait for a server. Only the attachments, which no schema has, go at once.
func sanitizeUnknownSolrFields(p *params, next command) command {
	p.solrLocator()
	p.sanitize = p
	if p.text("renameToPrefix", "") != "" {
		return next
	}
	return func(x *run, r *row) error {
		for _, name := range attachmentFields {
			r.remove(name)
		}
		return next(x, r)
	}
}
