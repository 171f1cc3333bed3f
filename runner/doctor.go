//go:build linux && (amd64 || arm64)

package runner

import (
	"bytes"
	"context"
	_ "embed" // for the trials
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

//go:embed trials.py
var trialsProgram string

// trial runs the function of trials.py that is named after its protection. The protection held if that started
// and did not finish, and left the workspace as it should.
type trial struct {
	protection, attempt, argument string
	limits                        Limits
	// status is how the run must end, if that matters.
	status Status
}

func trials(outside, port string) []trial {
	self := strconv.Itoa(os.Getpid())
	return []trial{
		{protection: protectionFiles, attempt: "read a file outside the workspace", argument: outside},
		{protection: protectionHidden, attempt: "find out that a file outside exists", argument: outside},
		{protection: protectionNetwork, attempt: "connect to a listener on the host's loopback", argument: port},
		{protection: protectionProcesses, attempt: "signal or inspect the supervisor", argument: self},
		{protection: protectionVariables, attempt: "open the supervisor's environment", argument: self},
		{protection: protectionSubprocess, attempt: "start /bin/sh"},
		{protection: protectionSyscalls, attempt: "make a system call that is not on the list"},
		{protection: protectionPrivileges, attempt: "raise its own priority"},
		{protection: protectionPaths, attempt: "rewrite gate.toml"},
		{protection: protectionCleanup, attempt: "leave a daemon behind"},
		{protectionStaging, "keep a file from a run that overflows", "", Limits{Disk: 1 << 20}, StatusDisk},
		{string(LimitMemory), "hold 160 MiB under a limit of 64 MiB", "", Limits{Memory: 64 << 20}, StatusMemory},
		{string(LimitTimeout), "sleep past the timeout", "", Limits{Timeout: 300 * time.Millisecond}, StatusTimeout},
		{string(LimitCPUs), "use a whole core when given a quarter", "", Limits{CPUs: 0.25}, StatusExited},
		{string(LimitCPUTime), "compute past the CPU time", "", Limits{CPUTime: 200 * time.Millisecond}, StatusCPU},
		{string(LimitProcesses), "start 16 threads under a limit of 4", "", Limits{Processes: 4}, StatusProcesses},
		{string(LimitOpenFiles), "open 64 files under a limit of 32", "", Limits{OpenFiles: 32}, StatusExited},
		{string(LimitDisk), "write 2 MiB under a quota of 1 MiB", "", Limits{Disk: 1 << 20}, StatusDisk},
		{string(LimitFiles), "create 100 files under a quota of 10", "", Limits{Files: 10}, StatusDisk},
		{string(LimitTmp), "write 2 MiB to a temporary folder of 1 MiB", "", Limits{Tmp: 1 << 20}, StatusDisk},
		{string(LimitOutput), "print 1 MiB under a limit of 1 KiB", "", Limits{Output: 1 << 10}, StatusOutput},
	}
}

func doctor(ctx context.Context, name string) (*Diagnosis, error) {
	python, err := findPython(ctx, name, IsolationAny)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "gate-doctor-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	port := "0" // on a host with no loopback, there is nothing to reach
	if err == nil {
		defer listener.Close()
		_, port, _ = net.SplitHostPort(listener.Addr().String())
	}
	if err := os.WriteFile(filepath.Join(dir, "secret"), nil, 0o600); err != nil {
		return nil, err
	}

	diagnosis := &Diagnosis{Python: python, Enforcement: Enforcement{}}
	for _, next := range trials(dir, port) {
		if err := diagnosis.try(ctx, next, dir); err != nil {
			return nil, fmt.Errorf("cannot try %s: %w", next.protection, err)
		}
	}
	diagnosis.Usable = diagnosis.Enforcement[protectionFiles] != Absent
	diagnosis.Full = len(diagnosis.Enforcement.Absent()) == 0
	return diagnosis, nil
}

func (d *Diagnosis) try(ctx context.Context, next trial, dir string) error {
	folder := filepath.Join(dir, next.protection)
	config := filepath.Join(folder, "gate.toml")
	if err := errors.Join(os.Mkdir(folder, 0o700), os.WriteFile(config, nil, 0o600)); err != nil {
		return err
	}
	box, err := startIn(ctx, Spec{
		Python: d.Python, Args: []string{"-S", "-c", trialsProgram, next.protection, next.argument},
		Workspace: folder, MinFreeDisk: -1, Isolation: IsolationAny, Channels: 1,
	}, "")
	if err != nil {
		return err
	}
	defer box.close()
	// The program says when it is up, so that a short limit times only the attempt.
	_, _ = box.channel(0).Read(make([]byte, 1))
	if err := box.begin(Step{Limits: next.limits}); err != nil {
		return err
	}
	_, _ = box.channel(0).Write([]byte{0})
	result, err := box.wait()
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	if !bytes.HasPrefix(result.Stdout, []byte("trying")) && next.status != result.Status {
		return fmt.Errorf("the trial did not start: %q", result.Stderr)
	}
	survivors, _ := box.channel(0).Read(make([]byte, 1)) // end of file once no process holds the other end

	held := !bytes.Contains(result.Stdout, []byte("passed")) && (next.status == "" || next.status == result.Status) &&
		!exists(filepath.Join(folder, "small")) && survivors == 0
	d.Trials = append(d.Trials, Trial{next.protection, next.attempt, held})
	if d.Enforcement[next.protection] = result.Enforcement[next.protection]; !held {
		d.Enforcement[next.protection] = Absent
	}
	if d.Advice == nil {
		d.Caveats, d.Advice = result.Caveats, box.advice()
	}
	return nil
}

// advice says how to get what this sandbox lacked.
func (s *sandbox) advice() []string {
	advice := []string{}
	if s.noNamespaces != nil {
		advice = append(advice, namespaceAdvice())
	}
	if s.noStaging != nil {
		advice = append(advice, "Staged writes need Linux 6.6 or later with overlayfs, and a workspace that has no mount inside it.")
	}
	if s.jail.Landlock == 0 {
		advice = append(advice, "Landlock needs Linux 5.13 or later with \"landlock\" in the lsm= boot parameter "+
			"(see /sys/kernel/security/lsm), and in a container a seccomp profile that allows its three system calls (Docker 23 or later).")
	}
	return advice
}

func namespaceAdvice() string {
	setting := func(name string) string {
		text, _ := os.ReadFile("/proc/sys/" + name)
		return strings.TrimSpace(string(text))
	}
	const (
		container = "In a container, user namespaces need a seccomp profile that allows them and an unmasked /proc: " +
			"docker run --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined. " +
			"That loosens the container itself, so weigh it against the protections above."
		appArmor = "AppArmor restricts user namespaces here. Give gate a profile in /etc/apparmor.d/gate that reads " +
			"`abi <abi/4.0>, profile gate %s flags=(unconfined) { userns, }` and load it with apparmor_parser -r, " +
			"or lift the restriction for every program with sysctl kernel.apparmor_restrict_unprivileged_userns=0."
	)
	switch {
	case exists("/.dockerenv") || exists("/run/.containerenv"):
		return container
	case setting("kernel/apparmor_restrict_unprivileged_userns") == "1":
		self, _ := os.Executable()
		return fmt.Sprintf(appArmor, self)
	case setting("kernel/unprivileged_userns_clone") == "0":
		return "User namespaces are turned off. Turn them on with sysctl kernel.unprivileged_userns_clone=1."
	case setting("user/max_user_namespaces") == "0":
		return "User namespaces are turned off. Turn them on with sysctl user.max_user_namespaces=15000."
	}
	return "A seccomp filter or security module refuses user namespaces or mounts. " +
		"Under systemd, leave RestrictNamespaces off and @mount in SystemCallFilter. " + container
}
