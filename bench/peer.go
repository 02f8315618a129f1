//go:build linux

package main

import (
	"os/exec"
	"strings"
)

// A peer is another tool, set up in the fastest way that we know. Its configs name
// only files. None of them syncs its output.
type peer struct {
	name, program, versionFlag string
	// setup leaves the program out of the command. It is asked for a text prefilter only on reduce.
	setup func(j job, dir folder, prefilter bool) (command, error)
}

var (
	fluentBit = peer{"Fluent Bit", "fluent-bit", "--version", setUpFluentBit}
	rsyslog   = peer{"rsyslog", "rsyslogd", "-v", setUpRsyslog}
	duckDB    = peer{"DuckDB", "duckdb", "--version", setUpDuckDB}

	peers = []peer{fluentBit, rsyslog, duckDB}
)

func (p peer) installed() bool {
	_, err := exec.LookPath(p.program)
	return err == nil
}

func (p peer) trial(j job, prefilter bool) *trial {
	t := &trial{tool: p.name, job: j, setup: func(j job, dir folder) (command, error) {
		c, err := p.setup(j, dir, prefilter)
		c.argv = append([]string{p.program}, c.argv...)
		return c, err
	}}
	if prefilter {
		t.tool += ", prefiltered"
	}
	return t
}

// joinEach joins what form makes of each word.
func joinEach(words []string, separator string, form func(string) string) string {
	formed := make([]string, len(words))
	for i, word := range words {
		formed[i] = form(word)
	}
	return strings.Join(formed, separator)
}
