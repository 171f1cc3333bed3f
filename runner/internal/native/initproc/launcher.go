//go:build linux && (amd64 || arm64)

package initproc

import (
	"cmp"
	_ "embed"
	"errors"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Security bits: being root gives no capability, and changing user takes none away. Both are locked.
const secureBits = 0b1111

// FilterFlags are those of the seccomp filter. Without SPEC_ALLOW, kernels before 5.16 turn on speculation barriers that
// slow computing down. With the last, from Linux 5.19, a call that the broker has taken up is not interrupted and made twice.
const FilterFlags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV

// PythonLauncher does this file's work in a fork of a running interpreter. A change here needs its twin there.
//
//go:embed launcher.py
var PythonLauncher []byte

// runLauncher returns only if the interpreter could not be executed.
//
// Most of what it sets belongs to one thread. Go initialises packages on the main thread alone, and execve ends the others.
func runLauncher(socket int) {
	unix.CloseOnExec(socket)
	conn := newConn(socket)
	var p Program
	if conn.Send(Reply{}) != nil || conn.Receive(&p) != nil {
		return
	}
	err := inTurn(p.enter, p.pin, forbidNewPrivileges, p.Landlock.apply, p.dropPrivileges, tieToInit, resetSignals,
		func() error { return p.installFilter(conn) }, p.execute)
	_ = conn.Send(Reply{Failure: failure(OtherPhase, err)})
}

func (p *Program) enter() error {
	if p.Root != "" {
		if err := unix.Chroot(p.Root); err != nil {
			return cannot("enter the sandbox's root", err)
		}
	}
	return cannot("enter "+p.Dir, unix.Chdir(p.Dir))
}

func (p *Program) pin() error {
	if len(p.CPUs) == 0 {
		return nil
	}
	var set unix.CPUSet
	for _, id := range p.CPUs {
		set.Set(id)
	}
	return cannot("choose processors", unix.SchedSetaffinity(0, &set))
}

func forbidNewPrivileges() error {
	return cannot("forbid new privileges", unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
}

// tieToInit must follow the change of user, which would undo it.
func tieToInit() error {
	return cannot("tie the program to init", unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0))
}

// result turns what a raw system call returns into a descriptor and an error.
func result(value, _ uintptr, errno syscall.Errno) (int, error) {
	if errno != 0 {
		return -1, errno
	}
	return int(value), nil
}

func (r Ruleset) apply() error {
	if r.Handled == 0 {
		return nil
	}
	attributes := unix.LandlockRulesetAttr{Handled_access_fs: r.Handled, Scoped: r.Scoped}
	ruleset, err := result(unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes), 0))
	if err != nil {
		return cannot("create a Landlock ruleset", err)
	}
	defer unix.Close(ruleset)
	for _, grant := range r.Grants {
		// A pipe takes no rule, and needs none.
		if err := except(unix.EBADFD, grant.addTo(ruleset)); err != nil {
			return cannot("grant access to "+grant.Path, err)
		}
	}
	_, err = result(unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(ruleset), 0, 0))
	return cannot("apply Landlock", err)
}

func (g Grant) addTo(ruleset int) error {
	file, err := unix.Open(g.Path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(file)
	rule := unix.LandlockPathBeneathAttr{Allowed_access: g.Access, Parent_fd: int32(file)}
	_, err = result(unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(ruleset), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0))
	return err
}

// dropPrivileges empties the capability sets. The bounding set and the security bits need a capability to
// change, and matter little without one: with no new privileges, execve cannot add to an empty set.
func (p *Program) dropPrivileges() error {
	var kept uint32
	if p.KeepOverride {
		kept = 1 << unix.CAP_DAC_OVERRIDE
	}
	for capability := range uintptr(unix.CAP_LAST_CAP + 1) {
		if uint64(kept)>>capability&1 == 0 {
			_ = unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
		}
	}
	err := exceptInGVisor(unix.EINVAL, except(unix.EPERM, unix.Prctl(unix.PR_SET_SECUREBITS, secureBits, 0, 0, 0)))
	if err == nil && p.AsNobody {
		err = becomeNobody()
	}
	if err == nil {
		sets := [2]unix.CapUserData{{Effective: kept, Permitted: kept, Inheritable: kept}}
		err = unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	}
	if err == nil && p.KeepOverride {
		err = unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_RAISE, unix.CAP_DAC_OVERRIDE, 0, 0)
	}
	return cannot("drop privileges", err)
}

// becomeNobody changes this thread alone, where the library's functions would change them all.
func becomeNobody() error {
	_, groups := result(unix.Syscall(unix.SYS_SETGROUPS, 0, 0, 0))
	_, group := result(unix.Syscall(unix.SYS_SETRESGID, Nobody, Nobody, Nobody))
	_, user := result(unix.Syscall(unix.SYS_SETRESUID, Nobody, Nobody, Nobody))
	return cmp.Or(groups, group, user)
}

// resetSignals undoes what the supervisor's own parent ignored or blocked, which execve would pass on.
func resetSignals() error {
	const setSize = 8
	var defaultAction [4]uintptr // struct sigaction
	for number := uintptr(1); number <= lastSignal; number++ {
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, number, uintptr(unsafe.Pointer(&defaultAction)), 0, setSize, 0, 0)
	}
	return cannot("unblock signals", unix.PthreadSigmask(unix.SIG_SETMASK, &unix.Sigset_t{}, nil))
}

// installFilter sends the listener at once, so the broker is there for execve and for the dynamic loader.
func (p *Program) installFilter(conn *Conn) error {
	if p.Filter == nil {
		return nil
	}
	filter := unix.SockFprog{Len: uint16(len(p.Filter) / unix.SizeofSockFilter), Filter: (*unix.SockFilter)(unsafe.Pointer(&p.Filter[0]))}
	install := func(flags uintptr) (int, error) {
		return result(unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&filter))))
	}
	if !p.Listens {
		_, err := install(unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW)
		if errors.Is(err, unix.EINVAL) {
			_, err = install(0)
		}
		if err != nil {
			return cannot("install the seccomp filter", err)
		}
		return conn.Send(Reply{})
	}
	listener, err := install(FilterFlags)
	if errors.Is(err, unix.EINVAL) {
		listener, err = install(FilterFlags &^ unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	}
	if err != nil {
		return failure(Listening, cannot("install the seccomp filter", err))
	}
	defer unix.Close(listener)
	return conn.Send(Reply{Files: 1}, listener)
}

// execute is syscall.Exec, but with the rlimits set after its last allocation.
func (p *Program) execute() error {
	argv, badArgument := syscall.SlicePtrFromStrings(p.Argv)
	env, badVariable := syscall.SlicePtrFromStrings(p.Env)
	if err := cmp.Or(badArgument, badVariable); err != nil {
		return cannot("start "+p.Argv[0], err)
	}
	for _, limit := range p.Rlimits {
		if err := setLimit(0, limit); err != nil {
			return cannot("set a resource limit", err)
		}
	}
	_, err := result(unix.Syscall(unix.SYS_EXECVE,
		uintptr(unsafe.Pointer(argv[0])), uintptr(unsafe.Pointer(&argv[0])), uintptr(unsafe.Pointer(&env[0]))))
	return cannot("start "+p.Argv[0], err)
}

// setLimit sets a limit, or the caller's own hard limit if that is lower.
func setLimit(pid int, limit Rlimit) error {
	var own unix.Rlimit
	if err := unix.Getrlimit(limit.Resource, &own); err != nil {
		return err
	}
	err := unix.Prlimit(pid, limit.Resource, &unix.Rlimit{Cur: min(limit.Soft, own.Max), Max: min(limit.Hard, own.Max)}, nil)
	if limit.Resource == unix.RLIMIT_NICE || limit.Resource == unix.RLIMIT_RTPRIO || limit.Resource == unix.RLIMIT_NPROC {
		return exceptInGVisor(unix.EPERM, err) // it has no priorities, and processes are polled
	}
	return err
}
