package flume

import (
	"regexp"
	"slices"
	"strings"

	"sluice/internal/regex"
)

var interceptorKinds = []kind[func(*section) []*mapping]{
	{alias: "timestamp", class: "interceptor.TimestampInterceptor$Builder", translate: timestampInterceptor},
	{alias: "host", class: "interceptor.HostInterceptor$Builder", translate: hostInterceptor},
	{alias: "static", class: "interceptor.StaticInterceptor$Builder", translate: staticInterceptor},
	{alias: "remove_header", class: "interceptor.RemoveHeaderInterceptor$Builder", translate: removeHeader},
	{alias: "search_replace", class: "interceptor.SearchAndReplaceInterceptor$Builder", translate: searchReplace},
	{alias: "regex_filter", class: "interceptor.RegexFilteringInterceptor$Builder", translate: regexFilter},
	{alias: "regex_extractor", class: "interceptor.RegexExtractorInterceptor$Builder", translate: regexExtractor},
	{class: "sink.solr.morphline.UUIDInterceptor$Builder", translate: uuidInterceptor},
	{class: "sink.solr.morphline.MorphlineInterceptor$Builder", translate: morphlineInterceptor},
}

func interceptors(source *section) (steps []*mapping) {
	for _, s := range source.members("interceptors", "interceptor") {
		if translate, ok := lookUp(s, "type", "", interceptorKinds, "convert the file, and use steps such as attributes, grok or script"); ok {
			for _, step := range translate(s) {
				if len(steps) == 0 || !merge(steps[len(steps)-1], step) {
					steps = append(steps, step)
				}
			}
		}
	}
	return steps
}

// merge adds the header that next sets to the step before it, if their order cannot matter.
func merge(before, next *mapping) bool {
	if before.headers == nil || next.headers == nil || slices.Contains(before.headers, next.headers[0]) {
		return false
	}
	before.headers = append(before.headers, next.headers...)
	options, added := before.node.Content[1], next.node.Content[1].Content
	for i := 0; i < len(options.Content); i += 2 {
		if pairs := options.Content[i+1]; options.Content[i].Value == added[0].Value {
			pairs.Content = append(pairs.Content, added[1].Content...)
			return true
		}
	}
	options.Content = append(options.Content, added...)
	return true
}

// setAttributes returns a step that sets the names and templates given in turn.
func (s *section) setAttributes(pairs ...any) *mapping {
	return s.mapping("attributes", s.mapping("set", s.mapping(pairs...)))
}

func (s *section) removeAttributes(names ...string) *mapping {
	return s.mapping("attributes", s.mapping("remove", names))
}

func (s *section) extractAttributes(pattern any, names ...string) *mapping {
	return s.mapping("attributes", s.mapping("extract", s.mapping("pattern", pattern, "names", names)))
}

var bareName = regexp.MustCompile(`^[A-Za-z]\w*$`)

// lookup returns a template that applies calls, such as ":toUpper()", to an attribute.
func lookup(name, calls string) string {
	if !bareName.MatchString(name) {
		name = quote(name)
	}
	return "${" + name + calls + "}"
}

func setHeader(s *section, name, template string, preserveByDefault bool) []*mapping {
	option := "set"
	if s.flag("preserveExisting", preserveByDefault) {
		option = "default"
	}
	step := s.mapping("attributes", s.mapping(option, s.mapping(name, template)))
	step.headers = []string{name}
	return []*mapping{step}
}

func timestampInterceptor(s *section) []*mapping {
	return setHeader(s, s.text("headerName", "timestamp"), "${now():toNumber()}", false)
}

func hostInterceptor(s *section) []*mapping {
	template := "${hostname(true)}"
	if s.flag("useIP", true) {
		template = "${ip()}"
	}
	return setHeader(s, s.text("hostHeader", "host"), template, false)
}

func staticInterceptor(s *section) []*mapping {
	return setHeader(s, s.text("key", "key"), literal(s.text("value", "value")), true)
}

func uuidInterceptor(s *section) []*mapping {
	return setHeader(s, s.text("headerName", "id"), literal(s.text("prefix", ""))+"${UUID()}", true)
}

func removeHeader(s *section) []*mapping {
	var names []string
	if name := s.get("withName", ""); name.set {
		names = append(names, name.text)
	}
	separator, err := regexp.Compile(s.text("fromListSeparator", `\s*,\s*`))
	if list := s.get("fromList", ""); err != nil {
		s.refuse("fromListSeparator", "fromListSeparator: %v", err)
	} else if list.set {
		names = append(names, separator.Split(list.text, -1)...)
	}
	options := s.mapping().optional("remove", names).optional("remove_matching", s.get("matching", ""))
	if options.empty() {
		s.warn("type", "it has no withName, fromList or matching, so it removes nothing")
		return nil
	}
	return []*mapping{s.mapping("attributes", options)}
}

func searchReplace(s *section) []*mapping {
	if charset := s.text("charset", "UTF-8"); !isUTF8(charset) {
		s.refuse("charset", "bodies are searched as UTF-8, not %s; give the source that charset, and it decodes them", charset)
	}
	pattern := s.need("searchPattern")
	call := ":replaceAll(" + quote(pattern.text) + ", " + quote(s.text("replaceString", "")) + ")"
	return []*mapping{s.mapping("set", s.mapping("message", pattern.with(lookup("message", call))))}
}

func isUTF8(charset string) bool {
	return strings.EqualFold(strings.ReplaceAll(charset, "-", ""), "utf8")
}

func regexFilter(s *section) []*mapping {
	step := "match"
	if s.flag("excludeEvents", false) {
		step = "exclude"
	}
	return []*mapping{s.mapping(step, s.get("regex", ".*"))}
}

// serializerKinds are those of regex_extractor. Each returns the steps that convert an extracted header.
var serializerKinds = []kind[func(s *section, header string) []*mapping]{
	{alias: "default", class: "interceptor.RegexExtractorInterceptorPassThroughSerializer", translate: func(*section, string) []*mapping { return nil }},
	{class: "interceptor.RegexExtractorInterceptorMillisSerializer", translate: millisSerializer},
}

// capturedAttribute holds a time's text, apart from any header that the event came with.
const capturedAttribute = "sluice_captured_"

func regexExtractor(s *section) []*mapping {
	pattern := s.need("regex")
	s.need("serializers")
	re, err := regex.Compile(pattern.text, regex.Java)
	if err != nil {
		s.refuse("regex", "regex: %v", err)
	}
	var names []string
	var steps []*mapping
	for i, serializer := range s.members("serializers", "serializer") {
		name := serializer.need("name").text
		translate, ok := lookUp(serializer, "type", "default", serializerKinds, "convert the file, and compute the attribute in an attributes step")
		if !ok || err != nil {
			serializer.skip()
			continue
		}
		converting := translate(serializer, name)
		if i >= re.Groups() {
			serializer.warn("name", "the regex has no group %d, so %s is never set", i+1, name)
			continue
		} else if converting != nil {
			name = capturedAttribute + name
		}
		names, steps = append(names, name), append(steps, converting...)
	}
	if names == nil {
		return nil
	}
	return append([]*mapping{s.extractAttributes(pattern, names...)}, steps...)
}

func millisSerializer(s *section, header string) []*mapping {
	// Joda's Y is the year of the era, and its ZZ an offset with a colon.
	pattern := s.need("pattern")
	parts := strings.Split(pattern.text, "'")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.NewReplacer("Y", "y", "ZZ", "XXX").Replace(parts[i])
	}
	captured := capturedAttribute + header
	millis := lookup(captured, ":toDate("+quote(strings.Join(parts, "'"))+", "+quote(s.t.zone())+"):toNumber()")
	return []*mapping{s.mapping("attributes", s.mapping("set", s.mapping(header, pattern.with(millis)), "remove", []string{captured}))}
}

func morphlineInterceptor(s *section) []*mapping {
	return []*mapping{s.mapping("morphline", morphlineOptions(s).set("result", "attributes"))}
}

// morphlineOptions reads the keys that the morphline interceptor and sinks share.
func morphlineOptions(s *section) *mapping {
	s.noEffect("a record that the morphline fails becomes a dead letter", "isProductionMode", "isIgnoringRecoverableExceptions", "recoverableExceptionClasses")
	variables, own := s.mapping(), s.sub("morphlineVariable")
	for _, name := range own.keys() {
		value := own.get(name, "")
		if secretName.MatchString(name) || urlPassword.MatchString(value.text) {
			value = own.hide(name, value)
		}
		variables.set(name, value)
	}
	return s.mapping("file", s.need("morphlineFile")).optional("id", s.get("morphlineId", "")).optional("variables", variables)
}
