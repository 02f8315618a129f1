package engine

import (
	"context"
	"sync"
	"time"

	"sluice/component"
	"sluice/internal/secure"
)

// Reached is the outcome of trying one endpoint.
type Reached struct {
	Subject string // such as `sink "search"`
	Err     error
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
				results[i].Err = secure.Explain(err)
			case <-ctx.Done():
				results[i].Err = secure.Explain(ctx.Err())
			}
		})
	}
	tries.Wait()
	return results
}
