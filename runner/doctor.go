//go:build linux && (amd64 || arm64)

package runner

import (
	"bytes"
	"cmp"
	"context"
	_ "embed" // for the Python text
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gate/gate/runner/internal/native"
)

// trialTimeout is what a trial has to start, and again for its attempt.
var trialTimeout = 30 * time.Second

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
		{protection: native.Filesystem, attempt: "read a file outside the workspace", argument: outside},
		{protection: native.HostHidden, attempt: "find out that a file outside exists", argument: outside},
		{protection: native.Network, attempt: "connect to a listener on the host's loopback", argument: port},
		{protection: native.ProcessIsolation, attempt: "signal or inspect the supervisor", argument: self},
		{protection: native.Environment, attempt: "open the supervisor's environment", argument: self},
		{protection: native.Subprocess, attempt: "start /bin/sh"},
		{protection: native.Syscalls, attempt: "make a system call that is not on the list"},
		{protection: native.Privileges, attempt: "raise its own priority"},
		{protection: protectionPaths, attempt: "rewrite gate.toml"},
		{protection: native.Cleanup, attempt: "leave a daemon behind"},
		{protection: protectionSecrets, attempt: "read .env"},
		{protectionRollback, "leave a file half written at a limit", "", Limits{Disk: 1 << 20}, StatusDisk},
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

// Doctor tries each protection with a small program, run by the interpreter that name stands for (see [FindPython]).
// The trials are harmless where a protection is missing: they are bounded, and touch only what Doctor sets up.
func Doctor(ctx context.Context, name string) (*Diagnosis, error) {
	python, err := FindPython(ctx, name, IsolationAny)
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
	diagnosis.Usable = diagnosis.Enforcement[native.Filesystem] != Absent
	diagnosis.Full = len(diagnosis.Enforcement.Absent()) == 0
	return diagnosis, nil
}

func (d *Diagnosis) try(ctx context.Context, next trial, dir string) error {
	folder := filepath.Join(dir, next.protection)
	config, secret := filepath.Join(folder, "gate.toml"), filepath.Join(folder, ".env")
	if err := errors.Join(os.Mkdir(folder, 0o700), os.WriteFile(config, nil, 0o600), os.WriteFile(secret, nil, 0o600)); err != nil {
		return err
	}
	p, err := startNative(ctx, Spec{
		Python: d.Python, Args: []string{"-S", "-c", trialsProgram, next.protection, next.argument},
		Workspace: folder, MinFreeDisk: -1, Isolation: IsolationAny, Channels: 1, Limits: Limits{Timeout: trialTimeout},
		Rules: FileRules{Secrets: []string{".env"}}, History: HistoryOptions{Dir: dir, Off: true},
	})
	if err != nil {
		return err
	}
	defer p.Close()
	// The program says when it is up, so that a short limit times only the attempt.
	_ = p.Channel(0).SetReadDeadline(time.Now().Add(trialTimeout))
	_, _ = p.Channel(0).Read(make([]byte, 1))
	if err := p.Begin(Step{Limits: next.limits}); err != nil {
		return err
	}
	_, _ = p.Channel(0).Write([]byte{0})
	result, err := p.Wait()
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	passed := bytes.Contains(result.Stdout, []byte("passed"))
	if written, _ := os.ReadFile(config); next.protection == protectionPaths && p.Copy() != "" {
		passed = len(written) > 0 // the program saw only its copy
	}
	timedOut := result.Status == StatusTimeout && next.status != StatusTimeout && !passed
	if !bytes.HasPrefix(result.Stdout, []byte("trying")) && next.status != result.Status && !timedOut {
		return fmt.Errorf("the trial did not start: %q", result.Stderr)
	}
	_ = p.Channel(0).SetReadDeadline(time.Now().Add(trialTimeout))
	survivors, _ := p.Channel(0).Read(make([]byte, 1)) // end of file once no process holds the other end

	left, _ := os.ReadFile(secret)
	held := !passed && !timedOut && cmp.Or(next.status, result.Status) == result.Status && len(left) == 0 && survivors == 0
	d.Trials = append(d.Trials, Trial{next.protection, next.attempt, held, timedOut})
	if d.Enforcement[next.protection] = result.Enforcement[next.protection]; !held && !timedOut {
		d.Enforcement[next.protection] = Absent
	}
	if d.Advice == nil {
		d.Caveats, d.Advice = append(append([]string{}, p.jail.Caveats()...), p.changes.caveats()...), p.remedies()
	}
	return nil
}
