//go:build linux && (amd64 || arm64)

package initproc

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/paths"
)

// InGVisor reports whether the kernel is gVisor, which alone of the supported ones has no ambient capabilities.
var InGVisor = sync.OnceValue(func() bool {
	return errors.Is(unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_IS_SET, 0, 0, 0), unix.EINVAL)
})

// suitGVisor makes the caller the namespace's root, who keeps capabilities over execve without ambient ones. The mount
// namespace must come second, or gVisor gives it to the outer user namespace.
func suitGVisor(attributes *syscall.SysProcAttr) {
	attributes.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
	attributes.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	attributes.Cloneflags &^= unix.CLONE_NEWNS
	attributes.Unshareflags = unix.CLONE_NEWNS
}

// dropNullStreams replaces the host's /dev/null, which the runtime opened for init's streams, with a pipe. gVisor cannot hide
// init in /proc, and lets the program open init's descriptors there.
func dropNullStreams() error {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return err
	}
	defer closeAll(ends[:])
	return errors.Join(unix.Dup3(ends[0], 0, 0), unix.Dup3(ends[0], 1, 0), unix.Dup3(ends[0], 2, 0))
}

// exceptInGVisor passes over the error with which gVisor refuses something that the sandbox can do without.
func exceptInGVisor(refusal syscall.Errno, err error) error {
	if InGVisor() {
		return except(refusal, err)
	}
	return err
}

// restrictEach does the work of mount_setattr, which gVisor lacks, one mount at a time.
func restrictEach(target string, recursive bool, attributes uint64) error {
	table, err := os.ReadFile("/proc/self/mountinfo")
	if err != nil {
		return err
	}
	points := []string{target}
	for line := range strings.Lines(string(table)) {
		const mountPoint = 4
		point, err := strconv.Unquote(`"` + strings.ReplaceAll(strings.Fields(line)[mountPoint], `"`, `\"`) + `"`) // it has octal escapes
		if err != nil {
			return err
		} else if recursive && point != target && paths.Within(point, target) {
			points = append(points, point)
		}
	}
	for _, point := range points {
		// The three attributes in use have the values of their older flags.
		if err := unix.Mount("", point, "", unix.MS_REMOUNT|unix.MS_BIND|uintptr(attributes), ""); err != nil {
			return err
		}
	}
	return nil
}
