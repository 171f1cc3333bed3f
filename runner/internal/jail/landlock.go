//go:build linux && (amd64 || arm64)

package jail

import (
	"slices"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/initproc"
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

func landlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return min(int(version), LandlockCeiling)
}

// ClosesAbstractSockets reports whether the host's abstract Unix sockets are out of reach.
func (j *Jail) ClosesAbstractSockets() bool {
	return !j.AllowsUnixSockets() || j.Landlock >= landlockScopes || !j.Network
}

// ClosesSocketFiles reports whether the host's sockets are out of reach even where the program can see their files.
func (j *Jail) ClosesSocketFiles() bool {
	return !j.AllowsUnixSockets() || j.Landlock >= landlockUnixSockets
}

// AllowsUnixSockets reports whether the program may make Unix sockets besides connected pairs.
func (j *Jail) AllowsUnixSockets() bool { return j.Isolated || j.Landlock >= landlockUnixSockets }

// AllowsSpecialsInWorkspace reports whether the program can create sockets and pipes there under direct writes.
// Landlock's rights on a temporary folder also reach a workspace that is mounted below it.
func (j *Jail) AllowsSpecialsInWorkspace() bool {
	return j.Landlock == 0 || slices.ContainsFunc(j.writable(), func(dir string) bool {
		return dir != j.Workspace && paths.Within(j.Workspace, dir)
	})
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

// confineFiles applies Landlock. It follows the change of root, so its paths are the program's.
func (j *Jail) confineFiles(s script, program Program) {
	if j.Landlock == 0 {
		return
	}
	attributes := unix.LandlockRulesetAttr{Handled_access_fs: j.handledAccess()}
	if j.Landlock >= landlockScopes {
		attributes.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	const attributesSize = 24 // up to Scoped
	ruleset := s.Call("create a Landlock ruleset", unix.SYS_LANDLOCK_CREATE_RULESET,
		initproc.Value(s.Script, attributes), number(attributesSize))

	grant := func(name string, access uint64) {
		if j.Subprocess && access&readFile != 0 {
			access |= execute
		}
		rule := initproc.Value(s.Script, unix.LandlockPathBeneathAttr{Allowed_access: access & attributes.Handled_access_fs})
		s.open(name, unix.O_PATH)
		file := s.Into(rule, 8) // Parent_fd
		// A pipe takes no rule, and needs none.
		s.Try(unix.EBADFD, "grant access to "+name, unix.SYS_LANDLOCK_ADD_RULE, ruleset, number(unix.LANDLOCK_RULE_PATH_BENEATH), rule)
		s.close(file)
	}
	j.grantView(grant)
	for _, name := range program.Executables {
		grant(name, readFile|execute)
	}
	grant("/proc/self/fd/0", readFile) // for open("/dev/stdin")
	s.Call("apply Landlock", unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset)
	s.close(ruleset)
}

func (j *Jail) grantView(grant func(name string, access uint64)) {
	if j.Isolated {
		grant("/", readTree) // the mounts hold only what may be read
	} else {
		grant(j.FilesDir, readTree)
	}
	for _, e := range j.view {
		switch {
		case e.kind == device:
			grant(e.path, readFile|writeFile)
		case e.kind == readable && !j.Isolated && e.dir:
			grant(e.path, readTree)
		case e.kind == readable && !j.Isolated:
			grant(e.path, readFile)
		}
	}
	for _, dir := range j.writable() {
		if dir == j.Workspace && !j.Staged {
			grant(dir, writeTree) // a socket or pipe there would outlive a supervisor that is killed
		} else {
			grant(dir, writeTree|makeSpecial)
		}
	}
}

// writable lists the folders that the program may change.
func (j *Jail) writable() []string {
	dirs := []string{j.TmpDir, j.Home}
	if j.Workspace != "" {
		dirs = append(dirs, j.Workspace)
	}
	if j.Isolated || j.HostSharedMemory {
		dirs = append(dirs, "/dev/shm")
	}
	return dirs
}
