package service

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/cmd/gate/internal/store"
)

const (
	statusOutcomes = 20
	statusAlerts   = 200
	plotPoints     = 60
)

// Status describes the server, or all replicas together, now and over a period that ends now.
type Status struct {
	Mode           string          `json:"mode"`
	Started        time.Time       `json:"started"`
	Time           time.Time       `json:"time"`
	Since          time.Time       `json:"since"`
	MemoryReserved int64           `json:"memory_reserved_bytes"`
	MemoryBudget   int64           `json:"memory_budget_bytes"`
	Runs           []LiveRun       `json:"runs"`
	Users          []UserStatus    `json:"users"`
	Recent         []store.Outcome `json:"recent"`
	Alerts         []store.Alert   `json:"alerts"`
	Load           []store.Point   `json:"load"`
	Replicas       []ReplicaStatus `json:"replicas,omitempty"`
}

// UserStatus is a user's standing, and their tally for the period.
type UserStatus struct {
	standing
	store.Tally
	REPLs   int    `json:"repls"`
	Revoked bool   `json:"revoked"`
	Problem string `json:"problem,omitempty"` // with the user's records
}

// Status describes the whole server. The period is taken in whole minutes, the last of which is still under way.
func (c *Call) Status(period time.Duration) (Status, error) {
	s := c.service
	if period < time.Minute || period > store.LoadAge {
		return Status{}, api.BadRequest.Errorf(`"period" must be between 1m and 24h`)
	}
	now := Status{Mode: s.jobs.mode(), Started: s.started.UTC(), Runs: []LiveRun{}}
	answers := s.askAll(Question{Live: true})
	slices.SortFunc(answers, func(a, b Answer) int { return cmp.Compare(a.Replica.Name, b.Replica.Name) })
	for _, answer := range answers {
		now.MemoryReserved, now.MemoryBudget = now.MemoryReserved+answer.Replica.MemoryReserved, now.MemoryBudget+answer.Replica.MemoryBudget
		if now.Runs = append(now.Runs, answer.Runs...); s.cluster != nil {
			now.Replicas = append(now.Replicas, answer.Replica)
		}
	}
	now.Time = time.Now().UTC()
	now.Since = now.Time.Truncate(time.Minute).Add(time.Minute - period.Truncate(time.Minute))
	activity, err := s.store.Activity(now.Since)
	if err != nil {
		return now, err
	}
	now.Load = plot(activity.Minutes, now.Since, now.Time)
	now.Alerts = append([]store.Alert{}, activity.Alerts[:min(len(activity.Alerts), statusAlerts)]...)
	if now.Users, err = s.everyone(activity.Users); err != nil {
		return now, err
	}
	for i, user := range now.Users {
		for _, answer := range answers {
			now.Users[i].REPLs += answer.REPLCounts[user.User]
		}
	}
	recent, err := c.ListOutcomes(store.Filter{Limit: statusOutcomes})
	now.Recent = recent.Runs
	return now, err
}

// plot gathers minutes into at most plotPoints stretches of equal length, and fills the gaps.
func plot(minutes []store.Point, since, now time.Time) []store.Point {
	length := now.Sub(since)
	step := (length/time.Minute/plotPoints + 1) * time.Minute
	points := make([]store.Point, length/step+1)
	for i := range points {
		points[i].Time = since.Add(time.Duration(i) * step)
	}
	for _, minute := range minutes {
		p := &points[min(int(minute.Time.Sub(since)/step), len(points)-1)]
		p.Runs, p.Denials, p.LimitHits = p.Runs+minute.Runs, p.Denials+minute.Denials, p.LimitHits+minute.LimitHits
		p.Reserved, p.Queued = max(p.Reserved, minute.Reserved), max(p.Queued, minute.Queued)
	}
	return points
}

// everyone describes, by name, those who have a token for running code, a suspension or a tally.
func (s *Service) everyone(tallies map[string]store.Tally) ([]UserStatus, error) {
	tokens, err := s.store.CurrentTokens()
	if err != nil {
		return nil, err
	}
	names, roles := slices.Clone(s.store.Switches().Suspended), tokens.Roles()
	for name, role := range roles {
		if role != store.RoleMetrics {
			names = append(names, name)
		}
	}
	for name := range tallies {
		names = append(names, name)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	damage, err := s.store.LoadUsers(names...)
	if err != nil {
		return nil, err
	}
	users := make([]UserStatus, len(names))
	for i, name := range names {
		a := s.account(name)
		users[i] = UserStatus{standing: a.standing(), Tally: tallies[name], Revoked: roles[name] == ""}
		problem := cmp.Or(damage[name], s.folder.Damage()[name])
		if !users[i].Revoked {
			problem = errors.Join(problem, a.makeWorkspace())
		}
		if problem != nil {
			users[i].Problem = problem.Error()
		}
	}
	return users, nil
}

// Health fails while the server drains, or is cut off from its database.
func (c *Call) Health() (map[string]string, error) {
	if c.service.jobs.draining.Load() {
		return nil, errDraining
	} else if c.service.cluster.isCutOff() {
		return nil, errUnavailable
	}
	return map[string]string{"status": c.service.jobs.mode()}, nil
}
