// Package sequence is the source that counts, for trying a pipeline out.
package sequence

import (
	"context"
	"errors"
	"math"
	"strconv"

	"sluice/component"
)

// SourceType is the sequence source.
var SourceType = component.Type[component.SourceOptions]{
	Name:    "sequence",
	Summary: "Make the lines 0, 1, 2 and so on, as fast as they are taken.",
	Options: func() component.SourceOptions { return new(Options) },
}

// Options is the options of the sequence source, and the source itself.
type Options struct {
	Count int `option:"count" help:"How many lines to make, over all runs. By default there is no end."`
}

// Build implements component.SourceOptions.
func (o *Options) Build(component.Env) (component.Source, error) { return o, nil }

// Shape implements component.Source.
func (*Options) Shape() component.Shape { return component.LineShape() }

// Describe implements component.Describer.
func (*Options) Describe(_ string, value []byte) string { return string(value) + " lines made" }

const (
	nextKey   = "next"
	batchSize = 4096
)

// Run implements component.Source.
func (o *Options) Run(ctx context.Context, in component.Intake) error {
	end := o.Count
	if end == 0 && in.Once() {
		return errors.New("a sequence with no count never ends, so it cannot be read once")
	} else if end == 0 {
		end = math.MaxInt
	}
	next, _ := strconv.Atoi(string(in.Positions()[nextKey])) // there is none at first
	for next < end && ctx.Err() == nil {
		b := in.Batch()
		for ; next < end && len(b.Events) < batchSize; next++ {
			start := len(b.Data)
			b.Data = strconv.AppendInt(b.Data, int64(next), 10)
			b.Add(start, len(b.Data))
		}
		if err := in.Emit(ctx, b, component.Notes{nextKey: []byte(strconv.Itoa(next))}); err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}
