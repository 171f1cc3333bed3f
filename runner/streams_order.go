//go:build linux && (amd64 || arm64)

package runner

import (
	"io"
	"os"
	"sync"
	"time"
)

// pumpInOrder keeps both streams, and gives them to o.listener as [Step.OnOutput] promises.
func (o *output) pumpInOrder(stdout, stderr *os.File) {
	var turn sync.Mutex
	buffer := make([]byte, 32<<10)
	pass := func(read func([]byte) (int, error), kept io.Writer, isStderr bool) (copied bool) {
		for n, err := read(buffer); err == nil; n, err = read(buffer) {
			o.write(io.MultiWriter(kept, listening{o.listener, isStderr}), buffer[:n], isStderr)
			copied = true
		}
		return copied
	}
	copyWaiting := func(uintptr) bool {
		turn.Lock()
		defer turn.Unlock()
		newer := readWaiting(stdout) // measured first: until it has been read, nothing is added to stderr
		older := pass(readWaiting(stderr), &o.stderr, true)
		return pass(newer, &o.stdout, false) || older
	}
	for _, pipe := range []*os.File{stdout, stderr} {
		o.pipes = append(o.pipes, pipe)
		_ = pipe.SetReadDeadline(time.Time{})
		o.pumps.Go(func() {
			raw, err := pipe.SyscallConn()
			for err == nil { // until finish sets the deadline
				err = raw.Read(copyWaiting)
			}
			copyWaiting(0)
		})
	}
}

type listening struct {
	listener func(data []byte, isStderr bool)
	isStderr bool
}

func (l listening) Write(data []byte) (int, error) {
	l.listener(data, l.isStderr)
	return len(data), nil
}
