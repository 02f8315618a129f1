//go:build linux

package main

import (
	"encoding/json"
)

// object is part of a config. Configs are written as JSON, which is also YAML and has no quoting traps.
type object = map[string]any

func (f folder) writeConfig(name string, config object) error {
	text, err := json.MarshalIndent(config, "", "  ")
	if err != nil {
		return err
	}
	return f.write(name, string(text))
}

const sluiceFile = "sluice.yaml"

// A sluiceConfig takes files through flows to a folder's outputs. All else is left at its default.
type sluiceConfig struct {
	source, sink object
	flows        []flow
}

func newSluiceConfig(dir folder, glob string, flows []flow) sluiceConfig {
	return sluiceConfig{
		source: object{"type": "file", "paths": []string{glob}},
		sink:   object{"type": "file", "path": dir.output("${_flow}")},
		flows:  flows,
	}
}

func (c sluiceConfig) save(dir folder) error {
	flows := object{}
	for _, f := range c.flows {
		steps := []any{}
		for _, s := range f.steps {
			if s.value == "" {
				steps = append(steps, s.name)
			} else {
				steps = append(steps, object{s.name: s.value})
			}
		}
		flows[f.name] = object{"from": "in", "steps": steps, "to": "out"}
	}
	return dir.writeConfig(sluiceFile, object{"sources": object{"in": c.source}, "flows": flows, "sinks": object{"out": c.sink}})
}

// startDaemon leaves `sluice run` running.
func (b *bench) startDaemon(dir folder, c sluiceConfig) (*process, error) {
	if err := c.save(dir); err != nil {
		return nil, err
	}
	return b.start(dir, command{argv: []string{b.sluice, "run", sluiceFile}})
}

// sluiceRun does a job with the journal and its syncs.
func (b *bench) sluiceRun(j job) *trial {
	return &trial{tool: "sluice run", job: j, setup: func(j job, dir folder) (command, error) {
		return command{argv: []string{b.sluice, "run", sluiceFile, "--once"}}, newSluiceConfig(dir, j.input, j.flows).save(dir)
	}}
}

// sluicePipe does a job of one flow.
func (b *bench) sluicePipe(j job) *trial {
	return &trial{tool: "sluice pipe", job: j, setup: func(j job, dir folder) (command, error) {
		argv := []string{b.sluice, "pipe", j.input}
		for _, s := range j.flows[0].steps {
			argv = append(argv, "--"+s.name)
			if s.value != "" {
				argv = append(argv, s.value)
			}
		}
		return command{argv: argv, stdout: dir.output(j.flows[0].name)}, nil
	}}
}
