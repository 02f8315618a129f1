//go:build linux

package main

import (
	"fmt"
	"maps"
	"net"
	"path/filepath"
	"strings"
)

// Each tool does no more than a link needs: a line goes through unparsed wherever the tool allows that.

// syslogIn writes each message whole or, if parsed, only its text.
func (b *bench) syslogIn(parsed bool) []linkTool {
	template := map[bool]string{false: "line", true: "text"}[parsed]
	return []linkTool{
		b.sluiceLink(func(c *sluiceConfig, address string) {
			if c.source = (object{"type": "syslog", "listen": address}); parsed {
				c.flows[0].steps, c.sink["format"] = []step{{"syslog", ""}}, "text"
			}
		}),
		fluentBitLink(func(dir folder, _, host, port string) (in, out object) {
			// Its syslog input always parses. The tcp input knows no octet counting, but that is not needed here.
			in = object{"name": "tcp", "listen": host, "port": port, "format": "none", "chunk_size": 256, "buffer_size": 1024}
			if parsed {
				in = object{"name": "syslog", "listen": host, "port": port, "mode": "tcp", "parser": "syslog", "buffer_chunk_size": "256k"}
			}
			return in, object{"name": "file", "file": dir.output(linkFlow), "format": "template", "template": "{log}"}
		}),
		rsyslogLink(func(dir folder, _, host, port string) (modules, input, action string) {
			return `module(load="imptcp" threads="1")`, fmt.Sprintf(`type="imptcp" address=%q port=%q`, host, port),
				fmt.Sprintf(`type="omfile" file=%q template=%q ioBufferSize="256k" flushOnTXEnd="off" asyncWriting="on" flushInterval="1"`, dir.output(linkFlow), template)
		}),
	}
}

const syslogPattern = `^<(?<pri>\d+)>1 (?<time>[^ ]+) (?<host>[^ ]+) (?<app>[^ ]+) (?<pid>[^ ]+) (?<id>[^ ]+) (?<data>-|\[.*?\]) (?<log>.*)`

// rsyslog's HTTP input and output are contributed modules that Debian does not build.
func (b *bench) httpIn() []linkTool {
	return []linkTool{
		b.sluiceLink(func(c *sluiceConfig, address string) { c.source = object{"type": "http", "listen": address} }),
		fluentBitLink(func(_ folder, _, host, port string) (in, out object) {
			return object{"name": "http", "listen": host, "port": port, "buffer_chunk_size": "1M"},
				object{"name": "stdout", "format": "json_lines", "json_date_key": false}
		}),
	}
}

func (b *bench) elasticsearchOut() []linkTool {
	tools := []linkTool{
		b.sluiceOut(object{"type": "elasticsearch", "index": "logs"}),
		fluentBitOut(object{"name": "es", "index": "logs", "suppress_type_name": true, "buffer_size": false}),
	}
	if modules, _ := filepath.Glob("/usr/lib/*/rsyslog/omelasticsearch.so"); len(modules) == 0 { // the pattern is valid
		progress("rsyslog has no omelasticsearch here, and is left out")
		return tools
	}
	return append(tools, rsyslogLink(func(_ folder, file, host, port string) (modules, input, action string) {
		return `module(load="imfile") module(load="omelasticsearch")
template(name="document" type="string" string="{\"@timestamp\":\"%timegenerated:::date-rfc3339%\",\"message\":\"%rawmsg:::json%\"}")`,
			fmt.Sprintf(`type="imfile" file=%q tag="in" addMetadata="off"`, file),
			fmt.Sprintf(`type="omelasticsearch" server=%q serverport=%q searchIndex="logs" searchType="" template="document" bulkmode="on" maxbytes="4m"`, host, port)
	}))
}

func (b *bench) hecOut() []linkTool {
	return []linkTool{
		b.sluiceOut(object{"type": "splunk_hec", "token": "bench"}),
		fluentBitOut(object{"name": "splunk", "splunk_token": "bench", "event_key": "$log"}),
	}
}

func (b *bench) sluiceLink(adjust func(c *sluiceConfig, address string)) linkTool {
	return linkTool{"sluice run", b.sluice, func(dir folder, input, address string) ([]string, error) {
		c := newSluiceConfig(dir, input, []flow{{name: linkFlow}})
		adjust(&c, address)
		return []string{"run", sluiceFile}, c.save(dir)
	}}
}

func (b *bench) sluiceOut(sink object) linkTool {
	return b.sluiceLink(func(c *sluiceConfig, address string) { c.sink, sink["url"] = sink, "http://"+address })
}

func fluentBitLink(ends func(dir folder, input, host, port string) (in, out object)) linkTool {
	return linkTool{fluentBit.name, fluentBit.program, func(dir folder, input, address string) ([]string, error) {
		const file = "fluent-bit.yaml"
		host, port, _ := net.SplitHostPort(address) // package net wrote it
		in, out := ends(dir, input, host, port)
		in["tag"], out["match"], out["workers"] = "in", "in", 1
		return []string{"-q", "-c", file}, dir.writeConfig(file, object{
			"service":  object{"flush": 0.05, "grace": 1, "log_level": "error", "http_server": false, "json.escape_unicode": false},
			"parsers":  []object{{"name": "syslog", "format": "regex", "regex": syslogPattern}},
			"pipeline": object{"inputs": []object{in}, "outputs": []object{out}},
		})
	}}
}

func fluentBitOut(output object) linkTool {
	return fluentBitLink(func(_ folder, input, host, port string) (in, out object) {
		out = object{"host": host, "port": port}
		maps.Copy(out, output)
		return object{
			"name": "tail", "path": input, "read_from_head": true,
			"buffer_chunk_size": "256k", "buffer_max_size": "256k", "file_cache_advise": false,
		}, out
	})
}

const rsyslogLinkConfig = `global(workDirectory=%q maxMessageSize="64k" net.enableDNS="off" processInternalMessages="on"
  parser.escapeControlCharactersOnReceive="off")
%s
template(name="line" type="string" string="%%rawmsg%%\n")
template(name="text" type="string" string="%%msg%%\n")
ruleset(name="job" %s) { action(%s) }
input(%s ruleset="job")
action(type="omfile" file=%q)
`

func rsyslogLink(parts func(dir folder, input, host, port string) (modules, in, action string)) linkTool {
	return linkTool{rsyslog.name, rsyslog.program, func(dir folder, input, address string) ([]string, error) {
		const file = "rsyslog.conf"
		host, port, _ := net.SplitHostPort(address) // package net wrote it
		modules, in, action := parts(dir, input, host, port)
		// A queue gathers messages into batches, which only a sender of requests gains by.
		queue := `queue.type="Direct"`
		if strings.Contains(action, "bulkmode") {
			queue = `queue.type="FixedArray" queue.size="65536" queue.dequeueBatchSize="4096" queue.minDequeueBatchSize="2048" queue.minDequeueBatchSize.timeout="50"`
		}
		config := fmt.Sprintf(rsyslogLinkConfig, dir, modules, queue, action, in, dir.file("stderr"))
		return []string{"-n", "-i", "NONE", "-f", dir.file(file)}, dir.write(file, config)
	}}
}
