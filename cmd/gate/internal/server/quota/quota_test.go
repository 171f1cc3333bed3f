package quota

import (
	"testing"
	"time"

	"github.com/gate/gate/cmd/gate/internal/server/state"
)

func TestRateHoldsInEveryMinute(t *testing.T) {
	rate, start := NewRate(3), time.Now()
	for _, step := range []struct{ at, wait time.Duration }{{0, 0}, {10, 0}, {50, 0}, {59, 1}, {60, 0}, {61, 9}, {70, 0}} {
		if wait := rate.Take(start.Add(step.at * time.Second)); wait != step.wait*time.Second {
			t.Errorf("at %d s: wait %s, want %d s", step.at, wait, step.wait)
		}
	}
	rate.Refund(start.Add(60 * time.Second))
	if wait := rate.Take(start.Add(71 * time.Second)); wait != 0 {
		t.Errorf("after a refund: wait %s", wait)
	}
}

func TestCPUIsKeptForOneUTCDay(t *testing.T) {
	dir, err := state.Create(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	release, err := dir.Claim()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = release() }()
	evening := time.Date(2030, 1, 2, 1, 30, 0, 0, time.FixedZone("", 2*3600))
	cpu, _ := LoadCPU(dir, "ada")
	// The second record is the shorter one.
	for _, spent := range []time.Duration{1125 * time.Millisecond, 1875 * time.Millisecond} {
		cpu.Charge(evening, spent)
		if err := cpu.Save(); err != nil {
			t.Fatal(err)
		}
	}
	if cpu, err = LoadCPU(dir, "ada"); err != nil {
		t.Fatal(err)
	}
	if used := cpu.Used(evening.Add(-48 * time.Hour)); used != 3*time.Second {
		t.Errorf("after a restart with the clock set back: %s", used)
	}
	if next := NextDay(evening); next.Sub(evening) != 30*time.Minute || cpu.Used(next) != 0 {
		t.Errorf("the next day starts at %s with %s used", next, cpu.Used(next))
	}
}
