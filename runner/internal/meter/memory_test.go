//go:build linux && (amd64 || arm64)

package meter

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

const mib = 1 << 20

// A process has sizes in MiB: what it shows as resident, what it has faulted in, and its true share.
type process struct{ resident, faulted, share int }

func writeProc(t *testing.T, dir string, processes []process) {
	perMiB := mib / os.Getpagesize()
	for i, p := range processes {
		folder := filepath.Join(dir, fmt.Sprint(i+2))
		if err := os.MkdirAll(folder, 0o700); err != nil {
			t.Fatal(err)
		}
		for name, text := range map[string]string{
			"stat":         fmt.Sprintf("%d (python) S 1 1 1 0 0 0 %d 0 0 0 0 0 0 0 20 0 1 0 7 0 %d", i+2, p.faulted*perMiB, p.resident*perMiB),
			"smaps_rollup": fmt.Sprintf("rollup\nPss: %d kB\n", p.share<<10),
		} {
			if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestGaugeSeesThePassedLimitBetweenMeasurements(t *testing.T) {
	parent, sleeper := process{350, 350, 175}, process{350, 1, 175}
	for name, c := range map[string]struct {
		later []process
		want  int64
	}{
		"new children":               {[]process{parent, sleeper, {750, 400, 400}, {750, 400, 400}}, 1150},
		"huge pages":                 {[]process{{1050, 352, 875}, sleeper}, 1050},
		"pages copied on write":      {[]process{{700, 700, 700}, {350, 351, 350}}, 1050},
		"growth beside shrinking":    {[]process{{10, 350, 10}, {1030, 3, 1030}}, 1040},
		"little growth is estimated": {[]process{{360, 360, 999}, sleeper}, 360},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			proc, err := os.Open(dir)
			if err != nil {
				t.Fatal(err)
			}
			defer proc.Close()
			tree, gauge := New(proc, 1, 0), MemoryGauge{}
			writeProc(t, dir, []process{parent, sleeper})
			if got := gauge.Read(tree, tree.Sample(), 1024*mib, 0); got != 350*mib {
				t.Fatalf("shared pages came to %d MiB", got/mib)
			}
			gauge.due = time.Now().Add(time.Hour)
			writeProc(t, dir, c.later)
			if got := gauge.Read(tree, tree.Sample(), 1024*mib, 0); got != c.want*mib {
				t.Errorf("got %d MiB, want %d", got/mib, c.want)
			}
		})
	}
}
