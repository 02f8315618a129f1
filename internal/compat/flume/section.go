package flume

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/internal/suggest"
)

// section is the keys under one prefix: an agent's, a component's, or a part of
// one. It records which are read; each of the others gets a warning in the end.
type section struct {
	t       *translation
	prefix  string // with its final dot
	name    string // the component's, as Flume knows it
	subject string // such as `sink "k1"`
	line    int    // of its type, or else of the list that names it
}

// setting is a key's value, or its default. Put into a mapping, it takes its line along.
type setting struct {
	text string
	line int
	set  bool // the file has the key
}

// with returns other text that stems from the same line.
func (v setting) with(text string) setting {
	v.text = text
	return v
}

// sub returns the keys under name, such as "hdfs" or "sink.serializer".
func (s *section) sub(name string) *section {
	sub := *s
	sub.prefix += name + "."
	return &sub
}

// members returns the components that a key such as "sinks" or "interceptors" lists.
func (s *section) members(key, kind string) []*section {
	list := s.get(key, "")
	var members []*section
	for _, name := range s.words(key) {
		m := s.sub(key + "." + name)
		m.name, m.subject, m.line = name, fmt.Sprintf("%s %q", kind, name), list.line
		m.line = m.lineOf("type")
		members = append(members, m)
	}
	return members
}

// has reports whether the key is set, without counting it as read.
func (s *section) has(key string) bool { return s.t.byKey[s.prefix+key] != nil }

func (s *section) lineOf(key string) int {
	if p := s.t.byKey[s.prefix+key]; p != nil {
		return p.line
	}
	return s.line
}

// get reads a key.
func (s *section) get(key, fallback string) setting {
	s.t.asked = append(s.t.asked, s.prefix+key)
	p := s.t.byKey[s.prefix+key]
	if p == nil {
		return setting{text: fallback, line: s.line}
	}
	p.read = true
	return setting{p.value, p.line, true}
}

// either returns the first of the keys that is set, or else the first: a key and its older names.
func (s *section) either(keys ...string) string {
	return keys[max(0, slices.IndexFunc(keys, s.has))]
}

// need reads a key that must be set.
func (s *section) need(key string) setting {
	v := s.get(key, "")
	if !v.set {
		s.refuse(key, "%s%s is missing", s.prefix, key)
	}
	return v
}

func (s *section) text(key, fallback string) string { return s.get(key, fallback).text }

// words reads a list of names, each once.
func (s *section) words(key string) (words []string) {
	for _, word := range strings.Fields(s.text(key, "")) {
		if !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

// flag reads a boolean as Java does: anything but "true" is false.
func (s *section) flag(key string, fallback bool) bool {
	text := s.text(key, strconv.FormatBool(fallback))
	if s.deferred(key, text) {
		return fallback
	} else if !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false") {
		s.warn(key, "%s is %q, which Flume reads as false", key, text)
	}
	return strings.EqualFold(text, "true")
}

func (s *section) number(key string, fallback int) int {
	text := s.text(key, strconv.Itoa(fallback))
	n, err := strconv.Atoi(text)
	if s.deferred(key, text) {
		return fallback
	} else if unset := envReference.FindString(text); unset != "" {
		s.refuse(key, "%s is not set in the environment", unset)
		return fallback
	} else if err != nil {
		s.refuse(key, "%s must be a whole number, not %q", key, text)
		return fallback
	}
	return n
}

// deferred refuses a value that decides the translation, but is known only when the printed config runs.
func (s *section) deferred(key, text string) bool {
	if !s.t.Printing || !envReference.MatchString(text) {
		return false
	}
	s.refuse(key, "%s is %s, and the environment is not read; to convert the file, write the value itself", key, text)
	return true
}

// duration reads a number of units.
func (s *section) duration(key string, fallback int, unit time.Duration) time.Duration {
	return time.Duration(s.number(key, fallback)) * unit
}

// choice reads one of the choices, in any case, and returns it as they spell it. The first is the default.
func (s *section) choice(key string, choices ...string) string {
	text := s.text(key, choices[0])
	i := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, text) })
	if i < 0 {
		s.refuse(key, "%s cannot be %q%s", key, text, suggest.Hint(text, choices))
	}
	return choices[max(i, 0)]
}

var (
	notInVariable = regexp.MustCompile(`\W+`)

	// These tell a secret where the key is the user's own.
	secretName  = regexp.MustCompile(`(?i)passw|secret|token`)
	urlPassword = regexp.MustCompile(`://[^/@]*:[^/]*@`)
)

// secret reads a password. In YAML that will be printed, a reference to the environment takes its place.
func (s *section) secret(key string) setting { return s.hide(key, s.get(key, "")) }

// hide is secret for a value that is only a part of the key's.
func (s *section) hide(key string, v setting) setting {
	if !s.t.Printing || v.text == "" || envReference.FindString(v.text) == v.text {
		return v
	}
	name := strings.ToUpper(notInVariable.ReplaceAllString("FLUME_"+s.name+"_"+key, "_"))
	s.warn(key, "%s is a secret, and is left out; set the environment variable %s to it", key, name)
	return v.with("${env:" + name + "}")
}

// address reads a host and the key "port" into HOST:PORT. The host is required if it has no default.
func (s *section) address(hostKey, defaultHost string) setting {
	if defaultHost == "" {
		s.need(hostKey)
	}
	port := s.need("port")
	return port.with(hostPort(s.text(hostKey, defaultHost), port.text))
}

func hostPort(host, port string) string {
	if strings.Count(host, ":") > 1 && host[0] != '[' {
		host = "[" + host + "]"
	}
	return host + ":" + port
}

// keys lists the section's keys in the file's order, without counting them as read.
func (s *section) keys() (keys []string) {
	for _, p := range s.t.properties {
		if key, ok := strings.CutPrefix(p.key, s.prefix); ok {
			keys = append(keys, key)
		}
	}
	return keys
}

// tuning accepts keys that only tune Flume's machinery, and change nothing that is delivered.
func (s *section) tuning(keys ...string) {
	for _, key := range keys {
		s.get(key, "")
	}
}

// noEffect warns about each of the keys that is set: Flume acts on it, and Sluice does not.
func (s *section) noEffect(why string, keys ...string) {
	for _, key := range keys {
		if s.get(key, "").set {
			s.warn(key, "%s has no effect: %s", key, why)
		}
	}
}

// skip counts all keys as read, so that a refused component gets one message.
func (s *section) skip() { s.tuning(s.keys()...) }

// refuse reports, at the key's line or else the component's, what stops the agent from running.
func (s *section) refuse(key, format string, args ...any) {
	s.t.refuse(s.lineOf(key), s.subject+": "+format, args...)
}

// warn is refuse for what the user should know, though the agent runs.
func (s *section) warn(key, format string, args ...any) {
	s.t.warn(s.lineOf(key), s.subject+": "+format, args...)
}

// kind is one of Flume's types of component. F is the function that translates it.
type kind[F any] struct {
	alias     string // in any case; "" if it has none
	class     string // below org.apache.flume
	translate F
	instead   string // if set, the type is refused, and this is the nearest alternative
}

const classPrefix = "org.apache.flume."

// lookUp finds the type that a key names, or refuses it. The key is required if it has no
// fallback. custom is the alternative to a class of the user's own.
func lookUp[F any](s *section, key, fallback string, kinds []kind[F], custom string) (translate F, ok bool) {
	if fallback == "" && !s.need(key).set {
		s.skip()
		return translate, false
	}
	name := s.text(key, fallback)
	var aliases []string
	for _, k := range kinds {
		if strings.EqualFold(name, k.alias) || name == classPrefix+k.class {
			if k.instead == "" {
				return k.translate, true
			}
			s.refuse(key, "%s is not supported; %s", name, k.instead)
			s.skip()
			return translate, false
		}
		if k.alias != "" && k.instead == "" {
			aliases = append(aliases, k.alias)
		}
	}
	if strings.Contains(name, ".") {
		s.refuse(key, "%s is a Java class, which Sluice cannot run; %s", name, custom)
	} else {
		s.refuse(key, "there is no %s %q%s", key, name, suggest.Hint(strings.ToLower(name), aliases))
	}
	s.skip()
	return translate, false
}

var notInName = regexp.MustCompile(`^[^\pL\pN]+|[^\pL\pN_-]+`)

// native returns the component's name as a native config may spell it.
func (s *section) native() string { return nativeName(s.name) }

func nativeName(name string) string {
	return strings.TrimLeft(notInName.ReplaceAllString(name, "_"), "_")
}
