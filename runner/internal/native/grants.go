//go:build linux && (amd64 || arm64)

package native

import (
	"slices"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/native/initproc"
	"github.com/gate/gate/runner/internal/paths"
)

// The Landlock versions that brought what the sandbox uses.
const (
	landlockRefer       = 2
	landlockTruncate    = 3
	landlockScopes      = 6
	landlockUnixSockets = 9
)

const (
	execute   = unix.LANDLOCK_ACCESS_FS_EXECUTE
	readFile  = unix.LANDLOCK_ACCESS_FS_READ_FILE
	writeFile = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	readTree  = readFile | unix.LANDLOCK_ACCESS_FS_READ_DIR
	writeTree = readTree | writeFile | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM
	makeSpecial = unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK
	makeDevice  = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

// LandlockCeiling lets a test stand in for an older kernel, which seccomp cannot simulate.
var LandlockCeiling = 1 << 30

// LandlockVersion is the kernel's, or zero.
func LandlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return min(int(version), LandlockCeiling)
}

// AllowsUnixSockets reports whether the program may make Unix sockets besides connected pairs.
// A container holds none of the host's if it was given only its own root to read. Where the sockets are the host's,
// the gateway needs every connect call for itself.
func (j *Jail) AllowsUnixSockets() bool {
	return j.Isolated || j.Contained && len(j.Read) == 1 || j.Landlock >= landlockUnixSockets && !j.usesGateway()
}

// HasLocalSockets reports whether the program's processes can connect to each other, as some process pools must.
func (j *Jail) HasLocalSockets() bool { return j.AllowsUnixSockets() || j.socketFolder() != "" }

// socketFolder is where the broker makes Unix sockets for a program that may not, or else empty. It cannot if the program
// has the host's network, since the filter cannot tell one kind of socket from another once it is made.
func (j *Jail) socketFolder() string {
	if j.AllowsUnixSockets() || j.Network || j.Gateway != nil || j.NoListener != nil {
		return ""
	}
	return j.TmpDir
}

// handledAccess is everything that Landlock refuses unless a rule grants it.
func (j *Jail) handledAccess() uint64 {
	var access uint64 = execute | writeTree | makeSpecial | makeDevice
	if j.Landlock < landlockRefer {
		access &^= unix.LANDLOCK_ACCESS_FS_REFER
	}
	if j.Landlock < landlockTruncate {
		access &^= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if j.Landlock >= landlockUnixSockets {
		access |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX // never granted: sockets made inside stay reachable
	}
	return access
}

// ruleset is the program's Landlock domain, cut down to what this kernel knows.
func (j *Jail) ruleset(program Program) initproc.Ruleset {
	if j.Landlock == 0 {
		return initproc.Ruleset{}
	}
	ruleset := initproc.Ruleset{Handled: j.handledAccess(), Grants: j.grants(program)}
	if j.Landlock >= landlockScopes {
		ruleset.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	for i := range ruleset.Grants {
		ruleset.Grants[i].Access &= ruleset.Handled
	}
	return ruleset
}

// grants lists all that the program may do to files by itself, by the paths that it sees.
func (j *Jail) grants(program Program) (grants []initproc.Grant) {
	grant := func(name string, access uint64) {
		if j.isServed(name) && access&unix.LANDLOCK_ACCESS_FS_READ_DIR != 0 {
			access &= leftInServed
			if j.Subprocess {
				access |= readFile // the broker cannot execute a file for the program, and executing needs reading
			}
		}
		if j.Subprocess && access&readFile != 0 {
			access |= execute
		}
		grants = append(grants, initproc.Grant{Path: name, Access: access})
	}
	if j.Isolated {
		grants = append(grants, initproc.Grant{Path: "/", Access: unix.LANDLOCK_ACCESS_FS_READ_DIR})
	} else {
		grant(j.FilesDir, readTree)
	}
	for _, e := range j.view {
		switch {
		case e.Kind == initproc.Device || e.Kind == initproc.Terminals:
			grant(e.Path, readFile|writeFile)
		case e.Kind == initproc.Link || e.Kind == initproc.OwnFolder || e.Kind == initproc.Passage || e.Kind == initproc.Generated && j.shadows(e):
		case e.Dir:
			grant(e.Path, readTree)
		case e.Kind != initproc.Writable:
			grant(e.Path, readFile)
		}
	}
	for _, dir := range j.scratch() {
		grant(dir, writeTree|makeSpecial)
	}
	for _, name := range program.Executables {
		grant(name, readFile|execute)
	}
	grant("/proc/self/fd/0", readFile) // for open("/dev/stdin")
	return grants
}

// leftInServed is what a served folder still grants: the broker cannot list a folder or bind a socket for the program.
const leftInServed = unix.LANDLOCK_ACCESS_FS_READ_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK

// shadows reports whether a generated file was left out, because it lies in a folder of the host's.
func (j *Jail) shadows(generated entry) bool {
	return slices.ContainsFunc(j.view, func(e entry) bool { return e.FromHost() && paths.Within(generated.Path, e.Path) })
}

// isServed reports whether a folder holds the user's files or gate's own. A right on a folder reaches everything below
// it, across mounts too, so the temporary folder is served when the workspace lies in it.
func (j *Jail) isServed(dir string) bool {
	return dir == j.socketFolder() || slices.ContainsFunc(slices.Concat(j.changeable(), j.Hidden), func(inner string) bool { return paths.Within(inner, dir) })
}

// served lists the paths whose files only the broker opens.
func (j *Jail) served() []string {
	dirs := j.scratch()
	for _, e := range j.view {
		if e.FromHost() {
			dirs = append(dirs, e.Path)
		}
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return !j.isServed(dir) && dir != j.sharedMemory() })
}

// sharedMemory is the folder in which the broker keeps the program's /dev/shm where no mount can, or else empty.
func (j *Jail) sharedMemory() string {
	if j.Isolated || j.HostSharedMemory || j.NoListener != nil || paths.Within(j.Private, "/dev/shm") ||
		slices.ContainsFunc(j.view, func(e entry) bool { return paths.Within(e.Path, "/dev/shm") }) {
		return ""
	}
	return j.Private + initproc.ShmDir
}

// changeable lists the user's folders and files that the program may change.
func (c Config) changeable() []string {
	if c.Workspace == "" || c.Copied {
		return nil
	}
	return append([]string{c.Workspace}, slices.DeleteFunc(slices.Clone(c.Write), func(dir string) bool { return paths.Within(dir, c.Workspace) })...)
}

// scratch lists the folders that the program may change and that are not the user's.
func (j *Jail) scratch() []string {
	dirs := []string{j.TmpDir, j.Home}
	if j.Isolated && !shows(j.view, "/dev/shm") || j.HostSharedMemory {
		dirs = append(dirs, "/dev/shm")
	} else if own := j.sharedMemory(); own != "" {
		dirs = append(dirs, own)
	}
	if j.Copied || j.Mounted != "" {
		dirs = append(dirs, j.Dir)
	}
	if j.Contained && !j.Isolated {
		dirs = append(dirs, "/tmp")
	}
	return dirs
}
