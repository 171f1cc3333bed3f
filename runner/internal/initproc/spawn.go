//go:build linux && (amd64 || arm64)

package initproc

import "syscall"

// Nobody is the user and group that root's programs run as, since RLIMIT_NPROC does not bind root.
const Nobody = 65534

// The namespaces of a sandbox with the host's network, and without.
const (
	Online  = syscall.CLONE_NEWUSER | syscall.CLONE_NEWPID | syscall.CLONE_NEWNS | syscall.CLONE_NEWIPC | syscall.CLONE_NEWUTS
	Offline = Online | syscall.CLONE_NEWNET
)

// Init is a started init process.
type Init struct {
	PID int
	// Socket is the supervisor's end.
	Socket int
	// AllUsers reports that every user of the host is mapped into init's namespace, and not just the caller.
	AllUsers bool
}

type attempt struct {
	init Init
	err  error
}

// spares holds the result of [Prestart].
var spares = make(chan attempt, 1)

// Prestart starts an offline init for the next [Spawn] to take. It waits for the exec: until then the
// child shares this process's pages, and a caller that ran on would pay for copying each one it wrote.
func Prestart() {
	if len(spares) == 0 {
		init, err := spawn(Offline)
		spares <- attempt{init, err}
	}
}

// Spawn starts an init in new namespaces, which are [Offline], [Online] or none.
func Spawn(namespaces uintptr) (Init, error) {
	select {
	case spare := <-spares:
		if namespaces == Offline {
			return spare.init, spare.err
		}
		if spare.err == nil {
			_ = syscall.Close(spare.init.Socket)
			go syscall.Wait4(spare.init.PID, nil, 0, nil) //nolint:errcheck // only to reap it
		}
	default:
	}
	return spawn(namespaces)
}

func spawn(namespaces uintptr) (Init, error) {
	sockets, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return Init{}, err
	}
	defer syscall.Close(sockets[1])
	started := Init{Socket: sockets[0]}
	attributes := &syscall.SysProcAttr{Setsid: true, Cloneflags: namespaces}
	if namespaces != 0 {
		started.AllUsers = mapUsers(attributes)
	}
	const closed = ^uintptr(0) // the runtime opens /dev/null in their place
	started.PID, err = syscall.ForkExec("/proc/self/exe", []string{"sandbox-init"}, &syscall.ProcAttr{
		Dir: "/",
		// Two goroutines wait in system calls, and neither should have to wait for the other's processor.
		Env:   []string{marker + "=1", "GOMAXPROCS=2", "GOGC=off"},
		Files: []uintptr{closed, closed, closed, uintptr(sockets[1])},
		Sys:   attributes,
	})
	if err != nil {
		_ = syscall.Close(sockets[0])
	}
	return started, err
}

func mapUsers(attributes *syscall.SysProcAttr) (allUsers bool) {
	uid, gid := syscall.Geteuid(), syscall.Getegid()
	if uid == 0 {
		users, groups := identityMap("/proc/self/uid_map"), identityMap("/proc/self/gid_map")
		if users != nil && groups != nil {
			attributes.UidMappings, attributes.GidMappings, attributes.GidMappingsEnableSetgroups = users, groups, true
			return true
		}
	}
	attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
	attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
	// CHOWN, DAC_OVERRIDE, DAC_READ_SEARCH, FOWNER, SETPCAP, SYS_CHROOT and SYS_ADMIN, which execve would otherwise drop.
	attributes.AmbientCaps = []uintptr{0, 1, 2, 3, 8, 18, 21}
	return false
}

// identityMap maps every id that exists here to itself. It is nil if Nobody is not among them.
func identityMap(path string) []syscall.SysProcIDMap {
	file, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(file)
	text := make([]byte, 4<<10)
	n, _ := syscall.Read(file, text)
	var numbers []int
	inNumber := false
	for _, c := range text[:max(n, 0)] {
		digit := '0' <= c && c <= '9'
		if digit && !inNumber {
			numbers = append(numbers, 0)
		}
		if inNumber = digit; digit {
			numbers[len(numbers)-1] = numbers[len(numbers)-1]*10 + int(c-'0')
		}
	}
	var ranges []syscall.SysProcIDMap
	hasNobody := false
	for ; len(numbers) >= 3; numbers = numbers[3:] {
		first, size := numbers[0], numbers[2]
		ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		hasNobody = hasNobody || first <= Nobody && Nobody < first+size
	}
	if !hasNobody {
		return nil
	}
	return ranges
}
