package flume

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// agentWith returns an agent whose one source has the given lines, from line 7 on.
func agentWith(lines ...string) string {
	return "a.sources = r\na.channels = c\na.sinks = k\na.channels.c.type = memory\na.sinks.k.type = logger\na.sinks.k.channel = c\na.sources.r." +
		strings.Join(append(lines, "channels = c"), "\na.sources.r.") + "\n"
}

// says fails unless the YAML on one line, with the problems and warnings, holds want.
func says(t *testing.T, o Options, text, want string) string {
	t.Helper()
	agent, problems := Translate("f", []byte(text), o)
	converted, err := agent.YAML()
	got := strings.Join(strings.Fields(string(converted)), " ") + "\n" + problems.Error() + "\n" + agent.Warnings.AsWarnings().Error()
	if err != nil || !strings.Contains(got, want) {
		t.Errorf("want %s\nin %s\n%v", want, got, err)
	}
	return got
}

func TestTail(t *testing.T) {
	for command, want := range map[string]string{
		"tail -f a":                 "type: file paths: [a] start: end last_lines: 10 flows",
		"/bin/tail -F -n 0 a":       "[a] start: end flows",
		"tail -n+1 -F a[1]":         `['a\[1\]'] flows`,
		"tail -100f a":              "last_lines: 100",
		"tail -qFn 3 a b":           "[a, b] start: end last_lines: 3",
		"tail --follow=name a":      "type: file",
		"tail -F a b":               "type: exec",
		"tail -n +5 -f a":           "type: exec",
		"tail -n 5 a":               "type: exec",
		"tail -f --pid=1 a":         "type: exec",
		"tail -f a | grep -v debug": "type: exec",
	} {
		says(t, Options{}, agentWith("type = exec", "command = "+command), want)
	}
	says(t, Options{}, agentWith("type = exec", "shell = sh -c", "command = tail -F *.log"), `command: [sh, '-c', 'tail -F *.log'] restart: never`)
}

func TestInterceptorsShareAStep(t *testing.T) {
	text := agentWith("type = seq", "interceptors = a b c d", "interceptors.a.type = host", "interceptors.b.type = static",
		"interceptors.c.type = timestamp", "interceptors.d.type = static", "interceptors.d.preserveExisting = false")
	says(t, Options{}, text, "- attributes: set: host: '${ip()}' timestamp: '${now():toNumber()}' default: key: value - attributes: set: key: value")
}

func TestSubstitution(t *testing.T) {
	t.Setenv("LOG", "from-env")
	text := "dir = /var\n" + agentWith("type = exec", "command = cat ${dir}/${env:LOG} ${sys:x} ${none:-or} ${LOG}")
	says(t, Options{Properties: map[string]string{"x": "y"}}, text, "[cat, /var/from-env, ")
	says(t, Options{}, text, "'${sys:x}', or, '${LOG}']")
	says(t, Options{Properties: map[string]string{"propertiesImplementation": "org.apache.flume.node.EnvVarResolverProperties"}}, text, "or, from-env]")
	says(t, Options{Printing: true}, text, "'/var/${env:LOG}'")
	says(t, Options{}, "x = ${x}\n"+agentWith("type = exec", "command = cat ${x}"), "'${x}'")
}

func TestSecretsAreNotPrinted(t *testing.T) {
	for _, text := range []string{
		agentWith("type = avro", "bind = ::1", "port = 1", "ssl = true", "keystore = k.jks", "keystore-password = hunter2"),
		agentWith("type = org.apache.flume.source.kafka.KafkaSource", "kafka.bootstrap.servers = 127.0.0.1:1", "kafka.topics = t",
			"kafka.consumer.security.protocol = SASL_SSL", "kafka.consumer.sasl.mechanism = PLAIN",
			`kafka.consumer.sasl.jaas.config = x.PlainLoginModule required username="u" password="hunter2";`),
	} {
		says(t, Options{}, text, "password: hunter2")
		if got := says(t, Options{Printing: true}, text, "password: '${env:FLUME_R_"); strings.Contains(got, "hunter2") {
			t.Errorf("the password is in %s", got)
		}
	}
}

func TestUndrained(t *testing.T) {
	meta := func(n byte) string { return "\x13\x0d\x03\x00\x00\x00\x11________\x1d" + string(n) + "\x00\x00\x00" }
	for want, files := range map[string]map[string]string{
		"":                          {"checkpoint.meta": meta(0), "inflighttakes": strings.Repeat("x", 32), "log-9": "\x7f", "log-10": "\x7fx\x80", "log-10.meta": meta(2)},
		"left 7 events":             {"checkpoint.meta": meta(7)},
		"after the last checkpoint": {"checkpoint.meta": meta(0), "log-1": "\x7fx\x7f", "log-1.meta": meta(2)},
		"had not finished":          {"inflighttakes": strings.Repeat("x", 56)},
		"is damaged":                {"checkpoint.meta": "\x13\x0d"},
	} {
		dir := t.TempDir()
		for name, text := range files {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		text := agentWith("type = seq") + "a.channels.c.type = file\na.channels.c.checkpointDir = " + dir + "\na.channels.c.dataDirs = " + dir
		agent, _ := Translate("f", []byte(text), Options{})
		if got := agent.Undrained().Error(); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("want %q, got %q", want, got)
		}
	}
}

func TestSecretsInOtherKeysAreNotPrinted(t *testing.T) {
	const variable = "sinks.k.morphlineVariable."
	for _, text := range []string{
		sinksWith("k", "sinks.k.type = elasticsearch", "sinks.k.hostNames = 127.0.0.1, http://u:hunter2@127.0.0.1:1"),
		sinksWith("k", "sinks.k.type = morphline_solr", "sinks.k.morphlineFile = m", variable+"DB_PASSWORD = hunter2", variable+"URL = http://u:hunter2@127.0.0.1/"),
	} {
		if got := says(t, Options{Printing: true}, text, "'${env:FLUME_K_"); strings.Contains(got, "hunter2") {
			t.Errorf("the password is in %s", got)
		}
	}
}

func TestJAASQuotes(t *testing.T) {
	for written, want := range map[string]string{`'a b'`: `'a b'`, `"a\\"b"`: `'a"b'`, `"a\\\\b"`: `'a\b'`, "ab": "ab"} {
		says(t, Options{}, agentWith("type = org.apache.flume.source.kafka.KafkaSource", "kafka.bootstrap.servers = 127.0.0.1:1", "kafka.topics = t",
			"kafka.consumer.security.protocol = SASL_SSL", "kafka.consumer.sasl.mechanism = PLAIN",
			"kafka.consumer.sasl.jaas.config = x.PlainLoginModule required username='u' password="+written+";"), "username: u password: "+want+" ")
	}
}

func TestIdleTimeoutIsPointedOut(t *testing.T) {
	says(t, Options{}, agentWith("type = taildir", "filegroups = g", "filegroups.g = /x/a", "idleTimeout = 1000"), "idleTimeout has no effect")
}

func TestSwitchFromTheEnvironment(t *testing.T) {
	t.Setenv("EXCLUDE", "true")
	text := agentWith("type = seq", "interceptors = i", "interceptors.i.type = regex_filter", "interceptors.i.excludeEvents = ${env:EXCLUDE}")
	says(t, Options{}, text, "- exclude:")
	says(t, Options{Printing: true}, text, `f:10:1: interceptor "i": excludeEvents is ${env:EXCLUDE}, and the environment is not read`)
}

func TestRecognizeWithAnyLineEnd(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		if !Recognize([]byte("# an agent" + end + "a.sources = r" + end)) {
			t.Errorf("a file whose lines end in %q is not recognized", end)
		}
	}
}
