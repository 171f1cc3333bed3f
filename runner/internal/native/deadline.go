//go:build linux && (amd64 || arm64)

package native

import (
	"errors"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Patience is how long a sandbox has to answer or to end. Starting may take three times as long. Tests lower it.
var Patience = 10 * time.Second

var errSilent = errors.New("the sandbox did not respond in time, and was killed")

// watchdog ends a wait on init by killing it.
type watchdog struct {
	mutex sync.Mutex
	// reaped says that init's id may be another's by now.
	reaped bool
	// silent is closed once init has been given up.
	silent chan struct{}
	// overdue runs out when the program should have been killed.
	overdue *time.Timer
}

// expect gives init up unless the function that it returns is called in time.
func (l *initLink) expect(patience time.Duration) (arrived func()) {
	done := make(chan struct{})
	go l.await(done, patience)
	return func() { close(done) }
}

// await waits in parts, so that time which the supervisor spends suspended counts for one part at most.
func (l *initLink) await(done <-chan struct{}, patience time.Duration) {
	const parts = 4
	for range parts {
		select {
		case <-done:
			return
		case <-time.After(patience / parts):
		}
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if !l.reaped && !l.isSilent() {
		close(l.silent)
		_ = unix.Kill(l.PID, unix.SIGKILL)
		l.Init.HangUp()
		l.Launcher.HangUp()
	}
}

// expectExit replaces an earlier expectation that the program ends after a delay. Zero only cancels that.
func (l *initLink) expectExit(delay time.Duration) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.overdue != nil {
		l.overdue.Stop()
	}
	if delay > 0 && !l.reaped {
		l.overdue = time.AfterFunc(delay, func() { l.await(l.exited, Patience) })
	}
}

func (l *initLink) isSilent() bool {
	select {
	case <-l.silent:
		return true
	default:
		return false
	}
}

// blame replaces an error with its cause, if that was the watchdog.
func (l *initLink) blame(err error) error {
	if err != nil && l.isSilent() {
		return errSilent
	}
	return err
}

// reap waits for init to end. One that the kernel cannot even kill is left to be collected when it does.
func (l *initLink) reap() {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for errors.Is(unix.Waitid(unix.P_PID, l.PID, &unix.Siginfo{}, unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
		}
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.reaped = true
		_, _ = unix.Wait4(l.PID, nil, unix.WNOHANG, nil)
	}()
	select {
	case <-ended:
	case <-l.silent:
		select {
		case <-ended:
		case <-time.After(Patience):
		}
	}
}
