package step

import (
	"fmt"
	"slices"
	"testing"

	"sluice/component"
)

func TestRoute(t *testing.T) {
	route := &Route{textPairs("five", "${status:startsWith('5')}", "bad", "status >= 400")}
	step, err := route.Build(&component.Scope{Shape: component.Shape{Open: true}})
	if err != nil {
		t.Fatal(err)
	}
	names := step.(component.Router).Routes()
	if !slices.Equal(names, []string{"five", "bad", "unmatched"}) {
		t.Fatalf("the routes are %v", names)
	}
	check := func(status, want string) {
		t.Helper()
		_, out := processFields(t, route, "status", status)
		var taken []string
		for i, records := range out.Routed {
			for range records {
				taken = append(taken, names[i])
			}
		}
		if got := fmt.Sprintf("%v kept %d dropped %d failed %d", taken, len(out.Kept), out.Drops, len(out.Failed)); got != want {
			t.Errorf("status %s: got %s, want %s", status, got, want)
		}
	}
	check("503", "[five bad] kept 1 dropped 0 failed 0")
	check("404", "[bad] kept 1 dropped 0 failed 0")
	check("200", "[unmatched] kept 0 dropped 1 failed 0")
	check("5xx", "[] kept 0 dropped 0 failed 1")
}

func TestRouteNames(t *testing.T) {
	expect(t, "x", `error: "failed" is a side output that the flow has already; give the route another name`, &Route{textPairs("failed", "TRUE")})
	expect(t, "x", `error: "a.b" cannot name a route; expected a name without a dot, since it is read as flow.name`, &Route{textPairs("a.b", "TRUE")})
	expect(t, "x", `error: there is already a route "a"`, &Route{textPairs("a", "TRUE", "a", "FALSE")})
}
