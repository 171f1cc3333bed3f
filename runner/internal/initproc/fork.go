//go:build linux && (amd64 || arm64)

package initproc

import (
	"syscall"
	"unsafe"
)

const (
	// atBirth are the namespaces that only clone can give. Init makes the others while the supervisor goes on.
	atBirth = syscall.CLONE_NEWUSER | syscall.CLONE_NEWPID

	sysCloseRange      = 436
	setName            = 15         // PR_SET_NAME
	capabilityVersion3 = 0x20080522 // _LINUX_CAPABILITY_VERSION_3
)

// forkPlan is what the child of forkInit needs, prepared while there is a runtime.
var forkPlan struct {
	socket uintptr
	// secrets are the supervisor's arguments and environment, which init has no business holding.
	secrets []string
	// These are the arguments of capset and signalfd.
	header       [2]uint32
	capabilities [2]struct{ effective, permitted, inheritable uint32 }
	childEnded   uint64
}

// forkInit starts an offline init that is a copy of this process, and so is cheap only while that is small.
func forkInit(socket int, users userMaps) (pid int, err error) {
	// The last fields of stat are where the arguments begin and end, the same for the environment, and an exit code.
	stat := numbersIn("/proc/self/stat")
	if len(stat) < 5 {
		return 0, syscall.ENOENT
	}
	first, last := stat[len(stat)-5], stat[len(stat)-2]
	forkPlan.secrets = append(syscall.Environ(), unsafe.String((*byte)(pointerTo(uintptr(first))), last-first))
	forkPlan.socket, forkPlan.childEnded = uintptr(socket), 1<<(syscall.SIGCHLD-1)
	if !users.all {
		forkPlan.header[0] = capabilityVersion3
		for _, capability := range neededCapabilities() {
			forkPlan.capabilities[0].effective |= 1 << capability
			forkPlan.capabilities[0].permitted |= 1 << capability
		}
	}
	child := self.serve()
	if failed(child) {
		return 0, syscall.Errno(-child)
	}
	// Init does nothing as any user before it gets a request.
	if err := users.write(int(child)); err != nil {
		_ = syscall.Kill(int(child), syscall.SIGKILL)
		_, _ = syscall.Wait4(int(child), nil, 0, nil)
		return 0, err
	}
	return int(child), nil
}

// fork leaves every signal blocked in the child, so that the runtime's handlers never run there.
//
//go:nosplit
//go:norace
func fork() uintptr {
	blocked := maskSignals(^uint64(0))
	pid := raw(syscall.SYS_CLONE, atBirth|uintptr(syscall.SIGCHLD), 0, 0)
	if pid != 0 {
		maskSignals(blocked)
	}
	return pid
}

// leaveSupervisor gives up what execve would have, and returns a descriptor that tells when a child has ended.
//
//go:nosplit
//go:norace
//go:nocheckptr
func leaveSupervisor() int32 {
	for _, secret := range forkPlan.secrets {
		clear(unsafe.Slice(unsafe.StringData(secret), len(secret)))
	}
	raw(syscall.SYS_PRCTL, setName, cText(name+"\x00"), 0)
	must(raw(syscall.SYS_SETSID, 0, 0, 0))
	must(raw(syscall.SYS_CHDIR, cText("/\x00"), 0, 0))
	if forkPlan.socket != Socket {
		must(raw(syscall.SYS_DUP3, forkPlan.socket, Socket, syscall.O_CLOEXEC))
	}
	must(raw(sysCloseRange, 0, Socket-1, 0))
	must(raw(sysCloseRange, Socket+1, ^uintptr(0)>>32, 0))
	must(raw(syscall.SYS_UNSHARE, Offline&^atBirth, 0, 0))
	if forkPlan.header[0] != 0 {
		must(raw(syscall.SYS_CAPSET, addressOf(&forkPlan.header), addressOf(&forkPlan.capabilities), 0))
	}
	children := outcome(syscall.RawSyscall6(syscall.SYS_SIGNALFD4, ^uintptr(0), addressOf(&forkPlan.childEnded), signalSetSize,
		syscall.O_CLOEXEC|syscall.O_NONBLOCK, 0, 0))
	must(children)
	return int32(children)
}

//go:nosplit
//go:norace
func must(result uintptr) {
	if failed(result) {
		quit(1)
	}
}
