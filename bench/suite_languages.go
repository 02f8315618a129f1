//go:build linux

package main

import (
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"

	"sluice/bench/loggen"
	"sluice/internal/config"
	"sluice/pipeline"
)

func languagesSuite(b *bench) error {
	ranger, err := b.rangerExamples()
	if err != nil {
		return err
	}
	card := newScorecard()
	if err := b.compareConditions(ranger, card); err != nil {
		return err
	}
	if err := b.compareWithJava(ranger, card); err != nil {
		return err
	}
	if err := b.compareGroupBy(card); err != nil {
		return err
	}
	card.print()
	return nil
}

// rangerExamples is the two examples that cut Ranger audits. Every rule that is
// measured comes from them, so that the figures are about what we ship.
type rangerExamples struct{ byRecord, byAttribute example }

type example struct {
	dir string
	*config.Config
}

func (b *bench) rangerExamples() (r rangerExamples, err error) {
	root, err := exec.CommandContext(b.ctx, "go", "list", "-m", "-f", "{{.Dir}}", "sluice").Output()
	if err != nil {
		return r, fmt.Errorf("cannot find the examples; run this from the repository: %w", err)
	}
	for name, e := range map[string]*example{"ranger-by-record": &r.byRecord, "ranger-by-attribute": &r.byAttribute} {
		var problems config.Problems
		e.dir = filepath.Join(strings.TrimSpace(string(root)), "examples", name)
		if e.Config, problems = config.Load(filepath.Join(e.dir, sluiceFile), pipeline.Builtin()); len(problems) > 0 {
			return r, problems
		}
	}
	return r, nil
}

// eachStep passes the options of each step of one type, with the name of its flow.
func eachStep[Options any](e example, use func(flow string, options Options)) {
	for _, f := range e.Flows {
		for _, s := range f.Steps {
			if options, ok := s.Options.(Options); ok {
				use(f.Name, options)
			}
		}
	}
}

// writeAudits writes one answer from Solr, of that many documents.
func (b *bench) writeAudits(w io.Writer, docs int) error {
	if _, err := io.WriteString(w, "<docs>\n"); err != nil {
		return err
	}
	if err := loggen.Solr.Write(w, docs, b.seed); err != nil {
		return err
	}
	_, err := io.WriteString(w, "</docs>\n")
	return err
}

// skip adds a row for a target that could not be tried.
func (s *scorecard) skip(measure, missingProgram string) {
	s.add(measure, "skipped, as "+missingProgram+" is not on PATH", "", "")
}
