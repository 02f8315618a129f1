package step

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice/component"
	"sluice/internal/expr"
	"sluice/internal/expr/lang"
	"sluice/record"
)

// RouteType is the route step.
var RouteType = component.Type[component.StepOptions]{
	Name:    "route",
	Summary: "Send each record to every side output whose condition holds.",
	Options: func() component.StepOptions { return new(Route) },
}

// Route holds the options of the route step.
type Route struct {
	Routes component.Pairs `option:"routes,main,required" help:"Names and their conditions. A record that meets none goes to unmatched."`
}

const unmatched = "unmatched"

// Build implements component.StepOptions.
func (o *Route) Build(scope *component.Scope) (component.Step, error) {
	var (
		s    routeStep
		errs []error
	)
	for _, pair := range o.Routes {
		condition, err := lang.Condition(pair.Value.String(), scope)
		errs = append(errs, component.InOption(s.checkName(pair.Key), "routes", pair.Key), component.InOption(err, "routes", pair.Key))
		s.names, s.conditions = append(s.names, pair.Key), append(s.conditions, condition)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return &s, nil
}

type routeStep struct {
	names      []string
	conditions []*expr.Expr
}

func (s *routeStep) checkName(name string) error {
	switch {
	case name == "dropped" || name == "failed" || name == unmatched:
		return fmt.Errorf("%q is a side output that the flow has already; give the route another name", name)
	case name == "" || strings.Contains(name, "."):
		return fmt.Errorf("%q cannot name a route; expected a name without a dot, since it is read as flow.name", name)
	case slices.Contains(s.names, name):
		return fmt.Errorf("there is already a route %q", name)
	}
	return nil
}

func (s *routeStep) Routes() []string { return append(slices.Clone(s.names), unmatched) }

func (s *routeStep) Process(in []*record.Record, out *component.Output) {
	taken := make([]int, 0, 64)
	for _, r := range in {
		var err error
		switch taken, err = s.choose(taken[:0], r, out.Arena); {
		case err != nil:
			out.Fail(r, err)
		case len(taken) == 0:
			out.Route(len(s.names), r)
			out.Drop(r)
		default:
			for _, route := range taken {
				out.Route(route, r)
			}
			out.Keep(r)
		}
	}
}

// choose tries every condition before any route is taken, so that a record that
// fails has gone nowhere.
func (s *routeStep) choose(taken []int, r *record.Record, arena *record.Arena) ([]int, error) {
	for i, condition := range s.conditions {
		holds, err := condition.Holds(r, arena)
		if err != nil {
			return taken, fmt.Errorf("route %s: %w", s.names[i], err)
		}
		if holds {
			taken = append(taken, i)
		}
	}
	return taken, nil
}
