package avro

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"time"

	"sluice/internal/codec"
	"sluice/internal/flumeevent"
	"sluice/internal/vfs"
)

const (
	// Only so many requests above this size are held at once, however many connections there are.
	largeRequest = 2 << 20
	largeAtOnce  = 4

	// The most calls that share one sync, and that a sender has unanswered.
	window = 1024
)

// session is the source's side of one connection. It takes the calls that
// arrive together, syncs once, and answers them all.
type session struct {
	*source
	store
	conn    net.Conn
	r       *bufio.Reader
	greeted bool

	frames  []byte // what calls point into
	calls   []call // read, and not yet emitted
	replies []byte // to send after the sync
	waiting int    // how many
	emitted bool
	full    bool        // a call was refused, so those behind it are too, to keep their order
	turn    *time.Timer // set while it has a place in source.large
}

func (s *source) newSession(conn net.Conn, st store) *session {
	return &session{source: s, store: st, conn: conn, r: bufio.NewReaderSize(conn, 32<<10)}
}

func (s *session) run(ctx context.Context) error {
	defer s.dropFrames()
	// What has arrived whole is stored and answered even if the source is stopping.
	storing := context.WithoutCancel(ctx)
	admit := func(size int64) error { return s.admit(ctx, size) }
	for {
		start := len(s.frames)
		serial, frames, err := readFrame(s.r, s.frames, admit)
		if s.frames = frames; err != nil {
			return err
		}
		more, err := s.take(serial, frames[start:])
		if err != nil {
			return fmt.Errorf("a request is malformed: %w", err)
		}
		more = s.waiting < window && (more || s.r.Buffered() > 0)
		if !more || len(s.frames) >= codec.BlockSize {
			if err := s.put(storing, s.calls); err != nil {
				return err
			}
			s.dropFrames()
		}
		if !more {
			if err := s.answer(storing); err != nil {
				return err
			}
		}
	}
}

func (s *session) admit(ctx context.Context, size int64) error {
	if size > int64(s.options.MaxRequest) {
		return fmt.Errorf("a request claims at least %d bytes, and max_request is %d", size, s.options.MaxRequest)
	}
	if size > largeRequest && s.turn == nil {
		select {
		case s.large <- struct{}{}:
			s.turn = time.AfterFunc(s.options.IdleTimeout, func() { vfs.Release(s.conn) }) // others may be waiting
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (s *session) dropFrames() {
	clear(s.calls)
	if s.frames, s.calls = s.frames[:0], s.calls[:0]; s.turn != nil {
		s.turn.Stop()
		s.frames, s.turn = nil, nil
		<-s.large
	}
}

// take checks a request and prepares its reply. It reports whether another is sure to follow.
func (s *session) take(serial uint32, request []byte) (more bool, err error) {
	d, start := &flumeevent.Decoder{Rest: request}, len(s.replies)
	s.replies = beginFrame(s.replies, serial)
	s.waiting++
	if !s.greeted {
		if s.replies, s.greeted = welcome(s.replies, d, int(s.options.MaxRequest)); !s.greeted {
			endFrame(s.replies[start:])
			return false, d.Err
		}
	}
	c, err := readCall(d)
	switch {
	case err != nil:
		return false, err
	case c.ping:
	case s.full || !s.in.Ready():
		// To wait for room would outlast the sender's patience, and store each of its retries.
		s.full, s.replies = true, appendReply(s.replies, statusFailed)
	default:
		s.emitted, s.calls, s.replies = true, append(s.calls, c), appendReply(s.replies, statusOK)
	}
	endFrame(s.replies[start:])
	return c.more, nil
}

// answer syncs even if every event was a repeat: the first copy may not be on disk yet.
func (s *session) answer(ctx context.Context) error {
	if s.emitted {
		if err := s.in.Sync(ctx); err != nil {
			return err
		}
	}
	_, err := s.conn.Write(s.replies)
	s.replies, s.waiting, s.emitted, s.full = s.replies[:0], 0, false, false
	return err
}
