//go:build linux && (amd64 || arm64)

package initproc

import "syscall"

// Nobody is the user and group that root's programs run as, since RLIMIT_NPROC does not bind root.
const Nobody = 65534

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

// spares holds the pending result of [Prestart].
var spares = make(chan chan attempt, 1)

// Prestart starts an isolated init in the background, for the next [Spawn] to take.
func Prestart() {
	pending := make(chan attempt, 1)
	select {
	case spares <- pending:
		go func() {
			init, err := spawn(true)
			pending <- attempt{init, err}
		}()
	default:
	}
}

// Spawn starts an init, in new user, PID, mount, IPC and UTS namespaces if isolated is set.
func Spawn(isolated bool) (Init, error) {
	if !isolated {
		return spawn(false)
	}
	select {
	case pending := <-spares:
		spare := <-pending
		return spare.init, spare.err
	default:
		return spawn(true)
	}
}

func spawn(isolated bool) (Init, error) {
	sockets, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return Init{}, err
	}
	defer syscall.Close(sockets[1]) //nolint:errcheck // nothing was written
	started := Init{Socket: sockets[0]}
	attributes := &syscall.SysProcAttr{Setsid: true}
	if isolated {
		started.AllUsers = isolate(attributes)
	}
	const closed = ^uintptr(0) // the runtime opens /dev/null in their place
	started.PID, err = syscall.ForkExec("/proc/self/exe", []string{"sandbox-init"}, &syscall.ProcAttr{
		Dir:   "/",
		Env:   []string{marker + "=1", "GOMAXPROCS=1", "GOGC=off"},
		Files: []uintptr{closed, closed, closed, uintptr(sockets[1])},
		Sys:   attributes,
	})
	if err != nil {
		_ = syscall.Close(sockets[0])
	}
	return started, err
}

func isolate(attributes *syscall.SysProcAttr) (allUsers bool) {
	attributes.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWPID | syscall.CLONE_NEWNS |
		syscall.CLONE_NEWIPC | syscall.CLONE_NEWUTS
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
	defer syscall.Close(file) //nolint:errcheck // read-only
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
