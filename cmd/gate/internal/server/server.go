// Package server is `gate serve`: one gate for many users, over HTTP.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"github.com/gate/gate/cmd/gate/internal/server/admission"
	"github.com/gate/gate/cmd/gate/internal/server/state"
	"github.com/gate/gate/gate"
	"github.com/gate/gate/runner"
)

// upkeepInterval is how soon a revoked user's runs end, and how much CPU time a crash can leave uncharged.
const upkeepInterval = 250 * time.Millisecond

// Server answers the API. Make it with Open and end it with Close.
type Server struct {
	config  Config
	log     *slog.Logger
	gate    *gate.Gate
	limits  gate.Limits
	staged  bool // whether a run's writes wait in RAM until it ends
	dir     *state.Dir
	unclaim func() error
	keyring *state.Keyring
	queue   *admission.Queue
	board   *switchboard
	repls   *replTable
	metrics *metrics
	started time.Time

	judgingLarge chan struct{}
	strangers    *refusalBrake // for requests without a valid token

	accountsMu sync.Mutex
	accounts   map[string]*account
}

// Open claims the state folder and checks that this host can keep users apart.
func Open(ctx context.Context, config Config) (_ *Server, err error) {
	if err := sizeToHost(&config); err != nil {
		return nil, err
	}
	s := &Server{
		config: config, log: config.Log, started: time.Now(),
		judgingLarge: make(chan struct{}, 1), strangers: newRefusalBrake(), accounts: map[string]*account{},
	}
	if s.dir, err = state.Create(config.State); err != nil {
		return nil, err
	}
	if s.unclaim, err = s.dir.Claim(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Close())
		}
	}()
	if s.board, err = loadSwitchboard(s.dir); err != nil {
		return nil, err
	}
	s.keyring = s.dir.Keyring()
	s.queue = admission.New(admission.Config{
		Memory: config.MemoryBudget, Waiting: config.Queue, Wait: config.QueueTimeout,
		UserRunning: config.UserRuns, UserWaiting: config.UserQueue,
	})
	s.repls = newREPLTable(config, s.queue)
	s.metrics = newMetrics(s)
	if err := s.loadAccounts(); err != nil {
		return nil, err
	}
	if err := s.openGate(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Server) loadAccounts() error {
	accounts, err := s.everyone()
	if err != nil || !s.dir.Crashed() {
		return err
	}
	s.log.Warn("the last server did not stop cleanly; removing half-written files")
	for _, a := range accounts {
		// What one user left must not keep the server from starting.
		if err := a.workspace.RemoveHalfCommitted(); err != nil {
			s.log.Error("cannot tidy a workspace", "user", a.name, "error", err)
		}
	}
	return nil
}

func sizeToHost(config *Config) error {
	host, err := admission.HostMemory()
	if err != nil {
		return err
	}
	// The last tenth is for the kernel, the server itself and the warm pool.
	config.MemoryBudget = cmp.Or(config.MemoryBudget, host/10*9)
	config.IdleMemory = cmp.Or(config.IdleMemory, config.MemoryBudget/4)
	return nil
}

func (s *Server) openGate(ctx context.Context) (err error) {
	options := s.config.Gate
	if options.Run.Audit, err = filepath.Abs(cmp.Or(options.Run.Audit, s.dir.AuditPath())); err != nil {
		return err
	}
	// Every request names its user's workspace; one that did not would get an empty folder.
	options.Run.Workspace = s.dir.SparePath()
	if s.gate, err = gate.New(options); err != nil {
		return err
	}
	effective := s.gate.Options()
	s.limits = effective.Limits
	if err := checkSharing(effective, s.config.ExposeLoopback); err != nil {
		return err
	}
	if err := s.gate.Audit(gate.AuditRecord{Event: eventServer, Action: "start"}); err != nil {
		return err
	}
	enforcement, err := probeIsolation(ctx, effective, s.dir)
	if err != nil {
		return err
	}
	s.staged = enforcement["staged_writes"] == runner.Hard
	if absent := enforcement.Absent(); len(absent) > 0 {
		s.log.Warn("some protections are absent on this host; see gate doctor", "absent", absent)
	}
	if need := memoryNeed(s.limits, s.staged); need > s.config.MemoryBudget {
		s.log.Warn("a run with the full limits can never be admitted; lower --memory, --disk or --tmp",
			"needs", runner.FormatSize(need), "budget", runner.FormatSize(s.config.MemoryBudget))
	}
	return s.warmPool(ctx)
}

// warmPool reports a module that cannot be preloaded before any user meets it.
func (s *Server) warmPool(ctx context.Context) error {
	if len(s.config.Gate.Run.Preload) == 0 {
		return nil
	}
	accounts, err := s.everyone()
	if err != nil {
		return err
	}
	folder := s.dir.SparePath()
	if len(accounts) > 0 {
		folder = accounts[0].workspace.Path()
	}
	return s.gate.Warm(ctx, folder)
}

// Serve answers on listener until drain is cancelled, then lets the running
// code finish. Cancelling abort ends that code at once.
func (s *Server) Serve(drain, abort context.Context, listener net.Listener) error {
	web := &http.Server{
		Handler:           s.handler(),
		ReadHeaderTimeout: min(s.config.ClientTimeout, 10*time.Second),
		IdleTimeout:       keepAlive,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelDebug),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()

	upkeep, stopUpkeep := context.WithCancel(context.Background())
	var background sync.WaitGroup
	background.Go(func() { s.keepUp(upkeep) })
	defer background.Wait()
	defer stopUpkeep()

	select {
	case err := <-failed:
		return err
	case <-drain.Done():
	}
	s.drain(abort)
	// The last answers may still be on their way to slow clients.
	flush, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if web.Shutdown(flush) != nil {
		s.log.Warn("closing connections that are still busy")
	}
	return web.Close()
}

// Listen opens the address with a bound on connections.
func Listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	return netutil.LimitListener(listener, maxConnections), nil
}

// drain keeps the port open meanwhile, so that /healthz says why and an admin can still kill a run.
func (s *Server) drain(abort context.Context) {
	timeout := cmp.Or(s.config.DrainTimeout, s.limits.Timeout+10*time.Second)
	s.log.Info("draining", "timeout", timeout)
	deadline, cancel := context.WithTimeout(abort, timeout)
	defer cancel()
	idle := s.board.drain()
	select {
	case <-idle:
	case <-deadline.Done():
		s.stop(func(holder) bool { return true }, errDraining())
		<-idle
	}
}

func (s *Server) keepUp(ctx context.Context) {
	ticker := time.NewTicker(upkeepInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			s.stopRevoked()
			s.repls.closeIdle(now)
			for _, job := range s.board.list() {
				s.saveUsage(job.account)
			}
		}
	}
}

// stopRevoked leaves runs alone while the tokens cannot be read; requests are refused then.
func (s *Server) stopRevoked() {
	if tokens, err := s.keyring.Current(); err == nil {
		s.stop(func(h holder) bool { return !tokens.Holds(h.token) }, errRevoked())
	}
}

// stop ends the matching runs and REPLs, and returns how many of each.
func (s *Server) stop(match func(holder) bool, reason *apiError) (runs, repls int) {
	return s.board.cancel(match, reason), s.repls.closeWhere(match)
}

// Close ends every sandbox and releases the state folder.
func (s *Server) Close() error {
	var err error
	if s.gate != nil {
		s.repls.closeWhere(func(holder) bool { return true })
		err = s.gate.Close()
	}
	if err = errors.Join(err, s.unclaim()); err != nil {
		return fmt.Errorf("stopping: %w", err)
	}
	return nil
}
