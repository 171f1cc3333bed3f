//go:build linux && (amd64 || arm64)

package jail

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/initproc"
)

// errEnded is the answer to a request made after init has gone.
var errEnded = errors.New("the sandbox's init has ended")

// conn is the supervisor's side of the socket to init.
type conn struct {
	init initproc.Init
	// The socket goes through the runtime's poller. A blocking read would keep a processor from other goroutines
	// until the runtime noticed.
	file    *os.File
	socket  syscall.RawConn
	replies chan reply
	exited  chan struct{}
	exit    *initproc.Reply // set before exited is closed; nil if init died first

	asking sync.Mutex // one answered request at a time
}

type reply struct {
	initproc.Reply
	files []int
}

// callError is the failure of one call of a script.
type callError struct {
	index   int
	purpose string
	errno   unix.Errno
}

func (e *callError) Error() string { return fmt.Sprintf("cannot %s: %v", e.purpose, e.errno) }
func (e *callError) Unwrap() error { return e.errno }

func connect(init initproc.Init) *conn {
	c := &conn{init: init, replies: make(chan reply, initproc.MaxFiles), exited: make(chan struct{})}
	_ = unix.SetNonblock(init.Socket, true)
	c.file = os.NewFile(uintptr(init.Socket), "init")
	c.socket, _ = c.file.SyscallConn()
	go c.read()
	return c
}

func (c *conn) read() {
	defer close(c.exited)
	defer close(c.replies)
	for {
		var next reply
		var err error
		closed := c.socket.Read(func(socket uintptr) bool {
			next.files, err = initproc.Receive(int(socket), next.Bytes()) // a reply is written, and arrives, whole
			return !errors.Is(err, unix.EAGAIN)
		})
		if closed != nil || err != nil {
			return
		}
		if next.Kind == initproc.Exited {
			c.exit = &next.Reply
			return
		}
		c.replies <- next
	}
}

// tell sends a request without waiting for an answer.
func (c *conn) tell(request initproc.Request, script *initproc.Script, files ...int) {
	var rights []byte
	if len(files) > 0 {
		rights = unix.UnixRights(files...)
	}
	message := request.Encode(script)
	_ = c.socket.Write(func(socket uintptr) bool {
		for len(message) > 0 {
			n, err := unix.SendmsgN(int(socket), message, rights, nil, unix.MSG_NOSIGNAL)
			if errors.Is(err, unix.EAGAIN) {
				return false
			} else if err != nil {
				_ = unix.Shutdown(int(socket), unix.SHUT_WR) // half a message is no use; init now ends the run
				break
			}
			message, rights = message[n:], nil
		}
		return true
	})
}

// ask sends a script. The caller must go on to [conn.await] the answer.
func (c *conn) ask(kind initproc.RequestKind, script *initproc.Script, files ...int) {
	c.asking.Lock()
	c.tell(initproc.Request{Kind: kind}, script, files...)
}

// await passes each descriptor that the script sends back to received.
func (c *conn) await(script *initproc.Script, received func(int)) (pid int, err error) {
	defer c.asking.Unlock()
	for next := range c.replies {
		switch {
		case next.Kind == initproc.Done:
			return next.PID, err
		case next.Kind == initproc.Sent && len(next.files) == 1:
			received(next.files[0])
		case next.Kind == initproc.Sent:
			c.hangUp()
			return 0, fmt.Errorf("cannot take a descriptor from the sandbox: %w", unix.EMFILE)
		case next.Call < 0:
			err = fmt.Errorf("cannot start a process: %w", next.Errno)
		default:
			err = &callError{next.Call, script.Purpose(next.Call), next.Errno}
		}
	}
	return 0, errEnded
}

// hangUp makes init kill the program, clear up and end.
func (c *conn) hangUp() {
	_ = c.socket.Control(func(socket uintptr) { _ = unix.Shutdown(int(socket), unix.SHUT_RDWR) })
}

// reap waits for init to end after a hang-up.
func (c *conn) reap() {
	<-c.exited
	_ = c.file.Close()
	for {
		if _, err := unix.Wait4(c.init.PID, nil, 0, nil); !errors.Is(err, unix.EINTR) {
			return
		}
	}
}
