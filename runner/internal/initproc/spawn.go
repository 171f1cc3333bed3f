//go:build linux && (amd64 || arm64)

package initproc

import "syscall"

// Nobody is the user and group that root's programs run as, since RLIMIT_NPROC does not bind root.
const Nobody = 65534

// name is what ps calls init.
const name = "sandbox-init"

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

// spares holds the result of [Prestart].
var spares = make(chan Init, 1)

// Prestart starts an offline init for [TakeSpare] to give. Call it while the program is small.
// If it fails, [Spawn] finds out why.
func Prestart() {
	if len(spares) == 0 {
		if init, err := spawn(Offline, true); err == nil {
			spares <- init
		}
	}
}

// TakeSpare returns the init that [Prestart] started, if there is one. It ends by itself if it cannot get all its namespaces.
func TakeSpare() (Init, bool) {
	select {
	case spare := <-spares:
		return spare, true
	default:
		return Init{}, false
	}
}

// Spawn starts an init in new namespaces, which are [Offline], [Online] or none.
func Spawn(namespaces uintptr) (Init, error) { return spawn(namespaces, false) }

func spawn(namespaces uintptr, forked bool) (Init, error) {
	sockets, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return Init{}, err
	}
	defer syscall.Close(sockets[1])
	var users userMaps
	if namespaces != 0 {
		users = mapUsers()
	}
	started := Init{Socket: sockets[0], AllUsers: users.all}
	if forked {
		started.PID, err = forkInit(sockets[1], users)
	} else {
		started.PID, err = execInit(sockets[1], users, namespaces)
	}
	if err != nil {
		_ = syscall.Close(sockets[0])
	}
	return started, err
}

func execInit(socket int, users userMaps, namespaces uintptr) (pid int, err error) {
	attributes := &syscall.SysProcAttr{
		Setsid: true, Cloneflags: namespaces, UidMappings: users.users, GidMappings: users.groups, GidMappingsEnableSetgroups: users.all,
	}
	if namespaces != 0 && !users.all {
		attributes.AmbientCaps = neededCapabilities() // execve would otherwise drop them
	}
	const closed = ^uintptr(0) // the runtime opens /dev/null in their place
	return syscall.ForkExec("/proc/self/exe", []string{name}, &syscall.ProcAttr{
		Dir: "/",
		// Two goroutines wait in system calls, and neither should have to wait for the other's processor.
		Env:   []string{marker + "=1", "GOMAXPROCS=2", "GOGC=off"},
		Files: []uintptr{closed, closed, closed, uintptr(socket)},
		Sys:   attributes,
	})
}

// neededCapabilities are CHOWN, DAC_OVERRIDE, DAC_READ_SEARCH, FOWNER, SETPCAP, SYS_CHROOT and SYS_ADMIN.
func neededCapabilities() []uintptr { return []uintptr{0, 1, 2, 3, 8, 18, 21} }
