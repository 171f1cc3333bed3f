//go:build linux && (amd64 || arm64)

package jail

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/initproc"
)

// namespaces holds what the first attempt to create namespaces showed. A refusal is not tried again, since the
// standard library leaks a pipe each time. After a success, a failure is an error and not a reason to do without.
var namespaces struct {
	sync.Mutex
	granted bool
	refusal error
}

func spawn(config Config) (initproc.Init, error) {
	if !config.Isolated {
		return startInit(0)
	}
	var wanted uintptr = initproc.Offline
	if config.Network {
		wanted = initproc.Online
	}
	namespaces.Lock()
	if namespaces.granted {
		namespaces.Unlock()
		return startInit(wanted)
	}
	defer namespaces.Unlock()
	if namespaces.refusal != nil {
		return initproc.Init{}, namespaces.refusal
	}
	init, err := startInit(wanted)
	if namespaces.granted = err == nil; hostRefuses(err) {
		err = fmt.Errorf("%w (%w)", ErrNoNamespaces, err)
		namespaces.refusal = err
	}
	return init, err
}

func startInit(wanted uintptr) (initproc.Init, error) {
	init, err := initproc.Spawn(wanted)
	if err != nil {
		err = fmt.Errorf("cannot start the sandbox's init: %w", err)
	}
	return init, err
}

// hostRefuses tells a host's policy from a passing shortage, which must not cost a run its isolation.
func hostRefuses(err error) bool {
	errno, _ := errors.AsType[unix.Errno](err)
	return slices.Contains([]unix.Errno{unix.EPERM, unix.EACCES, unix.ENOSYS, unix.EINVAL, unix.ENOSPC, unix.EUSERS}, errno)
}
