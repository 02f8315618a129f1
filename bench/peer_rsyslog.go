//go:build linux

package main

import (
	"errors"
	"fmt"
	"runtime"
)

const rsyslogConfig = `global(workDirectory=%q maxMessageSize="64k" net.enableDNS="off" processInternalMessages="on")
module(load="imfile")
%s
template(name="line" type="string" string="%%rawmsg%%\n")
template(name="fields" type="string" string="%%$!%%\n")
ruleset(name="job" %s) {
%s
}
input(type="imfile" file=%q tag="in" addMetadata="off" ruleset="job")
action(type="omfile" file=%q)
`

// accessRulebase is accessPattern for liblognorm, which is far faster than rsyslog's regexes.
const accessRulebase = "version=2\n" +
	`rule=:%host:word% %ident:word% %user:word% [%time:char-to:]%] ` +
	`"%method:word% %path:word% %protocol:char-to:"%" %status:word% %bytes:word% ` +
	`"%referer:char-sep:"%" "%agent:char-sep:"%"` + "\n"

// rsyslogRoutes are routePatterns, with a search for plain text to spare most lines the regex.
var rsyslogRoutes = []string{
	contains(" WARN "),
	contains(" ERROR "),
	contains("o.a.n.processors.standard.") + ` and re_match($rawmsg, "o[.]a[.]n[.]processors[.]standard[.][[:alnum:]_]")`,
	contains("user=") + ` and re_match($rawmsg, "user=(alice|bob)([^[:alnum:]_]|\$)")`,
}

func contains(text string) string { return fmt.Sprintf("$rawmsg contains %q", text) }

func setUpRsyslog(j job, dir folder, prefilter bool) (command, error) {
	const file, rulebase = "rsyslog.conf", "access.rulebase"
	write := func(f flow, template string) string {
		return fmt.Sprintf(`action(type="omfile" file=%q template=%q ioBufferSize="256k" flushOnTXEnd="on")`+"\n", dir.output(f.name), template)
	}
	// Workers pay only where there is parsing to share out. Elsewhere the one reader sets the pace.
	direct := `queue.type="Direct"`
	workers := fmt.Sprintf(`queue.type="FixedArray" queue.size="8192" queue.dequeueBatchSize="512" `+
		`queue.workerThreads="%d" queue.workerThreadMinimumMessages="1024"`, runtime.NumCPU())
	var module, queue, rules string
	switch j.name {
	case relay.name:
		queue, rules = direct, write(j.flows[0], "line")
	case parse.name:
		module, queue = `module(load="mmnormalize")`, workers
		rules = fmt.Sprintf(`action(type="mmnormalize" rulebase=%q useRawMsg="on") %s`, dir.file(rulebase), write(j.flows[0], "fields"))
	case reduce.name:
		module, queue = `module(load="mmjsonparse")`, workers
		rules = `action(type="mmjsonparse" cookie="" useRawMsg="on")` + "\n" +
			`if $!result == 0 or ($!repo == "cm_hive" and $!reqUser != "hive" and $!access == "SELECT") then ` + write(j.flows[0], "line")
		if prefilter {
			rules = fmt.Sprintf("if %s then {\n%s}", joinEach(auditHints, " or ", contains), rules)
		}
	case route.name:
		queue = direct
		for i, f := range j.flows {
			rules += "if " + rsyslogRoutes[i] + " then " + write(f, "line")
		}
	default:
		return command{}, fmt.Errorf("no config for %s", j.name)
	}
	config := fmt.Sprintf(rsyslogConfig, dir, module, queue, rules, j.input, dir.file("stderr"))
	return command{argv: []string{"-n", "-i", "NONE", "-f", dir.file(file)}, daemon: true},
		errors.Join(dir.write(file, config), dir.write(rulebase, accessRulebase))
}
