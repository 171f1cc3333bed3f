package store

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

const (
	// LoadAge is how long the load and the alerts are kept.
	LoadAge = 24 * time.Hour
	// alertsPerUser keeps one user from crowding out the rest.
	alertsPerUser = 20
)

// Tally adds up what a user has done.
type Tally struct {
	Checks    int64   `json:"checks"`
	Runs      int64   `json:"runs"`
	Denials   int64   `json:"denials"`
	LimitHits int64   `json:"limit_hits"`
	Refusals  int64   `json:"refusals"`
	CPU       float64 `json:"run_cpu_seconds"`
	Memory    int64   `json:"run_memory_bytes"` // the peaks of the runs, added up
	Written   int64   `json:"written_bytes"`
}

// Plus returns the sum.
func (t Tally) Plus(u Tally) Tally {
	return Tally{
		t.Checks + u.Checks, t.Runs + u.Runs, t.Denials + u.Denials, t.LimitHits + u.LimitHits, t.Refusals + u.Refusals,
		t.CPU + u.CPU, t.Memory + u.Memory, t.Written + u.Written,
	}
}

// Alert is a jump above a user's own recent level.
type Alert struct {
	Time    time.Time `json:"time"`
	Since   time.Time `json:"since"` // when the last window began
	User    string    `json:"user"`
	Signal  string    `json:"signal"`
	Value   float64   `json:"value"` // in the last window
	Usual   float64   `json:"usual"` // the mean of the windows before it
	Message string    `json:"message"`
}

// Load is what one server has seen in a minute, or in part of one.
type Load struct {
	Minute   time.Time        `json:"minute"`
	Reserved int64            `json:"memory_reserved_bytes"` // at most
	Queued   int64            `json:"queued"`                // at most
	Users    map[string]Tally `json:"users,omitempty"`
	Alerts   []Alert          `json:"alerts,omitempty"`
}

// Add takes in another part of the same minute.
func (l *Load) Add(more Load) {
	l.Reserved, l.Queued = max(l.Reserved, more.Reserved), max(l.Queued, more.Queued)
	l.Alerts = append(l.Alerts, more.Alerts...)
	if l.Users == nil {
		l.Users = map[string]Tally{}
	}
	for user, tally := range more.Users {
		l.Users[user] = l.Users[user].Plus(tally)
	}
}

// Point is the load of all users in a stretch of time.
type Point struct {
	Time      time.Time `json:"time"` // its start
	Runs      int64     `json:"runs"`
	Denials   int64     `json:"denials"`
	LimitHits int64     `json:"limit_hits"`
	Reserved  int64     `json:"memory_reserved_bytes"` // at most
	Queued    int64     `json:"queued"`                // at most
}

// Activity sums up a period.
type Activity struct {
	Minutes []Point // oldest first, without those in which nothing happened
	Users   map[string]Tally
	Alerts  []Alert // each user's latest within LoadAge, whatever the period, newest first
}

// loadLog is the load in a folder: a file of JSON lines for each day, and their sums in memory.
type loadLog struct {
	path string

	mu      sync.Mutex
	minutes map[int64]*Load
	day     string // of the file that was written last
}

type loadRecord struct {
	header
	Load
}

func (l *loadLog) open(path string) error {
	l.path, l.minutes = path, map[int64]*Load{}
	days, err := listIfThere(path)
	for _, day := range days {
		// A damaged line costs a second of the plots, which is no reason not to serve.
		_ = readLines(filepath.Join(path, day.Name()), func(r *loadRecord, _ int64, _ int) { l.add(r.Load) })
	}
	return err
}

func (l *loadLog) add(part Load) {
	key := part.Minute.Unix()
	if l.minutes[key] == nil {
		l.minutes[key] = &Load{Minute: part.Minute}
		maps.DeleteFunc(l.minutes, func(_ int64, old *Load) bool { return part.Minute.Sub(old.Minute) > LoadAge })
	}
	l.minutes[key].Add(part)
}

// AddLoad implements [Store].
func (f *Folder) AddLoad(part Load) error {
	line, err := json.Marshal(loadRecord{header{formatVersion}, part})
	if err != nil {
		return err
	}
	l := &f.load
	l.mu.Lock()
	defer l.mu.Unlock()
	l.add(part)
	day := part.Minute.UTC().Format(time.DateOnly)
	if _, err := appendLine(filepath.Join(l.path, day+".jsonl"), line); err != nil || day == l.day {
		return err
	}
	l.day = day
	files, err := os.ReadDir(l.path)
	for _, file := range files {
		if file.Name() < part.Minute.Add(-LoadAge).UTC().Format(time.DateOnly) {
			err = errors.Join(err, os.Remove(filepath.Join(l.path, file.Name())))
		}
	}
	return err
}

// Activity implements [Store].
func (f *Folder) Activity(since time.Time) (Activity, error) {
	l := &f.load
	l.mu.Lock()
	defer l.mu.Unlock()
	sum := Activity{Users: map[string]Tally{}}
	var alerts []Alert
	for _, key := range slices.Sorted(maps.Keys(l.minutes)) {
		minute := l.minutes[key]
		if alerts = append(alerts, minute.Alerts...); minute.Minute.Before(since) {
			continue
		}
		var all Tally
		for user, tally := range minute.Users {
			sum.Users[user], all = sum.Users[user].Plus(tally), all.Plus(tally)
		}
		sum.Minutes = append(sum.Minutes, Point{minute.Minute, all.Runs, all.Denials, all.LimitHits, minute.Reserved, minute.Queued})
	}
	slices.SortStableFunc(alerts, func(a, b Alert) int { return b.Time.Compare(a.Time) })
	listed := map[string]int{}
	for _, alert := range alerts {
		if listed[alert.User]++; listed[alert.User] <= alertsPerUser && time.Since(alert.Time) <= LoadAge {
			sum.Alerts = append(sum.Alerts, alert)
		}
	}
	return sum, nil
}
