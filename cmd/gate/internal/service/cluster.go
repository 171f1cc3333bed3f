package service

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/cmd/gate/internal/link"
	"github.com/gate/gate/cmd/gate/internal/service/admission"
	"github.com/gate/gate/cmd/gate/internal/store"
	"github.com/gate/gate/gate"
)

const (
	beatInterval  = time.Second
	sweepInterval = time.Minute
	reserveRetry  = 100 * time.Millisecond
	// leavePatience is how long a replica that stops waits for the database to take its last writes.
	leavePatience = 10 * time.Second
)

var errUnavailable = api.Unavailable.Errorf("the server cannot reach its database; try again shortly")

// cluster is a replica's place among the others. A lone server has a nil one, on which
// the methods that concern runs and REPLs do nothing.
type cluster struct {
	database *store.Database
	link     *link.Link
	self     store.Replica
	log      *slog.Logger
	complain rate.Sometimes

	// Only beat uses these.
	lastBeat, steadySince time.Time

	mu       sync.Mutex
	replicas []store.Replica // oldest first
	away     bool
}

// openCluster connects to the database and opens the link. The others learn of this replica at its first beat.
func openCluster(ctx context.Context, config Config, folder *store.Folder) (_ *cluster, release func() error, err error) {
	c := &cluster{log: config.Log, complain: rate.Sometimes{Interval: 10 * time.Second}}
	if c.database, err = store.Connect(ctx, config.Database); err != nil {
		return nil, nil, err
	}
	c.self.Name = c.database.Name()
	volume, unshare, err := folder.Share(c.self.Name)
	if err != nil {
		return nil, nil, errors.Join(err, c.database.Close())
	}
	release = func() error { return errors.Join(c.leave(), unshare()) }
	if c.self.Volume, err = volume, c.database.CheckVolume(volume); err == nil {
		err = c.listen(config.Link)
	}
	if err != nil {
		return nil, nil, errors.Join(err, release())
	}
	if own, _ := folder.Tokens(); len(own) > 0 {
		if shared, err := c.database.Tokens(); err == nil && len(shared) == 0 {
			c.log.Warn("the state folder has tokens and the database has none; gate import copies them")
		}
	}
	return c, release, nil
}

// listen tells the others the host that the operator named, or else the one from which this replica reaches the database.
func (c *cluster) listen(address string) error {
	host, port, err := net.SplitHostPort(cmp.Or(address, ":0"))
	if err != nil {
		return fmt.Errorf("--link: %w", err)
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		ip, err := c.database.LocalIP()
		if err != nil {
			return err
		}
		host = ip.String()
	}
	if c.link, err = link.Listen(net.JoinHostPort(host, port), c.knows); err != nil {
		return fmt.Errorf("--link: %w", err)
	}
	c.self.Key, c.self.Address = c.link.Key, net.JoinHostPort(host, strconv.Itoa(c.link.Addr().(*net.TCPAddr).Port))
	return nil
}

func (c *cluster) knows(key []byte) bool {
	isIt := func(r store.Replica) bool { return bytes.Equal(r.Key, key) }
	return slices.ContainsFunc(c.known(), isIt) || slices.ContainsFunc(c.current(), isIt)
}

// known lists the replicas as of the last beat.
func (c *cluster) known() []store.Replica {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.replicas
}

// current includes a replica that has only just joined, unless the database is away.
func (c *cluster) current() []store.Replica {
	replicas, err := c.database.Replicas()
	if err != nil {
		return c.known()
	}
	return replicas
}

// beat says that this replica lives, and learns who else does.
func (c *cluster) beat() error {
	err := c.database.Announce(c.self)
	var replicas []store.Replica
	if err == nil {
		// After an outage all have been silent, so each gets a whole lease to speak up before it is buried.
		if time.Since(c.lastBeat) > store.Lease/2 {
			c.steadySince = time.Now()
		}
		if c.lastBeat = time.Now(); time.Since(c.steadySince) > store.Lease {
			err = c.database.BurySilent(store.Lease)
		}
	}
	if err == nil {
		replicas, err = c.database.Replicas()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case err != nil && !c.away:
		c.log.Error("the database is away, and requests are refused until it is back", "error", err)
	case err == nil && c.away:
		c.log.Info("the database is back", "waiting_writes", c.database.Backlog())
	}
	if c.away = err != nil; !c.away {
		c.replicas = replicas
	}
	return err
}

// join starts the chores of a replica.
func (s *Service) join() error {
	c := s.cluster
	if err := c.beat(); err != nil {
		return err
	}
	s.log.Info("joined the replicas", "name", c.self.Name, "link", c.self.Address, "replicas", len(c.known()))
	s.every(beatInterval, func() { _ = c.beat() }) // it logs each change
	s.every(upkeepInterval, func() { c.warn("cannot make a write that waited for the database", c.database.CatchUp()) })
	s.every(sweepInterval, func() { c.warn("cannot delete old rows", c.database.Sweep(time.Now())) })
	s.every(loadInterval, s.shareTallies)
	return nil
}

// warn logs a failure that is likely to repeat, now and then.
func (c *cluster) warn(what string, err error) {
	if err != nil {
		c.complain.Do(func() { c.log.Warn(what, "error", err) })
	}
}

func (c *cluster) leave() error {
	for deadline := time.Now().Add(leavePatience); c.database.CatchUp() != nil && time.Now().Before(deadline); {
		time.Sleep(upkeepInterval)
	}
	if c.link != nil {
		gone := c.self
		gone.Gone = true
		_ = c.database.Announce(gone) // otherwise the others notice by themselves
		_ = c.link.Close()            // the transport that served it has closed it already
	}
	return c.database.Close()
}

// audit hides the cause of a failure, which may reach the user's own program.
func (c *cluster) audit(record gate.AuditRecord) error {
	err := c.database.Audit(record)
	if errors.Is(err, store.ErrUnavailable) {
		c.warn("cannot write the audit log", err)
		return errUnavailable
	}
	return err
}

func (c *cluster) name() string {
	if c == nil {
		return ""
	}
	return c.self.Name
}

func (c *cluster) isCutOff() bool {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.away
}

func (c *cluster) reserve(kind store.Reservation, h holder, most int) (bool, error) {
	if c == nil {
		return true, nil
	}
	return c.database.Reserve(kind, h.token.Name, h.id, most)
}

// awaitRun waits until the user has fewer than most runs on all replicas together.
func (c *cluster) awaitRun(ctx context.Context, h holder, most int, deadline time.Time) error {
	for {
		if reserved, err := c.reserve(store.ReservedRun, h, most); reserved || err != nil {
			return err
		} else if time.Now().After(deadline) {
			return admission.ErrTimeout
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(reserveRetry):
		}
	}
}

func (c *cluster) release(id string) {
	if c != nil {
		c.warn("cannot release a reservation", c.database.Release(id))
	}
}

// Link returns a replica's link, for a transport to serve. A lone server has none.
func (s *Service) Link() *link.Link {
	if s.cluster == nil {
		return nil
	}
	return s.cluster.link
}
