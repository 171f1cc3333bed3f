// Package session runs judged code in sandboxed interpreters. It judges nothing itself.
//
// A [Pool] starts each [Session], which is one interpreter and the link to its driver. A session executes a
// [Step], or many in a REPL, and answers what the driver asks meanwhile through the step's [Handlers].
package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/gate/gate/gate/internal/driver"
	"github.com/gate/gate/runner"
)

// maxPreloadTime bounds the preloading, for which no run's clock is running.
const maxPreloadTime = 2 * time.Minute

// Session is one interpreter's life. It executes one step at a time.
type Session struct {
	// Close kills the interpreter and waits for that. It may be called again, from any goroutine.
	Close func()

	spec    runner.Spec
	started time.Time
	// forks says that the session is to come from the pool's template.
	forks bool
	// folder is the workspace as it was before the set-up began.
	folder os.FileInfo

	// The fields below may be used once ready is closed, and the rest of them only if err is nil.
	ready   chan struct{}
	err     error
	python  *runner.Interpreter
	trust   driver.Trust
	process *runner.Process
	link    *driver.Link

	// step is the latest one.
	step Step
	// idle is the driver's unanswered message that the latest step of a REPL is done.
	idle           *driver.Message
	wasInterrupted bool
}

// Ready waits until the interpreter can take code.
func (s *Session) Ready(ctx context.Context) error {
	select {
	case <-s.ready:
		return errors.Join(s.err, ctx.Err())
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Dead says whether the session is known to be of no further use.
func (s *Session) Dead() bool {
	folder, err := os.Stat(s.spec.Workspace)
	return err != nil || !os.SameFile(folder, s.folder) || isClosed(s.ready) && (s.err != nil || isClosed(s.process.Done()))
}

// Usage returns the interpreter's memory and what its latest step has used. The session may be nil.
func (s *Session) Usage() runner.Usage {
	if s != nil && isClosed(s.ready) && s.err == nil {
		return s.process.Usage()
	}
	return runner.Usage{BlockedSyscalls: []string{}}
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}

func (s *Session) setUp(ctx context.Context, pool *Pool) (err error) {
	var program driver.Program
	if s.python, program, err = pool.findPython(ctx, s.spec.Isolation); err != nil {
		return err
	}
	spec := program.Spec(s.python, s.spec)
	spec.MayCommit = func(bytes, files int64) bool { return s.step.MayCommit == nil || s.step.MayCommit(bytes, files) }
	spec.Protect = withEnvironmentProtected(spec)
	var trustedPath []string
	s.trust, trustedPath = trustFor(spec)
	preloads := len(pool.Preload) > 0 || s.forks
	if preloads {
		spec.Args = append(spec.Args, driver.PreloadArgs(pool.Preload, trustedPath)...)
	}
	if s.forks {
		spec.Template = pool.templates.get(pool.life, spec)
	}
	if s.process, err = runner.Start(ctx, spec); err != nil {
		return err
	}
	s.link = driver.Listen(s.process.Channel(0))
	if preloads {
		return s.awaitPreload()
	}
	return nil
}

func (s *Session) awaitPreload() error {
	select {
	case message := <-s.link.Messages():
		defer message.Acknowledge()
		if message.Kind != driver.Ready {
			return errors.New(message.Text(0, maxReportedText))
		}
		return nil
	case <-s.process.Done():
		result, err := s.process.Wait()
		if err != nil {
			return err
		}
		return fmt.Errorf("the interpreter ended while preloading (%s, exit code %d): %s",
			result.Status, result.ExitCode, strings.TrimSpace(string(result.Stderr)))
	case <-time.After(maxPreloadTime):
		s.process.Kill()
		return fmt.Errorf("preloading took more than %v", maxPreloadTime)
	}
}
