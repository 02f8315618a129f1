package loggen

import (
	"fmt"
	"strconv"
	"strings"
)

var (
	services  = []share{{50, "hdfs"}, {20, "kafka"}, {18, "hbase"}, {12, "hive"}}
	hdfsVerbs = []share{{55, "READ"}, {20, "WRITE"}, {15, "READ_EXECUTE"}, {10, "EXECUTE"}}
	hiveVerbs = []share{{50, "SELECT"}, {22, "USE"}, {18, "UPDATE"}, {6, "CREATE"}, {4, "DROP"}}
)

// request is the part of an audit event that depends on the service.
type request struct {
	repoType                       int
	agent, verb, resource, resType string
	extra                          string // further members, each with its comma
}

// rangerLine denies 2% of the events. Another 3% are Hive SELECTs by someone other than hive.
func rangerLine(d *dice) string {
	service := d.weighted(services)
	r := newRequest(d, service)
	user, enforcer, result, policy := service, "ranger-acl", 1, d.between(1, 200)
	if d.percent(50) {
		user = d.oneOf(users...)
	}
	if service == "hdfs" && d.percent(50) {
		enforcer, policy = "hadoop-acl", -1
	}
	if d.percent(2) {
		result, policy = 0, -1
	}
	count, millis, tags := 1, 0, ""
	if d.percent(10) {
		count = d.between(2, 60)
	}
	if d.percent(30) {
		millis = d.between(1, 900)
	}
	if d.percent(5) {
		tags = `{"type":"GDPR","attributes":{"keep":"90d"}}`
	}
	return fmt.Sprintf(`{"repoType":%d,"repo":"cm_%s","reqUser":"%s","evtTime":"%s","access":"%s",`+
		`"resource":"%s","resType":"%s","action":"%s","result":%d,"agent":"%s","policy":%d,"enforcer":"%s",`+
		`"cliIP":"%s",%s"agentHost":"node-%03d.data.example.org","logType":"RangerAudit","id":"%s-%d",`+
		`"seq_num":%d,"event_count":%d,"event_dur_ms":%d,"tags":[%s],"cluster_name":"%s"}`,
		r.repoType, service, user, d.now.Format("2006-01-02 15:04:05.000"), r.verb,
		r.resource, r.resType, strings.ToLower(r.verb), result, r.agent, policy, enforcer,
		d.innerIP(), r.extra, d.between(1, 48), d.uuid(), d.seq,
		d.seq, count, millis, tags, d.oneOf("lake-main", "lake-test", "reporting"))
}

func newRequest(d *dice, service string) request {
	db, table := d.oneOf("default", "retail", "billing", "ops", "landing"), d.oneOf(topics...)
	// For the characters used here, Go quotes a string as JSON does.
	data := func(text string) string { return `"reqData":` + strconv.Quote(text) + "," }
	switch service {
	case "hdfs":
		path := fmt.Sprintf("/warehouse/tablespace/external/hive/%s.db/%s/day=2026-02-%02d/%06d_0.orc",
			db, table, d.between(1, 28), d.IntN(100_000))
		return request{1, "hdfs", d.weighted(hdfsVerbs), path, "path", data(d.oneOf("open", "mkdirs", "getfileinfo", "listStatus") + "/CLI")}
	case "kafka":
		topic := db + "." + table
		return request{9, "kafka", d.oneOf("consume", "publish", "describe"), topic, "topic", data(topic)}
	case "hbase":
		family := fmt.Sprintf("%s:%s/f%d", db, table, d.IntN(3))
		return request{2, "hbaseRegional", d.oneOf("get", "put", "scannerOpen"), family, "column-family", ""}
	}
	verb, resource, resType := d.weighted(hiveVerbs), db+"/"+table+"/key,label,price", "@column"
	if verb == "USE" {
		resource, resType = db, "@database"
	}
	session := `"sess":"` + d.uuid() + `","cliType":"HIVESERVER2",`
	return request{3, "hiveServer2", verb, resource, resType, session + data(statement(d, verb, db, table))}
}

// statements have what a JSON parser must take care over: quotes, backslashes, newlines, tabs and non-ASCII text.
var statements = map[string][]string{
	"SELECT": {
		"SELECT key, label FROM {db}.{table} WHERE key > {n} LIMIT 20",
		"SELECT t.label, max(p.price) AS top\nFROM {db}.{table} t\n\tLEFT JOIN {db}.prices p ON p.item = t.key\n" +
			"WHERE t.batch >= {n} AND p.state != \"WITHDRAWN\"\nGROUP BY t.label\nHAVING count(*) > 10",
		"select distinct label from `{db}`.`{table}` where phone rlike '^\\\\+49\\\\d+$' and batch = \"{n}\"",
		"SELECT town, sum(price) FROM {db}.{table} WHERE town IN ('Malmö', 'Kraków', '大阪') AND key < {n} GROUP BY town",
	},
	"USE":    {"use {db}"},
	"UPDATE": {"INSERT INTO {db}.{table} PARTITION (day='2026-03-01')\nSELECT key, label, price FROM landing.incoming WHERE run = \"{n}\""},
	"CREATE": {"CREATE TABLE {db}.{table}_{n} (key BIGINT, label STRING COMMENT \"as shown\") STORED AS PARQUET"},
	"DROP":   {"DROP TABLE {db}.{table}_{n} PURGE"},
}

func statement(d *dice, verb, db, table string) string {
	text := d.oneOf(statements[verb]...)
	text = strings.ReplaceAll(text, "{db}", db)
	text = strings.ReplaceAll(text, "{table}", table)
	return strings.ReplaceAll(text, "{n}", strconv.Itoa(d.IntN(1_000_000)))
}
