//go:build linux && (amd64 || arm64)

package broker

import (
	"bytes"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// openPipe answers later, since it waits for the other end, whose call the broker must be free to take.
func (f *files) openPipe(o opening, t *target) error {
	const maxWaiting = 32
	if f.pipes == nil {
		f.pipes = make(chan struct{}, maxWaiting)
	}
	if len(f.pipes) == maxWaiting {
		return unix.ENFILE
	}
	handle, err := unix.Openat(t.dir, t.base, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	f.pipes <- struct{}{}
	own := *o.call // the broker goes on with the original
	o.call = &own
	var opener atomic.Int32
	var abandoned atomic.Bool
	opened := make(chan struct{})
	go func() {
		defer close(opened)
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		opener.Store(int32(unix.Gettid()))
		file, err := retry(func() (int, error) {
			return unix.Open(byHandle(handle), o.flags&(unix.O_ACCMODE|unix.O_NONBLOCK)|unix.O_CLOEXEC, 0)
		})
		if err != nil && abandoned.Load() {
			err = o.interruption()
		}
		o.reply(errnoOf(f.hand(o, file, anyNumber, err)), 0)
	}()
	f.running.Go(func() {
		defer func() { _, _ = unix.Close(handle), <-f.pipes }()
		for closed, ticks := f.closed, time.Tick(20*time.Millisecond); ; {
			select {
			case <-opened:
				return
			case <-closed:
				closed = nil
			case <-ticks:
			}
			if closed == nil || o.stillWaits() != nil || o.isSignalled() {
				// The runtime's own signal makes the open start again, and by then its path leads to what cannot be opened.
				abandoned.Store(true)
				_ = unix.Dup3(o.listener, handle, unix.O_CLOEXEC)
				_ = unix.Tgkill(unix.Getpid(), int(opener.Load()), unix.SIGURG)
			}
		}
	})
	return answered
}

// interruption is the answer to a call that waited until a signal came. The kernel's own code lets the signal's handler
// decide whether the call is made again, but only a lone thread is sure to get the signal.
func (c *call) interruption() error {
	const restartIfAllowed = unix.Errno(512) // ERESTARTSYS
	if status, _ := os.ReadFile(c.proc("status")); bytes.Contains(status, []byte("\nThreads:\t1\n")) && c.isSignalled() {
		return restartIfAllowed
	}
	return unix.EINTR
}
