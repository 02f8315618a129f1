package flume

import (
	"regexp"
	"strings"
	"time"
)

var commas = regexp.MustCompile(`\s*,\s*`)

func kafkaSource(s *section) []inlet {
	s.tuning("batchSize", "batchDurationMillis", "backoffSleepIncrement", "maxBackoffSleep")
	var topics []string
	if s.get("kafka.topics.regex", "").set {
		s.refuse("kafka.topics.regex", "kafka.topics.regex is not supported; list the topics in kafka.topics")
		s.tuning("kafka.topics")
	} else {
		topics = commas.Split(s.need(s.either("kafka.topics", "topic")).text, -1)
	}
	options := kafkaConsumer(s, "kafka.bootstrap.servers", topics, "latest")
	if s.flag("useFlumeEventFormat", false) {
		options.set("envelope", "flume_avro")
	}
	headers := s.mapping("timestamp", "${_time:toNumber()}", "partition", "${kafka.partition}", "offset", "${kafka.offset}")
	if header := s.text("topicHeader", "topic"); s.flag("setTopicHeader", true) {
		headers.set(header, "${kafka.topic}")
	}
	renamed := s.mapping("key", "${kafka.key}")
	for _, header := range s.sub("header").keys() {
		renamed.set(header, lookup(s.text("header."+header, ""), ""))
	}
	step := s.mapping("attributes", s.mapping("set", renamed, "default", headers, "remove", kafkaAttributes))
	return []inlet{{options: options, steps: []*mapping{step}}}
}

// kafkaAttributes are the native source's own.
var kafkaAttributes = []string{"kafka.key", "kafka.topic", "kafka.partition", "kafka.offset"}

func kafkaConsumer(s *section, serversKey string, topics []string, reset string) *mapping {
	s.noEffect("the group's offsets are those in Kafka; let Flume 1.7 or later move them there first", "zookeeperConnect", "migrateZookeeperOffsets")
	options := kafkaClient(s, serversKey, "consumer")
	options.set("topics", topics).set("group", s.get(s.either("kafka.consumer.group.id", "groupId"), "flume"))
	other := map[string]string{"latest": "earliest", "earliest": "latest"}[reset]
	if s.choice("kafka.consumer.auto.offset.reset", reset, other) == "latest" {
		options.set("start", "end")
	}
	if key := "kafka.consumer.session.timeout.ms"; s.has(key) {
		options.set("session_timeout", s.duration(key, 0, time.Millisecond))
	}
	s.sub("kafka.consumer").noEffectOfRest("it tunes Kafka's Java client")
	return options
}

func kafkaChannel(c *channel) {
	c.tuning("kafka.pollTimeout", "pollTimeout", "kafka.producer.acks")
	c.noEffect("Kafka holds the events", "capacity", "transactionCapacity")
	servers, topic := c.either("kafka.bootstrap.servers", "brokerList"), c.get(c.either("kafka.topic", "topic"), "flume-channel")
	reset := "earliest"
	if !c.flag("readSmallestOffset", true) {
		reset = "latest"
	}
	for _, key := range []string{"defaultPartitionId", "partitionIdHeader"} {
		if c.get(key, "").set {
			c.refuse(key, "%s is not supported; events with the same key header go to the same partition", key)
		}
	}
	consumer := kafkaConsumer(c.section, servers, []string{topic.text}, reset)
	c.producer = kafkaClient(c.section, servers, "producer").set("topic", topic).set("key", "${key}").set("format", "text")
	c.sub("kafka.producer").noEffectOfRest("it tunes Kafka's Java client")
	if c.flag("parseAsFlumeEvent", true) {
		consumer.set("envelope", "flume_avro")
		c.producer.set("envelope", "flume_avro")
	}
	step := c.mapping("attributes", c.mapping("set", c.mapping("key", "${kafka.key}"), "remove", kafkaAttributes))
	c.consumer = &inlet{options: consumer, steps: []*mapping{step}}
}

// noEffectOfRest is noEffect for all keys that have not been read.
func (s *section) noEffectOfRest(why string) {
	for _, key := range s.keys() {
		if !s.t.byKey[s.prefix+key].read {
			s.noEffect(why, key)
		}
	}
}

var (
	jaasOption = regexp.MustCompile(`(\w+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;]+))`)
	jaasEscape = regexp.MustCompile(`\\(["'\\])`)
)

// kafkaClient returns a native kafka source or sink with its connection. The role is "consumer" or "producer".
func kafkaClient(component *section, serversKey, role string) *mapping {
	options := component.mapping("type", "kafka", "brokers", commas.Split(component.need(serversKey).text, -1))
	s := component.sub("kafka." + role)
	protocol := s.choice("security.protocol", "PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
	if strings.HasSuffix(protocol, "SSL") {
		s.tuning("ssl.truststore.type", "ssl.keystore.type")
		tls := s.mapping("enabled", true)
		for _, store := range []string{"truststore", "keystore"} {
			tls.optional(store, s.get("ssl."+store+".location", "")).optional(store+"_password", s.secret("ssl."+store+".password"))
		}
		options.set("tls", tls)
	}
	if !strings.HasPrefix(protocol, "SASL") {
		return options
	}
	jaas, login := s.get("sasl.jaas.config", ""), map[string]setting{}
	if !jaas.set {
		s.refuse("security.protocol", "a JAAS file is not read; put its entry in kafka.%s.sasl.jaas.config", role)
	}
	for _, match := range jaasOption.FindAllStringSubmatch(jaas.text, -1) {
		login[match[1]] = jaas.with(jaasEscape.ReplaceAllString(match[2]+match[3], "$1") + match[4])
	}
	mechanism := s.choice("sasl.mechanism", "gssapi", "plain", "scram-sha-256", "scram-sha-512")
	if mechanism == "gssapi" {
		return options.set("kerberos", s.mapping().optional("principal", login["principal"]).optional("keytab", login["keyTab"]).
			optional("service", s.get("sasl.kerberos.service.name", login["serviceName"].text)).optional("config", s.t.Properties["java.security.krb5.conf"]))
	}
	options.set("mechanism", mechanism).set("username", login["username"]).set("password", s.hide("sasl.jaas.config", login["password"]))
	if mechanism == "plain" && protocol == "SASL_PLAINTEXT" {
		options.set("allow_cleartext_password", true)
	}
	return options
}
