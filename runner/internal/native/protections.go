//go:build linux && (amd64 || arm64)

package native

import (
	"os"

	"github.com/gate/gate/runner/internal/native/initproc"
)

// The protections that a jail can hold, by the names that results give them.
const (
	Filesystem       = "filesystem"
	Network          = "network"
	ProcessIsolation = "process_isolation"
	HostHidden       = "host_hidden"
	Subprocess       = "subprocess"
	Syscalls         = "syscalls"
	Privileges       = "privileges"
	Environment      = "environment"
	Cleanup          = "cleanup"
)

// Confined reports whether anything limits the program's access to files.
func (j *Jail) Confined() bool { return j.Isolated || j.Landlock > 0 }

// Protections says of each whether the kernel holds it. What was granted is left out.
func (j *Jail) Protections() map[string]bool {
	held := map[string]bool{
		Filesystem:       j.Confined(),
		ProcessIsolation: j.Confined(), // /proc/PID/mem is a file
		Environment:      j.Confined(), // and so is /proc/PID/environ
		Cleanup:          j.Confined(),
		HostHidden:       j.Isolated,
		Syscalls:         true,
		Privileges:       true,
	}
	if !j.Network {
		held[Network] = true
	}
	if !j.Subprocess {
		held[Subprocess] = j.Landlock > 0 && j.NoListener == nil
	}
	return held
}

// LimitsTasks reports whether RLIMIT_NPROC counts the sandbox's tasks alone, and binds the program. It never binds root,
// and gVisor ignores it.
func (j *Jail) LimitsTasks() bool {
	return j.Isolated && (os.Geteuid() != 0 || j.SwitchesUser()) && !initproc.InGVisor()
}

// Caveats says what the protections leave open.
func (j *Jail) Caveats() (caveats []string) {
	add := func(applies bool, text string) {
		if applies {
			caveats = append(caveats, text)
		}
	}
	for _, cause := range []error{j.NoNamespaces, j.NoStaging} {
		if cause != nil {
			caveats = append(caveats, cause.Error())
		}
	}
	caveats = append(caveats, j.unservedCaveats()...)
	showsHostFiles := j.Workspace != "" && !j.Staged && !j.Copied || len(j.Read) > 0
	add(j.Copied, "the program works on a copy of the workspace in "+j.Dir+", so its locks do not reach other programs")
	add(j.keepsOverride(), "gate runs as root, so the program keeps CAP_DAC_OVERRIDE over the files that it can reach")
	add(!j.Isolated, "the program can learn which of the host's paths exist, with their sizes and times")
	add(!j.Confined(), "the program can read and write every file that the user can")
	add(j.Landlock == 0 && !j.Subprocess, "without Landlock, nothing firmly keeps the program from starting other programs")
	add(!j.Isolated && j.HostSharedMemory, "the host's /dev/shm is open to the program, with no quota and no clearing up")
	add(j.Network, "network is granted, so the host's loopback and local network are reachable")
	add(j.AllowsUnixSockets() && j.Network && j.Landlock < landlockScopes,
		"this kernel cannot keep the program from the host's abstract Unix sockets")
	add(j.AllowsUnixSockets() && showsHostFiles && j.Landlock < landlockUnixSockets,
		"this kernel cannot keep the program from Unix sockets inside the workspace or a path that it was given to read")
	return caveats
}
