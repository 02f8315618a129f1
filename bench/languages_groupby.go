//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"

	"github.com/go-faster/jx"

	"sluice/bench/loggen"
)

const groupQuery = "SELECT repo, reqUser, count(*) AS n, sum(event_count) AS events FROM FLOWFILE GROUP BY repo, reqUser"

var groupBy = workload{"group by", loggen.Ranger, hashJSON, []flow{{name: "groups", steps: []step{{"json", ""}, {"sql", groupQuery}}}}}

func (b *bench) compareGroupBy(card *scorecard) error {
	if !duckDB.installed() {
		card.skip(groupBy.name+": share of DuckDB's time", duckDB.program)
		return nil
	}
	progress("%s: working out the right answer", groupBy.name)
	input := b.input(groupBy.log)
	want, err := countGroups(input)
	if err != nil {
		return err
	}
	j := job{groupBy, input, []digest{want}}
	ours, duck := b.sluicePipe(j), &trial{tool: duckDB.name, job: j, setup: groupInDuckDB}
	if err := b.measure(b.runs, ours, duck); err != nil {
		return err
	}
	fmt.Printf("GROUP BY over JSON lines, median of %d. Both outputs matched the reference.\n\n", b.runs)
	usageTable([]*trial{ours, duck}).print()
	card.score(j.name+": share of DuckDB's CPU", ours.CPU/duck.CPU, "", atMost(1))
	card.score(j.name+": share of DuckDB's wall time", ours.Wall/duck.Wall, "", atMost(1))
	return nil
}

// groupInDuckDB declares the three columns, so that DuckDB neither samples the file nor converts the rest.
func groupInDuckDB(j job, dir folder) (command, error) {
	script := fmt.Sprintf(`SET autoinstall_known_extensions=false; SET preserve_insertion_order=false; SET threads=%d;
CREATE VIEW FLOWFILE AS FROM read_ndjson(%s, auto_detect=false, columns={repo: 'VARCHAR', reqUser: 'VARCHAR', event_count: 'BIGINT'});
COPY (SELECT * REPLACE (events::BIGINT AS events) FROM (%s)) TO %s (FORMAT json);`,
		runtime.NumCPU(), sqlText(j.input), groupQuery, sqlText(dir.output(j.flows[0].name)))
	return command{argv: []string{duckDB.program, "-init", os.DevNull, "-bail", "-c", script}}, nil
}

// countGroups answers groupQuery with none of sluice's code.
func countGroups(path string) (want digest, err error) {
	type key struct{ repo, user string }
	type totals struct{ n, events int }
	groups := map[key]totals{}
	err = eachLine(path, func(line []byte) error {
		var k key
		var events int
		err := jx.DecodeBytes(line).ObjBytes(func(d *jx.Decoder, name []byte) (err error) {
			switch string(name) {
			case "repo":
				k.repo, err = d.Str()
			case "reqUser":
				k.user, err = d.Str()
			case "event_count":
				events, err = d.Int()
			default:
				err = d.Skip()
			}
			return err
		})
		groups[k] = totals{groups[k].n + 1, groups[k].events + events}
		return err
	})
	if err != nil {
		return want, err
	}
	for k, t := range groups {
		row, err := json.Marshal(object{"repo": k.repo, "reqUser": k.user, "n": t.n, "events": t.events})
		if err == nil {
			err = want.add(append(row, '\n'), hashJSON)
		}
		if err != nil {
			return want, err
		}
	}
	return want, nil
}
