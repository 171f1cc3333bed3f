//go:build linux && (amd64 || arm64)

package native

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/broker"
	"github.com/gate/gate/runner/internal/native/seccomp"
)

// filter is the seccomp program, as the kernel takes it.
func (j *Jail) filter() []byte {
	code := seccomp.Policy{
		OwnProcesses:  j.Isolated,
		UnixSockets:   j.AllowsUnixSockets(),
		GuardTruncate: !j.Isolated && j.Landlock > 0 && j.Landlock < landlockTruncate,
		Network:       j.Network,
		Subprocess:    j.Subprocess,
	}.Filter(seccomp.Native())
	return unsafe.Slice((*byte)(unsafe.Pointer(&code[0])), len(code)*unix.SizeofSockFilter)
}

// startBroker is called while the launcher is still on its way to execve.
func (j *Jail) startBroker(listener int, interpreter os.FileInfo) {
	j.broker = broker.Start(listener, broker.Config{Root: j.root(), Writable: j.writable(), Interpreter: interpreter})
}

// Broker answers the program's filtered system calls once it is launched.
func (j *Jail) Broker() *broker.Broker { return j.broker }
