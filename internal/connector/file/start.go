package file

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"sluice/internal/codec"
	"sluice/record"
)

// This file decides where to begin in the files that are there at the very first start.

// handover is a file as another reader knew it.
type handover struct {
	inode uint64
	path  string
}

// loadOffsets reads resume_from. A damaged one is an error: to guess would skip or repeat lines.
func (t *tailer) loadOffsets() error {
	if t.started || t.ResumeFrom == "" {
		return nil
	}
	data, err := os.ReadFile(t.env.Path(t.ResumeFrom))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	var entries []struct {
		Inode uint64 `json:"inode"`
		Pos   int64  `json:"pos"`
		File  string `json:"file"`
	}
	if err == nil {
		err = json.Unmarshal(data, &entries)
	}
	if err != nil {
		return fmt.Errorf("cannot resume from %s: %w; mend it, or delete it to start without it", t.ResumeFrom, err)
	}
	t.offsets = map[handover]int64{}
	for _, e := range entries {
		t.offsets[handover{e.Inode, t.env.Path(e.File)}] = e.Pos
	}
	return nil
}

// skipToStart moves a new stream to where the options say that it begins.
func (t *tailer) skipToStart(s *stream) error {
	offset, resumed := t.offsets[handover{s.ID.Inode, s.Name}]
	if !resumed && t.Start != "end" {
		return nil
	}
	if err := t.hold(s); err != nil {
		return err
	}
	// Framing the first bytes finds a byte-order mark, and a header.
	b := &record.Batch{Data: make([]byte, min(s.info.Size+4, 64<<10))}
	n, _ := s.open.readAt(b.Data, 0) // the next read meets the same error
	b.Data = b.Data[:n]
	var frame codec.FrameState
	t.framer.Frame(b, 0, &frame, codec.More)

	end, err := s.open.length()
	switch {
	case s.isPacked():
		defer t.release(s)
		if resumed && offset < s.info.Size {
			return err // an offset into packed bytes says nothing of the lines
		}
	case err != nil || frame.Records == "avro":
	case resumed && offset > end:
		return nil // it was truncated since
	case resumed:
		end = offset
	default:
		end, err = t.lastLinesStart(s.open, end, frame)
	}
	if err != nil || end <= 0 {
		return err
	}
	read, err := s.advance(end, s.open.readAt)
	if err == nil {
		s.fingerprint, s.Frame = read, codec.FrameState{Begun: true, BOM: frame.BOM, Ended: true, Layout: frame.Layout}
		t.save(s)
	}
	return err
}

// lastLinesStart returns where the last_lines lines before size begin. An
// unfinished last line counts as one, and is never skipped.
func (t *tailer) lastLinesStart(c *content, size int64, frame codec.FrameState) (int64, error) {
	start, err := t.lastLineEnd(c, size, frame)
	lines := t.LastLines
	if start < size {
		lines--
	}
	for ; lines > 0 && start > 0 && err == nil; lines-- {
		start, err = t.lastLineEnd(c, start-1, frame)
	}
	return start, err
}

// lastLineEnd returns the offset after the last line end before end, or 0.
func (t *tailer) lastLineEnd(c *content, end int64, frame codec.FrameState) (int64, error) {
	block := make([]byte, 8*window)
	for end > 0 {
		start := max(0, end-int64(len(block))+2) &^ 1 // UTF-16 is searched at even offsets
		n, err := c.readAt(block[:end-start], start)
		if length := t.framer.LastLineEnd(block[:n], frame); length > 0 || err != nil {
			return start + int64(length), err
		}
		end = start
	}
	return 0, nil
}
