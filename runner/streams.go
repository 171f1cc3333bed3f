//go:build linux && (amd64 || arm64)

package runner

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// streams joins the program's descriptors to the supervisor.
type streams struct {
	programEnds []int
	// stdin is nil when the program reads the caller's file itself, and stderr when it shares stdout's pipe.
	stdin, stdout, stderr *os.File
	channels              []*os.File
	// carrier is the current step's for stdout, unless the two streams are carried in order.
	carrier *carrier

	lending  sync.WaitGroup
	terminal *os.File
	settings *unix.Termios
}

// openStreams lets the program have the caller's stdin only if guarded: Landlock then keeps it from opening that
// file again for writing.
func openStreams(spec Spec, guarded bool) (s *streams, err error) {
	s = &streams{}
	defer func() {
		if err != nil {
			s.closeProgramEnds()
			s.close()
		}
	}()
	if !s.shareStdin(spec.Stdin, guarded) {
		if s.stdin, err = s.pipe(0); err != nil {
			return s, err
		}
	}
	if s.stdout, err = s.pipe(1); err != nil {
		return s, err
	}
	if sameFile(spec.Stdout, spec.Stderr) { // one pipe keeps the order of the two
		s.programEnds = append(s.programEnds, s.programEnds[1])
	} else if s.stderr, err = s.pipe(1); err != nil {
		return s, err
	}
	for range spec.Channels {
		ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			return s, err
		}
		s.channels = append(s.channels, s.keep(ends[0], ends[1]))
	}
	return s, nil
}

// pipe gives the program one end, 0 for reading or 1 for writing, and returns the other.
func (s *streams) pipe(programEnd int) (*os.File, error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return nil, err
	}
	return s.keep(ends[1-programEnd], ends[programEnd]), nil
}

func (s *streams) keep(own, program int) *os.File {
	s.programEnds = append(s.programEnds, program)
	_ = unix.SetNonblock(own, true) // which gives the file deadlines
	return os.NewFile(uintptr(own), "sandbox")
}

// control is like File.Fd, but leaves the file's blocking mode alone.
func control(file *os.File, use func(descriptor int)) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(descriptor uintptr) { use(int(descriptor)) })
	}
}

func sameFile(a, b *os.File) bool {
	first, errFirst := a.Stat()
	second, errSecond := b.Stat()
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

func (s *streams) closeProgramEnds() {
	for i, end := range s.programEnds {
		if i == 0 || end != s.programEnds[i-1] {
			_ = unix.Close(end)
		}
	}
	s.programEnds = nil
}

func (s *streams) close() {
	for _, file := range append([]*os.File{s.stdin, s.stdout, s.stderr}, s.channels...) {
		_ = file.Close()
	}
}

// tailSize is how much of the end of stderr is kept for explaining a failure.
const tailSize = 4 << 10

// output carries one step's stdout and stderr, up to their shared limit.
type output struct {
	limit int64
	// progress is told the total so far, which exceeds limit once output has been cut.
	progress func(total int64)
	listener func(data []byte, isStderr bool)
	pipes    []*os.File
	pumps    sync.WaitGroup

	mutex          sync.Mutex
	total          int64
	stdout, stderr bytes.Buffer
	tail           []byte
	failure        error
}

// carry starts copying. A nil destination keeps the stream in the output's own buffer.
func (s *streams) carry(out *output, stdout, stderr io.Writer) {
	if out.listener != nil && stdout == nil && stderr == nil {
		s.carrier = nil
		out.pumpInOrder(s.stdout, s.stderr)
		return
	}
	if stdout == nil {
		stdout = &out.stdout
	}
	if stderr == nil {
		stderr = &out.stderr
	}
	s.carrier = out.pump(s.stdout, stdout, s.stderr == nil)
	if s.stderr != nil {
		out.pump(s.stderr, stderr, true)
	}
}

// readWaiting reads what is in the pipe now, and then gives end of file.
func readWaiting(pipe *os.File) func([]byte) (int, error) {
	var waiting int
	control(pipe, func(file int) { waiting, _ = unix.IoctlGetInt(file, unix.TIOCINQ) })
	return func(buffer []byte) (n int, err error) {
		control(pipe, func(file int) { n, _ = unix.Read(file, buffer[:min(waiting, len(buffer))]) })
		if n <= 0 {
			return 0, io.EOF
		}
		waiting -= n
		return n, nil
	}
}

func (o *output) write(destination io.Writer, data []byte, keepTail bool) bool {
	o.mutex.Lock()
	room := o.limit - o.total
	o.total += int64(len(data))
	total := o.total
	if keepTail {
		o.tail = append(o.tail, data[max(len(data)-tailSize, 0):]...)
		o.tail = o.tail[max(len(o.tail)-tailSize, 0):]
	}
	o.mutex.Unlock()

	o.progress(total)
	switch {
	case room < 0:
		return true
	case room < int64(len(data)):
		data = fmt.Appendf(data[:room:room], "\n[gate: output truncated at %s; raise %s]\n", FormatSize(o.limit), LimitOutput.Flag())
	}
	_, err := destination.Write(data)
	// A reader that has gone away is the program's to notice. Any other failure loses output that someone expects.
	if err != nil && !errors.Is(err, unix.EPIPE) && !errors.Is(err, unix.ECONNRESET) && !errors.Is(err, io.ErrClosedPipe) {
		o.mutex.Lock()
		o.failure = cmp.Or(o.failure, fmt.Errorf("cannot write the program's output: %w", err))
		o.mutex.Unlock()
	}
	return err == nil
}

// finish copies what the program has written so far, and stops. It fails if some could not be written.
func (o *output) finish() error {
	for _, pipe := range o.pipes {
		_ = pipe.SetReadDeadline(time.Unix(1, 0))
	}
	o.pumps.Wait()
	return o.failure
}
