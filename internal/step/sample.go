package step

import (
	"encoding/binary"
	"errors"
	"math"
	"time"

	"sluice/component"
	"sluice/internal/expr"
	"sluice/internal/expr/lang"
	"sluice/internal/keyed"
	"sluice/internal/stored"
	"sluice/record"
)

const (
	sampleRateField = "sample_rate"
	skipNote        = "skip"
)

// SampleType is the sample step.
var SampleType = component.Type[component.StepOptions]{
	Name:    "sample",
	Summary: "Keep one record in every so many.",
	Options: func() component.StepOptions { return &Sample{Report: "field"} },
}

// Sample holds the options of the sample step.
type Sample struct {
	Rate      int      `option:"rate,main,required" help:"Keep one record in this many."`
	Key       []string `option:"key,names" help:"Fields whose records are all kept or all dropped, such as a trace id."`
	Condition string   `option:"condition" help:"Sample only the records for which this holds, and keep all others."`
	Unless    string   `option:"unless" help:"Keep every record for which this holds."`
	Report    string   `option:"report" choices:"field,none" help:"Whether to note the rate in a sample_rate field."`
}

// Build implements component.StepOptions.
func (o *Sample) Build(scope *component.Scope) (component.Step, error) {
	key, err := buildKey(o.Key, scope)
	errs := []error{err}
	if o.Rate < 1 {
		errs = append(errs, component.InOption(errors.New("the rate must be 1 or more: 10 keeps one record in ten"), "rate"))
	}
	optional := func(option, text string) *expr.Expr {
		if text == "" {
			return nil
		}
		condition, err := lang.Condition(text, scope)
		errs = append(errs, component.InOption(err, option))
		return condition
	}
	s := sampler{int64(o.Rate), optional("condition", o.Condition), optional("unless", o.Unless), o.Report == "field"}
	if s.noted {
		scope.Shape = scope.Shape.With(sampleRateField)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if len(key) > 0 {
		return sampleByKey{s, key}, nil
	}
	return &sampleByCount{sampler: s}, nil
}

// sampler is all of sampling but the choice.
type sampler struct {
	rate              int64
	condition, unless *expr.Expr
	noted             bool
}

func (s sampler) process(in []*record.Record, out *component.Output, chosen func(*record.Record) bool) {
	for _, r := range in {
		switch exempt, err := s.exempt(r, out.Arena); {
		case err != nil:
			out.Fail(r, err)
		case exempt:
			out.Keep(r)
		case !chosen(r):
			out.Drop(r)
		case s.noted:
			rate := min(standsFor(r, sampleRateField), math.MaxInt64/s.rate) * s.rate
			out.Keep(enriched(r, []record.Field{{Name: sampleRateField, Value: record.Int(rate)}}, out.Arena))
		default:
			out.Keep(r)
		}
	}
}

func (s sampler) exempt(r *record.Record, arena *record.Arena) (bool, error) {
	if s.condition != nil {
		if holds, err := s.condition.Holds(r, arena); !holds {
			return true, err
		}
	}
	if s.unless == nil {
		return false, nil
	}
	return s.unless.Holds(r, arena)
}

// sampleByKey keeps the keys with the lowest digests, so what a high rate keeps
// is part of what any lower rate keeps.
type sampleByKey struct {
	sampler
	key keyFields
}

func (s sampleByKey) Process(in []*record.Record, out *component.Output) {
	s.process(in, out, func(r *record.Record) bool {
		key, found := s.key.of(r, out.Arena)
		if !found { // or all such records would share one fate
			key = wholeKey(r, out.Arena)
		}
		return binary.BigEndian.Uint64(key[:]) <= math.MaxUint64/uint64(s.rate)
	})
}

// sampleByCount keeps the first record and every rate-th after it. A hash of
// the line would need no state, but would keep all of a repeated line or none.
type sampleByCount struct {
	sampler
	skip, stored int64 // how many to drop before the next is kept
}

func (s *sampleByCount) Process(in []*record.Record, out *component.Output) {
	s.process(in, out, func(*record.Record) bool {
		if s.skip == 0 {
			s.skip = s.rate - 1
			return true
		}
		s.skip--
		return false
	})
}

func (s *sampleByCount) Tick(time.Time, bool, *component.Output) bool { return false }

func (s *sampleByCount) Changes() (component.Notes, bool) {
	if s.skip == s.stored {
		return nil, false
	}
	s.stored = s.skip
	return component.Notes{skipNote: keyed.AppendInts([]byte{keyed.Version}, s.skip)}, false
}

func (s *sampleByCount) Restore(notes component.Notes) error {
	if notes[skipNote] == nil {
		return nil
	}
	r := stored.Open(notes[skipNote], keyed.Version)
	s.skip = r.Int()
	s.stored = s.skip
	return r.Err()
}
