//go:build linux && (amd64 || arm64)

package seccomp

import (
	"encoding/binary"
	"slices"
	"testing"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

var architectures = map[string]Arch{"amd64": AMD64(), "arm64": ARM64()}

// machine runs a filter on a BPF interpreter, so that either architecture's can be tested anywhere.
func machine(t *testing.T, filter []unix.SockFilter) func(audit uint32, number int, args ...uint32) Action {
	instructions := make([]bpf.Instruction, len(filter))
	for i, raw := range filter {
		instructions[i] = bpf.RawInstruction{Op: raw.Code, Jt: raw.Jt, Jf: raw.Jf, K: raw.K}.Disassemble()
	}
	vm, err := bpf.NewVM(instructions)
	if err != nil {
		t.Fatal(err)
	}
	return func(audit uint32, number int, args ...uint32) Action {
		data := make([]byte, 64) // the interpreter loads words in network order
		binary.BigEndian.PutUint32(data[numberOffset:], uint32(number))
		binary.BigEndian.PutUint32(data[archOffset:], audit)
		for i, arg := range args {
			binary.BigEndian.PutUint32(data[argsOffset+8*i:], arg)
		}
		action, err := vm.Run(data)
		if err != nil {
			t.Fatal(err)
		}
		return Action(action)
	}
}

func TestFiltersDecideAlikeOnBothArchitectures(t *testing.T) {
	isolated, shared := Policy{OwnProcesses: true, UnixSockets: true}, Policy{}
	granted := Policy{Network: true, Subprocess: true}
	cases := []struct {
		policy Policy
		call   string
		args   []uint32
		want   Action
	}{
		{isolated, "read", nil, Allow},
		{isolated, "newfstatat", nil, Allow},
		{isolated, "ptrace", nil, Ask},
		{isolated, "mount", nil, Ask},
		{isolated, "io_uring_setup", nil, Ask},
		{isolated, "clone3", nil, Fail(unix.ENOSYS)},
		{isolated, "clone", []uint32{uint32(unix.SIGCHLD)}, Allow},
		{isolated, "clone", []uint32{unix.CLONE_NEWUSER}, Ask},
		{isolated, "openat", []uint32{0, 0, unix.O_RDONLY}, Ask},
		{isolated, "openat", []uint32{0, 0, unix.O_DIRECTORY}, Allow},
		{isolated, "openat", []uint32{0, 0, unix.O_PATH}, Allow},
		{isolated, "openat", []uint32{0, 0, unix.O_TMPFILE | unix.O_RDWR}, Ask},
		{isolated, "openat", []uint32{0, 0, unix.O_DIRECTORY | unix.O_CREAT}, Ask},
		{isolated, "unlinkat", nil, Ask},
		{isolated, "mknodat", []uint32{0, 0, unix.S_IFCHR}, Ask},
		{isolated, "getxattr", nil, Allow},
		{shared, "getxattr", nil, Ask},
		{isolated, "write", []uint32{FirstWatched - 1}, Allow},
		{isolated, "write", []uint32{FirstWatched}, Ask},
		{isolated, "pwrite64", []uint32{FirstWatched + WatchedCount - 1}, Ask},
		{isolated, "write", []uint32{FirstWatched + WatchedCount}, Allow},
		{isolated, "mmap", []uint32{0, 0, 0, unix.MAP_SHARED, FirstWatched}, Ask},
		{isolated, "mmap", []uint32{0, 0, 0, unix.MAP_PRIVATE, FirstWatched}, Allow},
		{isolated, "fcntl", []uint32{FirstWatched, unix.F_DUPFD_CLOEXEC}, Ask},
		{isolated, "fcntl", []uint32{FirstWatched, unix.F_SETLK}, Allow},
		{isolated, "ioctl", []uint32{0, unix.TCGETS}, Allow},
		{isolated, "ioctl", []uint32{0, unix.TIOCSTI}, Ask},
		{isolated, "ioctl", []uint32{0, unix.FS_IOC_SETFLAGS}, Fail(unix.ENOTTY)},
		{isolated, "fcntl", []uint32{0, unix.F_SETFL, unix.O_NONBLOCK}, Allow},
		{isolated, "fcntl", []uint32{0, unix.F_SETFL, unix.O_ASYNC}, Ask},
		{isolated, "kill", []uint32{7}, Allow},
		{isolated, "kill", []uint32{1}, Ask},
		{shared, "kill", []uint32{7}, Ask},
		{shared, "setsid", nil, Ask},
		{Policy{Unserved: &Unserved{}}, "setsid", nil, pretend},
		{Policy{Unserved: &Unserved{}}, "ptrace", nil, Fail(unix.EPERM)},
		{Policy{Unserved: &Unserved{}}, "openat", []uint32{0, 0, unix.O_RDONLY}, Allow},
		{isolated, "socket", []uint32{unix.AF_UNIX}, Allow},
		{shared, "socket", []uint32{unix.AF_UNIX}, Fail(unix.EACCES)},
		{isolated, "socket", []uint32{unix.AF_INET, unix.SOCK_STREAM}, Ask},
		{granted, "socket", []uint32{unix.AF_INET6, unix.SOCK_DGRAM | unix.SOCK_CLOEXEC}, Allow},
		{granted, "socket", []uint32{unix.AF_INET, unix.SOCK_RAW}, Ask},
		{granted, "socket", []uint32{unix.AF_INET, unix.SOCK_STREAM, unix.IPPROTO_SCTP}, Ask},
		{granted, "socket", []uint32{unix.AF_VSOCK, unix.SOCK_STREAM}, Ask},
		{shared, "socketpair", []uint32{unix.AF_UNIX, unix.SOCK_STREAM | unix.SOCK_CLOEXEC}, Allow},
		{shared, "socketpair", []uint32{unix.AF_UNIX, unix.SOCK_DGRAM}, Ask},
		{isolated, "execve", nil, Ask},
		{granted, "execve", nil, Allow},
	}
	for name, arch := range architectures {
		for _, c := range cases {
			number := slices.Index(arch.names, c.call)
			if got := machine(t, c.policy.Filter(arch))(arch.audit, number, c.args...); number < 0 || got != c.want {
				t.Errorf("%s: %s%v under %+v gives %#x, want %#x", name, c.call, c.args, c.policy, got, c.want)
			}
		}
	}
}

func TestEveryNumberReachesItsOwnRule(t *testing.T) {
	for name, arch := range architectures {
		rules := map[string]Rule{}
		for number, call := range arch.names {
			rules[call] = Rule{Otherwise: Fail(unix.Errno(number))} // all different, which needs the long jumps
		}
		decide := machine(t, Compile(arch, rules, Ask))
		for number, call := range arch.names {
			if got := decide(arch.audit, number); got != rules[call].Otherwise {
				t.Errorf("%s: %s gives %#x", name, call, got)
			}
		}
		if decide(arch.audit, len(arch.names)) != Fail(unix.ENOSYS) || decide(arch.audit, x32Bit) != kill || decide(unix.AUDIT_ARCH_I386, 0) != kill {
			t.Errorf("%s: a newer call or a foreign ABI gets through", name)
		}
	}
}

func TestEveryRuleNamesARealCall(t *testing.T) {
	for call := range (Policy{OwnProcesses: true, Network: true, Subprocess: true}).rules() {
		if !slices.Contains(AMD64().names, call) && !slices.Contains(ARM64().names, call) {
			t.Errorf("%s is not a system call", call)
		}
	}
}
