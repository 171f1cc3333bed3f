package quota

import (
	"sync"
	"time"

	"github.com/gate/gate/cmd/gate/internal/server/state"
)

// CPU is one user's CPU time on the current UTC day.
type CPU struct {
	dir  *state.Dir
	user string

	saving sync.Mutex // keeps saves in order without making Charge wait for the disk
	saved  state.Usage

	mu    sync.Mutex
	usage state.Usage
}

// LoadCPU continues from the user's saved record.
func LoadCPU(dir *state.Dir, user string) (*CPU, error) {
	usage, err := dir.Usage(user)
	if err != nil {
		return nil, err
	}
	return &CPU{dir: dir, user: user, usage: usage, saved: usage}, nil
}

// Charge adds spent to the day that holds now, and returns that day's total.
func (c *CPU) Charge(now time.Time, spent time.Duration) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A clock that is set back must not hand out a fresh day.
	if day := now.UTC().Format(time.DateOnly); day > c.usage.Day {
		c.usage = state.Usage{Day: day}
	}
	c.usage.CPUSeconds += spent.Seconds()
	return time.Duration(c.usage.CPUSeconds * float64(time.Second))
}

// Used is the total of the day that holds now.
func (c *CPU) Used(now time.Time) time.Duration { return c.Charge(now, 0) }

// Save stores the total if it has grown.
func (c *CPU) Save() error {
	c.saving.Lock()
	defer c.saving.Unlock()
	c.mu.Lock()
	usage := c.usage
	c.mu.Unlock()
	if usage == c.saved || usage.CPUSeconds == 0 {
		return nil
	}
	if err := c.dir.SaveUsage(c.user, usage); err != nil {
		return err
	}
	c.saved = usage
	return nil
}

// NextDay is when the day that holds now ends.
func NextDay(now time.Time) time.Time {
	return now.UTC().Truncate(24 * time.Hour).Add(24 * time.Hour)
}
