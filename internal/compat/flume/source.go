package flume

import (
	"slices"
	"strings"

	"sluice/internal/listen"
)

// inlet is a native source, and the steps that give its records Flume's headers.
type inlet struct {
	options *mapping
	steps   []*mapping
	suffix  string // of its name, where one of Flume's sources can become several
}

var sourceKinds = []kind[func(*section) []inlet]{
	{alias: "exec", class: "source.ExecSource", translate: execSource},
	{alias: "spooldir", class: "source.SpoolDirectorySource", translate: spoolSource},
	{alias: "taildir", class: "source.taildir.TaildirSource", translate: taildirSource},
	{alias: "netcat", class: "source.NetcatSource", translate: netcatSource},
	{alias: "netcatudp", class: "source.NetcatUdpSource", translate: netcatUDPSource},
	{alias: "avro", class: "source.AvroSource", translate: avroSource},
	{alias: "http", class: "source.http.HTTPSource", translate: httpSource},
	{alias: "syslogtcp", class: "source.SyslogTcpSource", translate: syslogTCPSource},
	{alias: "syslogudp", class: "source.SyslogUDPSource", translate: syslogUDPSource},
	{alias: "multiport_syslogtcp", class: "source.MultiportSyslogTCPSource", translate: multiportSource},
	{alias: "seq", class: "source.SequenceGeneratorSource", translate: seqSource},
	{class: "source.kafka.KafkaSource", translate: kafkaSource},
	{alias: "thrift", class: "source.ThriftSource", instead: "use an avro source, and an avro sink or client at the other end"},
	{alias: "jms", class: "source.jms.JMSSource", instead: "keep a Flume agent for the queue, and send from it to an avro source"},
	{class: "source.StressSource", instead: "use a seq source"},
	{class: "source.scribe.ScribeSource", instead: "send to a syslogtcp, http or avro source"},
	{class: "source.twitter.TwitterSource", instead: "run a client of that API in an exec source"},
}

const wholeLines = "a line is kept whole, up to the source's max_record"

// encoding reads a Java charset's name. It is empty for UTF-8, the default.
func encoding(s *section, key string) setting {
	charset := s.get(key, "UTF-8")
	if isUTF8(charset.text) {
		return charset.with("")
	}
	return charset
}

func seqSource(s *section) []inlet {
	s.tuning("batchSize")
	options := s.mapping("type", "sequence")
	if s.has("totalEvents") {
		count := s.number("totalEvents", 1)
		if options.set("count", count); count < 1 {
			s.refuse("totalEvents", "totalEvents must be 1 or more")
		}
	}
	return []inlet{{options: options}}
}

func netcatSource(s *section) []inlet {
	s.noEffect(wholeLines, "max-line-length")
	options := s.mapping("type", "tcp", "listen", s.address("bind", "")).optional("encoding", encoding(s, "encoding"))
	if s.flag("ack-every-event", true) {
		options.set("acknowledge", "OK")
	}
	return []inlet{{options: options, steps: peerHeader(s, "")}}
}

func netcatUDPSource(s *section) []inlet {
	options := s.mapping("type", "udp", "listen", s.address("bind", ""))
	return []inlet{{options: options, steps: peerHeader(s, s.text("remoteAddressHeader", ""))}}
}

// peerHeader gives the sender's address the name of a header, or removes it if there is none.
func peerHeader(s *section, header string) []*mapping {
	switch header {
	case listen.PeerAttribute:
		return nil
	case "":
		return []*mapping{s.removeAttributes(listen.PeerAttribute)}
	}
	return []*mapping{s.mapping("attributes", s.mapping(
		"set", s.mapping(header, lookup(listen.PeerAttribute, "")), "remove", []string{listen.PeerAttribute}))}
}

func avroSource(s *section) []inlet {
	s.tuning("threads")
	options := s.mapping("type", "flume_avro", "listen", s.address("bind", ""))
	if s.choice("compression-type", "none", "deflate") == "deflate" {
		options.set("compression", "deflate")
	}
	if s.tuning("ipFilterRules"); s.flag("ipFilter", false) {
		s.refuse("ipFilter", "ipFilter is not supported; bind to a private address, or put the rules in the host's firewall")
	}
	return []inlet{{options: options.optional("tls", serverTLS(s, "ssl"))}}
}

var handlerKinds = []kind[struct{}]{
	{class: "source.http.JSONHandler"},
	{class: "sink.solr.morphline.BlobHandler", instead: "convert the file: a native http source takes lines, JSON, XML or CSV"},
}

var jettyGroups = []string{"QueuedThreadPool", "HttpConfiguration", "SslContextFactory", "ServerConnector"}

func httpSource(s *section) []inlet {
	for _, key := range s.keys() {
		if group, _, _ := strings.Cut(key, "."); slices.Contains(jettyGroups, group) {
			if strings.EqualFold(key, "SslContextFactory.needClientAuth") && s.flag(key, false) {
				s.refuse(key, "%s is not supported; convert the file, and set tls.ca_file", key)
			}
			s.noEffect("it is a setting of Jetty", key)
		}
	}
	// Flume asks for no token either.
	options := s.mapping("type", "http", "listen", s.address("bind", "0.0.0.0"), "anonymous", true, "envelope", "flume_json")
	options.optional("tls", serverTLS(s, s.either("ssl", "enableSSL")))
	lookUp(s, "handler", classPrefix+"source.http.JSONHandler", handlerKinds, "post the JSON that the default handler takes")
	return []inlet{{options: options}}
}

// serverTLS reads the keys that all of Flume's listening sources share. It is empty if switchKey is off.
func serverTLS(s *section, switchKey string) *mapping {
	passwordKey := s.either("keystore-password", "keystorePassword")
	lists := []string{"exclude-protocols", "include-protocols", "exclude-cipher-suites", "include-cipher-suites", "excludeProtocols"}
	if s.tuning("keystore", "keystore-type", passwordKey); !s.flag(switchKey, false) {
		s.tuning(lists...)
		return s.mapping()
	}
	s.noEffect("TLS 1.2 and 1.3 are accepted, with their safe ciphers", lists...)
	keystore := s.get("keystore", s.t.Properties["javax.net.ssl.keyStore"])
	if keystore.text == "" {
		s.refuse(switchKey, "%s needs a keystore, or -Djavax.net.ssl.keyStore", switchKey)
	}
	password := s.hide(passwordKey, s.get(passwordKey, s.t.Properties["javax.net.ssl.keyStorePassword"]))
	return s.mapping("keystore", keystore).optional("keystore_password", password)
}
