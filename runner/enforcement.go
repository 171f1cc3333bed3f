//go:build linux && (amd64 || arm64)

package runner

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
)

// The protections besides the limits.
const (
	protectionFiles      = "filesystem"
	protectionNetwork    = "network"
	protectionProcesses  = "process_isolation"
	protectionHidden     = "host_hidden"
	protectionSubprocess = "subprocess"
	protectionSyscalls   = "syscalls"
	protectionPrivileges = "privileges"
	protectionVariables  = "environment"
	protectionStaging    = "staged_writes"
	protectionPaths      = "protected_paths"
	protectionCleanup    = "cleanup"
)

func hardIf(condition bool, otherwise Strength) Strength {
	if condition {
		return Hard
	}
	return otherwise
}

func (s *sandbox) enforcement() Enforcement {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	limits := s.spec.Limits
	if s.step != nil {
		limits = s.step.limits
	}
	isolated, landlock := s.jail.Isolated, s.jail.Landlock > 0
	confined := isolated || landlock
	mayBeRoot := os.Geteuid() == 0 && !s.jail.SwitchesUser() // whom RLIMIT_NPROC does not bind
	hardQuota := s.jail.Staged || s.spec.Workspace == ""
	e := Enforcement{
		string(LimitMemory):    Polled,
		string(LimitTimeout):   Hard,
		string(LimitCPUs):      hardIf(!s.throttled(limits), Polled),
		string(LimitCPUTime):   Polled,
		string(LimitProcesses): hardIf(isolated && !mayBeRoot, Polled),
		string(LimitOpenFiles): Hard,
		string(LimitDisk):      hardIf(hardQuota, Polled),
		string(LimitFiles):     hardIf(hardQuota, Polled),
		string(LimitTmp):       hardIf(isolated, Polled),
		string(LimitOutput):    Hard,

		protectionFiles:      hardIf(confined, Absent),
		protectionProcesses:  hardIf(confined, Absent), // /proc/PID/mem is a file
		protectionVariables:  hardIf(confined, Absent), // and so is /proc/PID/environ
		protectionCleanup:    hardIf(confined, Absent),
		protectionHidden:     hardIf(isolated, Absent),
		protectionSyscalls:   Hard,
		protectionPrivileges: Hard,
		protectionPaths:      hardIf(hardQuota, Polled),
	}
	if s.exposed || !confined {
		e[protectionPaths] = Absent
	}
	if !s.spec.Network {
		e[protectionNetwork] = Hard
	}
	if !s.spec.Subprocess {
		e[protectionSubprocess] = hardIf(landlock, Absent)
	}
	if s.spec.wantsStaging() {
		e[protectionStaging] = hardIf(s.jail.Staged, Absent)
	}
	return e
}

// acceptHost refuses a sandbox that is weaker than the caller accepts.
func (s *sandbox) acceptHost() error {
	var noLandlock error
	if s.jail.Landlock == 0 {
		noLandlock = errors.New("the kernel does not offer Landlock")
	}
	absent := s.enforcement().Absent()
	switch cause := cmp.Or(s.noNamespaces, s.noStaging, noLandlock); {
	case s.spec.Isolation == IsolationFull && (len(absent) > 0 || noLandlock != nil):
		return fmt.Errorf("full isolation is required, but %w; absent: %s; `gate doctor` says how to get it",
			cause, cmp.Or(strings.Join(absent, ", "), "Landlock"))
	case s.spec.Isolation != IsolationAny && s.noNamespaces != nil && noLandlock != nil:
		return fmt.Errorf("nothing can confine the program's files: %w, and %w; "+
			"`gate doctor` says how to get them, and --allow-unconfined runs the program anyway", s.noNamespaces, noLandlock)
	case s.spec.DryRun && s.spec.wantsStaging() && !s.jail.Staged:
		return fmt.Errorf("a dry run needs staged writes, but %w; nothing ran", cause)
	}
	return nil
}

// caveats says what the enforcement of this sandbox leaves open.
func (s *sandbox) caveats() []string {
	jail, spec := s.jail, s.spec
	direct := spec.Workspace != "" && !jail.Staged
	caveats := []string{}
	add := func(applies bool, text string) {
		if applies {
			caveats = append(caveats, text)
		}
	}
	for _, cause := range []error{s.noNamespaces, s.noStaging} {
		add(cause != nil, fmt.Sprint(cause))
	}
	add(jail.KeepsOverride(), "gate runs as root, so the program keeps CAP_DAC_OVERRIDE over the files that it can reach")
	add(!jail.Isolated, "the program can learn which of the host's paths exist, with their sizes and times")
	add(!jail.Isolated && jail.Landlock == 0, "the program can read and write every file that the user can")
	add(jail.Landlock == 0 && !spec.Subprocess, "without Landlock, a program that races the check can start other programs")
	add(!jail.Isolated && spec.HostSharedMemory, "the host's /dev/shm is open to the program, with no quota and no clearing up")
	add(spec.Network, "network is granted, so the host's loopback and local network are reachable")
	add(!jail.ClosesAbstractSockets(), "this kernel cannot keep the program from the host's abstract Unix sockets")
	add(!jail.ClosesSocketFiles() && (direct || len(spec.Read) > 0),
		"this kernel cannot keep the program from Unix sockets inside the workspace or a --read path")
	add(direct, "writes are direct: a run that overflows its quota keeps what it wrote, "+
		"and a new .git or gate.toml is set aside only afterwards")
	add(direct && !jail.Isolated, "an existing .git, gate.toml, virtual environment, configuration, policy or audit log "+
		"inside the workspace is not protected; a change to one is reported")
	return caveats
}
