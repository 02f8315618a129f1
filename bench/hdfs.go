//go:build linux

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"sluice/integration/hdfs"
	"sluice/integration/java"
)

// hdfsSuite copies one log into a minicluster. The CPU is the client's alone.
func hdfsSuite(b *bench) error {
	j, err := b.job(relay)
	if err != nil {
		return err
	}
	return b.inFolder(func(home folder) error {
		progress("starting HDFS")
		setup, err := hdfs.Prepare(string(home), nil)
		if err != nil {
			return err
		}
		shell, stop, err := b.startHDFS(setup)
		if err != nil {
			return err
		}
		defer stop()

		// Each run gets a folder in HDFS, which is checked afterwards.
		var folders []string
		into := func(tool string, argv func(dir folder, url string) ([]string, error)) *trial {
			t := &trial{tool: tool, job: j, setup: func(_ job, dir folder) (command, error) {
				url := fmt.Sprintf("hdfs://ns/run-%d/", len(folders))
				folders = append(folders, url)
				args, err := argv(dir, url)
				return command{argv: args}, errors.Join(err, shell("-mkdir", url))
			}}
			t.job.flows = nil
			return t
		}
		ours := into("sluice run", func(dir folder, url string) ([]string, error) {
			c := newSluiceConfig(dir, j.input, j.flows)
			c.sink = object{"type": "hdfs", "path": url, "conf_dir": setup.Dir}
			return []string{b.sluice, "run", sluiceFile, "--once"}, c.save(dir)
		})
		put := into("hdfs dfs -put", func(_ folder, url string) ([]string, error) {
			return java.Command(setup.Classpath, "org.apache.hadoop.fs.FsShell", "-put", j.input, url).Args, nil
		})
		if err := b.measure(b.runs, ours, put); err != nil {
			return err
		}
		for _, url := range folders {
			merged := filepath.Join(string(home), "merged.log")
			if err := errors.Join(shell("-getmerge", url, merged), j.want[0].check(merged, j.hash)); err != nil {
				return fmt.Errorf("wrong output in %s: %w", url, err)
			}
		}

		fmt.Printf("Median of %d, warm cache, one datanode on loopback. Sluice journals and syncs; -put does neither, and starts a JVM. Every line arrived.\n\n", b.runs)
		usageTable([]*trial{ours, put}).print()
		card := newScorecard()
		card.score("CPU over that of hdfs dfs -put", ours.CPU/put.CPU, "x", atMost(1.5))
		card.score("wall time over that of hdfs dfs -put", ours.Wall/put.Wall, "x", atMost(1.5))
		card.print()
		return nil
	})
}

// startHDFS returns a way to run `hdfs dfs` inside the cluster's own JVM, which waits until that is up.
func (b *bench) startHDFS(setup *hdfs.Setup) (shell func(args ...string) error, stop func(), err error) {
	cmd := child(b.ctx, setup.Command(1).Args)
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, nil, err
	}
	lines := bufio.NewScanner(out)
	shell = func(args ...string) error {
		_, err := io.WriteString(in, "shell\t"+strings.Join(args, "\t")+"\n")
		for err == nil && lines.Scan() && !strings.HasPrefix(lines.Text(), "reply ") {
			progress("HDFS: %s", lines.Text())
		}
		if err != nil || !strings.HasSuffix(lines.Text(), ": 0") {
			return errors.Join(fmt.Errorf("hdfs dfs %s failed", args), err)
		}
		return nil
	}
	return shell, func() { _, _ = cmd.Process.Kill(), cmd.Wait() }, nil // its data is thrown away
}
