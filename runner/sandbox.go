//go:build linux && (amd64 || arm64)

package runner

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/jail"
	"github.com/gate/gate/runner/internal/proctree"
	"github.com/gate/gate/runner/internal/workspace"
)

// sandbox is the back end that contains a program with the host's own kernel.
type sandbox struct {
	spec    Spec // as prepare leaves it
	jail    *jail.Jail
	streams *streams
	guard   workspace.Guard
	folder  os.FileInfo // the workspace, to notice its being replaced
	// Why the host could not give namespaces, or staging, if it could not.
	noNamespaces, noStaging error

	unwatch   func() bool
	wake      chan struct{}
	monitored sync.WaitGroup

	// turns keeps begin, pause and the end apart. It is taken before mutex.
	turns    sync.Mutex
	finished sync.Once
	result   *Result
	failure  error

	mutex     sync.Mutex
	tree      *proctree.Tree
	step      *step
	maxTasks  uint64 // the hard RLIMIT_NPROC
	begun     bool
	killed    bool
	cancelled bool
	// exposed is set once a protected path exists that only the program's goodwill protects.
	exposed bool
}

func start(ctx context.Context, spec Spec) (backend, error) {
	s, err := startIn(ctx, spec, "")
	if err != nil {
		return nil, err
	}
	return s, nil
}

// startIn starts the program in dir, if that is not empty.
func startIn(ctx context.Context, spec Spec, dir string) (s *sandbox, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if spec, err = prepare(spec); err != nil {
		return nil, err
	}
	if s = takeEarly(spec); s == nil {
		if s, err = setUp(spec, dir); err != nil {
			return nil, err
		}
	}
	if spec.Workspace != "" {
		s.guard = workspace.NewGuard(spec.Workspace, spec.Protect)
	}
	s.step = &step{limits: spec.Limits}
	s.monitored.Go(s.monitor)
	s.unwatch = context.AfterFunc(ctx, s.kill)
	return s, nil
}

// setUp confines and launches the program of a prepared spec.
func setUp(spec Spec, dir string) (_ *sandbox, err error) {
	s := &sandbox{spec: spec, wake: make(chan struct{}, 1)}
	if spec.Workspace != "" {
		if s.folder, err = os.Stat(spec.Workspace); err != nil {
			return nil, err
		}
	}
	if err := s.confine(); err != nil {
		return nil, err
	}
	if err = s.acceptHost(); err == nil {
		err = s.launch(dir)
	}
	if err != nil {
		s.jail.Close()
		return nil, err
	}
	return s, nil
}

// confine sets up the strongest sandbox that the host allows. Only trying tells which that is.
func (s *sandbox) confine() (err error) {
	spec := s.spec
	config := jail.Config{
		Isolated:         true,
		Staged:           spec.wantsStaging(),
		Workspace:        spec.Workspace,
		Read:             slices.Concat(spec.Python.roots, spec.Read),
		Network:          spec.Network,
		Subprocess:       spec.Subprocess,
		HostSharedMemory: spec.HostSharedMemory,
		Quota:            quota(spec.Limits),
		Cores:            cores(spec.Limits),
		Files:            spec.Files,
	}
	if config.Staged && !spec.DryRun && unix.Access(spec.Workspace, unix.W_OK) != nil {
		// Staged, the program's writes would succeed and the commit fail.
		config.Staged, s.noStaging = false, errors.New("the workspace is not writable")
	}
	for {
		switch s.jail, err = jail.New(config); {
		case errors.Is(err, jail.ErrNoNamespaces):
			s.noNamespaces, config.Isolated, config.Staged = err, false, false
		case errors.Is(err, jail.ErrNoStaging):
			s.noStaging, config.Staged = err, false
		default:
			return err
		}
	}
}

func (s *sandbox) launch(dir string) (err error) {
	if s.streams, err = openStreams(s.spec, s.jail.Landlock > 0); err != nil {
		return fmt.Errorf("cannot connect the program's streams: %w", err)
	}
	defer s.streams.closeProgramEnds()
	for _, fallback := range []string{s.spec.Workspace, s.jail.TmpDir} {
		if dir == "" {
			dir = fallback
		}
	}
	err = s.jail.Launch(jail.Program{
		Argv:        append([]string{s.spec.Python.Executable}, s.expand(s.spec.Args)...),
		Env:         s.environment(),
		Dir:         dir,
		Files:       s.streams.programEnds,
		Executables: s.spec.Python.executables,
		Rlimits:     s.startingRlimits(),
	})
	if err != nil {
		s.streams.close()
		return err
	}
	session := s.jail.PID()
	if s.jail.Isolated {
		session = 0
	}
	s.tree = proctree.New(s.jail.Proc, s.jail.InitPID(), session)
	return nil
}

func (s *sandbox) inSameWorkspace() bool {
	if s.folder == nil {
		return true
	}
	now, err := os.Stat(s.spec.Workspace)
	return err == nil && os.SameFile(now, s.folder)
}

func cores(limits Limits) int { return int(math.Ceil(limits.CPUs)) }

func quota(limits Limits) jail.Quota {
	return jail.Quota{Disk: limits.Disk, Files: limits.Files, Tmp: limits.Tmp, TmpFiles: tmpFiles(limits)}
}

// tmpFiles bounds the number of temporary files. A small quota for the workspace does not lower it.
func tmpFiles(limits Limits) int { return max(limits.Files, Limits{}.WithDefaults().Files) }

func (s *sandbox) channel(i int) *os.File { return s.streams.channels[i] }

func (s *sandbox) done() <-chan struct{} { return s.jail.Exited() }

func (s *sandbox) ended() bool {
	select {
	case <-s.done():
		return true
	default:
		return false
	}
}

func (s *sandbox) signal(signal syscall.Signal) { s.jail.Signal(signal) }

func (s *sandbox) kill() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.killed && !s.ended() {
		s.cancelled = true
		s.killTree()
	}
}

// killTree is called with mutex held.
func (s *sandbox) killTree() {
	s.killed = true
	s.jail.Signal(unix.SIGKILL)
}

func (s *sandbox) wait() (*Result, error) {
	<-s.done()
	s.finished.Do(func() {
		s.turns.Lock()
		defer s.turns.Unlock()
		s.unwatch()
		s.monitored.Wait()
		s.result, s.failure = s.finish()
	})
	return s.result, s.failure
}

func (s *sandbox) close() {
	s.kill()
	_, _ = s.wait()
	s.jail.Close()
	s.streams.close()
}
