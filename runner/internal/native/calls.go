//go:build linux && (amd64 || arm64)

package native

import (
	"cmp"
	"maps"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/native/broker"
	"github.com/gate/gate/runner/internal/native/initproc"
	"github.com/gate/gate/runner/internal/native/seccomp"
)

// filter is the seccomp program, as the kernel takes it.
func (j *Jail) filter() []byte {
	code := seccomp.Policy{
		OwnProcesses:    j.Isolated,
		UnixSockets:     j.AllowsUnixSockets(),
		Gateway:         j.usesGateway(),
		Network:         j.Network,
		Subprocess:      j.Subprocess,
		OwnTerminals:    j.Isolated && !j.holdsTerminal,
		Unserved:        j.unserved(),
		BrokeredSockets: j.socketFolder() != "",
	}.Filter(seccomp.Native())
	return unsafe.Slice((*byte)(unsafe.Pointer(&code[0])), len(code)*unix.SizeofSockFilter)
}

// startBroker is called while the launcher is still on its way to execve.
func (j *Jail) startBroker(listener int, program Program, interpreter os.FileInfo) (err error) {
	config := broker.Config{
		Root: j.Root, Prefix: j.root(), Served: j.served(), Scratch: j.scratch(), Workspace: program.Workspace, Gateway: j.Gateway, Owner: -1,
		Stepped: program.Stepped, GuardTruncate: j.Landlock > 0 && j.Landlock < landlockTruncate, Interpreter: interpreter,
		SharedMemory: j.sharedMemory(), Sockets: j.socketFolder(), CPUs: j.machine.cpuSet(),
	}
	used := func() int64 { return min(program.MemoryInUse(), j.machine.memory) }
	accounts := j.accounts()
	maps.DeleteFunc(accounts, func(name, _ string) bool { return j.Isolated || !j.Confined() || j.shadows(entry{Path: name}) })
	config.Memory = func() (int64, int64) { return j.machine.memory, used() }
	config.Generate = func(name string) []byte {
		if text := cmp.Or(j.machine.file(name, used), accounts[name]); text != "" {
			return []byte(text)
		}
		return program.Generate(name)
	}
	if j.Copied {
		config.Workspace = nil
	}
	if j.SwitchesUser() {
		config.Owner = initproc.Nobody
	}
	j.broker, err = broker.Start(listener, config)
	return err
}

// Broker answers the program's filtered system calls once it is launched.
func (j *Jail) Broker() *broker.Broker { return j.broker }
