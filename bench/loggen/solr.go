package loggen

import (
	"fmt"
	"strconv"
	"strings"
)

// Solr is Ranger audits as GetSolr writes them: a <doc> of about 20 fields on each
// line. It is not among Kinds, as its lines need a <docs> around them.
var Solr = Kind{"audits.xml", solrLine}

var (
	solrServices = []share{{45, "hdfs"}, {20, "kafka"}, {15, "hbase"}, {12, "hive"}, {5, "impala"}, {3, "yarn"}}
	xmlEscapes   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\n", "&#10;")
)

// solrLine gives each of the four rules in the Ranger examples something to keep and something to drop.
func solrLine(d *dice) string {
	var doc strings.Builder
	field := func(name, value string) {
		fmt.Fprintf(&doc, `<field name="%s">%s</field>`, name, xmlEscapes.Replace(value))
	}
	service := d.weighted(solrServices)
	user := service
	if d.percent(50) {
		user = d.oneOf(d.oneOf(users...), d.oneOf(users...), "nifi", "hive")
	}
	r, text := solrRequest(d, service)
	field("id", d.uuid()+"-"+strconv.Itoa(d.seq))
	field("repo", "cm_"+service)
	field("repoType", strconv.Itoa(r.repoType))
	field("reqUser", user)
	field("evtTime", d.now.Format("2006-01-02T15:04:05.000Z"))
	field("access", r.verb)
	field("resource", r.resource)
	field("resType", r.resType)
	field("action", strings.ToLower(r.verb))
	field("result", d.weighted([]share{{98, "1"}, {2, "0"}}))
	field("agent", r.agent)
	field("policy", strconv.Itoa(d.between(1, 200)))
	field("enforcer", "ranger-acl")
	field("cliIP", d.innerIP())
	if text != "" {
		field("reqData", text)
	}
	field("agentHost", fmt.Sprintf("node-%03d.data.example.org", d.between(1, 48)))
	field("logType", "RangerAudit")
	field("seq_num", strconv.Itoa(d.seq))
	field("event_count", strconv.Itoa(max(1, d.between(-500, 60))))
	field("cluster", d.oneOf("lake-main", "lake-test", "reporting"))
	return "<doc>" + doc.String() + "</doc>"
}

// solrRequest also returns the text of the request, if the service gives one.
func solrRequest(d *dice, service string) (request, string) {
	switch service {
	case "kafka":
		r := newRequest(d, service)
		r.resource = d.oneOf(r.resource, r.resource, "orders", "payments")
		return r, r.resource
	case "yarn":
		return request{4, "yarn", d.oneOf("SUBMIT_APP", "ADMIN_QUEUE"), "root.default", "queue", ""}, ""
	case "hive", "impala":
		r := newRequest(d, service)
		return r, statement(d, r.verb, "retail", d.oneOf(topics...))
	}
	return newRequest(d, service), ""
}
