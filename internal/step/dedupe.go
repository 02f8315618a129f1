package step

import (
	"errors"
	"time"

	"sluice/component"
	"sluice/internal/keyed"
	"sluice/record"
)

// DedupeType is the dedupe step.
var DedupeType = component.Type[component.StepOptions]{
	Name:    "dedupe",
	Summary: "Drop repeats within a period, and report how many there were.",
	Options: func() component.StepOptions { return &Dedupe{Holdback: defaultHoldback(time.Minute)} },
}

// Dedupe holds the options of the dedupe step.
type Dedupe struct {
	Key []string `option:"key,names,main" help:"The fields that make records repeats of each other. By default the whole line, or all fields once it is parsed."`
	Holdback
}

// Build implements component.StepOptions.
func (o *Dedupe) Build(scope *component.Scope) (component.Step, error) {
	fields, keyErr := buildKey(o.Key, scope)
	key := fields.of // records that have none of the fields are not alike, and all pass
	if len(fields) == 0 {
		key = func(r *record.Record, arena *record.Arena) (keyed.Key, bool) { return wholeKey(r, arena), true }
	}
	step, err := o.build(1, key, scope)
	return step, errors.Join(keyErr, err)
}
