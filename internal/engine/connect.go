package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"syscall"
	"time"

	"sluice/component"
	"sluice/internal/secure"
)

// Reached is the outcome of trying one endpoint.
type Reached struct {
	Subject string // such as `sink "search"`
	Err     error
	Doubt   error // why it cannot be told whether the endpoint works; this is no failure
}

const connectTimeout = 20 * time.Second

// Connect tries, all at once, the endpoints that can be tried.
func (g *Graph) Connect(ctx context.Context) []Reached {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	var results []Reached
	var probers []component.Prober
	add := func(subject string, endpoint any) {
		if prober, ok := endpoint.(component.Prober); ok {
			results, probers = append(results, Reached{Subject: subject}), append(probers, prober)
		}
	}
	for _, s := range g.sources {
		add(s.Place.Subject, s.component)
	}
	for _, s := range g.sinks {
		add(s.Place.Subject, s.component)
	}
	var tries sync.WaitGroup
	for i, prober := range probers {
		tries.Go(func() {
			// Not every client's calls can be cut short.
			done := make(chan error, 1)
			go func() { done <- prober.Probe(ctx) }()
			select {
			case err := <-done:
				if errors.Is(err, syscall.EADDRINUSE) {
					results[i].Doubt = fmt.Errorf("the port is in use, perhaps by this pipeline: %w", err)
				} else {
					results[i].Err = secure.Explain(err)
				}
			case <-ctx.Done():
				results[i].Err = secure.Explain(ctx.Err())
			}
		})
	}
	tries.Wait()
	return results
}
