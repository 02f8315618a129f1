package naming

import (
	"testing"
	"time"
)

func TestRoundDown(t *testing.T) {
	at := time.Date(2014, 5, 8, 17, 44, 39, 5, time.FixedZone("", 19800))
	for step, want := range map[time.Duration]string{
		0: "17:44:39", 7 * time.Second: "17:44:35", time.Minute: "17:44:00", 25 * time.Minute: "17:25:00",
		time.Hour: "17:00:00", 5 * time.Hour: "15:00:00", 24 * time.Hour: "00:00:00",
	} {
		if got := roundDown(at, step).Format(time.TimeOnly); got != want || CheckRound(step) != nil {
			t.Errorf("%v gives %s, want %s", step, got, want)
		}
	}
	if CheckRound(90*time.Second) == nil {
		t.Error("90s is accepted")
	}
}
