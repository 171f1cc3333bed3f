package alert

import (
	"slices"
	"testing"
	"time"
)

func TestOnlyJumpsAlert(t *testing.T) {
	steady := func(perMinute float64, minutes int) []float64 { return slices.Repeat([]float64{perMinute}, minutes) }
	for name, test := range map[string]struct {
		denials []float64 // one amount a minute
		want    []int     // the minutes that alert
	}{
		"a few denials":                {steady(1, 90), nil},
		"a burst after calm":           {append(steady(0, 30), 12), []int{30}},
		"a busy user alerts only once": {steady(12, 200), []int{0}},
		"the burst is usual for them":  {append(steady(12, 90), 24), []int{0}},
		"a jump above a high level":    {append(steady(12, 90), 300), []int{0, 90}},
		"an old level is forgotten":    {slices.Concat(steady(12, 90), steady(0, 70), steady(12, 1)), []int{0, 160}},
	} {
		watcher, start := NewWatcher("ada", 5*time.Minute, 4), time.Now()
		var got []int
		for minute, amount := range test.denials {
			if amount == 0 && minute > 0 {
				continue
			}
			if _, raised := watcher.Observe(start.Add(time.Duration(minute)*time.Minute), Denials, amount); raised {
				got = append(got, minute)
			}
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: alerts in minutes %v, want %v", name, got, test.want)
		}
	}
}
