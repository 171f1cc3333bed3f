package store

import (
	"errors"
	"testing"
	"time"
)

// serving claims the folder at path, as a server that starts does, and loads the user ada.
func serving(t *testing.T, path string) *Folder {
	t.Helper()
	f, err := Create(path)
	if err != nil {
		t.Fatal(err)
	}
	release, err := f.Claim()
	if err == nil {
		err = errors.Join(f.loadUser("ada"), release())
	}
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestRateHoldsInEveryMinute(t *testing.T) {
	f, start := serving(t, t.TempDir()), time.Now()
	for _, step := range []struct{ at, wait time.Duration }{{0, 0}, {10, 0}, {50, 0}, {59, 1}, {60, 0}, {61, 9}, {70, 0}} {
		if wait := f.CountRequest("ada", "runs", 3, start.Add(step.at*time.Second)); wait != step.wait*time.Second {
			t.Errorf("at %d s: wait %s, want %d s", step.at, wait, step.wait)
		}
	}
	f.RefundRequest("ada", "runs", start.Add(60*time.Second))
	for _, kind := range []string{"runs", "checks"} {
		if wait := f.CountRequest("ada", kind, 3, start.Add(71*time.Second)); wait != 0 {
			t.Errorf("%s after a refund: wait %s", kind, wait)
		}
	}
}

func TestCPUIsKeptForOneUTCDay(t *testing.T) {
	f := serving(t, t.TempDir())
	evening := time.Date(2030, 1, 2, 1, 30, 0, 0, time.FixedZone("", 2*3600))
	// The second record is the shorter one.
	for _, spent := range []time.Duration{1125 * time.Millisecond, 1875 * time.Millisecond} {
		f.ChargeCPU("ada", evening, spent)
		if err := f.SaveCPU("ada"); err != nil {
			t.Fatal(err)
		}
	}
	f = serving(t, f.Path())
	if used := f.ChargeCPU("ada", evening.Add(-48*time.Hour), 0); used != 3*time.Second {
		t.Errorf("after a restart with the clock set back: %s", used)
	}
	if used := f.ChargeCPU("ada", evening.Add(30*time.Minute), 0); used != 0 {
		t.Errorf("the next day starts with %s used", used)
	}
}

func TestASwitchActsBeforeItIsSaved(t *testing.T) {
	f := serving(t, t.TempDir())
	err := f.SetSwitches(func(s *Switches) { s.Paused = true }, func() {
		if !f.Switches().Paused || serving(t, f.Path()).Switches().Paused {
			t.Error("the switch should be in force, and not yet on disk")
		}
	})
	if err != nil || !serving(t, f.Path()).Switches().Paused {
		t.Errorf("the switch was not saved: %v", err)
	}
}
