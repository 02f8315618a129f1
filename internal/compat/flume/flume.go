// Package flume translates an agent of an Apache Flume properties file into a
// native config. Translating reads no other file and touches no network.
package flume

import (
	"fmt"

	"sluice/internal/config"
)

// Options says what to translate, and for what.
type Options struct {
	Agent string // may be "" if the file describes only one

	// Printing means that the YAML will be shown, so it holds no secret and
	// nothing from the environment.
	Printing bool

	Properties map[string]string // Java's system properties, from -D
}

// translation is one agent on its way to a native config.
type translation struct {
	Options
	file       string
	properties []*property // the agent's, in order, each key once
	byKey      map[string]*property
	asked      []string // the keys that were looked for, to suggest in place of a misspelt one

	agent                 *section
	sources, flows, sinks *mapping        // the native config's, by name
	names                 map[string]bool // that native sources and flows have taken
	stores                []store
	counters              []counted

	problems, warnings config.Problems
}

// outlet is where a channel's events go: through steps, to native sinks.
type outlet struct {
	steps []*mapping
	to    []string
}

func (t *translation) refuse(line int, format string, args ...any) {
	t.problems = append(t.problems, config.Problem{File: t.file, Line: line, Column: 1, Message: fmt.Sprintf(format, args...)})
}

func (t *translation) warn(line int, format string, args ...any) {
	t.warnings = append(t.warnings, config.Problem{File: t.file, Line: line, Column: 1, Message: fmt.Sprintf(format, args...)})
}
