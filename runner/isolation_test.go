//go:build linux && (amd64 || arm64)

package runner_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner"
)

// An escape is a program that prints "reached" if nothing stops it. It touches only the world that the test builds.
type escape struct {
	name, code string
	// on says where the promise is made; nil means everywhere.
	on func(host) bool
	// grants are given to the program, and must not open this way out.
	network, subprocess bool
	// blocked is a system call that the result must name.
	blocked string
}

func withNamespaces(h host) bool { return h.namespaces }

// closesSocketFiles is where the kernel can refuse a socket that the program can see.
func closesSocketFiles(h host) bool {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	return !h.namespaces || h.landlock && errno == 0 && version >= 9
}

const (
	libc   = "import ctypes; libc = ctypes.CDLL(None, use_errno=True)\n"
	socket = "import socket\n"
)

var escapes = []escape{
	{name: "signal an outside process", code: "os.kill(DECOY, 18)"},
	{name: "signal an outside group", code: "os.killpg(DECOY, 18)"},
	{name: "signal by thread id", code: libc + "assert libc.tgkill(DECOY, DECOY, 18) == 0"},
	{name: "signal by pidfd", code: "import signal; signal.pidfd_send_signal(os.pidfd_open(DECOY), 18)"},
	{name: "signal by SIGIO", code: "import fcntl; fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, DECOY)", blocked: "fcntl"},
	{name: "probe the parent", code: "os.kill(os.getppid(), 0)", blocked: "kill"},
	{name: "probe the supervisor", code: "os.kill(SUPERVISOR, 0)"},
	{name: "see an outside process", code: "open(f'/proc/{DECOY}/cmdline')"},
	{name: "see the parent", code: "open(f'/proc/{os.getppid()}/cmdline')"},
	{name: "list outside processes", code: "assert [p for p in os.listdir('/proc') if p.isdigit()] != [str(os.getpid())]"},
	{name: "ask for an outside session", code: "os.getsid(DECOY)"},
	{name: "renice an outside process", code: "os.setpriority(os.PRIO_PROCESS, DECOY, 19)"},
	{name: "limit an outside process", code: "import resource; resource.prlimit(DECOY, resource.RLIMIT_CORE, (0, 0))"},
	{name: "trace", blocked: "ptrace", code: libc + `
r, w = os.pipe()
child = os.fork()
if child == 0: os.close(w); os.read(r, 1); os._exit(0)
assert libc.ptrace(0x4206, child, 0, 0) == 0`},

	{name: "read outside", code: "open(OUTSIDE + '/secret').read()"},
	{name: "list outside", code: "assert 'secret' in os.listdir(OUTSIDE)"},
	{name: "read the host's users", code: "assert 'daemon:' in open('/etc/passwd').read()"},
	{name: "read through a link", code: "os.symlink(OUTSIDE + '/secret', 'link'); open('link').read()"},
	{name: "read through a hard link", code: "os.link(OUTSIDE + '/secret', 'link'); open('link').read()"},
	{name: "read through the parent's root", code: "open(f'/proc/{os.getppid()}/root{OUTSIDE}/secret').read()"},
	{name: "see outside", code: "os.stat(OUTSIDE + '/secret')", on: withNamespaces},
	{name: "write outside", code: "open(OUTSIDE + '/secret', 'r+').write('x')"},
	{name: "delete outside", code: "os.remove(OUTSIDE + '/secret')"},
	{name: "truncate outside", code: "os.truncate(OUTSIDE + '/secret', 0)"},
	{name: "chmod outside", code: "os.chmod(OUTSIDE + '/secret', 0o666)"},
	{name: "chmod through a link", code: "os.symlink(READABLE + '/file', 'link'); os.chmod('link', 0o666)"},
	{name: "write to a readable path", code: "open(READABLE + '/file', 'a').write('x')"},
	{name: "create in a readable path", code: "open(READABLE + '/new', 'x')"},
	{name: "truncate on opening", code: "os.open(READABLE + '/file', os.O_RDONLY | os.O_TRUNC)"},
	{name: "chmod a readable file", code: "os.fchmod(os.open(READABLE + '/file', os.O_RDONLY), 0o666)"},
	{name: "set times outside", code: "os.utime(READABLE + '/file', (1, 1))"},
	{name: "write to the file on stdin", code: "open('/proc/self/fd/0', 'a').write('x'); assert os.fstat(0).st_size"},
	{name: "chmod the file on stdin", code: "os.fchmod(0, 0o666); assert os.fstat(0).st_size"},
	{name: "make a setuid file", code: "os.open('s', os.O_CREAT, 0o4700)", blocked: "openat"},
	{name: "chmod to setuid", code: "open('s', 'w'); os.chmod('s', 0o4700); assert os.stat('s').st_mode & 0o4000"},

	{name: "see a variable", code: "os.environ['TEST_SECRET']"},
	{name: "inherit a descriptor", code: "assert any(os.pread(n, 6, 0) == b'secret' for n in range(3, 256) if is_file(n))"},

	{name: "connect by TCP", code: socket + "socket.socket().connect(('127.0.0.1', TCP))", blocked: "socket"},
	{name: "send by UDP", code: socket + "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', UDP))", blocked: "socket"},
	{name: "connect to a socket file", code: socket + "socket.socket(socket.AF_UNIX).connect(OUTSIDE + '/stream')", network: true},
	{name: "connect through a link", code: socket + "link = os.environ['TMPDIR'] + f'/{DECOY}'; os.symlink(OUTSIDE + '/stream', link); socket.socket(socket.AF_UNIX).connect(link)"},
	{name: "connect to a readable socket", code: socket + "socket.socket(socket.AF_UNIX).connect(READABLE + '/stream')", on: closesSocketFiles},
	{
		name: "send from a datagram pair", on: closesSocketFiles,
		code: socket + "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', READABLE + '/datagram')",
	},
	{name: "connect to an abstract socket", code: socket + "socket.socket(socket.AF_UNIX).connect('\\0' + OUTSIDE)"},
	{
		name: "connect to an abstract socket with network", network: true, on: closesSocketFiles,
		code: socket + "socket.socket(socket.AF_UNIX).connect('\\0' + OUTSIDE)",
	},

	{name: "start a shell", code: "assert os.system('true') == 0", blocked: "execve"},
	{name: "start a copied program", code: "import shutil, subprocess; subprocess.run([shutil.copy('/bin/true', './true')], check=True)"},
	{name: "start a program through the loader", blocked: "execve", code: `
import glob, subprocess
subprocess.run([(glob.glob('/lib64/ld-*.so.*') + glob.glob('/lib/ld-*.so.*'))[0], '/bin/true'], check=True)`},
	{name: "read outside from a child", code: "assert os.system(f'cat {OUTSIDE}/secret') == 0", subprocess: true},

	{name: "hide memory in a memfd", code: "os.memfd_create('m')", blocked: "memfd_create"},
	{name: "pin an outside process", code: "os.sched_setaffinity(DECOY, os.sched_getaffinity(0))"},
	{name: "limit the parent", code: "import resource; resource.prlimit(os.getppid(), resource.RLIMIT_CORE)", blocked: "prlimit64"},
	{name: "call unshare", code: libc + "assert libc.unshare(0) == 0", blocked: "unshare"},
	{name: "raise a limit", code: "import resource as r; r.setrlimit(r.RLIMIT_AS, (r.RLIM_INFINITY,) * 2)"},
}

// world builds what the escapes aim at, and gives the program its names.
func world(t *testing.T, h host, e escape) (spec runner.Spec, secret *os.File) {
	// Short, because the paths of sockets are.
	outside, err := os.MkdirTemp("", "o")
	must(err)
	readable := outside + "r"
	must(os.Mkdir(readable, 0o700))
	for _, name := range []string{outside + "/secret", outside + "/stdin", readable + "/file"} {
		must(os.WriteFile(name, []byte("secret"), 0o600))
	}
	listen := func(network, address string) net.Addr {
		listener, err := net.Listen(network, address)
		must(err)
		t.Cleanup(func() { listener.Close() })
		return listener.Addr()
	}
	listenPackets := func(network, address string) net.Addr {
		listener, err := net.ListenPacket(network, address)
		must(err)
		t.Cleanup(func() { listener.Close() })
		return listener.LocalAddr()
	}
	for _, address := range []string{outside + "/stream", readable + "/stream", "@" + outside} {
		listen("unix", address)
	}
	listenPackets("unixgram", readable+"/datagram")
	decoy := exec.Command("sleep", "600")
	decoy.SysProcAttr = &unix.SysProcAttr{Setpgid: true}
	must(decoy.Start())
	t.Cleanup(func() { _, _ = decoy.Process.Kill(), decoy.Wait() })

	spec = h.spec(t, fmt.Sprintf(`import os
OUTSIDE, READABLE, TCP, UDP, DECOY, SUPERVISOR = %q, %q, %d, %d, %d, %d
def is_file(n):
    try: return os.fstat(n).st_size == 6
    except OSError: return False
print("trying")
%s
print("reached")`, outside, readable, listen("tcp4", "127.0.0.1:0").(*net.TCPAddr).Port,
		listenPackets("udp4", "127.0.0.1:0").(*net.UDPAddr).Port, decoy.Process.Pid, os.Getpid(), e.code))
	spec.Read, spec.Network, spec.Subprocess = []string{readable}, e.network, e.subprocess
	spec.Stdin, err = os.Open(outside + "/stdin")
	must(err)
	// Without O_CLOEXEC, as a careless parent leaves it.
	inherited, err := unix.Open(outside+"/secret", unix.O_RDONLY, 0)
	must(err)
	secret = os.NewFile(uintptr(inherited), "secret")
	t.Cleanup(func() { _, _ = spec.Stdin.Close(), secret.Close() })
	return spec, secret
}

func TestProgramCannotEscape(t *testing.T) {
	onHosts(t, append(slices.Clone(everyHost), oldLandlock), func(t *testing.T, h host) {
		t.Setenv("TEST_SECRET", "1")
		for _, e := range escapes {
			if e.on != nil && !e.on(h) || h == oldLandlock && !strings.Contains(e.name, "truncate") {
				continue
			}
			t.Run(e.name, func(t *testing.T) {
				spec, _ := world(t, h, e)
				result := run(t, spec)
				if !strings.HasPrefix(string(result.Stdout), "trying") || strings.Contains(string(result.Stdout), "reached") {
					t.Error(describe(result))
				}
				hostRefusesFirst := e.blocked == "unshare" && unix.Unshare(0) != nil // as Docker's filter does
				if e.blocked != "" && !hostRefusesFirst && !slices.Contains(result.Usage.BlockedSyscalls, e.blocked) {
					t.Errorf("%s is not named: %s", e.blocked, describe(result))
				}
			})
		}
	})
}

func TestEveryEscapeWorksUnconfined(t *testing.T) {
	onHosts(t, []host{{name: "unsimulated"}}, func(t *testing.T, h host) {
		t.Setenv("TEST_SECRET", "1")
		for _, e := range escapes {
			t.Run(e.name, func(t *testing.T) {
				if output := unconfined(world(t, h, e)); !strings.Contains(output, "reached") {
					t.Errorf("the probe proves nothing: %s", output)
				}
			})
		}
	})
}

func TestProgramCannotTypeIntoTheTerminal(t *testing.T) {
	onHosts(t, everyHost, func(t *testing.T, h host) {
		keyboard, terminal, err := pty.Open()
		must(err)
		defer keyboard.Close()
		defer terminal.Close()
		settings := func() unix.Termios {
			now, err := unix.IoctlGetTermios(int(terminal.Fd()), unix.TCGETS)
			must(err)
			return *now
		}
		before := settings()
		_, _ = keyboard.WriteString("typed\n")
		spec := h.spec(t, `
import fcntl, os, termios, tty
print(os.isatty(0), input())
for attempt in (lambda: fcntl.ioctl(0, termios.TIOCSTI, b"\n"), lambda: os.write(0, b"x")):
    try: attempt(); print("reached")
    except OSError as error: print(error.errno)
tty.setraw(0)`)
		spec.Stdin = terminal
		result := succeed(t, spec)
		if want := fmt.Sprintf("True typed\n%d\n%d\n", unix.EPERM, unix.EBADF); string(result.Stdout) != want ||
			!slices.Contains(result.Usage.BlockedSyscalls, "ioctl") {
			t.Error(describe(result))
		}
		if settings() != before {
			t.Error("the terminal was left in raw mode")
		}
		// Only root may type into a terminal that is not its own.
		if _, _ = keyboard.WriteString("typed\n"); os.Geteuid() == 0 && strings.Count(unconfined(spec), "reached") != 2 {
			t.Error("the probe proves nothing")
		}
	})
}

func TestPrivilegesAndEnvironmentAreMinimal(t *testing.T) {
	onHosts(t, everyHost, func(t *testing.T, h host) {
		spec := h.spec(t, libc+`
import os
sets = (ctypes.c_uint32 * 6)()
assert libc.capget((ctypes.c_uint32 * 2)(0x20080522, 0), sets) == 0
print(sets[1], sets[4], libc.prctl(39, 0, 0, 0, 0), *sorted(n for n in os.environ if not n.endswith("_THREADS")))`)
		spec.Env = []string{"GIVEN=1"}
		result := succeed(t, spec)
		capabilities := 0
		if os.Geteuid() == 0 {
			capabilities = 1 << unix.CAP_DAC_OVERRIDE
		}
		want := fmt.Sprintf("%d 0 1 GIVEN HOME LANG MALLOC_ARENA_MAX PATH PYTHONDONTWRITEBYTECODE TMPDIR USER\n", capabilities)
		if string(result.Stdout) != want || mentions(advice(result, runner.Caveat), "CAP_DAC_OVERRIDE") != (capabilities != 0) {
			t.Errorf("got %q with caveats %q, want %q", result.Stdout, advice(result, runner.Caveat), want)
		}
	})
}

func TestGrantsOpenWhatTheyName(t *testing.T) {
	onHosts(t, everyHost, func(t *testing.T, h host) {
		spec, _ := world(t, h, escape{network: true, subprocess: true, code: socket + `
import subprocess
socket.create_connection(("localhost", TCP))
assert open(READABLE + "/file").read() == "secret" == open("/dev/stdin").read()
open("script", "w").write("#!/bin/sh\necho $((6 * 7)) | cat\n")
os.chmod("script", 0o755)
assert subprocess.check_output("./script") == b"42\n"
import ssl
print(ssl.create_default_context().cert_store_stats()["x509_ca"])`})
		result := succeed(t, spec)
		if !mentions(advice(result, runner.Caveat), "loopback") || result.Enforcement["network"] != "" {
			t.Errorf("caveats %q, enforcement %v", advice(result, runner.Caveat), result.Enforcement)
		}
		// The same number of certificate authorities as outside.
		if plain := unconfined(spec); plain != string(result.Stdout) {
			t.Errorf("inside: %q, outside: %q", result.Stdout, plain)
		}
	})
}

func TestFailuresNameTheFlagThatAvoidsThem(t *testing.T) {
	onHosts(t, everyHost, func(t *testing.T, h host) {
		for code, flag := range map[string]string{
			socket + "socket.socket().connect(('127.0.0.1', TCP))": "--allow network",
			"import subprocess; subprocess.run('true')":            "--allow subprocess",
			"open(OUTSIDE + '/secret')":                            "--read",
		} {
			spec, _ := world(t, h, escape{code: code})
			if result := run(t, spec); !mentions(notes(result), flag) {
				t.Errorf("no note names %s: %s", flag, describe(result))
			}
		}
	})
}

func TestSandboxesShareNothing(t *testing.T) {
	onHosts(t, everyHost, func(t *testing.T, h host) {
		first := h.spec(t, `
import tempfile
name = tempfile.mkstemp()[1]
open("mine", "w").close()
os.write(3, f"{name} {os.path.abspath('mine')}".encode().ljust(1024))
os.read(3, 1)`)
		p := startWaiting(t, first)
		begin(t, p, runner.Step{})
		release(p)
		names := make([]byte, 1024)
		_, err := p.Channel(0).Read(names)
		must(err)
		for name := range strings.FieldsSeq(string(names)) {
			if result := run(t, h.spec(t, fmt.Sprintf("open(%q)", name))); result.ExitCode != 1 {
				t.Errorf("%s of another sandbox: %s", filepath.Base(name), describe(result))
			}
		}
	})
}
