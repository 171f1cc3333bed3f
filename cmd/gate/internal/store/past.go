package store

import (
	"slices"
	"time"

	"github.com/gate/gate/gate"
)

// keptPerUser bounds the outcomes and the alerts for each user, so that one cannot crowd out the rest.
const keptPerUser = 20

// Outcome is the start of a check, run or step and of its result.
type Outcome struct {
	Time     time.Time      `json:"time"`
	ID       string         `json:"id"`
	User     string         `json:"user"`
	Action   string         `json:"action"`
	Verdict  gate.Verdict   `json:"verdict"`
	Findings []gate.Finding `json:"findings"`
	Status   gate.Status    `json:"status,omitempty"`
	ExitCode int            `json:"exit_code"`
	Code     string         `json:"code"`
	Stdout   string         `json:"stdout"`
	Stderr   string         `json:"stderr"`
}

// Alert is a jump above a user's own recent level.
type Alert struct {
	Time    time.Time `json:"time"`
	User    string    `json:"user"`
	Signal  string    `json:"signal"`
	Value   float64   `json:"value"` // in the last window
	Usual   float64   `json:"usual"` // the mean of the windows before it
	Message string    `json:"message"`
}

// Tally counts a user's outcomes since the server started.
type Tally struct {
	Checks    int `json:"checks"`
	Runs      int `json:"runs"`
	Denials   int `json:"denials"`
	LimitHits int `json:"limit_hits"`
}

func keepLatest[T any](latest []T, item T) []T {
	return append(slices.Delete(latest, 0, max(len(latest)+1-keptPerUser, 0)), item)
}

// AddOutcome keeps an outcome, and adds what it counts for to its user's tally.
func (f *Folder) AddOutcome(o Outcome, counts Tally) {
	u := f.lockUser(o.User)
	defer u.Unlock()
	u.outcomes = keepLatest(u.outcomes, o)
	t := u.tally
	u.tally = Tally{t.Checks + counts.Checks, t.Runs + counts.Runs, t.Denials + counts.Denials, t.LimitHits + counts.LimitHits}
}

// AddAlert keeps an alert.
func (f *Folder) AddAlert(a Alert) {
	u := f.lockUser(a.User)
	defer u.Unlock()
	u.alerts = keepLatest(u.alerts, a)
}

// Past returns what is kept of the user, oldest first.
func (f *Folder) Past(name string) (Tally, []Outcome, []Alert) {
	u := f.lockUser(name)
	defer u.Unlock()
	return u.tally, slices.Clone(u.outcomes), slices.Clone(u.alerts)
}
