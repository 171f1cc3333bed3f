//go:build linux && (amd64 || arm64)

package runner_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner"
	"github.com/gate/gate/runner/internal/native"
	"github.com/gate/gate/runner/internal/native/seccomp"
)

// A host is a kind of machine, simulated by a seccomp filter on the test process, and a way of writing on it.
type host struct {
	name                 string
	namespaces, landlock bool
	copies, unserved     bool
	writes               runner.WriteMode
}

var (
	staged     = host{name: "staged", namespaces: true, landlock: true, writes: runner.WritesStaged}
	direct     = host{name: "direct", namespaces: true, landlock: true}
	noLandlock = host{name: "no-landlock", namespaces: true}
	// Default Docker refuses the namespaces.
	docker = host{name: "docker", landlock: true}
	// Ubuntu 24.04 grants them, refuses the first mount, and has version 4 of Landlock.
	ubuntu = host{name: "ubuntu", landlock: true}
	// Debian 12 has version 2, which does not cover truncating.
	oldLandlock = host{name: "old-landlock", landlock: true}
	bare        = host{name: "bare"}
	// Ubuntu 22.04 has version 1, and lets a signal interrupt a call that the broker has taken up.
	oldUbuntu = host{name: "old-ubuntu", namespaces: true, landlock: true}
	// On WSL2 another program may hold the seccomp listener. The next host has none, nor namespaces, and version 2 of Landlock.
	listenerTaken = host{name: "listener-taken", namespaces: true, landlock: true, unserved: true}
	noListener    = host{name: "no-listener", landlock: true, unserved: true}
	// forked has each interpreter come from a template.
	forked = host{name: "forked", namespaces: true, landlock: true}
	// These work on a copy of the workspace.
	copied         = host{name: "copied", namespaces: true, landlock: true, copies: true}
	copiedInDocker = host{name: "copied-in-docker", landlock: true, copies: true}

	everyHost = []host{direct, forked, noLandlock, docker, ubuntu}
)

func (h host) stages() bool { return h.writes == runner.WritesStaged }

const (
	hostVariable   = "GATE_TEST_HOST"
	pythonVariable = "GATE_TEST_HOST_PYTHON"
	nobody         = 65534
)

// shared is a folder that every user can enter.
var shared string

func TestMain(m *testing.M) {
	if name := os.Getenv(hostVariable); name != "" {
		simulate(name)
		if workspace := os.Getenv(victimVariable); workspace != "" {
			superviseUntilKilled(workspace)
		}
		os.Exit(m.Run())
	}
	var err error
	if shared, err = os.MkdirTemp("", "runner-test-"); err != nil {
		panic(err)
	}
	must(os.Chmod(shared, 0o755))
	must(os.Setenv("XDG_CACHE_HOME", filepath.Join(shared, "cache")))
	must(os.Setenv("XDG_STATE_HOME", filepath.Join(shared, "state")))
	code := m.Run()
	must(os.RemoveAll(shared))
	os.Exit(code)
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func simulate(name string) {
	rules := map[string]seccomp.Rule{}
	refuseClone := seccomp.Rule{
		Cases:     []seccomp.Case{seccomp.When(seccomp.Fail(unix.EPERM), seccomp.HasAny(0, unix.CLONE_NEWUSER))},
		Otherwise: seccomp.Allow,
	}
	unknownFlag := func(flag uint32) seccomp.Rule {
		return seccomp.Rule{Cases: []seccomp.Case{seccomp.When(seccomp.Fail(unix.EINVAL), seccomp.HasAny(1, flag))}, Otherwise: seccomp.Allow}
	}
	var flags uintptr = unix.SECCOMP_FILTER_FLAG_TSYNC
	switch name {
	case docker.name, bare.name, copiedInDocker.name:
		rules["clone"] = refuseClone
	case oldLandlock.name:
		rules["clone"], native.LandlockCeiling = refuseClone, 2
	case oldUbuntu.name:
		rules["seccomp"], native.LandlockCeiling = unknownFlag(unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV), 1
	case listenerTaken.name:
		rules["read"], flags = seccomp.Rule{Otherwise: seccomp.Allow}, flags|unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH
	case noListener.name:
		rules["clone"], rules["seccomp"], native.LandlockCeiling = refuseClone, unknownFlag(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER), 2
	case ubuntu.name:
		rules["mount"], native.LandlockCeiling = seccomp.Rule{Otherwise: seccomp.Fail(unix.EACCES)}, 4
	}
	if name == noLandlock.name || name == bare.name {
		rules["landlock_create_ruleset"] = seccomp.Rule{Otherwise: seccomp.Fail(unix.ENOSYS)}
	}
	if len(rules) == 0 {
		return
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	filter := seccomp.Compile(seccomp.Native(), rules, seccomp.Allow)
	must(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}))); errno != 0 {
		panic(errno)
	}
}

// onHosts runs the calling test again in a process of its own for each host, as root and as an ordinary user.
// Each of before prepares the goroutine that starts such a process.
func onHosts(t *testing.T, hosts []host, test func(*testing.T, host), before ...func(*testing.T)) {
	if name := os.Getenv(hostVariable); name == realHost {
		onRealHost(t, hosts, test)
		return
	} else if name != "" {
		hosts = append(hosts, contained) // for which the parent has chosen the tests
		test(t, hosts[slices.IndexFunc(hosts, func(h host) bool { return h.name == name })])
		return
	}
	t.Parallel()
	for _, h := range hosts {
		for _, user := range []string{"root", "user"} {
			top := t.Name()
			t.Run(h.name+"/"+user, func(t *testing.T) {
				t.Parallel()
				requireHost(t, h)
				for _, prepare := range before {
					prepare(t)
				}
				child := childProcess(t, h, user == "root", "-test.v", "-test.timeout=8m", "-test.run=^"+top+"$/"+os.Getenv("GATE_TEST_CASE"))
				if output, err := child.CombinedOutput(); err != nil || !bytes.Contains(output, []byte("--- PASS: "+top)) {
					lines := slices.DeleteFunc(strings.Split(string(output), "\n"), func(line string) bool {
						return strings.HasPrefix(line, "=== ") || strings.Contains(line, "--- PASS")
					})
					t.Errorf("%v\n%s", err, strings.Join(lines, "\n"))
				}
			})
		}
	}
}

func childProcess(t *testing.T, h host, asRoot bool, args ...string) *exec.Cmd {
	if asRoot && os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	home, err := os.MkdirTemp(shared, "home-")
	must(err)
	child := exec.Command(sharedBinary(), args...)
	child.Dir = home
	child.Env = []string{
		hostVariable + "=" + h.name, pythonVariable + "=" + sharedPython(t), "HOME=" + home, "TMPDIR=" + home,
		"PATH=/usr/bin:/bin", roundsVariable + "=" + os.Getenv(roundsVariable), "GATE_TEST_DATA_PYTHON=" + os.Getenv("GATE_TEST_DATA_PYTHON"),
	}
	child.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if !asRoot && os.Geteuid() == 0 {
		must(os.Chown(home, nobody, nobody))
		child.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return child
}

// sharedBinary is a copy of the test binary outside the go command's private folder.
var sharedBinary = sync.OnceValue(func() string {
	name := filepath.Join(shared, "runner.test")
	must(exec.Command("cp", fmt.Sprintf("/proc/%d/exe", os.Getpid()), name).Run())
	must(os.Chmod(name, 0o755))
	return name
})

// sharedPython prefers the system's interpreter, since root's own may be closed to other users.
func sharedPython(t *testing.T) string {
	if _, err := os.Stat("/usr/bin/python3"); err == nil {
		return "/usr/bin/python3"
	}
	found, err := runner.FindPython(t.Context(), "", runner.IsolationAny)
	if err != nil {
		t.Fatal(err)
	}
	for dir := found.Executable; os.Geteuid() == 0 && dir != "/"; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err != nil || info.Mode()&0o001 == 0 {
			t.Skipf("needs an interpreter that every user can run, unlike %s", found.Executable)
		}
	}
	return found.Executable
}

// machineStages asks the kernel, and not the runner, so that a broken sandbox fails its tests and does not skip them.
var machineStages = sync.OnceValue(func() bool {
	var system unix.Utsname
	var major, minor int
	must(unix.Uname(&system))
	_, _ = fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &major, &minor)
	probe := exec.Command("true")
	probe.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER, Unshareflags: unix.CLONE_NEWNS, // for which Go also makes a mount
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
	}
	return (major > 6 || major == 6 && minor >= 6) && probe.Run() == nil
})

// requireHost skips what this machine cannot simulate, because it lacks the feature itself.
func requireHost(t *testing.T, h host) {
	_, _, noLandlock := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	switch {
	case h.namespaces && !machineStages():
		t.Skip("needs user namespaces and Linux 6.6")
	case h.landlock && noLandlock != 0:
		t.Skip("needs Landlock")
	}
}

var findPython = sync.OnceValues(func() (*runner.Interpreter, error) {
	if os.Getenv(hostVariable) == contained.name {
		return runner.FindPythonIn(context.Background(), testContainer(), os.Getenv(pythonVariable))
	}
	return runner.FindPython(context.Background(), os.Getenv(pythonVariable), runner.IsolationAny)
})

// spec runs code in a fresh workspace. Its timeout is long enough for a loaded machine.
func (h host) spec(t *testing.T, code string) runner.Spec {
	python, err := findPython()
	if err != nil {
		t.Fatal(err)
	}
	spec := runner.Spec{
		Python: python, Args: []string{"-u", "-c", code}, Workspace: t.TempDir(), Writes: h.writes, MinFreeDisk: -1,
		Limits: runner.Limits{Timeout: 2 * time.Minute},
	}
	if h.copies {
		return runner.OnACopy(spec)
	}
	return spec
}

func start(t *testing.T, spec runner.Spec) *runner.Process {
	t.Helper()
	p, err := runner.Start(t.Context(), asForked(t, spec))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func begin(t *testing.T, p *runner.Process, step runner.Step) {
	t.Helper()
	if err := p.Begin(step); err != nil {
		t.Fatal(err)
	}
}

func wait(t *testing.T, p *runner.Process) *runner.Result {
	t.Helper()
	defer p.Close()
	result, err := p.Wait()
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// handshake makes a program wait on its channel, as a driver does.
const handshake = "import os; os.write(3, b'?'); os.read(3, 1)\n"

// startWaiting starts the spec's code behind a handshake, and waits until the interpreter is up.
func startWaiting(t *testing.T, spec runner.Spec) *runner.Process {
	t.Helper()
	spec.Args = slices.Clone(spec.Args)
	spec.Args[2], spec.Channels = handshake+spec.Args[2], 1
	p := start(t, spec)
	await(t, p)
	return p
}

func await(t *testing.T, p *runner.Process) {
	t.Helper()
	if _, err := p.Channel(0).Read(make([]byte, 1)); err != nil {
		t.Fatalf("the program ended early: %s", wait(t, p).Stderr)
	}
}

func release(p *runner.Process) { _, _ = p.Channel(0).Write([]byte{0}) }

func run(t *testing.T, spec runner.Spec) *runner.Result {
	t.Helper()
	p := startWaiting(t, spec)
	begin(t, p, runner.Step{})
	release(p)
	return wait(t, p)
}

// unconfined runs a spec's code with no sandbox, as a control.
func unconfined(spec runner.Spec, inherited ...*os.File) string {
	plain := exec.Command(spec.Python.Executable, spec.Args...)
	plain.Dir, plain.ExtraFiles = spec.Workspace, inherited
	if spec.Stdin != nil {
		plain.Stdin = spec.Stdin
	}
	output, _ := plain.CombinedOutput()
	return string(output)
}

func describe(r *runner.Result) string {
	return fmt.Sprintf("status %s (%s), exit %d, notes %q, blocked %v\nstdout: %.2000s\nstderr: %.4000s",
		r.Status, r.Limit, r.ExitCode, notes(r), r.Usage.BlockedSyscalls, r.Stdout, r.Stderr)
}

func succeed(t *testing.T, spec runner.Spec) *runner.Result {
	t.Helper()
	result := run(t, spec)
	if result.Status != runner.StatusExited || result.ExitCode != 0 {
		t.Fatal(describe(result))
	}
	return result
}

// advice gives a result's advice of one kind as texts to search.
func advice(r *runner.Result, kind runner.AdviceKind) (texts []string) {
	for _, a := range r.Advice {
		if a.Kind == kind {
			texts = append(texts, a.Cause+" | "+a.Remedy+" | "+a.Flag)
		}
	}
	return texts
}

func notes(r *runner.Result) []string { return advice(r, runner.Note) }

// errorText is an error with the flag and the hint that a refusal carries beside its cause.
func errorText(err error) string {
	if refusal, ok := errors.AsType[*runner.Refusal](err); ok {
		return fmt.Sprintf("%+v", *refusal)
	}
	return fmt.Sprint(err)
}

func mentions(texts []string, part string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, part) })
}

// eventually waits for something that another process does.
func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
