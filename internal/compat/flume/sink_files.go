package flume

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

func fileRollSink(component *section) (*mapping, []*mapping) {
	s := component.sub("sink")
	s.tuning("batchSize")
	dir := s.need("directory")
	name := s.mapping().optional("prefix", plainPath(s.text("pathManager.prefix", ""))).set("number", "run")
	options := s.mapping("type", "file", "path", dir.with(asFolder(plainPath(dir.text))))
	if s.choice("pathManager", "DEFAULT", "ROLLTIME") == "ROLLTIME" {
		name.set("number", "clock")
		options.set("timezone", s.t.zone())
	}
	if extension := s.text("pathManager.extension", ""); extension != "" {
		name.set("suffix", "."+extension)
	}
	if container := serializer(s, options); !container {
		name.set("in_progress_prefix", "").set("in_progress_suffix", "")
	}
	return options.set("name", name).set("roll", s.mapping("size", 0, "age", s.duration("rollInterval", 30, time.Second))), nil
}

func hdfsSink(component *section) (*mapping, []*mapping) {
	s := component.sub("hdfs")
	s.tuning("batchSize", "maxOpenFiles", "minBlockReplicas", "closeTries", "retryInterval", "threadsPoolSize", "rollTimerPoolSize", "useRawLocalFileSystem")
	local := s.flag("useLocalTimeStamp", false)
	path, timedPath := s.escapes("path", s.need("path"))
	prefix, timedPrefix := s.escapes("filePrefix", s.get("filePrefix", "FlumeData"))
	options := fileSystem(s, path)
	if zone, round := s.t.javaZone(s.get("timeZone", s.t.zone())), rounding(s); timedPath || timedPrefix {
		if options.set("timezone", zone); round > 0 {
			options.set("round", round)
		}
	}
	if strings.Contains(path.text+prefix.text, "${") {
		options.set("allow_empty", true)
	}
	name := s.mapping("prefix", prefix.with(prefix.text+"."), "number", "counter").optional("suffix", s.get("fileSuffix", ""))
	fileType, container := content(component, options, name)
	if container {
		s.noEffect("a file of this type has a hidden name until it is finished", "inUsePrefix", "inUseSuffix", "emptyInUseSuffix")
	} else if name.set("in_progress_prefix", s.text("inUsePrefix", "")).set("in_progress_suffix", s.text("inUseSuffix", ".tmp")); s.flag("emptyInUseSuffix", false) {
		name.set("in_progress_suffix", "")
	}
	roll := s.mapping("size", s.number("rollSize", 1024), "count", s.number("rollCount", 10), "age", s.duration("rollInterval", 30, time.Second))
	if idle := s.duration("idleTimeout", 0, time.Second); idle > 0 {
		roll.set("idle", idle)
	}
	options.set("name", name).set("roll", roll)
	if timed := timedPath || timedPrefix; !local && (timed || fileType == "SequenceFile") {
		return options, s.timeFromHeader(timed)
	}
	return options, nil
}

// fileSystem returns the sink for the path's scheme.
func fileSystem(s *section, path setting) *mapping {
	path.text = asFolder(path.text)
	scheme, rest := "", path.text
	if match := uriScheme.FindStringSubmatch(path.text); match != nil {
		scheme, rest = strings.ToLower(match[1]), match[2]
	}
	if s.get("proxyUser", "").set {
		s.refuse("proxyUser", "hdfs.proxyUser is not supported; give that user's own principal and keytab")
	}
	if scheme == "" && !s.t.Printing && defaultIsHDFS() {
		if scheme = "hdfs"; !strings.HasPrefix(rest, "/") {
			s.refuse("path", "a path in HDFS must be absolute; start it with /user/NAME/")
		}
	} else if scheme == "" {
		s.warn("path", "the path has no scheme, and is taken to be on the local disk; start it with hdfs:// or file://")
	}
	switch scheme {
	case "", "file":
		s.tuning("kerberosPrincipal", "kerberosKeytab", "callTimeout")
		return s.mapping("type", "file", "path", path.with(strings.TrimPrefix(rest, "//")))
	case "hdfs", "webhdfs", "swebhdfs":
	default:
		s.refuse("path", "the file system %s is not supported; use hdfs:// or file://, or convert this file and use the s3 sink", scheme)
	}
	if !strings.HasPrefix(rest, "//") {
		rest = "//" + rest
	}
	options := s.mapping("type", "hdfs", "path", path.with(scheme+":"+rest))
	if s.has("kerberosPrincipal") || s.has("kerberosKeytab") {
		login := s.mapping("principal", s.need("kerberosPrincipal"), "keytab", s.need("kerberosKeytab"))
		options.set("kerberos", login.optional("config", s.t.Properties["java.security.krb5.conf"]))
	}
	if timeout := s.duration("callTimeout", 0, time.Millisecond); timeout > 0 {
		options.set("timeout", timeout)
	}
	return options
}

var (
	uriScheme     = regexp.MustCompile(`(?s)^([A-Za-z][\w+.-]*):(/.*)$`)
	remoteDefault = regexp.MustCompile(`<name>\s*fs\.default(FS|\.name)\s*</name>\s*<value>\s*hdfs:`)
)

// defaultIsHDFS asks the Hadoop configuration that the hdfs sink would read.
func defaultIsHDFS() bool {
	dir := "/etc/hadoop/conf"
	if own := os.Getenv("HADOOP_CONF_DIR"); own != "" {
		dir = own
	} else if home := os.Getenv("HADOOP_HOME"); home != "" {
		dir = filepath.Join(home, "etc", "hadoop")
	}
	site, _ := os.ReadFile(filepath.Join(dir, "core-site.xml")) // without one, Hadoop uses the local disk
	return remoteDefault.Match(site)
}

func rounding(s *section) time.Duration {
	value, name := s.number("roundValue", 1), s.text("roundUnit", "second")
	if !s.flag("round", false) {
		return 0
	}
	unit := map[string]time.Duration{"second": time.Second, "minute": time.Minute, "hour": time.Hour}[strings.ToLower(name)]
	if unit == 0 {
		s.warn("roundUnit", "roundUnit is not second, minute or hour, so times are not rounded, as in Flume")
	} else if value < 1 || value > 60 || unit == time.Hour && value > 24 {
		s.refuse("roundValue", "roundValue must be from 1 to 60, or to 24 for hours")
		return 0
	}
	return time.Duration(value) * unit
}

// content sets the format and the compression, and reports whether a file is only readable once it is finished.
func content(component *section, options, name *mapping) (fileType string, container bool) {
	s := component.sub("hdfs")
	fileType = s.choice("fileType", "SequenceFile", "DataStream", "CompressedStream")
	codec, writeFormat := s.get("codeC", ""), s.text("writeFormat", "Writable")
	short := strings.TrimSuffix(strings.ToLower(codec.text[strings.LastIndexByte(codec.text, '.')+1:]), "codec")
	compression := map[string]string{"gzip": "gzip", "zstandard": "zstd", "snappy": "snappy"}[short]
	if fileType == "SequenceFile" {
		container = true
		if options.set("format", "sequence_file"); writeFormat == "Text" {
			options.set("sequence_value", "text")
		} else if writeFormat != "Writable" {
			s.refuse("writeFormat", "hdfs.writeFormat must be Writable or Text, in that case; a Java class cannot run")
		}
	} else {
		container = serializer(component, options)
	}
	switch stream := fileType == "CompressedStream"; {
	case !codec.set && stream:
		s.refuse("fileType", "a CompressedStream needs hdfs.codeC")
	case !codec.set:
	case fileType == "DataStream":
		s.refuse("codeC", "a DataStream has no codec; set hdfs.fileType to CompressedStream")
	case stream && container:
		s.refuse("codeC", "an Avro file packs its own blocks; use a DataStream with serializer.compressionCodec")
	case compression == "" || stream && compression == "snappy":
		s.refuse("codeC", "the codec %s is not supported for a %s; use gzip or zstandard", codec.text, fileType)
	default:
		options.set("compression", compression)
		if container && !s.has("fileSuffix") {
			name.set("suffix", map[string]string{"gzip": ".gz", "zstd": ".zst", "snappy": ".snappy"}[compression])
		}
	}
	return fileType, container
}

var eventSerializers = []kind[string]{
	{alias: "text", class: "serialization.BodyTextEventSerializer$Builder", translate: "text"},
	{alias: "header_and_text", class: "serialization.HeaderAndBodyTextEventSerializer$Builder", translate: "header_and_text"},
	{alias: "avro_event", class: "serialization.FlumeEventAvroEventSerializer$Builder", translate: "avro_event"},
	{class: "sink.hdfs.AvroEventSerializer$Builder", instead: "use avro_event, or convert this file and use `format: avro` with a schema"},
}

// serializer sets the format, and reports whether it is a container.
func serializer(owner *section, options *mapping) bool {
	s := owner.sub("serializer")
	format, ok := lookUp(owner, "serializer", "text", eventSerializers, "use text, header_and_text or avro_event")
	if !ok {
		return false
	}
	if options.set("format", format); format == "avro_event" {
		s.tuning("syncIntervalBytes")
		codec := s.choice("compressionCodec", "null", "deflate", "snappy", "zstandard")
		options.set("compression", map[string]string{"null": "none", "deflate": "gzip", "snappy": "snappy", "zstandard": "zstd"}[codec])
		return true
	}
	if !s.flag("appendNewline", true) {
		if options.set("no_newline", true); format != "text" {
			s.refuse("appendNewline", "header_and_text always ends a line; remove appendNewline")
		}
	}
	return false
}

func asFolder(path string) string { return strings.TrimRight(path, "/") + "/" }

// plainPath makes text stand for itself in a path.
func plainPath(text string) string { return strings.ReplaceAll(literal(text), "%", "%%") }

var (
	escape = regexp.MustCompile(`%(\w|%|\{[\w.-]+\}|\[\w+\])?`)

	// The time escapes that strftime spells otherwise. It has the same letters for those in sameEscapes.
	otherEscapes = map[string]string{"n": "%-m", "e": "%-d", "k": "%-H", "l": "%-I", "c": "%a %b %-d %H:%M:%S %Y", "t": "${_time:toNumber()}"}
	sameEscapes  = strings.Split("YymdjDHIMSpzaAbBs", "")
	hostEscapes  = map[string]string{"[localhost]": "${hostname()}", "[fqdn]": "${hostname(true)}", "[ip]": "${ip()}"}
)

// escapes turns Flume's escapes into a native template, and reports whether any shows the time.
func (s *section) escapes(key string, v setting) (template setting, timed bool) {
	return v.with(escape.ReplaceAllStringFunc(literal(v.text), func(match string) string {
		switch name := match[1:]; {
		case name == "" || name == "%":
			return "%%"
		case name[0] == '{':
			return lookup(name[1:len(name)-1], "")
		case name[0] == '[':
			host := hostEscapes[strings.ToLower(name)]
			if host == "" {
				s.refuse(key, "%s is not an escape; use %%[localhost], %%[fqdn] or %%[ip]", match)
			}
			return host
		case slices.Contains(sameEscapes, name):
			timed = true
			return match
		case otherEscapes[name] != "":
			timed = true
			return otherEscapes[name]
		default:
			s.warn(key, "%s is not an escape, and gives nothing, as in Flume", match)
			return ""
		}
	})), timed
}
