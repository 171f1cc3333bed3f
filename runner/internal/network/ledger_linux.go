package network

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/time/rate"
)

// Limits bounds one step's traffic.
type Limits struct {
	// Bytes and Rate count both directions together. A Rate of zero means any.
	Bytes, Rate int64
	// Connections may be open at once.
	Connections int
	// Exceeded, if set, is called when there is more to carry than Bytes allows.
	Exceeded func()
}

const (
	maxListed   = 100
	maxRefusals = 5
	maxBurst    = 1 << 20
)

var errExceeded = errors.New("the traffic has reached its limit")

// ledger counts traffic and holds it to the limits.
type ledger struct {
	list List

	mutex   sync.Mutex
	limits  Limits
	limiter *rate.Limiter // nil without a rate
	open    int
	period
}

// period is what has happened since the last report.
type period struct {
	usage    Usage
	refusals []Refusal
	// index gives each host's place in usage. Refused ones have their own room, so they cannot crowd the others out.
	index            map[Host]int
	reached, refused int
}

// SetLimits replaces the limits. What was counted since the last [Gateway.Report] still counts.
func (l *ledger) SetLimits(limits Limits) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.limits, l.limiter = limits, nil
	if limits.Rate > 0 {
		l.limiter = rate.NewLimiter(rate.Limit(limits.Rate), int(min(max(limits.Rate/20, 1), maxBurst)))
	}
}

// Usage gives the traffic since the last report.
func (l *ledger) Usage() *Usage {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.snapshot()
}

// Report gives the traffic since the last report, with the first few reasons for refusals, and starts to count anew.
func (l *ledger) Report() (*Usage, []Refusal) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	usage, refusals := l.snapshot(), l.refusals
	l.period = period{}
	return usage, refusals
}

func (p *period) snapshot() *Usage {
	return &Usage{p.usage.Counts, append([]HostUsage{}, p.usage.Hosts...)}
}

// add is called with mutex held.
func (l *ledger) add(to Host, counts Counts) {
	l.usage.add(counts)
	place, known := l.index[to]
	if !known {
		listed := &l.reached
		if counts.Refusals > 0 {
			listed = &l.refused
		}
		if *listed == maxListed {
			return
		}
		if l.index == nil {
			l.index = map[Host]int{}
		}
		grant, _ := l.list.find(to)
		place = len(l.usage.Hosts)
		l.usage.Hosts, l.index[to] = append(l.usage.Hosts, HostUsage{Host: to.Name, Port: to.Port, Grant: grant.String()}), place
		*listed++
	}
	l.usage.Hosts[place].add(counts)
}

func (c *Counts) add(more Counts) {
	c.Connections += more.Connections
	c.Refusals += more.Refusals
	c.BytesSent += more.BytesSent
	c.BytesReceived += more.BytesReceived
}

func (l *ledger) refuse(to Host, refusal *Refusal) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.add(to, Counts{Refusals: 1})
	if len(l.refusals) < maxRefusals && !slices.Contains(l.refusals, *refusal) {
		l.refusals = append(l.refusals, *refusal)
	}
}

func (l *ledger) connected(to Host) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.add(to, Counts{Connections: 1})
}

// reserve takes the place of one open connection, if there is one, until release.
func (l *ledger) reserve() (ok bool, most int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if ok = l.open < l.limits.Connections; ok {
		l.open++
	}
	return ok, l.limits.Connections
}

func (l *ledger) release() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.open--
}

// charge waits until some of the wanted bytes may move, counts them, and says how many they are.
func (l *ledger) charge(ctx context.Context, to Host, wanted int64, outward bool) (int64, error) {
	l.mutex.Lock()
	limiter := l.limiter
	l.mutex.Unlock()
	if limiter != nil {
		wanted = min(wanted, int64(limiter.Burst()))
		if err := limiter.WaitN(ctx, int(wanted)); err != nil {
			return 0, err
		}
	}
	l.mutex.Lock()
	allowed, exceeded := min(wanted, l.limits.Bytes-l.usage.BytesSent-l.usage.BytesReceived), l.limits.Exceeded
	if allowed > 0 && outward {
		l.add(to, Counts{BytesSent: allowed})
	} else if allowed > 0 {
		l.add(to, Counts{BytesReceived: allowed})
	}
	l.mutex.Unlock()
	if allowed > 0 {
		return allowed, nil
	}
	if exceeded != nil {
		exceeded()
	}
	return 0, errExceeded
}
