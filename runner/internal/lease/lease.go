//go:build linux && (amd64 || arm64)

// Package lease finds out whether any process has a file open for writing.
package lease

import (
	"errors"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Between its fork and its exec, a child has a copy of each of our descriptors, and so looks like another writer.
var forks sync.RWMutex

// Fork runs a function that starts a process.
func Fork(start func()) {
	forks.RLock()
	defer forks.RUnlock()
	start()
}

// Try takes a read lease and gives it back. It fails with EAGAIN if the file is open for writing.
func Try(file uintptr) (err error) {
	for pause := time.Millisecond; ; pause *= 4 {
		if _, err = unix.FcntlInt(file, unix.F_SETLEASE, unix.F_RDLCK); err == nil {
			_, err = unix.FcntlInt(file, unix.F_SETLEASE, unix.F_UNLCK) // closing would leave it to a child's copy
		}
		if !errors.Is(err, unix.EAGAIN) || pause > 4*time.Millisecond {
			return err
		}
		awaitForks()
		time.Sleep(pause) // an exec drops its descriptors a moment after it is known to have succeeded
	}
}

func awaitForks() {
	forks.Lock()
	defer forks.Unlock()
}
