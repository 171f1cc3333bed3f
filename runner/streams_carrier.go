//go:build linux && (amd64 || arm64)

package runner

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	spoolSize = 1 << 20
	// spoolInterval is how long a line in the spool may wait.
	spoolInterval = 20 * time.Millisecond
	// unnoticed is how much plain Python may print, thanks to its buffers, before it finds that its reader has gone.
	unnoticed = 256 << 10
)

// Spool returns a file of zeros which the program may map and fill with stdout, from its start and with no zero
// byte. That takes no system call, and is kept even if the program is killed. All earlier output has been passed
// on, and from now on the spool is taken to be older than the pipe. The file lasts until the next call or the step's end.
func (p *Process) Spool() (*os.File, error) {
	native, sharesMemory := p.Sandbox.(*nativeProcess)
	if !sharesMemory {
		return nil, errors.ErrUnsupported
	}
	native.turns.Lock()
	stdout := native.streams.carrier
	native.turns.Unlock()
	if stdout == nil {
		return nil, errors.ErrUnsupported
	}
	return stdout.newSpool()
}

// A carrier copies one pipe, and its spool if it has one, to a destination.
type carrier struct {
	output      *output
	pipe        *os.File
	destination io.Writer
	keepTail    bool

	mutex           sync.Mutex
	buffer          []byte
	spool           *os.File
	offset, carried int64
	broken, ended   bool
}

func (o *output) pump(pipe *os.File, destination io.Writer, keepTail bool) *carrier {
	c := &carrier{output: o, pipe: pipe, destination: destination, keepTail: keepTail, buffer: make([]byte, 32<<10)}
	o.pipes = append(o.pipes, pipe)
	_ = pipe.SetReadDeadline(time.Time{})
	o.pumps.Go(func() {
		raw, err := pipe.SyscallConn()
		for err == nil { // until finish sets the deadline
			err = raw.Read(func(uintptr) bool { return c.copyWaiting() })
			c.closeIfBroken()
		}
		c.copyWaiting()
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.ended = true
		_ = c.spool.Close()
	})
	return c
}

func (c *carrier) copyWaiting() (copied bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	newer := readWaiting(c.pipe) // measured first, so that all that was spooled before it is seen
	for _, read := range []func([]byte) (int, error){c.readSpool, newer} {
		for !c.ended && !c.isCutOff() {
			n, err := read(c.buffer)
			if err != nil {
				break
			}
			if c.carried, copied = c.carried+int64(n), true; !c.output.write(c.destination, c.buffer[:n], c.keepTail) {
				c.broken, c.destination = true, io.Discard
			}
		}
	}
	return copied
}

// isCutOff is called with mutex held.
func (c *carrier) isCutOff() bool { return c.broken && c.carried > unnoticed }

// closeIfBroken gives the program the broken pipe, as it would get without a sandbox.
func (c *carrier) closeIfBroken() {
	c.mutex.Lock()
	broken := c.isCutOff()
	c.mutex.Unlock()
	if broken {
		_ = c.pipe.Close()
	}
}

// readSpool reads and does not map, so that nothing the program does to the file can fault the supervisor.
func (c *carrier) readSpool(buffer []byte) (int, error) {
	if c.spool == nil {
		return 0, io.EOF
	}
	n, _ := c.spool.ReadAt(buffer, c.offset)
	text, _, _ := bytes.Cut(buffer[:n], []byte{0})
	if c.offset += int64(len(text)); len(text) == 0 {
		return 0, io.EOF
	}
	return len(text), nil
}

func (c *carrier) newSpool() (*os.File, error) {
	c.copyWaiting()
	descriptor, err := unix.MemfdCreate("stdout", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, err
	}
	spool := os.NewFile(uintptr(descriptor), "spool")
	if err = spool.Truncate(spoolSize); err == nil {
		_, err = unix.FcntlInt(uintptr(descriptor), unix.F_ADD_SEALS, unix.F_SEAL_GROW|unix.F_SEAL_SHRINK|unix.F_SEAL_SEAL)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if err != nil || c.broken || c.ended {
		return nil, errors.Join(err, spool.Close(), errors.New("stdout cannot be spooled"))
	}
	if c.spool == nil {
		go c.poll()
	}
	_ = c.spool.Close()
	c.spool, c.offset = spool, 0
	return spool, nil
}

func (c *carrier) poll() {
	for ended := false; !ended; {
		time.Sleep(spoolInterval)
		c.copyWaiting()
		c.closeIfBroken()
		c.mutex.Lock()
		ended = c.ended
		c.mutex.Unlock()
	}
}
