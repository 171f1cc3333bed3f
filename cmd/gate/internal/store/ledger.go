package store

import (
	"sync"
	"time"
)

// ledger is what either store has in memory about each user.
type ledger struct {
	users sync.Map // name to *user
}

// dayOfCPU is the CPU time of one day.
type dayOfCPU struct {
	Day        string  `json:"day"` // in UTC
	CPUSeconds float64 `json:"cpu_seconds"`
}

type user struct {
	saving   sync.Mutex // keeps saves in order without making others wait for them
	savedCPU dayOfCPU

	counting sync.Mutex
	requests map[string][]time.Time // a folder's, of the last minute, by kind, oldest first

	sync.Mutex
	cpu       dayOfCPU
	elsewhere float64 // seconds that other replicas have charged on that day
	loaded    bool    // whether cpu continues from a folder's record
}

func (l *ledger) user(name string) *user {
	found, ok := l.users.Load(name)
	if !ok {
		found, _ = l.users.LoadOrStore(name, &user{requests: map[string][]time.Time{}})
	}
	return found.(*user)
}

func (l *ledger) lockUser(name string) *user {
	u := l.user(name)
	u.Lock()
	return u
}

// advance never goes back, since a clock that is set back must not hand out a fresh day.
func (u *user) advance(day string) {
	if day > u.cpu.Day {
		u.cpu, u.elsewhere = dayOfCPU{Day: day}, 0
	}
}

// ChargeCPU implements [Store].
func (l *ledger) ChargeCPU(name string, now time.Time, spent time.Duration) time.Duration {
	u := l.lockUser(name)
	defer u.Unlock()
	u.advance(now.UTC().Format(time.DateOnly))
	u.cpu.CPUSeconds += spent.Seconds()
	return time.Duration((u.cpu.CPUSeconds + u.elsewhere) * float64(time.Second))
}

// saveCPU calls write if the user's total has grown.
func (l *ledger) saveCPU(name string, write func(dayOfCPU) error) error {
	u := l.user(name)
	u.saving.Lock()
	defer u.saving.Unlock()
	u.Lock()
	cpu := u.cpu
	u.Unlock()
	if cpu == u.savedCPU || cpu.CPUSeconds == 0 {
		return nil
	}
	err := write(cpu)
	if err == nil {
		u.savedCPU = cpu
	}
	return err
}
