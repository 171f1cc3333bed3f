//go:build linux && (amd64 || arm64)

// Package initproc is the trusted code that runs inside a sandbox. It is the running binary, executed again in two roles.
//
// Init stands between the supervisor and the program. It builds the file system that a [Setup] describes, reaps the
// program's processes, and clears everything away when its socket closes.
//
// The launcher is init's only child. It confines itself as a [Program] describes, and then becomes the interpreter.
// Being a process of its own keeps init outside the program's rlimits, seccomp filter and Landlock domain.
//
// Neither decides anything: the supervisor works the descriptions out. Both take over while Go initialises this
// package, so it should import little, or the binary's heavy packages would be initialised before it.
package initproc

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/lease"
)

// Nobody is the user and group that root's programs run as, since RLIMIT_NPROC does not bind root.
const Nobody = 65534

// The roles, as ps shows them.
const (
	initName     = "sandbox-init"
	launcherName = "sandbox-launcher"
)

// filesVariable holds the number of the program's descriptors.
const filesVariable = "GATE_SANDBOX_FILES"

// Init's descriptors. The program's own follow its two sockets.
const (
	initSocket = 3 + iota
	launcherSocket
	firstProgramFile
)

func init() {
	files, err := strconv.Atoi(os.Getenv(filesVariable))
	if err != nil || len(os.Args) != 1 {
		return
	}
	switch os.Args[0] {
	case initName:
		runInit(files)
		syscall.Exit(0)
	case launcherName:
		runLauncher(files)
		syscall.Exit(127)
	}
}

// executeSelf starts this binary in a role, and in a session of its own.
func executeSelf(role string, programFiles int, files []uintptr, attributes syscall.SysProcAttr) (pid int, err error) {
	attributes.Setsid = true
	// Init's threads can count against the program's process limit, so they should not grow with the host.
	env := []string{filesVariable + "=" + strconv.Itoa(programFiles), "GOMAXPROCS=2"}
	if role == launcherName {
		env = append(env, "GOGC=off") // the program's rlimits may leave the collector no room for threads or memory
	}
	return syscall.ForkExec("/proc/self/exe", []string{role}, &syscall.ProcAttr{Dir: "/", Files: files, Sys: &attributes, Env: env})
}

// Started is an init and its launcher, as the supervisor holds them.
type Started struct {
	// PID is init's.
	PID            int
	Init, Launcher *Conn
	// AllUsers reports that every user of the host is mapped into init's namespace, and not just the caller.
	AllUsers bool
}

// Spawn starts an init in the namespaces that the clone flags name, if any. The files become the program's
// descriptors 0, 1, 2 and so on. Without any, init starts no launcher.
func Spawn(namespaces uintptr, programFiles []int) (_ *Started, err error) {
	started := &Started{}
	const closed = ^uintptr(0) // the runtime opens /dev/null in their place
	files := []uintptr{closed, closed, closed}
	for _, conn := range []**Conn{&started.Init, &started.Launcher} {
		ends, pairErr := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		if pairErr != nil {
			return nil, pairErr
		}
		_ = unix.SetNonblock(ends[0], true) // so that waiting for a message takes none of the supervisor's threads
		*conn, files = newConn(ends[0]), append(files, uintptr(ends[1]))
		defer func() {
			if _ = unix.Close(ends[1]); err != nil {
				(*conn).Close()
			}
		}()
	}
	for _, file := range programFiles {
		files = append(files, uintptr(file))
	}
	attributes := syscall.SysProcAttr{Cloneflags: namespaces}
	if namespaces != 0 && InGVisor() {
		suitGVisor(&attributes)
	} else if namespaces != 0 {
		started.AllUsers = mapUsers(&attributes)
	}
	lease.Fork(func() { started.PID, err = executeSelf(initName, len(programFiles), files, attributes) })
	if err != nil {
		return nil, err
	}
	return started, nil
}

// mapUsers makes the caller, or for root every user, exist as itself in the new namespace.
func mapUsers(attributes *syscall.SysProcAttr) (all bool) {
	uid, gid := os.Geteuid(), os.Getegid()
	if uid == 0 {
		users, groups := identityMap("/proc/self/uid_map"), identityMap("/proc/self/gid_map")
		if users != nil && groups != nil {
			attributes.UidMappings, attributes.GidMappings, attributes.GidMappingsEnableSetgroups = users, groups, true
			return true
		}
	}
	attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
	attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
	attributes.AmbientCaps = []uintptr{ // execve would otherwise drop them
		unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_DAC_READ_SEARCH, unix.CAP_FOWNER,
		unix.CAP_SETPCAP, unix.CAP_SYS_CHROOT, unix.CAP_SYS_ADMIN,
	}
	return false
}

// identityMap maps every id that exists here to itself. It is nil if Nobody is not among them.
func identityMap(path string) (ranges []syscall.SysProcIDMap) {
	text, _ := os.ReadFile(path)
	hasNobody := false
	for line := range strings.Lines(string(text)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err != nil {
			return nil
		}
		ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		hasNobody = hasNobody || first <= Nobody && Nobody < first+size
	}
	if !hasNobody {
		return nil
	}
	return ranges
}
