//go:build linux

package main

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/dustin/go-humanize"

	"sluice/bench/loggen"
	"sluice/integration/java"
	steps "sluice/internal/step"
)

//go:embed testdata/RangerByRecord.java
var rangerInJava string

var rangerLibraries = []string{
	"org.apache.calcite:calcite-core:1.42.0",
	"com.bazaarvoice.jolt:jolt-core:0.1.8",
	"com.fasterxml.woodstox:woodstox-core:7.0.0", // a faster StAX than the JDK's
}

const javaWarmUps = 3 // passes, after which it gets no faster

// A cut is what one tool made of the audits, and what that cost.
type cut struct {
	tool  string
	cpu   []float64         // seconds, for each run
	repos map[string]digest // by the name of the folder
}

func (c cut) medianCPU() float64 { return percentile(c.cpu, 50) }

// compareWithJava runs both Ranger examples, and the work of the record-based one in Java.
func (b *bench) compareWithJava(ranger rangerExamples, card *scorecard) error {
	const lead = "ranger-by-record: lead by CPU over the Java libraries"
	docs, input := max(b.lines/5, 1000), filepath.Join(b.scratch, loggen.Solr.File)
	if err := appendTo(input, func(w io.Writer) error { return b.writeAudits(w, docs) }); err != nil {
		return err
	}
	byRecord, err := b.cutWithSluice(ranger.byRecord, input)
	if err != nil {
		return err
	}
	byAttribute, err := b.cutWithSluice(ranger.byAttribute, input)
	if err != nil {
		return err
	}
	cuts := []cut{byRecord, byAttribute}
	if missing := firstMissing("java", "mvn"); missing != "" {
		card.skip(lead, missing)
	} else {
		inJava, err := b.cutWithJava(ranger.byRecord, input)
		if err != nil {
			return err
		}
		cuts = append(cuts, inJava)
		card.score(lead, inJava.medianCPU()/byRecord.medianCPU(), "x", atLeast(5))
	}
	card.score("ranger-by-attribute: CPU over ranger-by-record", byAttribute.medianCPU()/byRecord.medianCPU(), "x", target{})

	t := table{{"tool", "CPU s", "CPU us a document", "records out"}}
	for _, c := range cuts {
		if !maps.Equal(c.repos, byRecord.repos) {
			return fmt.Errorf("%s and %s keep different records: %v and %v", c.tool, byRecord.tool, c.repos, byRecord.repos)
		}
		kept := 0
		for _, d := range c.repos {
			kept += d.lines
		}
		t.add(c.tool, fmt.Sprintf("%.3f", c.medianCPU()), fmt.Sprintf("%.2f", c.medianCPU()*1e6/float64(docs)), humanize.Comma(int64(kept)))
	}
	fmt.Printf("%s Solr documents of %d bytes on average, median of %d. Sluice starts, journals and syncs; "+
		"Java does none of these, and first warms up for %d passes. All wrote the same records for each repo.\n\n",
		humanize.Comma(int64(docs)), sizeOf(input)/int64(docs), b.runs, javaWarmUps)
	t.print()
	return os.Remove(input)
}

func firstMissing(programs ...string) string {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			return program
		}
	}
	return ""
}

// cutWithSluice runs a copy of an example, unchanged but for its audits.
func (b *bench) cutWithSluice(e example, input string) (cut, error) {
	c := cut{tool: filepath.Base(e.dir)}
	progress("%s: measuring", c.tool)
	for range b.runs {
		err := b.inFolder(func(dir folder) error {
			if err := errors.Join(e.copyTo(dir), os.Link(input, dir.file(loggen.Solr.File))); err != nil {
				return err
			}
			u, err := b.runToExit(dir, command{argv: []string{b.sluice, "run", sluiceFile, "--once"}})
			if err != nil {
				return err
			}
			c.cpu = append(c.cpu, u.CPU)
			return c.read(dir)
		})
		if err != nil {
			return c, fmt.Errorf("%s: %w", c.tool, err)
		}
	}
	return c, nil
}

// copyTo leaves out the sample audits, and the folders that a run of the example has left.
func (e example) copyTo(dir folder) error {
	entries, err := os.ReadDir(e.dir)
	for _, entry := range entries {
		if !entry.IsDir() && entry.Name() != loggen.Solr.File {
			err = errors.Join(err, repeat(dir.file(entry.Name()), filepath.Join(e.dir, entry.Name()), 1))
		}
	}
	return err
}

// cutWithJava gives the example's spec and queries to a program that times its own passes.
func (b *bench) cutWithJava(e example, input string) (cut, error) {
	const source = "RangerByRecord.java"
	c := cut{tool: "Java libraries"}
	progress("%s: measuring", c.tool)
	classpath, err := java.Resolve(rangerLibraries...)
	if err != nil {
		return c, err
	}
	err = b.inFolder(func(dir folder) error {
		args := []string{input, dir.outputs(), strconv.Itoa(javaWarmUps + b.runs)}
		eachStep(e, func(_ string, o *steps.Jolt) { args = append(args, string(o.Spec)) })
		eachStep(e, func(_ string, o *steps.SQL) { args = append(args, o.Query) })
		if err := dir.write(source, rangerInJava); err != nil {
			return err
		}
		report := dir.file("passes")
		if _, err := b.runToExit(dir, command{argv: java.Command(classpath, source, args...).Args, stdout: report}); err != nil {
			return err
		}
		err := eachLine(report, func(line []byte) error {
			var seconds float64
			_, err := fmt.Sscan(string(line), &seconds)
			c.cpu = append(c.cpu, seconds)
			return err
		})
		if err != nil {
			return err
		}
		c.cpu = c.cpu[javaWarmUps:]
		return c.read(dir)
	})
	return c, err
}

// read takes in what a run wrote, which must be what the runs before it did.
func (c *cut) read(dir folder) error {
	repos := map[string]digest{}
	err := filepath.WalkDir(dir.outputs(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		repo := filepath.Base(filepath.Dir(path))
		d := repos[repo]
		err = eachLine(path, func(line []byte) error { return d.add(line, hashJSON) })
		repos[repo] = d
		return err
	})
	switch {
	case err != nil:
		return err
	case len(repos) == 0:
		return errors.New("it wrote nothing")
	case c.repos != nil && !maps.Equal(repos, c.repos):
		return errors.New("two runs wrote different records")
	}
	c.repos = repos
	return nil
}
