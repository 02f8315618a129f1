package polled

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/vfs"
)

// intakeError is the engine's refusal, which is no fault of a file.
type intakeError struct{ error }

func (e intakeError) Unwrap() error { return e.error }

// pause is where a growing file has ended, and since when.
type pause struct {
	end   int64
	since time.Time
}

// read emits what is new in f.
func (p *poller) read(ctx context.Context, f File) error {
	at, packing := p.positions[f.ID], codec.CompressionOf(f.Name)
	at.Name = f.Name
	start := at.Offset
	if packing != nil {
		start = 0
	} else if at.Done && f.Size < at.Offset {
		p.in.Log().Warn("a file was truncated; reading goes on from its new end", "file", f.Name, "from", at.Offset, "to", f.Size)
		at.Offset, start = f.Size, f.Size
	}
	content, err := p.store.Open(ctx, f, start)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // the next listing says what became of it
	} else if err != nil {
		return err
	}
	defer vfs.Release(content)
	if packing == nil {
		return p.emitAll(ctx, f, at, content, content.Growing)
	} else if content.Growing {
		return nil // it is read once it is whole
	}

	raw := &watched{Reader: content}
	err = p.unpack(ctx, f, at, packing, raw)
	if err == nil || raw.err != nil || errors.As(err, new(intakeError)) {
		return err
	}
	// The bytes came, and are damaged. Fetching them again would not help.
	at = p.positions[f.ID]
	at.Name, at.Done, at.Size = f.Name, true, f.Size
	if err := p.in.Emit(ctx, nil, component.Notes{f.ID: at.encode()}); err != nil {
		return intakeError{err}
	}
	p.positions[f.ID] = at
	return fmt.Errorf("it is not valid %s after %d unpacked bytes: %w", packing.Name, at.Offset, err)
}

func (p *poller) unpack(ctx context.Context, f File, at position, packing *codec.Compression, raw io.Reader) error {
	unpacked, err := packing.NewReader(raw)
	if errors.Is(err, io.EOF) { // an empty file
		return p.emitAll(ctx, f, at, raw, false)
	} else if err != nil {
		return err
	}
	defer vfs.Release(unpacked)
	if _, err := io.CopyN(io.Discard, unpacked, at.Offset); err != nil {
		return err
	}
	return p.emitAll(ctx, f, at, unpacked, false)
}

// watched tells the store's errors from those of the decompressor above it.
type watched struct {
	io.Reader
	err error
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}

// emitAll hands over the whole records of r, which starts at the position, block by block.
func (p *poller) emitAll(ctx context.Context, f File, at position, r io.Reader, growing bool) error {
	var rest []byte // read, and not yet part of a record
	for {
		b := p.in.Batch()
		// Doubling keeps a record that is longer than a block from being framed too often.
		b.Data = append(slices.Grow(b.Data, max(codec.BlockSize, 2*len(rest))), rest...)
		var readErr error
		for n := 0; len(b.Data) < cap(b.Data) && readErr == nil; b.Data = b.Data[:len(b.Data)+n] {
			n, readErr = r.Read(b.Data[len(b.Data):cap(b.Data)])
		}
		size, atEnd, ending := len(b.Data), errors.Is(readErr, io.EOF), codec.More
		if atEnd {
			ending = p.ending(f, at.Offset+int64(size), growing)
		}
		consumed := p.framer.Frame(b, 0, &at.Frame, ending).Consumed
		rest = append(rest[:0], b.Data[consumed:size]...)
		at.Offset, at.Done, at.Size = at.Offset+int64(consumed), ending == codec.Final, f.Size

		var changes component.Notes
		if at != p.positions[f.ID] {
			changes = component.Notes{f.ID: at.encode()}
		}
		b.Origin.File = f.Name
		if err := p.in.Emit(ctx, b, changes); err != nil {
			return intakeError{err}
		}
		if p.positions[f.ID] = at; atEnd {
			return nil
		} else if readErr != nil {
			return readErr
		}
	}
}

// ending says how to take the last bytes of a file, which reach up to end.
func (p *poller) ending(f File, end int64, growing bool) codec.Ending {
	last, known := p.paused[f.ID]
	switch {
	case !growing:
		delete(p.paused, f.ID)
		return codec.Final
	case !known || last.end != end:
		p.paused[f.ID] = pause{end, time.Now()}
	case time.Since(last.since) >= p.framer.Timeout():
		return codec.Quiet
	}
	return codec.More
}
