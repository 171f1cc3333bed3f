package service

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/cmd/gate/internal/link"
	"github.com/gate/gate/cmd/gate/internal/store"
)

// askPatience is short enough for the dashboard to get two rounds of answers before it gives up.
const askPatience = 4 * time.Second

// ErrStateLost answers a request for what a dead replica held.
var ErrStateLost = api.StateLost.Errorf("the replica that held this REPL or run has stopped, so its state is lost; open another REPL")

// Question asks a replica about what only it holds. Replicas of two releases may meet, so fields are only ever added.
type Question struct {
	Live    bool                   `json:"live,omitempty"`
	REPLsOf string                 `json:"repls_of,omitempty"`
	Kill    *killOrder             `json:"kill,omitempty"`
	Texts   []string               `json:"texts,omitempty"` // by id
	Brief   bool                   `json:"brief,omitempty"`
	Watch   map[string]store.Tally `json:"watch,omitempty"` // for alerts
}

// Answer has a part for each part of the question.
type Answer struct {
	Replica    ReplicaStatus         `json:"replica"`
	Runs       []LiveRun             `json:"runs,omitempty"`
	REPLCounts map[string]int        `json:"repl_counts,omitempty"`
	REPLs      []REPLInfo            `json:"repls,omitempty"`
	Killed     Killed                `json:"killed"`
	Texts      map[string]store.Text `json:"texts,omitempty"`
}

// ReplicaStatus describes one server.
type ReplicaStatus struct {
	Name           string `json:"name"`
	Mode           string `json:"mode"`
	MemoryReserved int64  `json:"memory_reserved_bytes"`
	MemoryBudget   int64  `json:"memory_budget_bytes"`
}

// modeUnreachable is the mode of a replica that did not answer.
const modeUnreachable = "unreachable"

// Answer answers a replica, which may be this one.
func (s *Service) Answer(q Question) (a Answer) {
	if q.Kill != nil {
		a.Killed = s.stop(q.Kill.matches, q.Kill.reason())
	}
	a.Replica = ReplicaStatus{Name: s.cluster.name(), Mode: s.jobs.mode(), MemoryBudget: s.config.MemoryBudget}
	a.Replica.MemoryReserved, _ = s.queue.Load()
	if q.Live {
		for _, j := range s.jobs.list() {
			a.Runs = append(a.Runs, j.snapshot())
		}
		a.REPLCounts = s.repls.counts()
		s.saveLoad() // so that the store has all that has been answered
	}
	if q.REPLsOf != "" {
		a.REPLs = s.repls.list(q.REPLsOf)
	}
	a.Texts = s.texts.find(q.Texts, q.Brief)
	for user, tally := range q.Watch {
		s.account(user).watch(tally)
	}
	return a
}

// askAll returns this server's answer first, and then one for each other replica.
func (s *Service) askAll(q Question) []Answer {
	if s.cluster == nil {
		return []Answer{s.Answer(q)}
	}
	others := slices.DeleteFunc(slices.Clone(s.cluster.current()), func(r store.Replica) bool { return r.Name == s.cluster.self.Name })
	answers := make([]Answer, 1+len(others))
	var asking sync.WaitGroup
	for i, other := range others {
		asking.Go(func() { answers[1+i] = s.cluster.ask(other, q) })
	}
	answers[0] = s.Answer(q)
	asking.Wait()
	return answers
}

func peerOf(r store.Replica) link.Peer { return link.Peer{Address: r.Address, Key: r.Key} }

func (c *cluster) ask(other store.Replica, q Question) (answer Answer) {
	ctx, cancel := context.WithTimeout(context.Background(), askPatience)
	defer cancel()
	if err := c.link.Ask(ctx, peerOf(other), q, &answer); err != nil {
		c.warn("the replica "+other.Name+" does not answer at "+other.Address, err)
		return Answer{Replica: ReplicaStatus{Name: other.Name, Mode: modeUnreachable}}
	}
	return answer
}

// watcher returns the replica that raises alerts, unless it is this one. It is the
// oldest, so that one sees all of a user's requests however they are spread.
func (c *cluster) watcher() *store.Replica {
	if c == nil {
		return nil
	}
	if known := c.known(); len(known) > 0 && known[0].Name != c.self.Name {
		return &known[0]
	}
	return nil
}

func (s *Service) shareTallies() {
	q := Question{Watch: s.unwatched.take().Users}
	if watcher := s.cluster.watcher(); len(q.Watch) > 0 && (watcher == nil || s.cluster.ask(*watcher, q).Replica.Mode == modeUnreachable) {
		s.Answer(q)
	}
}

// Holder returns the other replica that holds the caller's target, a REPL or a run, or else nil.
func (c *Call) Holder() (*link.Peer, error) {
	cluster := c.service.cluster
	if cluster == nil || !isID(c.Target) || c.service.repls.holds(c.Target) {
		return nil, nil
	}
	switch holder, err := cluster.database.Holder(c.token.Name, c.Target); {
	case holder == nil || holder.Name == cluster.self.Name:
		return nil, err
	case holder.Gone:
		return nil, ErrStateLost
	default:
		return new(peerOf(*holder)), nil
	}
}

// Forget drops the caller's target, after Holder has found that its state is lost.
func (c *Call) Forget() { c.service.cluster.release(c.Target) }
