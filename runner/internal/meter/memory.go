//go:build linux && (amd64 || arm64)

package meter

import (
	"os"
	"time"
)

// MemoryGauge estimates a tree's memory from cheap counters, and corrects that by exact measurements,
// which take milliseconds for each gigabyte. Its zero value is ready for use.
type MemoryGauge struct {
	exact  int64
	counts map[identity]pages // at the last measurement
	due    time.Time
}

// pages is what /proc/PID/stat tells of a process's memory.
type pages struct{ resident, faults int64 }

const (
	// nearShare of the limit is where measurements become frequent.
	nearShare = 0.8
	// newbornFaults is more than a child makes between vfork and exec, and fewer than a forked Python makes at once.
	newbornFaults = 64
)

// Read gives the memory in use at a fresh sample. It is exact if it is above limit. peak is the most so far.
func (g *MemoryGauge) Read(tree *Tree, sample Sample, limit, peak int64) int64 {
	near := float64(sample.Resident) >= nearShare*float64(limit)
	if !near && len(sample.Folders) <= 1 {
		return sample.Resident
	}
	// Only a measurement may end a run, so one is made as soon as the limit can have been passed.
	now := time.Now()
	if likely, most := g.estimate(sample); now.Before(g.due) && most <= limit {
		return likely
	}
	exact := tree.memory(sample)
	if exact > min(peak, limit) && sample.hasNewborn() {
		// Between vfork and exec a child shows its parent's memory as its own. A second look settles it.
		time.Sleep(time.Millisecond)
		exact = min(exact, tree.memory(sample))
	}
	cost, rest := time.Since(now), time.Duration(50)
	if near {
		rest = 4
	}
	*g = MemoryGauge{exact, sample.pages, now.Add(rest * cost)}
	return exact
}

// estimate brings the last measurement up to date. A new process may share all that it shows, or nothing, and a page
// that is copied on write changes no resident size but is a fault.
func (g *MemoryGauge) estimate(sample Sample) (likely, most int64) {
	likely, most = g.exact, g.exact
	for process, now := range sample.pages {
		before, known := g.counts[process]
		if known {
			likely += now.resident - before.resident
		}
		most += max(now.resident-before.resident, 0) + (now.faults-before.faults)*int64(os.Getpagesize())
	}
	return min(max(likely, 0), sample.Resident), most
}

func (s Sample) hasNewborn() bool {
	for _, process := range s.pages {
		if process.faults < newbornFaults {
			return true
		}
	}
	return false
}
