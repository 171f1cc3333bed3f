//go:build linux && (amd64 || arm64)

package seccomp

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Policy says what the other layers of the sandbox already hold, and what was granted.
type Policy struct {
	// OwnProcesses is set when the program has a PID namespace.
	OwnProcesses bool
	// UnixSockets is set when something else keeps the host's Unix sockets out of reach.
	UnixSockets         bool
	Network, Subprocess bool
	// Gateway is set when the broker makes the program's connections.
	Gateway bool
	// OwnTerminals is set when the only terminals that the program can hold are those that it makes.
	OwnTerminals bool
	// BrokeredSockets is set when the broker binds and connects Unix sockets that nothing else would confine.
	BrokeredSockets bool
	// Unserved is set when there is no broker.
	Unserved *Unserved
}

// Calls that reach only the program's own state, or files that the mounts and Landlock guard.
// Names that an architecture lacks have no effect on it.
const (
	fileCalls = `read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 close close_range lseek
		stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat getdents getdents64
		getcwd chdir fchdir ftruncate fsync fdatasync sync_file_range flock fadvise64 readahead dup dup2 dup3 pipe pipe2
		sendfile copy_file_range splice tee fgetxattr flistxattr syncfs`
	memoryCalls = `brk mmap munmap mremap mprotect msync madvise mincore membarrier mbind get_mempolicy
		mlock mlock2 mlockall munlock munlockall map_shadow_stack mseal`
	waitingCalls = `poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2
		eventfd eventfd2 timerfd_create timerfd_settime timerfd_gettime futex futex_waitv futex_wake futex_wait futex_requeue
		nanosleep clock_nanosleep pause sched_yield restart_syscall wait4 waitid`
	signalCalls = `rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigtimedwait rt_sigsuspend sigaltstack
		signalfd signalfd4 alarm getitimer setitimer`
	selfCalls = `fork vfork exit exit_group arch_prctl set_tid_address set_robust_list rseq uretprobe uprobe getpid getppid
		gettid getpgrp getuid geteuid getgid getegid getresuid getresgid getgroups getrlimit setrlimit getrusage times
		uname getcpu getrandom time gettimeofday clock_gettime clock_getres
		sched_get_priority_max sched_get_priority_min capget`
	// Without capabilities, these can only keep what the program has or give it up.
	identityCalls = `setuid setgid setreuid setregid setresuid setresgid setfsuid setfsgid setgroups capset`
	socketCalls   = `getsockname getpeername getsockopt setsockopt shutdown sendto recvfrom sendmsg recvmsg sendmmsg recvmmsg
		listen accept accept4`
	// processCalls take a process id first. The rlimits keep a program from raising its priority.
	processCalls = `kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo getpgid getsid sched_getaffinity sched_rr_get_interval
		sched_getparam sched_setparam sched_getscheduler sched_setscheduler sched_getattr sched_setattr`
)

// NamesProcess reports whether a call is harmless on the program's own processes, and takes the id of one first.
func NamesProcess(call string) bool { return slices.Contains(namingProcess, call) }

var namingProcess = strings.Fields(processCalls + " prlimit64")

// Calls that libraries try and do without. The filter cannot read the structs that clone3 and openat2 take,
// and a POSIX timer could wake a paused program with SIGCONT.
const (
	missingCalls = `clone3 openat2 timer_create inotify_init inotify_init1 set_mempolicy set_mempolicy_home_node move_pages
		migrate_pages vmsplice pkey_alloc kcmp cachestat statmount listmount name_to_handle_at
		getxattrat setxattrat listxattrat removexattrat file_getattr file_setattr`
	// optionalCalls are refused by name, but as a kernel without them would: their callers have another way then.
	optionalCalls = `memfd_create memfd_secret shmget semget msgget mq_open io_uring_setup io_setup userfaultfd
		add_key request_key keyctl landlock_create_ruleset seccomp`
)

// Refusal is the error for a call that is refused.
func Refusal(call string) unix.Errno {
	if slices.Contains(strings.Fields(optionalCalls), call) {
		return unix.ENOSYS
	}
	return unix.EPERM
}

const (
	namespaceFlags = unix.CLONE_NEWNS | unix.CLONE_NEWUSER | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
		unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
	socketTypeMask = 0xf
	onlyAsking     = 0xffffffff
	// Requests that x/sys/unix does not name. They are the same on both architectures.
	fionbio, fionclex, fioclex = 0x5421, 0x5450, 0x5451
)

type ruleSet map[string]Rule

func (r ruleSet) set(names string, otherwise Action, cases ...Case) {
	for name := range strings.FieldsSeq(names) {
		r[name] = Rule{cases, otherwise}
	}
}

// Filter compiles the policy. Whatever it does not list goes to the broker, and so does every call that opens a file,
// or changes a name or a file's properties.
func (p Policy) Filter(arch Arch) []unix.SockFilter {
	rules := p.rules()
	if p.Unserved != nil {
		p.Unserved.decide(rules, p, arch)
	} else {
		rules.watch()
	}
	return Compile(arch, rules, Ask)
}

func (p Policy) rules() ruleSet {
	rules := make(ruleSet, 256)
	for _, names := range []string{fileCalls, memoryCalls, waitingCalls, signalCalls, selfCalls, identityCalls, socketCalls} {
		rules.set(names, Allow)
	}
	rules.set(missingCalls, Fail(unix.ENOSYS))
	rules.set("fallocate", Fail(unix.EOPNOTSUPP)) // it would fill a disk between two polls; libc writes instead
	rules.set("sync", pretend)                    // it would wait for every disk of the host
	p.fileRules(rules)
	p.processRules(rules)
	p.socketRules(rules)
	if p.Gateway {
		p.gatewayRules(rules)
	}
	return rules
}

func (p Policy) fileRules(rules ruleSet) {
	for i, name := range []string{"open", "openat"} {
		// Neither a bare path nor a folder gives a file's content. But without a /proc of its own, only the broker
		// can give a program the folder of its descriptors.
		path, folder := When(Allow, HasAny(i+1, unix.O_PATH)), When(Allow, masked(i+1, unix.O_TMPFILE|unix.O_CREAT, unix.O_DIRECTORY))
		if p.OwnProcesses {
			rules.set(name, Ask, path, folder)
		} else {
			rules.set(name, Ask, path)
		}
	}
	if p.OwnProcesses { // and so its own mounts
		rules.set("getxattr lgetxattr listxattr llistxattr", Allow)
	}
	// An owner, a lease or O_ASYNC turns activity on a file into a signal, or a stall, for another process.
	rules.set("fcntl", Allow,
		When(Ask, Is(1, unix.F_SETOWN, unix.F_SETOWN_EX, unix.F_SETSIG, unix.F_SETLEASE, unix.F_NOTIFY)),
		When(Ask, Is(1, unix.F_SETFL), HasAny(2, unix.O_ASYNC)))
	takingOver := Ask
	if p.OwnTerminals {
		takingOver = Allow
	}
	rules.set("ioctl", Fail(unix.ENOTTY),
		When(Allow, Is(1, unix.TCGETS, unix.TCGETS2, fioclex, fionclex, fionbio, unix.TIOCINQ, unix.TIOCGWINSZ, unix.TIOCGPGRP,
			unix.TCSETS, unix.TCSETSW, unix.TCSETSF, unix.TCSETS2, unix.TCSETSW2, unix.TCSETSF2,
			unix.TIOCGPTN, unix.TIOCSPTLCK, unix.TIOCGPTPEER, unix.TIOCGSID, unix.TIOCSPGRP, unix.TIOCNOTTY, unix.TIOCOUTQ)),
		When(takingOver, Is(1, unix.TIOCSCTTY, unix.TIOCSWINSZ, unix.TCFLSH, unix.TCSBRK, unix.TCSBRKP, unix.TCXONC)),
		When(Ask, Is(1, unix.TIOCSTI, unix.TIOCLINUX, unix.TIOCSETD)),
		When(Fail(unix.EOPNOTSUPP), Is(1, unix.FICLONE, unix.FICLONERANGE, unix.FIDEDUPERANGE)))
}

func (p Policy) processRules(rules ruleSet) {
	rules.set("clone", Allow, When(Ask, HasAny(0, namespaceFlags)))
	rules.set("prlimit64", Ask, When(Allow, Is(0, 0)))
	rules.set("getpriority setpriority", Ask, When(Allow, Is(0, unix.PRIO_PROCESS), Is(1, 0)))
	rules.set("prctl", Fail(unix.EINVAL), When(Allow, Is(0, unix.PR_SET_NAME, unix.PR_GET_NAME, unix.PR_SET_VMA,
		unix.PR_GET_DUMPABLE, unix.PR_GET_NO_NEW_PRIVS, unix.PR_GET_SECCOMP, unix.PR_CAPBSET_READ, unix.PR_SVE_GET_VL,
		unix.PR_SME_GET_VL, unix.PR_SET_NO_NEW_PRIVS, unix.PR_SET_PDEATHSIG, unix.PR_GET_PDEATHSIG, unix.PR_GET_AUXV,
		unix.PR_SET_CHILD_SUBREAPER, unix.PR_GET_CHILD_SUBREAPER, unix.PR_SET_TIMERSLACK, unix.PR_GET_TIMERSLACK,
		unix.PR_SET_THP_DISABLE, unix.PR_GET_THP_DISABLE)))
	rules.set("personality", Ask, When(Allow, Is(0, onlyAsking)))
	if p.Subprocess {
		rules.set("execve execveat", Allow)
	}
	if p.OwnProcesses {
		rules.set(processCalls+" pidfd_open", Allow, When(Ask, Is(0, 1)))
		rules.set("setsid setpgid pidfd_send_signal", Allow)
		return
	}
	rules.set(processCalls, Ask, When(Allow, Is(0, 0)))
	rules.set("pidfd_open", Fail(unix.ENOSYS))
	rules.set("setsid setpgid getpgid getpgrp kill", Ask) // the broker imitates groups
}

func (p Policy) socketRules(rules ruleSet) {
	// libc asks the name service cache and the routing table over these, and manages without.
	sockets := []Case{When(Fail(unix.EACCES), Is(0, unix.AF_UNIX, unix.AF_NETLINK))}
	// Either end of a datagram pair can send to any path.
	pairs := []Case{When(Allow, Is(0, unix.AF_UNIX), masked(1, socketTypeMask, unix.SOCK_STREAM, unix.SOCK_SEQPACKET))}
	if p.UnixSockets {
		pairs = []Case{When(Allow, Is(0, unix.AF_UNIX))}
		sockets = append(pairs, sockets...)
	}
	if p.Network {
		sockets = append(sockets, When(Allow, Is(0, unix.AF_INET, unix.AF_INET6),
			masked(1, socketTypeMask, unix.SOCK_STREAM, unix.SOCK_DGRAM), Is(2, 0, unix.IPPROTO_TCP, unix.IPPROTO_UDP)))
	}
	if p.UnixSockets || p.Network {
		rules.set("connect", Allow)
	} else if p.BrokeredSockets {
		sockets = append([]Case{When(Allow, Is(0, unix.AF_UNIX), masked(1, socketTypeMask, unix.SOCK_STREAM))}, sockets...)
	} else {
		rules.set("bind", Fail(unix.EPERM))
	}
	rules.set("socket", Ask, sockets...)
	rules.set("socketpair", Ask, pairs...)
}
