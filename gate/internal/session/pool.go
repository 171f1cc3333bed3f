package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gate/gate/gate/internal/driver"
	"github.com/gate/gate/runner"
)

const (
	// refillDelay lets a short run finish before its replacement competes with it for a core.
	refillDelay = 100 * time.Millisecond
	// usualShare is how many sessions wait in one workspace, and in all unless they are forks, which share their memory.
	usualShare, usualForks = 2, 16
	longWait               = 5 * time.Second
)

// ErrClosed is the failure of a session that a closed pool was asked for.
var ErrClosed = errors.New("closed")

// Pool starts the sessions of one gate, and keeps some waiting. It is safe for concurrent use.
type Pool struct {
	// Python names the interpreter, and Preload the modules that each session imports at its start.
	Python  string
	Preload []string
	// Container, if set, is where the interpreter is.
	Container runner.Container
	// Size bounds the waiting sessions, over all workspaces. Zero leaves that to the pool.
	Size int

	mutex  sync.Mutex
	closed bool
	// live holds every session that has been started and not yet closed.
	live map[*Session]struct{}
	// waiting has the oldest first.
	waiting []*Session
	// life begins when the pool is first filled, and end ends it.
	life      context.Context
	end       context.CancelFunc
	templates templates

	pythonMutex sync.Mutex
	python      *runner.Interpreter
	driver      driver.Program
}

// Start returns a new session at once, and sets it up in the background. It adds the interpreter and the driver to spec.
func (p *Pool) Start(spec runner.Spec) *Session {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.startLocked(spec)
}

func (p *Pool) startLocked(spec runner.Spec) *Session {
	s := &Session{spec: spec, started: time.Now(), forks: p.life != nil, ready: make(chan struct{})}
	s.folder, _ = os.Stat(spec.Workspace) // the set-up reports one that is missing
	ctx, cancel := context.WithCancel(context.Background())
	s.Close = sync.OnceFunc(func() {
		cancel()
		<-s.ready
		if s.process != nil {
			s.link.Close()
			s.process.Close()
		}
		p.mutex.Lock()
		defer p.mutex.Unlock()
		delete(p.live, s)
	})
	if p.closed {
		s.err = fmt.Errorf("the gate is %w", ErrClosed)
		close(s.ready)
		return s
	}
	if p.live == nil {
		p.live = map[*Session]struct{}{}
	}
	p.live[s] = struct{}{}
	go func() {
		defer close(s.ready)
		s.err = s.setUp(ctx, p)
	}()
	return s
}

// findPython returns the interpreter, and the driver in the form that it starts soonest.
func (p *Pool) findPython(ctx context.Context, isolation runner.Isolation) (*runner.Interpreter, driver.Program, error) {
	p.pythonMutex.Lock()
	defer p.pythonMutex.Unlock()
	if p.python == nil {
		python, err := p.locatePython(ctx, isolation)
		if err != nil {
			return nil, driver.Program{}, err
		}
		p.python, p.driver = python, driver.For(ctx, python, isolation)
	}
	return p.python, p.driver, nil
}

func (p *Pool) locatePython(ctx context.Context, isolation runner.Isolation) (*runner.Interpreter, error) {
	if p.Container.IsNative() {
		return runner.FindPython(ctx, p.Python, isolation)
	}
	return runner.FindPythonIn(ctx, p.Container, p.Python)
}

// Close kills every session, and refuses new ones.
func (p *Pool) Close() {
	p.mutex.Lock()
	p.closed, p.waiting = true, nil
	if p.end != nil {
		p.end()
	}
	var closing sync.WaitGroup
	for s := range p.live {
		closing.Go(s.Close)
	}
	p.mutex.Unlock()
	closing.Wait()
	p.templates.close()
}

// Take returns a session that nothing else will use: one that waits in the workspace of spec, or else a new one.
// Specs may differ only in their workspace and history. The caller must call refill after the run.
func (p *Pool) Take(spec runner.Spec) (s *Session, refill func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.discardLocked(func(s *Session) bool { return suits(spec)(s) && s.Dead() })
	if i := slices.IndexFunc(p.waiting, suits(spec)); i >= 0 {
		s = p.waiting[i]
		p.waiting = slices.Delete(p.waiting, i, i+1)
	} else {
		s = p.startLocked(spec)
	}
	refill = sync.OnceFunc(func() {
		if !isClosed(s.ready) || s.err == nil { // what failed once would fail again
			p.Fill(spec)
		}
	})
	time.AfterFunc(refillDelay, refill)
	return s, refill
}

// Fill gives the workspace of spec its share of the pool's free places, or else one that another workspace can spare,
// and returns the sessions that wait in it.
func (p *Pool) Fill(spec runner.Spec) []*Session {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.life == nil {
		p.life, p.end = context.WithCancel(context.Background())
	}
	p.discardLocked((*Session).Dead)
	size, share := cmp.Or(p.Size, usualShare), cmp.Or(p.Size, usualShare)
	if p.Size == 0 && p.templates.works.Load() {
		size = usualForks
	}
	own := slices.DeleteFunc(slices.Clone(p.waiting), func(s *Session) bool { return !suits(spec)(s) })
	if len(p.waiting) >= size && len(own) == 0 {
		victim := p.spareLocked()
		p.discardLocked(func(s *Session) bool { return s == victim })
	}
	for len(p.waiting) < size && len(own) < share {
		s := p.startLocked(spec)
		p.waiting, own = append(p.waiting, s), append(own, s)
	}
	return own
}

// spareLocked finds a workspace's second session, or else one that has long been waiting. If more workspaces take
// turns than there are places, taking any other would only mean that each run pays for two sessions.
func (p *Pool) spareLocked() *Session {
	for i, s := range slices.Backward(p.waiting) {
		if slices.ContainsFunc(p.waiting[:i], suits(s.spec)) {
			return s
		}
	}
	if oldest := p.waiting[0]; time.Since(oldest.started) > longWait {
		return oldest
	}
	return nil
}

func (p *Pool) discardLocked(unwanted func(*Session) bool) {
	p.waiting = slices.DeleteFunc(p.waiting, func(s *Session) bool {
		if !unwanted(s) {
			return false
		}
		go s.Close()
		return true
	})
}

func suits(spec runner.Spec) func(*Session) bool {
	return func(s *Session) bool { return s.spec.Workspace == spec.Workspace && s.spec.History == spec.History }
}
