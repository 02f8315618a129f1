package sequence

import (
	"slices"
	"testing"

	"sluice/internal/intaketest"
)

func TestGoesOnWhereItStopped(t *testing.T) {
	in := new(intaketest.Intake)
	for _, count := range []int{2, 2, 4} {
		if err := (&Options{count}).Run(t.Context(), in); err != nil {
			t.Fatal(err)
		}
	}
	if got := in.Texts(); !slices.Equal(got, []string{"0", "1", "2", "3"}) {
		t.Errorf("got %q", got)
	}
}
