//go:build linux

package main

import (
	"fmt"
	"regexp"
	"slices"
)

// ruleKinds are the custom logs that people ask for: 100 between them. Their
// subjects are taken from the log itself, so that the rules have something to match.
var ruleKinds = []struct {
	count            int
	subject, pattern string
}{
	{20, `user=(\w+)`, `user=%s\b`},
	{4, `standard\.(\w+)`, `o\.a\.n\.processors\.standard\.%s\b`},
	{10, `standard\.(\w+)`, ` WARN .*\.%s `},
	{3, `(\w+Exception)`, `java\.[a-z.]+%s`},
	{12, `name=([a-z]+)_`, `name=%s_\d+\.csv`},
	{6, `"(\w+ \w+)"`, `"%s"`},
	{25, `\[id=([0-9a-f-]+)\]`, `id=%s`},
	{10, `(10\.\d+\.\d+\.)\d+`, `%s\d+\b`},
	{10, `Web Server-(\d+)`, `\[NiFi Web Server-%s\]`},
}

func customRules(log string) ([]string, error) {
	var rules []string
	for _, kind := range ruleKinds {
		subject, found := regexp.MustCompile(kind.subject), []string{}
		err := eachLine(log, func(line []byte) error {
			if len(found) == kind.count {
				return nil
			}
			if m := subject.FindSubmatch(line); m != nil {
				if rule := fmt.Sprintf(kind.pattern, regexp.QuoteMeta(string(m[1]))); !slices.Contains(found, rule) {
					found = append(found, rule)
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if len(found) < kind.count {
			return nil, fmt.Errorf("%s has %d different values for %s, and the rules need %d", log, len(found), kind.subject, kind.count)
		}
		rules = append(rules, found...)
	}
	return rules, nil
}

// manyFlows compares a hundred match flows with the four of route.
func manyFlows(b *bench, _ folder, card *scorecard) error {
	rules, err := customRules(b.input(route.log))
	if err != nil {
		return err
	}
	var trials []*trial
	for _, patterns := range [][]string{routePatterns, rules} {
		j, err := b.job(matching(fmt.Sprint(len(patterns), " match flows"), patterns...))
		if err != nil {
			return err
		}
		trials = append(trials, b.sluiceRun(j))
	}
	if err := b.measure(b.runs, trials...); err != nil {
		return err
	}
	usageTable(trials).print()
	few, many := trials[0], trials[1]
	card.score(many.job.name+": CPU over "+few.job.name, many.CPU/few.CPU, "x", atMost(3))
	card.score(many.job.name+": wall time over "+few.job.name, many.Wall/few.Wall, "x", target{})
	return nil
}
