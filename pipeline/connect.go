package pipeline

import (
	"context"

	"sluice/internal/engine"
)

// Reached is how one source or sink answered.
type Reached = engine.Reached

// Connect tries each source and sink that has a server or a port, and sends no record.
func (p *Pipeline) Connect(ctx context.Context) []Reached { return p.graph.Connect(ctx) }
