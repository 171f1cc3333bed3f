//go:build linux && (amd64 || arm64)

package meter

import "time"

// MemoryGauge estimates a tree's memory from cheap resident sizes, and corrects that by exact measurements,
// which take milliseconds for each gigabyte. Its zero value is ready for use.
type MemoryGauge struct {
	exact, resident int64 // at the last measurement
	folders         int
	due             time.Time
}

// nearShare of the limit is where measurements become frequent.
const nearShare = 0.8

// Read gives the memory in use at a fresh sample. It is exact if it is above limit. peak is the most so far.
func (g *MemoryGauge) Read(tree *Tree, sample Sample, limit, peak int64) int64 {
	near := float64(sample.Resident) >= nearShare*float64(limit)
	if !near && len(sample.Folders) <= 1 {
		return sample.Resident
	}
	estimate := g.exact
	if len(sample.Folders) == g.folders {
		estimate = max(g.exact+sample.Resident-g.resident, 0)
	}
	// Only a measurement may end a run. Pages copied on write change no resident size, so one is also made regularly.
	now := time.Now()
	if now.Before(g.due) && estimate <= limit {
		return estimate
	}
	exact := tree.memory(sample)
	if len(sample.Folders) > 1 && exact > peak {
		// Between vfork and exec a child shows its parent's memory as its own. A second look settles it.
		time.Sleep(time.Millisecond)
		exact = min(exact, tree.memory(sample))
	}
	cost, rest := time.Since(now), time.Duration(50)
	if near {
		rest = 4
	}
	*g = MemoryGauge{exact, sample.Resident, len(sample.Folders), now.Add(rest * cost)}
	return exact
}
