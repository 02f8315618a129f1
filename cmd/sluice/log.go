package main

import (
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/lmittmann/tint"
)

func newLog(stamped bool) *slog.Logger { return newLogTo(os.Stderr, stamped) }

// newLogTo writes a line for people for each message. Only a daemon's need the time.
func newLogTo(w io.Writer, stamped bool) *slog.Logger {
	log := slog.New(tint.NewTextHandler(w, &tint.Options{
		NoColor:    true,
		TimeFormat: time.RFC3339,
		ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			if a.Key == slog.TimeKey && !stamped {
				return slog.Attr{}
			}
			return a
		},
	}))
	slog.SetDefault(log) // steps have no other
	return log
}
