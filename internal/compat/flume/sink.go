package flume

import (
	"fmt"
	"net"
	"strings"
	"time"
)

// sinkKinds are Flume's sinks. A translator returns the native sink's options,
// and any steps that events must pass on their way to it.
var sinkKinds = []kind[func(*section) (options *mapping, steps []*mapping)]{
	{alias: "hdfs", class: "sink.hdfs.HDFSEventSink", translate: hdfsSink},
	{alias: "file_roll", class: "sink.RollingFileSink", translate: fileRollSink},
	{alias: "avro", class: "sink.AvroSink", translate: avroSink},
	{class: "sink.kafka.KafkaSink", translate: kafkaSink},
	{alias: "logger", class: "sink.LoggerSink", translate: loggerSink},
	{alias: "null", class: "sink.NullSink", translate: nullSink},
	{alias: "http", class: "sink.http.HttpSink", translate: httpSink},
	{alias: "elasticsearch", class: "sink.elasticsearch.ElasticSearchSink", translate: elasticsearchSink},
	{alias: "morphline_solr", class: "sink.solr.morphline.MorphlineSolrSink", translate: morphlineSink},
	{class: "sink.solr.morphline.MorphlineSink", translate: morphlineSink},
	{alias: "thrift", class: "sink.ThriftSink", instead: "use an avro sink, and an avro source at the other end"},
	{alias: "hbase", class: "sink.hbase.HBaseSink", instead: insteadOfHBase},
	{alias: "hbase2", class: "sink.hbase2.HBase2Sink", instead: insteadOfHBase},
	{alias: "asynchbase", class: "sink.hbase.AsyncHBaseSink", instead: insteadOfHBase},
	{alias: "hive", class: "sink.hive.HiveSink", instead: "use an hdfs sink, and an external table over its folder"},
	{alias: "irc", class: "sink.irc.IRCSink", instead: "use an http sink to a chat's webhook"},
}

const insteadOfHBase = "use a Kafka sink and load HBase from the topic, or an avro sink to a Flume agent that keeps this sink"

func nullSink(s *section) (*mapping, []*mapping) {
	s.tuning("batchSize", "logEveryNEvents")
	return s.mapping("type", "discard"), nil
}

func loggerSink(s *section) (*mapping, []*mapping) {
	return s.mapping("type", "log", "max_bytes", s.number("maxBytesToLog", 16)), nil
}

func avroSink(s *section) (*mapping, []*mapping) {
	s.tuning("maxIoWorkers", "compression-level", "connect-timeout", "truststore-type")
	s.noEffect("a connection is kept until it fails", "reset-connection-interval")
	options := s.mapping("type", "flume_avro", "server", s.address("hostname", ""), "batch", s.mapping("count", s.number("batch-size", 100)))
	if s.choice("compression-type", "none", "deflate") == "deflate" {
		options.set("compression", "deflate")
	}
	if timeout := s.duration("request-timeout", 0, time.Millisecond); timeout >= time.Second {
		options.set("timeout", timeout)
	}
	lists := []string{"exclude-protocols", "include-protocols", "exclude-cipher-suites", "include-cipher-suites"}
	if !s.flag("ssl", false) {
		s.tuning(append(lists, "trust-all-certs", "truststore", "truststore-password")...)
		return options, nil
	}
	s.noEffect("TLS 1.2 and 1.3 are offered, with their safe ciphers", lists...)
	if s.flag("trust-all-certs", false) {
		s.refuse("trust-all-certs", "the receiver's certificate is always checked; put it in a truststore, and remove trust-all-certs")
	}
	password := s.hide("truststore-password", s.get("truststore-password", s.t.Properties["javax.net.ssl.trustStorePassword"]))
	tls := s.mapping("enabled", true).optional("truststore", s.get("truststore", s.t.Properties["javax.net.ssl.trustStore"]))
	return options.set("tls", tls.optional("truststore_password", password)), nil
}

func kafkaSink(s *section) (*mapping, []*mapping) {
	s.tuning("flumeBatchSize", "batchSize", "requiredAcks", "kafka.producer.acks")
	options := kafkaClient(s, s.either("kafka.bootstrap.servers", "brokerList"), "producer")
	key := s.either("kafka.topic", "topic")
	topic, header := s.get(key, "default-flume-topic"), s.text("topicHeader", "topic")
	var steps []*mapping
	switch {
	case !s.flag("allowTopicOverride", true):
		options.set("topic", topic.with(literal(topic.text)))
	case strings.Contains(topic.text, "%"):
		s.warn(key, "the topic has escapes, so the header %q does not override it", header)
		template, timed := s.escapes(key, topic)
		if options.set("topic", template).set("any_topic", true); timed {
			options.set("timezone", s.t.zone())
			steps = s.timeFromHeader(true)
		}
	default:
		warnOfLoop(s, header)
		options.set("topic", topic.with(lookup(header, ":replaceEmpty("+quote(topic.text)+")"))).set("any_topic", true)
	}
	if steps == nil { // this lets the templates name headers that no source here is known to set
		steps = []*mapping{s.mapping("attributes", s.mapping("remove", kafkaAttributes))}
	}
	if options.set("key", "${key}").set("format", "text"); s.flag("useFlumeEventFormat", false) {
		options.set("envelope", "flume_avro")
	}
	if key := "kafka.producer.compression.type"; s.has(key) {
		options.set("compression", s.choice(key, "none", "gzip", "snappy", "lz4", "zstd"))
	}
	for _, key := range []string{"defaultPartitionId", "partitionIdHeader"} {
		if s.get(key, "").set {
			s.refuse(key, "%s is not supported; events with the same key header go to the same partition", key)
		}
	}
	s.noEffect("a message has the time at which its event arrived", "timestampHeader")
	s.sub("header").noEffectOfRest("every header is sent, under its own name")
	s.sub("kafka.producer").noEffectOfRest("it tunes Kafka's Java client")
	return options, steps
}

// warnOfLoop tells of a Kafka source whose topic header would steer the sink.
func warnOfLoop(sink *section, header string) {
	for _, s := range sink.t.agent.members("sources", "source") {
		sets := strings.HasSuffix(s.text("type", ""), ".KafkaSource") && strings.EqualFold(s.text("setTopicHeader", "true"), "true")
		if sets && s.text("topicHeader", "topic") == header && !s.has("interceptors") {
			sink.warn("type", "events of %s go to the topic that they came from, as in Flume; set allowTopicOverride to false", s.subject)
		}
	}
}

func httpSink(s *section) (*mapping, []*mapping) {
	s.tuning("connectTimeout", "defaultIncrementMetrics")
	const why = "a refusal of an event's content makes it a dead letter, and any other failure is tried again"
	s.noEffect(why, "defaultBackoff", "defaultRollback")
	for _, table := range []string{"backoff", "rollback", "incrementMetrics"} {
		s.sub(table).noEffectOfRest(why)
	}
	url := s.need("endpoint")
	if strings.ContainsAny(url.text, "@?") {
		url = s.hide("endpoint", url)
	}
	contentType := s.text("contentTypeHeader", "text/plain")
	if kind := strings.ToLower(contentType); strings.Contains(kind, "json") || strings.Contains(kind, "xml") || strings.Contains(kind, "html") || strings.Contains(kind, "urlencoded") {
		// A body template would escape the event for such a type. As a line, it only gains a line end.
		return httpOptions(s, url, contentType).set("format", "text").set("batch", s.mapping("count", 1)), nil
	}
	return httpOptions(s, url, contentType).set("body", "${message}"), nil
}

func httpOptions(s *section, url setting, contentType string) *mapping {
	headers := s.mapping("Content-Type", literal(contentType), "Accept", literal(s.text("acceptHeader", "text/plain")))
	return s.mapping("type", "http", "url", url, "headers", headers, "timeout", s.duration("requestTimeout", 5000, time.Millisecond))
}

func elasticsearchSink(s *section) (*mapping, []*mapping) {
	s.tuning("clusterName", "client")
	s.noEffect("Elasticsearch no longer has it", "indexType", "ttl")
	var urls []string
	for i, host := range commas.Split(s.need("hostNames").text, -1) {
		if !strings.Contains(host, "://") {
			name, port, err := net.SplitHostPort(host)
			if err != nil {
				name, port = host, "9200"
			} else if port == "9300" {
				port = "9200"
				s.warn("hostNames", "9300 is the port of Elasticsearch's own protocol; HTTP is used, on port 9200")
			}
			host = "http://" + hostPort(name, port)
		}
		if strings.Contains(host, "@") {
			host = s.hide(fmt.Sprintf("hostNames.%d", i+1), setting{text: host}).text
		}
		urls = append(urls, host)
	}
	const classes = classPrefix + "sink.elasticsearch."
	index, timed := s.escapes("indexName", s.get("indexName", "flume"))
	if s.choice("indexNameBuilder", classes+"TimeBasedIndexNameBuilder", classes+"SimpleIndexNameBuilder") == classes+"TimeBasedIndexNameBuilder" {
		index.text += "-%Y-%m-%d"
	}
	body := "body"
	if s.choice("serializer", classes+"ElasticSearchLogStashEventSerializer", classes+"ElasticSearchDynamicSerializer") != classes+"ElasticSearchDynamicSerializer" {
		body = "@message"
	}
	s.warn("type", "a document has the body as text in %s, and @timestamp; to index headers too, convert this file and add a set step", body)
	steps := append(s.timeFromHeader(timed), s.mapping("rename", s.mapping("message", body)))
	return s.mapping("type", "elasticsearch", "url", urls, "index", index, "batch", s.mapping("count", s.number("batchSize", 100))), steps
}

// timeFromHeader returns the steps that make the timestamp header an event's time.
// An event without one is a dead letter if it is needed, and else keeps its own.
func (s *section) timeFromHeader(needed bool) []*mapping {
	read := s.mapping("field", "timestamp", "format", "UNIX_MS")
	if needed {
		return []*mapping{s.mapping("time", read)}
	}
	return []*mapping{s.mapping("attributes", s.mapping("default", s.mapping("timestamp", "${_time:toNumber()}"))), s.mapping("time", read)}
}
