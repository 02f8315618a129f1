//go:build linux

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
)

// A job is a workload with its input and the right answer.
type job struct {
	workload
	input string
	want  []digest // for each flow
}

func (b *bench) job(w workload) (job, error) {
	progress("%s: working out the right answer", w.name)
	return newJob(w, b.input(w.log))
}

func newJob(w workload, input string) (job, error) {
	j := job{w, input, make([]digest, len(w.flows))}
	err := eachLine(input, func(line []byte) error {
		for i, f := range w.flows {
			out, err := f.reference(line)
			if out != nil {
				err = j.want[i].add(out, w.hash)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return j, err
}

// repeated is the same job on that many copies of the input, which it writes to path.
func (j job) repeated(copies int, path string) (job, error) {
	big := job{j.workload, path, slices.Clone(j.want)}
	for i, d := range j.want {
		big.want[i] = d.times(copies)
	}
	return big, repeat(path, j.input, copies)
}

// linesOut is how many lines the flows keep between them.
func (j job) linesOut() (n int) {
	for _, d := range j.want {
		n += d.lines
	}
	return n
}

// written is the size of the outputs so far.
func (j job) written(dir folder) (size int64) {
	for _, f := range j.flows {
		size += sizeOf(dir.output(f.name))
	}
	return size
}

// complete says whether each output has all of its lines yet.
func (j job) complete(dir folder) (bool, error) {
	for i, f := range j.flows {
		lines, _, err := countLines(dir.output(f.name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
		if lines < j.want[i].lines {
			return false, nil
		}
	}
	return true, nil
}

func (j job) check(dir folder) error {
	for i, f := range j.flows {
		if err := j.want[i].check(dir.output(f.name), j.hash); err != nil {
			return fmt.Errorf("wrong output: %w", err)
		}
	}
	return nil
}
