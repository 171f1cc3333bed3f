// Package alert notices when a user's behaviour jumps well above their own recent level.
package alert

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/gate/gate/cmd/gate/internal/store"
)

// Signal is a quantity that is watched for each user.
type Signal string

// The signals.
const (
	Denials    Signal = "denials"
	LimitHits  Signal = "limit_hits"
	CPUSeconds Signal = "cpu_seconds"
	MemoryMiB  Signal = "memory_mib" // the peaks of the runs, added up
	WrittenMiB Signal = "written_mib"
)

// Signals lists every signal.
func Signals() []Signal { return []Signal{Denials, LimitHits, CPUSeconds, MemoryMiB, WrittenMiB} }

// describe gives the signal's unit, and the amount below which no jump is worth anyone's attention.
func (s Signal) describe() (unit string, floor float64) {
	switch s {
	case Denials:
		return "denials", 10
	case LimitHits:
		return "limit hits", 3
	case CPUSeconds:
		return "CPU seconds", 60
	case MemoryMiB:
		return "MiB of peak memory", 4096
	default:
		return "MiB written", 1024
	}
}

const (
	slotsPerWindow = 5
	historyWindows = 12
	slots          = slotsPerWindow * (1 + historyWindows)
)

// Watcher compares one user's last window with the twelve before it.
type Watcher struct {
	user   string
	window time.Duration
	factor float64

	mu     sync.Mutex
	start  time.Time
	series map[Signal]*series
}

type series struct {
	amounts    [slots]float64 // a ring, indexed by slot number
	newest     int64
	quietUntil time.Time
}

// NewWatcher alerts when a window holds more than factor times the usual amount.
func NewWatcher(user string, window time.Duration, factor float64) *Watcher {
	return &Watcher{user: user, window: window, factor: factor, series: map[Signal]*series{}}
}

// ObserveAll adds what a tally holds of each signal, and returns the alerts that this raises.
func (w *Watcher) ObserveAll(now time.Time, t store.Tally) (alerts []store.Alert) {
	for signal, amount := range map[Signal]float64{
		Denials: float64(t.Denials), LimitHits: float64(t.LimitHits), CPUSeconds: t.CPU,
		MemoryMiB: float64(t.Memory) / (1 << 20), WrittenMiB: float64(t.Written) / (1 << 20),
	} {
		if alert, raised := w.Observe(now, signal, amount); raised {
			alerts = append(alerts, alert)
		}
	}
	return alerts
}

// Observe adds an amount. It returns an alert at most once a window for each signal.
func (w *Watcher) Observe(now time.Time, signal Signal, amount float64) (store.Alert, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.start.IsZero() {
		w.start = now
	}
	if w.series[signal] == nil {
		w.series[signal] = &series{}
	}
	s := w.series[signal]
	s.add(int64(now.Sub(w.start)/(w.window/slotsPerWindow)), amount)

	value, usual := s.levels()
	unit, floor := signal.describe()
	if amount == 0 || value < floor || value <= w.factor*usual || now.Before(s.quietUntil) {
		return store.Alert{}, false
	}
	// The extra slot lets what raised this alert pass into the usual level.
	s.quietUntil = now.Add(w.window + w.window/slotsPerWindow)
	message := fmt.Sprintf("%.0f %s in %s, against a usual %.1f", value, unit, strings.Replace(w.window.String(), "m0s", "m", 1), usual)
	return store.Alert{
		Time: now.UTC(), Since: now.Add(-w.window).UTC(), User: w.user, Signal: string(signal), Value: value, Usual: usual, Message: message,
	}, true
}

func (s *series) add(slot int64, amount float64) {
	for stale := max(s.newest+1, slot-slots+1); stale <= slot; stale++ {
		s.amounts[stale%slots] = 0
	}
	s.newest = max(s.newest, slot)
	s.amounts[s.newest%slots] += amount
}

// levels averages only over the time for which the user has been watched.
func (s *series) levels() (value, usual float64) {
	known := min(s.newest+1, slots)
	for age := range known {
		if amount := s.amounts[(s.newest-age)%slots]; age < slotsPerWindow {
			value += amount
		} else {
			usual += amount
		}
	}
	if past := known - slotsPerWindow; past > 0 {
		usual *= slotsPerWindow / float64(past)
	}
	return value, usual
}
