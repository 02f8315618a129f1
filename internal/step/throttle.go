package step

import (
	"errors"
	"time"

	"sluice/component"
	"sluice/internal/keyed"
	"sluice/record"
)

// ThrottleType is the throttle step.
var ThrottleType = component.Type[component.StepOptions]{
	Name:    "throttle",
	Summary: "Drop what exceeds a limit in each period, and report how much that was.",
	Options: func() component.StepOptions { return &Throttle{Holdback: defaultHoldback(time.Second)} },
}

// Throttle holds the options of the throttle step.
type Throttle struct {
	Limit int      `option:"limit,main,required" help:"How many records pass in each period."`
	Key   []string `option:"key,names" help:"Fields whose every value has a limit of its own. By default all records share one."`
	Holdback
}

// Build implements component.StepOptions.
func (o *Throttle) Build(scope *component.Scope) (component.Step, error) {
	var limitErr error
	if o.Limit < 1 {
		limitErr = component.InOption(errors.New("the limit must be 1 or more"), "limit")
	}
	fields, keyErr := buildKey(o.Key, scope)
	step, err := o.build(o.Limit, func(r *record.Record, arena *record.Arena) (key keyed.Key, counted bool) {
		if len(fields) > 0 {
			key, _ = fields.of(r, arena) // records that have none of the fields share a limit
		}
		return key, true
	}, scope)
	return step, errors.Join(limitErr, keyErr, err)
}
