package flume

import (
	"slices"
	"strings"
)

func syslogTCPSource(s *section) []inlet {
	options := s.mapping("type", "syslog", "listen", s.address("host", "0.0.0.0"), "protocol", "tcp")
	return []inlet{{options: options.optional("tls", serverTLS(s, "ssl")), steps: syslogSteps(s)}}
}

func syslogUDPSource(s *section) []inlet {
	options := s.mapping("type", "syslog", "listen", s.address("host", "0.0.0.0"), "protocol", "udp")
	return []inlet{{options: options, steps: syslogSteps(s)}}
}

func multiportSource(s *section) (inlets []inlet) {
	s.tuning("batchSize", "readBufferSize", "numProcessors")
	for _, key := range s.sub("charset").keys() {
		if !isUTF8(s.text("charset."+key, "")) {
			s.noEffect("a message keeps its bytes", "charset."+key)
		}
	}
	ports, tls, shared := s.need("ports"), serverTLS(s, "ssl"), syslogSteps(s)
	for _, port := range s.words("ports") {
		options := s.mapping("type", "syslog", "listen", ports.with(hostPort(s.text("host", "0.0.0.0"), port)), "protocol", "tcp")
		steps := shared
		if header := s.get("portHeader", ""); header.set {
			steps = slices.Concat(shared, []*mapping{s.setAttributes(header.text, port)})
		}
		inlets = append(inlets, inlet{options.optional("tls", tls), steps, "-" + port})
	}
	return inlets
}

// syslogHead is the start of a message of RFC 5424 or RFC 3164, as far as the host's name, and then the rest.
const syslogHead = `^<(\d{1,3})>(\d)?\s?(?:(\d{4}-\d\d-\d\dT[\d:.]{8,}(?:Z|[+-]\d\d:\d\d)?|[A-Z][a-z]{2}\s\s?\d\d?\s\d\d:\d\d:\d\d)|-)\s(?:(\w[\w.@-]*)|-)\s(.*)$`

// syslogSteps makes Flume's headers and body. The native syslog step would take the rest apart too.
func syslogSteps(s *section) []*mapping {
	s.noEffect(wholeLines, "eventSize")
	for _, key := range s.sub("format").keys() {
		s.tuning("format." + key)
		s.refuse("format."+key, "a format of one's own is not supported; use a regex_extractor interceptor")
	}
	peer := peerHeader(s, s.text("clientIPHeader", s.text("clientHostnameHeader", "")))
	if header := s.get("clientHostnameHeader", ""); header.set {
		s.warn("clientHostnameHeader", "%s holds the sender's address: names are not looked up", header.text)
		if s.has("clientIPHeader") {
			peer = append(peer, s.setAttributes(header.text, lookup(s.text("clientIPHeader", ""), "")))
		}
	}
	steps := []*mapping{
		s.extractAttributes(`^<(\d{1,3})>`, "syslog_pri"),
		s.setAttributes("Facility", "${syslog_pri:replaceNull(0):divide(8)}", "Severity", "${syslog_pri:replaceNull(0):mod(8)}"),
		s.extractAttributes(syslogHead, "priority", "version", "syslog_time", "host", "syslog_body"),
		s.when("${syslog_pri:isNull()}", s.setAttributes("flume.syslog.status", "Invalid")),
		s.when("${syslog_time:notNull()}",
			s.mapping("time", s.mapping("field", "syslog_time", "timezone", s.t.zone(), "on_failure", "keep")),
			s.setAttributes("timestamp", "${_time:toNumber()}")),
	}
	if body := syslogBody(strings.ToLower(s.text("keepFields", "none"))); body != "" {
		steps = append(steps, s.when("${syslog_body:length():gt(0)}", s.mapping("set", s.mapping("message", body))))
	}
	return append(append(steps, s.removeAttributes("syslog_pri", "syslog_time", "syslog_body")), peer...)
}

func (s *section) when(condition string, steps ...*mapping) *mapping {
	return s.mapping("if", s.mapping("condition", condition, "then", steps))
}

// syslogBody returns the template of a body that keeps some fields, or "" if it keeps all.
func syslogBody(keep string) (body string) {
	if keep == "all" || keep == "true" {
		return ""
	}
	for _, field := range [][2]string{
		{"priority", "<${priority}>"},
		{"version", `${version:isNull():ifElse("", ${version:append(" ")})}`},
		{"timestamp", `${syslog_time:replaceNull("-")} `},
		{"hostname", `${host:replaceNull("-")} `},
	} {
		if strings.Contains(keep, field[0]) {
			body += field[1]
		}
	}
	return body + "${syslog_body}"
}
