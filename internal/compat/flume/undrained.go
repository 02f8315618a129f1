package flume

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"sluice/internal/config"
	"sluice/internal/vfs"
)

// store is where a file channel keeps its events.
type store struct {
	*section
	checkpointDir string
	dataDirs      []string
}

const howToDrain = "To drain it, run Flume on a copy of this file without the line %ssources until the channel's ChannelSize is 0, " +
	"and stop it with SIGTERM. To give the events up, move the channel's folders away"

// Undrained returns a problem for each file channel that may hold events, which would be left behind.
func (a *Agent) Undrained() (problems config.Problems) {
	for _, s := range a.stores {
		if err := s.check(); err != nil {
			problems = append(problems, config.Problem{File: s.t.file, Line: s.line, Column: 1,
				Message: fmt.Sprintf("%s: %v. "+howToDrain, s.subject, err, s.t.agent.prefix)})
		}
	}
	return problems
}

const (
	// The third field is the queue's size in a checkpoint's .meta, and the checkpoint's offset in a log's.
	metaField = 3

	emptyList  = 32   // the size of a list of unfinished takes that has none
	recordMark = 0x7f // begins each record of a log, whose unused end is filled with another byte
)

func (s store) check() error {
	size, err := readMeta(filepath.Join(s.checkpointDir, "checkpoint.meta"))
	if err != nil {
		return err
	} else if size > 0 {
		return fmt.Errorf("Flume left %d events in it (%s), and Sluice cannot read them", size, s.checkpointDir) //nolint:staticcheck // a name
	}
	if info, err := os.Stat(filepath.Join(s.checkpointDir, "inflighttakes")); err == nil && info.Size() > emptyList {
		return fmt.Errorf("a sink had not finished with some of its events (%s)", s.checkpointDir)
	}
	for _, dir := range s.dataDirs {
		if err := checkLog(strings.TrimSpace(dir)); err != nil {
			return err
		}
	}
	return nil
}

// checkLog fails if the newest log in dir has records that the checkpoint does not account for.
func checkLog(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	newest := -1
	for _, e := range entries {
		if n, err := strconv.Atoi(strings.TrimPrefix(e.Name(), "log-")); err == nil {
			newest = max(newest, n)
		}
	}
	if newest < 0 {
		return nil
	}
	path := filepath.Join(dir, "log-"+strconv.Itoa(newest))
	offset, err := readMeta(path + ".meta")
	if err != nil {
		return err
	}
	log, err := os.Open(path)
	if err != nil {
		return err
	}
	defer vfs.Release(log)
	var next [1]byte
	if _, err := log.ReadAt(next[:], offset); err != nil && !errors.Is(err, io.EOF) {
		return err
	} else if next[0] == recordMark {
		return fmt.Errorf("%s was written after the last checkpoint, so Flume is running or was killed, and may have left events", path)
	}
	return nil
}

// readMeta returns metaField of a protobuf message that follows its length and
// starts with fixed-size numbers, or 0 if there is no such file.
func readMeta(path string) (int64, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	_, n := binary.Uvarint(data)
	for data = data[max(n, 0):]; len(data) > 0; {
		size := map[byte]int{1: 8, 5: 4}[data[0]&7]
		if size == 0 || len(data) <= size {
			break
		}
		if data[0]>>3 == metaField {
			var value [8]byte
			copy(value[:], data[1:1+size])
			return int64(binary.LittleEndian.Uint64(value[:])), nil
		}
		data = data[1+size:]
	}
	return 0, fmt.Errorf("%s is damaged, so the channel may hold events", path)
}
