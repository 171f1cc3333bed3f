//go:build linux && (amd64 || arm64)

package jail

import (
	"fmt"
	"math/rand/v2"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/broker"
	"github.com/gate/gate/runner/internal/initproc"
	"github.com/gate/gate/runner/internal/seccomp"
)

// Program is what a sandbox runs.
type Program struct {
	Argv, Env []string
	Dir       string
	// Files become descriptors 0, 1, 2 and so on.
	Files []int
	// Executables are the files that may be executed without a grant: the interpreter and its dynamic loader.
	Executables []string
	Rlimits     []Rlimit
}

// Rlimit is one resource limit.
type Rlimit struct {
	Resource   int
	Soft, Hard uint64
}

// Security bits: being root gives no capability, and changing user takes none away. Both are locked.
const secureBits = 0b1111

// Launch starts the program, and returns once it has been executed.
func (j *Jail) Launch(program Program) error {
	interpreter, err := os.Stat(program.Argv[0])
	if err != nil {
		return fmt.Errorf("cannot start the interpreter: %w", err)
	}
	s := script{initproc.NewScript()}
	s.arrangeFiles(len(program.Files))
	s.Call("start a session", unix.SYS_SETSID)
	config := broker.Config{Writable: j.writable(), Interpreter: interpreter}
	if j.Isolated {
		config.Root = newRoot
		s.Call("enter the sandbox's root", unix.SYS_CHROOT, s.Text(newRoot))
	}
	s.chdir(program.Dir)
	s.pin(j.Cores)
	s.prctl(0, "forbid new privileges", unix.PR_SET_NO_NEW_PRIVS, 1)
	j.confineFiles(s, program)
	j.dropPrivileges(s)
	s.prctl(0, "tie the program to init", unix.PR_SET_PDEATHSIG, int(unix.SIGKILL))
	j.filterCalls(s)
	for _, limit := range program.Rlimits {
		s.setLimit(0, limit)
	}
	s.Call("start "+program.Argv[0], unix.SYS_EXECVE, s.Text(program.Argv[0]), s.Texts(program.Argv), s.Texts(program.Env))

	j.conn.ask(initproc.Launch, s.Script, program.Files...)
	j.program, err = j.conn.await(s.Script, func(listener int) {
		j.broker = broker.Start(listener, config)
	})
	if err == nil && j.broker == nil {
		return errEnded
	}
	return err
}

// arrangeFiles numbers the received descriptors from zero, by way of numbers that are clear of the targets.
func (s script) arrangeFiles(count int) {
	const purpose = "arrange the program's descriptors"
	moved := make([]arg, count)
	for i := range moved {
		moved[i] = s.Call(purpose, unix.SYS_FCNTL, initproc.File(i), number(unix.F_DUPFD_CLOEXEC), number(initproc.MaxFiles))
	}
	for i, file := range moved {
		s.Call(purpose, unix.SYS_DUP3, file, number(i))
	}
}

// pin keeps the program to some of the caller's processors. They are drawn at random to spread concurrent runs.
func (s script) pin(cores int) {
	var allowed, chosen unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) != nil || allowed.Count() <= cores {
		return
	}
	var ids []int
	for id := 0; len(ids) < allowed.Count(); id++ {
		if allowed.IsSet(id) {
			ids = append(ids, id)
		}
	}
	for _, i := range rand.Perm(len(ids))[:cores] {
		chosen.Set(ids[i])
	}
	s.Call("choose processors", unix.SYS_SCHED_SETAFFINITY, arg{}, number(unsafe.Sizeof(chosen)), initproc.Value(s.Script, chosen))
}

func (s script) prctl(ignored unix.Errno, purpose string, option int, values ...int) {
	args := []arg{number(option)}
	for _, value := range values {
		args = append(args, number(value))
	}
	s.Try(ignored, purpose, unix.SYS_PRCTL, args...)
}

func (j *Jail) user() (uid, gid int) {
	if j.SwitchesUser() {
		return initproc.Nobody, initproc.Nobody
	}
	return os.Geteuid(), os.Getegid()
}

// KeepsOverride reports whether the program has CAP_DAC_OVERRIDE, which keeps root's workspace and interpreter
// usable whoever owns them. It never has it where nothing confines its files.
func (j *Jail) KeepsOverride() bool {
	if j.Isolated {
		return j.SwitchesUser()
	}
	var held [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &held[0])
	return err == nil && j.Landlock > 0 && os.Geteuid() == 0 && held[0].Permitted&(1<<unix.CAP_DAC_OVERRIDE) != 0
}

// dropPrivileges empties the capability sets. The bounding set and the security bits need a capability to
// change, and matter little without one: with no new privileges, execve cannot add to an empty set.
func (j *Jail) dropPrivileges(s script) {
	const purpose = "drop privileges"
	var kept uint32
	if j.KeepsOverride() {
		kept = 1 << unix.CAP_DAC_OVERRIDE
	}
	for capability := range unix.CAP_LAST_CAP + 1 {
		if uint64(kept)>>capability&1 == 0 {
			s.prctl(initproc.AnyError, purpose, unix.PR_CAPBSET_DROP, capability)
		}
	}
	s.prctl(unix.EPERM, purpose, unix.PR_SET_SECUREBITS, secureBits)
	if j.SwitchesUser() {
		nobody := number(initproc.Nobody)
		s.Call(purpose, unix.SYS_SETGROUPS)
		s.Call(purpose, unix.SYS_SETRESGID, nobody, nobody, nobody)
		s.Call(purpose, unix.SYS_SETRESUID, nobody, nobody, nobody)
	}
	s.Call(purpose, unix.SYS_CAPSET, initproc.Value(s.Script, unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}),
		initproc.Value(s.Script, [2]unix.CapUserData{{Effective: kept, Permitted: kept, Inheritable: kept}}))
	if kept != 0 {
		s.prctl(0, purpose, unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_RAISE, unix.CAP_DAC_OVERRIDE)
	}
}

func (j *Jail) syscallPolicy() seccomp.Policy {
	return seccomp.Policy{
		OwnProcesses:  j.Isolated,
		UnixSockets:   j.AllowsUnixSockets(),
		GuardTruncate: !j.Isolated && j.Landlock > 0 && j.Landlock < landlockTruncate,
		Network:       j.Network,
		Subprocess:    j.Subprocess,
	}
}

func (j *Jail) filterCalls(s script) {
	code := s.Bytes(unsafe.Slice((*byte)(unsafe.Pointer(&j.filter[0])), len(j.filter)*unix.SizeofSockFilter))
	header := s.Words(number(len(j.filter)), code)
	// Without SPEC_ALLOW, kernels before 5.16 turn on speculation barriers that slow computing down.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	s.Send(number(initproc.ChildSocket), func() {
		s.Call("install the seccomp filter", unix.SYS_SECCOMP, number(unix.SECCOMP_SET_MODE_FILTER), number(flags), header)
	})
}

// setLimit sets a limit, or the caller's own hard limit if that is lower.
func (s script) setLimit(pid int, limit Rlimit) {
	var own unix.Rlimit
	if unix.Getrlimit(limit.Resource, &own) == nil {
		limit.Soft, limit.Hard = min(limit.Soft, own.Max), min(limit.Hard, own.Max)
	}
	ignored := unix.Errno(0)
	if pid != 0 {
		ignored = initproc.AnyError // the program may have ended, or lowered the limit further itself
	}
	s.Try(ignored, "set a resource limit", unix.SYS_PRLIMIT64, number(pid), number(limit.Resource),
		s.Words(number(limit.Soft), number(limit.Hard)))
}
