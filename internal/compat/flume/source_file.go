package flume

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

func execSource(s *section) []inlet {
	s.tuning("batchSize", "batchTimeout", "logStdErr", "restartThrottle")
	command, shell, restart := s.need("command"), strings.Fields(s.text("shell", "")), s.flag("restart", false)
	options := tailAsFile(s, command.text, len(shell) > 0)
	if options == nil {
		argv := strings.Fields(command.text)
		if len(shell) > 0 {
			argv = slices.Concat(shell, []string{command.text})
		}
		if options = s.mapping("type", "exec", "command", argv); !restart {
			options.set("restart", "never")
		}
	}
	return []inlet{{options: options.optional("encoding", encoding(s, "charset"))}}
}

var (
	shellSyntax = regexp.MustCompile("[|&;<>()$`\\\\\"'*?\\[\\]{}~#\n]")

	// One of tail's options that says how it follows, or how many lines it starts with.
	tailOption = regexp.MustCompile(`^(?:--follow(?:=name|=descriptor)?|--retry|--quiet|--silent|--lines=([+-]?\d+)|-(\d+)[fF]?|-[fFq]*(?:n([+-]?\d+)|c(\+[01])|[fFq]))$`)
	takesValue = regexp.MustCompile(`^-[fFq]*[nc]$`)
)

// tailAsFile returns a file source that does what a plain tail -f does, or nil for any other command.
func tailAsFile(s *section, command string, inShell bool) *mapping {
	words := strings.Fields(command)
	if len(words) == 0 || path.Base(words[0]) != "tail" || inShell && shellSyntax.MatchString(envReference.ReplaceAllString(command, "")) {
		return nil
	}
	var paths []string
	lines, follows, quiet := "10", false, false
	for i := 1; i < len(words); i++ {
		word := words[i]
		if !strings.HasPrefix(word, "-") {
			paths = append(paths, escapeGlob(word))
			continue
		}
		if takesValue.MatchString(word) && i+1 < len(words) {
			i++
			word += words[i]
		}
		match := tailOption.FindStringSubmatch(word)
		if match == nil {
			return nil
		} else if count := strings.Join(match[1:], ""); count != "" {
			lines = count
		}
		follows, quiet = follows || strings.ContainsAny(word, "fF"), quiet || strings.Contains(word, "q") || word == "--silent"
	}
	// Of several files, tail prints the names too. No file source starts at a line past the first.
	n, err := strconv.Atoi(strings.TrimPrefix(lines, "-"))
	if err != nil || !follows || len(paths) == 0 || len(paths) > 1 && !quiet || lines[0] == '+' && n > 1 {
		return nil
	}
	options := s.mapping("type", "file", "paths", paths)
	if lines[0] != '+' {
		if options.set("start", "end"); n > 0 {
			options.set("last_lines", n)
		}
	}
	return options
}

var globSyntax = regexp.MustCompile(envReference.String() + `|[\\*?\[\]{}]`)

func escapeGlob(text string) string {
	return globSyntax.ReplaceAllStringFunc(text, func(match string) string {
		if len(match) > 1 {
			return match
		}
		return `\` + match
	})
}

var deserializerKinds = []kind[struct{}]{
	{alias: "line", class: "serialization.LineDeserializer$Builder"},
	{alias: "avro", class: "serialization.AvroEventDeserializer$Builder", instead: "a native file source reads Avro files as JSON"},
	{class: "sink.solr.morphline.BlobDeserializer$Builder", instead: "a native file source reads whole JSON and XML documents, or joins lines with multiline"},
}

func spoolSource(s *section) []inlet {
	s.tuning("batchSize", "pollDelay", "maxBackoff", "trackerDir", "bufferMaxLines")
	s.noEffect(wholeLines, "deserializer.maxLineLength", "bufferMaxLineLength")
	s.noEffect("bytes that cannot be decoded never stop the source", "decodeErrorPolicy")
	if s.choice("consumeOrder", "oldest", "youngest", "random") == "youngest" {
		s.noEffect("the oldest file is read first", "consumeOrder")
	}
	if !isUTF8(s.text("deserializer.outputCharset", "UTF-8")) {
		s.refuse("deserializer.outputCharset", "bodies are always UTF-8; convert them where they are read")
	}
	files := "*"
	if s.flag("recursiveDirectorySearch", false) {
		files = "**/*"
	}
	options := s.mapping("type", "file", "paths", []string{path.Join(escapeGlob(s.need("spoolDir").text), files)})
	names := s.get("includePattern", "")
	if ignored := s.get("ignorePattern", ""); ignored.set {
		names = ignored.with(fmt.Sprintf(`(?!(?:%s)\z)(?:%s)`, ignored.text, s.text("includePattern", ".*")))
	}
	options.optional("name_pattern", names).optional("encoding", encoding(s, "inputCharset"))
	suffix, tracked := s.get("fileSuffix", ".COMPLETED"), s.choice("trackingPolicy", "rename", "tracker_dir") == "tracker_dir"
	finished := []string{"*" + escapeGlob(suffix.text)}
	switch {
	case s.choice("deletePolicy", "never", "immediate") == "immediate":
		options.set("exclude", finished).set("after_read", "delete").set("settle", time.Second)
	case tracked:
		options.set("exclude", finished)
		s.warn("trackingPolicy", "Flume's tracker folder is not read: before the first start, move away the files that Flume has finished")
	default:
		options.set("after_read", "rename").set("done_suffix", suffix).set("settle", time.Second)
	}
	headers := fileHeader(s, s.mapping())
	if key := s.text("basenameHeaderKey", "basename"); s.flag("basenameHeader", false) {
		headers.set(key, `${_file:substringAfterLast("/")}`)
	}
	lookUp(s, "deserializer", "line", deserializerKinds, "a native file source reads lines, multi-line records, JSON, XML, CSV and Avro")
	return []inlet{{options: options, steps: headerSteps(s, headers)}}
}

func fileHeader(s *section, headers *mapping) *mapping {
	if key := s.text("fileHeaderKey", "file"); s.flag("fileHeader", false) {
		headers.set(key, "${_file}")
	}
	return headers
}

func headerSteps(s *section, headers *mapping) []*mapping {
	if headers.empty() {
		return nil
	}
	return []*mapping{s.mapping("attributes", s.mapping("set", headers))}
}

func taildirSource(s *section) (inlets []inlet) {
	s.tuning("batchSize", "maxBatchCount", "writePosInterval", "cachePatternMatching", "backoffSleepIncrement", "maxBackoffSleep")
	s.noEffect("a line with no end waits for it, or for its file to be rotated", "idleTimeout")
	if s.flag("byteOffsetHeader", false) {
		s.refuse("byteOffsetHeader", "byteOffsetHeader is not supported; to tell events apart, use the UUID interceptor")
	}
	positions, skip := s.get("positionFile", s.t.home()+"/.flume/taildir_position.json"), s.flag("skipToEnd", false)
	s.need("filegroups")
	earlier := map[string][]string{} // patterns, by folder
	for _, group := range s.words("filegroups") {
		files := s.need("filegroups." + group)
		dir, names := path.Split(files.text)
		// A file that two groups match is read once.
		pattern, others := names, earlier[path.Clean(dir)]
		if others != nil {
			pattern = fmt.Sprintf(`(?!(?:%s)\z)(?:%s)`, strings.Join(others, "|"), names)
		}
		earlier[path.Clean(dir)] = append(others, names)
		options := s.mapping("type", "file", "paths", []string{escapeGlob(dir) + "*"}, "name_pattern", files.with(pattern), "resume_from", positions)
		if skip {
			options.set("start", "end")
		}
		headers, own := s.mapping(), s.sub("headers."+group)
		for _, key := range own.keys() {
			headers.set(key, literal(own.text(key, "")))
		}
		inlets = append(inlets, inlet{options, headerSteps(s, fileHeader(s, headers)), "-" + group})
	}
	return inlets
}
