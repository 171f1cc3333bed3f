// Package service is one gate for many users: their accounts, quotas, jobs and REPLs. It knows no HTTP.
//
// A [Call] is one request, and its methods are the operations. A run or a step becomes a job, which
// execute takes through quotas, verdict, queue and sandbox. What outlives a call is in the store,
// but for the jobs and REPLs themselves, which belong to this process. Replicas put a [Question] to each other about those.
package service

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/cmd/gate/internal/service/admission"
	"github.com/gate/gate/cmd/gate/internal/store"
	"github.com/gate/gate/gate"
)

// upkeepInterval is how soon a revoked user's runs end, and how much CPU time a crash can leave uncharged.
const upkeepInterval = 250 * time.Millisecond

// Service is made by Open and ended by Close.
type Service struct {
	config  Config
	rates   map[Class]int // a minute, for the classes that users may call
	log     *slog.Logger
	gate    *gate.Gate
	folder  *store.Folder
	store   store.Store
	cluster *cluster
	unclaim func() error
	queue   *admission.Queue
	jobs    jobTable
	repls   REPLs
	metrics *metrics
	texts   *textCache
	load    loadSaver
	started time.Time

	unwatched    loadMeter      // what the replica that raises alerts has yet to hear of
	lastSwitches store.Switches // as keepUp last saw them

	toolCalls        api.ToolCalls
	judgingLarge     turn
	strangerRefusals *rate.Limiter
	closing          chan struct{}
	upkeep           sync.WaitGroup

	memoryIsHard bool

	accountsMu sync.Mutex
	accounts   map[string]*account
}

// Open claims the state folder and checks that this host can keep users apart.
func Open(ctx context.Context, config Config) (*Service, error) {
	host, err := admission.HostMemory()
	if err != nil {
		return nil, err
	}
	// The last tenth is for the kernel, the server itself and the warm pool.
	config.MemoryBudget = cmp.Or(config.MemoryBudget, host/10*9)
	config.IdleMemory = cmp.Or(config.IdleMemory, config.MemoryBudget/4)
	s := &Service{
		config: config, log: config.Log, started: time.Now(), accounts: map[string]*account{}, texts: newTextCache(),
		rates:        map[Class]int{Checks: config.CheckRate, Runs: config.RunRate, Steps: config.StepRate, Others: config.FileRate},
		judgingLarge: newTurn(), strangerRefusals: newRefusalRate(), closing: make(chan struct{}),
		queue: admission.New(admission.Config{
			Memory: config.MemoryBudget, Waiting: config.Queue, Wait: config.QueueTimeout,
			UserRunning: config.UserRuns, UserWaiting: config.UserQueue,
		}),
	}
	s.metrics = newMetrics(s)
	if err := s.openStore(ctx); err != nil {
		return nil, err
	}
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.jobs = jobTable{store: s.store}
	s.repls = REPLs{
		gate: s.gate, config: config, hold: s.queue.Hold, exited: s.settleExit, closed: s.releaseREPL,
		errGone: api.NotFound.Errorf("you have no such REPL; one ends after %s unused, when memory runs short, "+
			"when it is killed and when the server restarts; open another", config.REPLIdle),
	}
	s.metrics.registry.MustRegister(userGauges(s))
	if s.cluster != nil {
		if err := s.join(); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	s.every(upkeepInterval, s.keepUp)
	s.every(loadInterval, s.saveLoad)
	return s, nil
}

func (s *Service) openStore(ctx context.Context) (err error) {
	if s.folder, err = store.Create(s.config.State); err != nil {
		return err
	}
	if s.config.Database == "" {
		s.store = s.folder
		s.unclaim, err = s.folder.Claim()
	} else if s.cluster, s.unclaim, err = openCluster(ctx, s.config, s.folder); err == nil {
		s.store = s.cluster.database
	}
	return err
}

func (s *Service) start(ctx context.Context) error {
	if err := s.openGate(ctx); err != nil {
		return err
	}
	users, err := s.folder.UsersWithHistory()
	if err != nil {
		return err
	}
	for _, user := range users {
		// What one user left must not keep the server from starting.
		if _, err := s.openHistory(user); err != nil {
			s.log.Error("cannot open a workspace's history", "user", user, "error", err)
		}
	}
	if _, err := s.everyone(nil); err != nil || len(s.config.Gate.Run.Preload) == 0 {
		return err
	}
	// Warming reports a module that cannot be preloaded before any user meets it.
	return s.gate.Warm(ctx, s.folder.SparePath())
}

func (s *Service) openGate(ctx context.Context) (err error) {
	options := s.config.Gate
	if s.cluster == nil {
		options.Run.Audit = cmp.Or(options.Run.Audit, s.folder.AuditPath())
	} else {
		options.Run.OnAudit = s.cluster.audit
		options.Run.OwnAddresses = append(options.Run.OwnAddresses, s.cluster.link.Addr().(*net.TCPAddr).AddrPort())
	}
	if options.Run.Audit != "" {
		if options.Run.Audit, err = filepath.Abs(options.Run.Audit); err != nil {
			return err
		}
	}
	// Every request names its user's workspace and history; one that did not would get an empty folder.
	options.Run.Workspace = s.folder.SparePath()
	options.Run.History = gate.HistoryOptions{Dir: s.folder.UploadsPath(), Off: true}
	options.Run.ShowSecrets = true // all that is in a workspace was uploaded or made by its user
	if s.gate, err = gate.New(options); err != nil {
		return err
	}
	effective := s.gate.Options()
	if err := checkSharing(effective, s.config.ExposeLoopback); err != nil {
		return err
	}
	if err := s.gate.Audit(gate.AuditRecord{Event: "server", Action: "start"}); err != nil {
		return err
	}
	enforcement, err := probeIsolation(ctx, effective, s.folder)
	if err != nil {
		return err
	}
	if absent := enforcement.Absent(); len(absent) > 0 {
		s.log.Warn("some protections are absent on this host; see gate doctor", "absent", absent)
	}
	return s.fitHost(options, enforcement)
}

// Drain refuses new and queued jobs and waits for the running ones. Cancelling abort ends those at once.
func (s *Service) Drain(abort context.Context) {
	timeout := cmp.Or(s.config.DrainTimeout, s.gate.Options().Limits.Timeout+10*time.Second)
	s.log.Info("draining", "timeout", timeout)
	s.jobs.draining.Store(true)
	for _, j := range s.jobs.list() {
		if !j.running() {
			j.cancel(errDraining)
		}
	}
	deadline, cancel := context.WithTimeout(abort, timeout)
	defer cancel()
	defer context.AfterFunc(deadline, func() { s.stop(anyHolder, errDraining) })()
	s.jobs.unended.Wait()
}

func (s *Service) every(interval time.Duration, chore func()) {
	s.upkeep.Go(func() {
		for ticks := time.Tick(interval); ; {
			select {
			case <-s.closing:
				return
			case <-ticks:
				chore()
			}
		}
	})
}

// keepUp closes idle REPLs in the background, since one may take seconds to exit.
func (s *Service) keepUp() {
	s.stopBarred()
	s.upkeep.Go(func() { s.logUnclosed(s.repls.closeIdle(time.Now())) })
	var active []string
	for _, j := range s.jobs.list() {
		j.call.account.saveCPU()
		active = append(active, j.call.account.name)
	}
	if len(active) > 0 {
		_, _ = s.store.LoadUsers(active...) // failing that, what other replicas have charged counts later
	}
	s.gaugeLoad()
}

// stopBarred ends what a revocation bars, and what a kill has missed because the link failed. A switch must have been
// seen twice, or this could take from a kill the runs that it is about to report. While the store cannot be
// read, runs are left alone and requests are refused.
func (s *Service) stopBarred() {
	asked := time.Now()
	tokens, err := s.store.CurrentTokens()
	if err != nil {
		return
	}
	s.stop(func(h holder) bool { return h.received.Before(asked) && !tokens.Holds(h.token) }, errRevoked)
	before, now := s.lastSwitches, s.store.Switches()
	s.lastSwitches = now
	for _, reason := range []error{errPaused, errSuspended} {
		s.stop(func(h holder) bool {
			return h.received.Before(asked) && errors.Is(barred(now, h.token.Name), reason) && barred(before, h.token.Name) != nil
		}, reason)
	}
}

func anyHolder(holder) bool { return true }

// stop ends the matching runs and REPLs.
func (s *Service) stop(match func(holder) bool, reason error) Killed {
	jobs := slices.DeleteFunc(s.jobs.list(), func(j *job) bool { return !match(j.call.holder) })
	for _, j := range jobs {
		j.cancel(reason) // all first, or a queued one could start in the place of one that ended
	}
	stepping := map[*repl]bool{}
	for _, j := range jobs {
		stepping[j.repl] = stepping[j.repl] || j.running()
	}
	return Killed{Runs: len(jobs), REPLs: s.killREPLs(func(r *repl) bool { return stepping[r] || match(r.holder) })}
}

func (s *Service) killREPLs(match func(*repl) bool) int {
	killed, err := s.repls.closeWhere(match, s.repls.kill)
	s.logUnclosed(err)
	return killed
}

// settleExit accounts for what ran as an interpreter exited. exit is nil if nothing did.
func (s *Service) settleExit(user string, exit *gate.Run) {
	if exit != nil {
		a := s.account(user)
		a.charge(time.Duration(exit.Usage.CPUSeconds * float64(time.Second)))
		a.saveCPU()
		a.workspaceChanged()
	}
}

// releaseREPL keeps the reservations of a replica that stops, by which the others know that those REPLs are lost.
func (s *Service) releaseREPL(id string) {
	select {
	case <-s.closing:
	default:
		s.cluster.release(id)
	}
}

func (s *Service) logUnclosed(err error) {
	if err != nil {
		s.log.Error("cannot close a REPL", "error", err)
	}
}

// Close ends every sandbox and releases the state folder.
func (s *Service) Close() (err error) {
	close(s.closing)
	s.upkeep.Wait()
	if s.gate != nil {
		err = errors.Join(s.repls.CloseAll(), s.gate.Close())
		s.saveLoad()
	}
	return errors.Join(err, s.unclaim())
}
