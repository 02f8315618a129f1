package step

import (
	"errors"

	"sluice/component"
	"sluice/internal/syslog"
	"sluice/internal/timefmt"
	"sluice/record"
)

// SyslogType is the syslog step.
var SyslogType = component.Type[component.StepOptions]{
	Name:    "syslog",
	Summary: "Parse a syslog message, or a line of a syslog daemon's file, and set _time.",
	Options: func() component.StepOptions {
		return &Syslog{Input: Input{record.Message}, Timezone: "UTC"}
	},
}

// Syslog is the options of the syslog step.
type Syslog struct {
	Input
	Timezone string `option:"timezone" help:"The zone of times that name none, such as Europe/Berlin or +02:00."`
	Year     int    `option:"year" help:"The year of times that have none. By default, the one that puts the time nearest to its arrival."`
}

// Build implements component.StepOptions.
func (o *Syslog) Build(scope *component.Scope) (component.Step, error) {
	input, inputErr := o.build(scope)
	defaults, err := timeDefaults(o.Timezone, o.Year)
	scope.Shape = scope.Shape.Replace(o.Field, syslog.FieldNames...)
	return syslogStep{input, defaults}, errors.Join(inputErr, err)
}

type syslogStep struct {
	parsed
	defaults timefmt.Defaults
}

func (s syslogStep) Process(in []*record.Record, out *component.Output) {
	for _, r := range in {
		text, err := s.text(r, out.Arena)
		if err != nil {
			out.Fail(r, err)
			continue
		}
		s.defaults.Near = r.Time // s is this call's own copy
		m, err := syslog.Parse(text, s.defaults, out.Arena)
		if err != nil {
			unparsable(r, err, out)
			continue
		}
		parsed := s.replace(r, m.Fields(out.Arena), out.Arena)
		if !m.Time.IsZero() {
			parsed.Time = m.Time
		}
		out.Keep(parsed)
	}
}
