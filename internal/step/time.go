package step

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"sluice/component"
	"sluice/internal/expr"
	"sluice/internal/timefmt"
	"sluice/record"
)

// TimeType is the time step.
var TimeType = component.Type[component.StepOptions]{
	Name:    "time",
	Summary: "Set _time from a field.",
	Options: func() component.StepOptions { return &Time{Timezone: "UTC"} },
}

// Time holds the options of the time step.
type Time struct {
	Field    string   `option:"field,main,required" help:"The field that holds the time. It is left as it is."`
	Format   []string `option:"format" help:"A Java or strftime pattern, ISO8601, UNIX, UNIX_MS, UNIX_US or UNIX_NS; of several, the first that fits. By default, any unambiguous spelling."`
	Timezone string   `option:"timezone" help:"The zone of times that name none, such as Europe/Berlin or +02:00."`
	Year     int      `option:"year" help:"The year of times that have none. By default, the one that puts the time nearest to its arrival."`
}

// Build implements component.StepOptions.
func (o *Time) Build(scope *component.Scope) (component.Step, error) {
	input, err := Input{Field: o.Field}.build(scope)
	defaults, defaultsErr := timeDefaults(o.Timezone, o.Year)
	errs := []error{err, defaultsErr}
	s := &timeStep{
		input: input, zone: defaults.Zone, year: o.Year, format: timefmt.Auto,
		mismatch: errors.New("it is in none of the usual spellings; say how to read it with `format`"),
	}
	if len(o.Format) > 0 {
		formats := make([]timefmt.Format, len(o.Format))
		for i, format := range o.Format {
			formats[i], err = timefmt.Compile(format)
			errs = append(errs, component.InOption(err, "format", i))
		}
		s.format, s.mismatch = timefmt.First(formats...), errors.New("expected "+strings.Join(o.Format, " or "))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return s, nil
}

// timeDefaults checks the options timezone and year.
func timeDefaults(timezone string, year int) (timefmt.Defaults, error) {
	zone, zoneErr := timefmt.Zone(timezone)
	var yearErr error
	if year != 0 && (year < 1000 || year > 9999) {
		yearErr = fmt.Errorf("expected a year of four digits, not %d", year)
	}
	return timefmt.Defaults{Zone: zone, Year: year}, errors.Join(component.InOption(zoneErr, "timezone"), component.InOption(yearErr, "year"))
}

type timeStep struct {
	input    parsed
	format   timefmt.Format
	zone     *time.Location
	year     int
	mismatch error
}

func (s *timeStep) Process(in []*record.Record, out *component.Output) {
	for _, r := range in {
		t, err := s.read(r, out.Arena)
		if err != nil {
			out.Fail(r, err)
			continue
		}
		timed := out.Arena.Copy(r)
		timed.Time = t
		out.Keep(timed)
	}
}

func (s *timeStep) read(r *record.Record, arena *record.Arena) (time.Time, error) {
	v := s.input.ref.Get(r)
	switch {
	case v.IsNull():
		return time.Time{}, s.input.missing
	case v.Kind() == record.KindTime:
		return v.Time(), nil
	case strings.ContainsAny(v.Spelling(), "eE"): // JSON may spell an epoch 1.7e9
		v = v.Spelled("")
	}
	t, err := s.format(strings.TrimSpace(arena.TextOf(v)), timefmt.Defaults{Zone: s.zone, Year: s.year, Near: r.Time})
	if err == nil {
		return t, nil
	}
	if errors.Is(err, timefmt.ErrMismatch) {
		err = s.mismatch
	}
	return t, fmt.Errorf("cannot read %s as a time: %w", expr.Quote(v), err)
}
