//go:build linux && (amd64 || arm64)

package initproc

import (
	"syscall"
	"unsafe"
)

const (
	lastSignal    = 64
	defaultAction = 0 // SIG_DFL
	ignoreAction  = 1 // SIG_IGN
	setMask       = 2 // SIG_SETMASK
	signalSetSize = 8
	lastErrno     = 4095
)

// raw makes a system call without the runtime. As in the kernel, a failure is the negated error number.
//
//go:nosplit
//go:norace
func raw(trap, a, b, c uintptr) uintptr {
	return outcome(syscall.RawSyscall6(trap, a, b, c, 0, 0, 0))
}

//go:nosplit
func outcome(result, _ uintptr, errno syscall.Errno) uintptr {
	if errno != 0 {
		return -uintptr(errno)
	}
	return result
}

//go:nosplit
func failed(result uintptr) bool { return result != 0 && -result <= lastErrno }

// addressOf is for variables that do not move: those of the package, and not those on a stack.
//
//go:nosplit
func addressOf[T any](variable *T) uintptr { return uintptr(unsafe.Pointer(variable)) }

// cText is for a constant that ends in a NUL.
//
//go:nosplit
func cText(text string) uintptr { return uintptr(unsafe.Pointer(unsafe.StringData(text))) }

//go:nosplit
//go:norace
func quit(code uintptr) {
	for {
		raw(syscall.SYS_EXIT_GROUP, code, 0, 0)
	}
}

// setSignals replaces the runtime's handlers, which no signal from the program or a terminal should reach.
//
//go:nosplit
//go:norace
func setSignals(handler uintptr) {
	for signal := uintptr(1); signal <= lastSignal; signal++ {
		action := [4]uintptr{handler}
		if signal == uintptr(syscall.SIGCHLD) {
			action[0] = defaultAction // ignoring it would discard the children's status
		}
		_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, signal, uintptr(unsafe.Pointer(&action)), 0, signalSetSize, 0, 0)
	}
}

// maskSignals blocks these signals, a bit each, in the calling thread, and returns those that were blocked.
//
//go:nosplit
//go:norace
func maskSignals(blocked uint64) (before uint64) {
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGPROCMASK, setMask,
		uintptr(unsafe.Pointer(&blocked)), uintptr(unsafe.Pointer(&before)), signalSetSize, 0, 0)
	return before
}
