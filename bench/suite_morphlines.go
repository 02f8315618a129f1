//go:build linux

package main

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"strconv"

	"sluice/bench/loggen"
	"sluice/integration/java"
)

//go:embed testdata/KiteGrok.java
var kiteGrok string

// grokMorphline gives the records that the parse workload does.
const grokMorphline = `morphlines : [{ id : access, importCommands : ["org.kitesdk.**"], commands : [
  { readLine { charset : UTF-8 } }
  { grok { expressions { message : """` + accessPattern + `""" } } }
  { setValues { message : [] } }
]}]`

func morphlinesSuite(b *bench) error {
	const name, lead = "morphline.conf", "grok morphline: lead by CPU over Kite"
	if err := folder(b.scratch).write(name, grokMorphline); err != nil {
		return err
	}
	native, err := b.job(parse)
	if err != nil {
		return err
	}
	file, asMorphline := filepath.Join(b.scratch, name), native
	asMorphline.workload = workload{parse.name, loggen.Access, hashJSON, []flow{{name: parse.flows[0].name, steps: []step{{"morphline", file}}}}}
	grok, morphline := b.sluicePipe(native), b.sluicePipe(asMorphline)
	grok.tool, morphline.tool = "sluice pipe --grok", "sluice pipe --morphline"
	if err := b.measure(b.runs, grok, morphline); err != nil {
		return err
	}
	usageTable([]*trial{grok, morphline}).print()

	card := newScorecard()
	card.score("grok morphline: CPU over the grok step", morphline.CPU/grok.CPU, "x", atMost(1.3))
	if missing := firstMissing("java", "mvn"); missing != "" {
		card.skip(lead, missing)
	} else {
		cpu, err := b.runKite(file, native)
		if err != nil {
			return err
		}
		fmt.Printf("Kite takes %.3f CPU s, after %d passes to warm up. All wrote the same records.\n\n", cpu, javaWarmUps)
		card.score(lead, cpu/morphline.CPU, "x", atLeast(5))
	}
	card.print()
	return nil
}

// runKite returns the median CPU seconds of Kite's passes over a job.
func (b *bench) runKite(morphline string, j job) (float64, error) {
	const source = "KiteGrok.java"
	progress("Kite: measuring")
	classpath, err := java.Resolve("org.kitesdk:kite-morphlines-core:1.1.0", "org.kitesdk:kite-morphlines-json:1.1.0")
	if err != nil {
		return 0, err
	}
	var passes []float64
	err = b.inFolder(func(dir folder) error {
		if err := dir.write(source, kiteGrok); err != nil {
			return err
		}
		kite := java.Command(classpath, source, morphline, j.input, dir.output(j.flows[0].name), strconv.Itoa(javaWarmUps+b.runs))
		if _, err := b.runToExit(dir, command{argv: kite.Args, stdout: dir.file("passes")}); err != nil {
			return err
		}
		if err := j.check(dir); err != nil {
			return err
		}
		return eachLine(dir.file("passes"), func(line []byte) error {
			var seconds float64
			_, err := fmt.Sscan(string(line), &seconds)
			passes = append(passes, seconds)
			return err
		})
	})
	if err != nil {
		return 0, err
	}
	return percentile(passes[javaWarmUps:], 50), nil
}
