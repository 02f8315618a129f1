package engine

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"time"

	"sluice/internal/secure"
)

const (
	firstPause = 50 * time.Millisecond
	maxPause   = 5 * time.Second

	// An outage that goes on is logged again this often.
	reminder = time.Minute
)

// outage is the one way in which the engine waits for something that fails:
// longer each time, and telling the user when it starts and when it ends.
type outage struct {
	log *slog.Logger

	since, logged time.Time
	pause         time.Duration
}

// failed notes err, and returns how long to wait before the next try.
func (o *outage) failed(message string, err error) time.Duration {
	now := time.Now()
	if o.since.IsZero() {
		o.since, o.pause = now, firstPause
	}
	if now.Sub(o.logged) >= reminder {
		o.logged = now
		o.log.Error(message, "error", secure.Explain(err))
	}
	pause := o.pause
	o.pause = min(2*pause, maxPause)
	// Jitter keeps many agents from coming back to a server all at once.
	return pause/2 + rand.N(pause/2)
}

// eased notes that some work got through, so that a server which only asks for
// a slower pace is not treated as one that is down.
func (o *outage) eased() {
	if !o.since.IsZero() {
		o.since, o.pause = time.Now(), firstPause
	}
}

// lasted returns how long the outage has been going on.
func (o *outage) lasted() time.Duration {
	if o.since.IsZero() {
		return 0
	}
	return time.Since(o.since)
}

func (o *outage) over() {
	if !o.since.IsZero() {
		o.log.Info("working again", "after", o.lasted().Round(time.Millisecond))
		o.since, o.logged = time.Time{}, time.Time{}
	}
}

// sleep reports whether it slept for all of d.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
