//go:build linux && (amd64 || arm64)

package runner_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner"
	"github.com/gate/gate/runner/networktest"
)

// A peer reads one line. For a number it sends that many bytes; for anything else it counts what follows.
type peer struct {
	port     int
	visits   atomic.Int32
	received chan int64
}

func startPeer(t *testing.T) *peer {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	t.Cleanup(func() { _ = listener.Close() })
	p := &peer{port: listener.Addr().(*net.TCPAddr).Port, received: make(chan int64, 64)}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			p.visits.Add(1)
			go p.serve(conn)
		}
	}()
	return p
}

func (p *peer) serve(conn net.Conn) {
	defer conn.Close()
	reader, size := bufio.NewReader(conn), 0
	line, _ := reader.ReadString('\n')
	if _, err := fmt.Sscan(line, &size); err == nil {
		_, _ = conn.Write(make([]byte, size))
	} else if line != "" {
		n, _ := io.Copy(io.Discard, reader)
		p.received <- n
	}
}

const trafficPrelude = `
import errno, os, socket, sys, time
def get(host, size, port=PORT):
    with socket.create_connection((host, port)) as s:
        s.sendall(b"%d\n" % size)
        return len(s.makefile("rb").read())
def fails(do, *args):
    try:
        do(*args)
    except OSError as e:
        return "gaierror" if isinstance(e, socket.gaierror) else errno.errorcode[e.errno]
`

// reaching gives code the hosts on a list, in which PORT stands for the peer's.
func (h host) reaching(t *testing.T, p *peer, hosts, code string) runner.Spec {
	withPort := strings.NewReplacer("PORT", fmt.Sprint(p.port)).Replace
	spec := h.spec(t, withPort(trafficPrelude+code))
	var err error
	spec.Hosts, err = runner.ParseHosts(strings.Fields(withPort(hosts)))
	must(err)
	return spec
}

func prints(t *testing.T, spec runner.Spec, want string) *runner.Result {
	t.Helper()
	result := succeed(t, spec)
	if got := strings.TrimSpace(string(result.Stdout)); got != want {
		t.Errorf("want %q\n%s", want, describe(result))
	}
	return result
}

const listed = "*.example.test:PORT 127.0.0.1:PORT"

var trafficCases = map[string]func(*testing.T, host, *peer){
	"counts": func(t *testing.T, h host, p *peer) {
		result := prints(t, h.reaching(t, p, listed, `print(get("a.example.test", 300000), get("B.example.test.", 5), get("a.example.test", 1), get("localhost", 2))`),
			"300000 5 1 2")
		want := fmt.Sprintf("{{4 0 13 300008} [{a.example.test %[1]d *.example.test:%[1]d {2 0 9 300001}} "+
			"{b.example.test %[1]d *.example.test:%[1]d {1 0 2 5}} {127.0.0.1 %[1]d 127.0.0.1:%[1]d {1 0 2 2}}]}", p.port)
		if got := fmt.Sprint(*result.Usage.Network); got != want || len(notes(result)) > 0 || result.Enforcement["network_bytes"] != runner.Hard {
			t.Errorf("got %s\nwant %s\n%s", got, want, describe(result))
		}
	},
	"refusals": func(t *testing.T, h host, p *peer) {
		other := startPeer(t)
		result := prints(t, h.reaching(t, p, listed, fmt.Sprintf(`print(fails(get, "unlisted.test", 1), fails(get, "missing.example.test", 1),
			fails(get, "a.example.test", 1, %[1]d), fails(get, "127.0.0.1", 1, %[1]d), fails(get, "::ffff:127.0.0.1", 1, %[1]d))`, other.port)),
			"gaierror gaierror EACCES EACCES EACCES")
		if all := notes(result); other.visits.Load() > 0 || result.Usage.Network.Refusals != 4 || len(all) != 3 ||
			!mentions(all, "--allow-host unlisted.test") || !mentions(all, fmt.Sprint("--allow-host a.example.test:", other.port)) {
			t.Errorf("%d visits, %+v\n%s", other.visits.Load(), result.Usage.Network, describe(result))
		}
	},
	"internal address": func(t *testing.T, h host, p *peer) {
		result := prints(t, h.reaching(t, p, "a.example.test localhost", `print(fails(get, "a.example.test", 1), fails(get, "localhost", 1))`), "EACCES EACCES")
		if p.visits.Load() > 0 || !mentions(notes(result), "internal address") || !mentions(notes(result), "--allow-host 127.0.0.1:") {
			t.Error(describe(result))
		}
	},
	"own server": func(t *testing.T, h host, p *peer) {
		spec := h.reaching(t, p, listed, `print(fails(get, "a.example.test", 1), fails(get, "127.0.0.1", 1))`)
		spec.OwnAddresses = []netip.AddrPort{netip.AddrPortFrom(netip.IPv6Unspecified(), uint16(p.port))}
		if result := prints(t, spec, "EACCES EACCES"); p.visits.Load() > 0 || !mentions(notes(result), "gate's own server") {
			t.Error(describe(result))
		}
	},
	"no other way out": func(t *testing.T, h host, p *peer) {
		packets, err := net.ListenPacket("udp", fmt.Sprint("127.0.0.1:", p.port))
		must(err)
		defer packets.Close()
		spec := h.reaching(t, p, "a.example.test", `
to = ("127.0.0.1", PORT)
fails(lambda: socket.socket().sendto(b"1\n", socket.MSG_FASTOPEN, to))
fails(lambda: socket.socket().sendmsg([b"1\n"], [], socket.MSG_FASTOPEN, to))
fails(lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", to))
s = socket.socket()
if not fails(s.listen):
    print(f":{s.getsockname()[1]:04X} ", flush=True)
os.write(3, b"?"); os.read(3, 1)`)
		process := startWaiting(t, spec)
		begin(t, process, runner.Step{})
		release(process)
		await(t, process)
		listening, _ := os.ReadFile("/proc/net/tcp")
		release(process)
		if port := strings.TrimSuffix(string(wait(t, process).Stdout), "\n"); port != "" && strings.Contains(string(listening), "00000000"+port) {
			t.Errorf("the program listens on the host's port %s", port)
		}
		_ = packets.SetDeadline(time.Now().Add(20 * time.Millisecond))
		if n, _, _ := packets.ReadFrom(make([]byte, 1)); n > 0 || p.visits.Load() > 0 {
			t.Errorf("%d bytes and %d connections arrived", n, p.visits.Load())
		}
		unconfined(spec)
		_ = packets.SetDeadline(time.Now().Add(time.Minute))
		if n, _, err := packets.ReadFrom(make([]byte, 1)); n == 0 {
			t.Errorf("the probe does not work unconfined: %v", err)
		}
	},
	"as the kernel would": func(t *testing.T, h host, p *peer) {
		spec := h.reaching(t, p, "a.example.test 127.0.0.1", `
import asyncio, select
print(fails(get, "a.example.test", 1, 1), get("::ffff:127.0.0.1", 3))
s = socket.socket(); s.setblocking(False)
print(fails(s.connect, ("a.example.test", PORT)), s.get_inheritable(), os.get_blocking(s.fileno()))
select.select([], [s], []); s.connect_ex(("a.example.test", PORT))
print(fails(s.connect, ("a.example.test", PORT)), s.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR))
async def one(n):
    reader, writer = await asyncio.open_connection("a.example.test", PORT)
    writer.write(b"%d\n" % n); writer.write_eof()
    return len(await reader.read())
async def many():
    return sum(await asyncio.gather(*map(one, range(40))))
print(asyncio.run(many()))`)
		prints(t, spec, strings.TrimSpace(unconfined(spec)))
	},
	"slow host": func(t *testing.T, h host, p *peer) {
		// A listener whose queue is full does not answer.
		socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		must(err)
		defer unix.Close(socket)
		must(unix.Bind(socket, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: 2000}))
		must(unix.Listen(socket, 0))
		filler, err := net.Dial("tcp", "127.0.0.1:2000")
		must(err)
		defer filler.Close()
		process := startWaiting(t, h.reaching(t, p, "127.0.0.1", `
import select, signal
s = socket.socket(); s.setblocking(False)
print(fails(s.connect, ("127.0.0.1", 2000)), fails(s.connect, ("127.0.0.1", 2000)), select.select([], [s], [], 0)[1])
signal.signal(signal.SIGALRM, signal.default_int_handler); signal.setitimer(signal.ITIMER_REAL, 0.1)
try:
    socket.create_connection(("127.0.0.1", 2000))
except KeyboardInterrupt:
    os.write(3, b"?")
print(select.select([], [s], [], 25)[1] == [s], s.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR))`))
		begin(t, process, runner.Step{})
		release(process)
		await(t, process)
		must(unix.Listen(socket, 8))
		if result := wait(t, process); string(result.Stdout) != "EINPROGRESS EALREADY []\nTrue 0\n" {
			t.Error(describe(result))
		}
	},
	"bytes": func(t *testing.T, h host, p *peer) {
		spec := h.reaching(t, p, listed, `print(get("a.example.test", 99994)); get("a.example.test", 5); time.sleep(60)`)
		spec.Limits.NetworkBytes = 100_003
		result := run(t, spec)
		if used := result.Usage.Network; result.Status != runner.StatusNetwork || result.Limit != runner.LimitNetworkBytes ||
			string(result.Stdout) != "99994\n" || used.BytesSent+used.BytesReceived != 100_003 {
			t.Errorf("%+v\n%s", used, describe(result))
		}
	},
	"rate, and bytes left unsent": func(t *testing.T, h host, p *peer) {
		spec := h.reaching(t, p, listed, `socket.create_connection(("a.example.test", PORT)).sendall(b"take\n" + bytes(50_000))`)
		spec.Limits.NetworkRate = 100_000
		began := time.Now()
		result := succeed(t, spec)
		if n := <-p.received; n != 50_000 || time.Since(began) < 400*time.Millisecond || result.Usage.Network.BytesSent != 50_005 {
			t.Errorf("%d bytes arrived in %s\n%s", n, time.Since(began), describe(result))
		}
	},
	"connections": func(t *testing.T, h host, p *peer) {
		spec := h.reaching(t, p, listed, `
held = [socket.create_connection(("a.example.test", PORT)) for _ in range(2)]
print(fails(get, "a.example.test", 1)); held.pop().close()
print(any(not fails(get, "a.example.test", 1) for _ in range(40)))`)
		spec.Limits.NetworkConnections = 2
		if result := prints(t, spec, "EACCES\nTrue"); !mentions(notes(result), "--network-connections") {
			t.Error(describe(result))
		}
	},
	"steps": func(t *testing.T, h host, p *peer) {
		spec := h.reaching(t, p, listed, `
s = socket.create_connection(("a.example.test", PORT)); os.write(3, b"?"); os.read(3, 1)
s.sendall(b"7\n"); s.makefile("rb").read(); os.write(3, b"?"); os.read(3, 1)`)
		spec.Stepped = true
		process := startWaiting(t, spec)
		for _, want := range []string{"{1 0 0 0}", "{0 0 2 7}"} {
			begin(t, process, runner.Step{LastCall: syscall.SIGTERM})
			release(process)
			await(t, process)
			if result, err := process.Pause(); err != nil || fmt.Sprint(result.Usage.Network.Counts) != want {
				t.Fatalf("%v, %+v; want %s", err, result.Usage.Network, want)
			}
		}
	},
	"loopback": func(t *testing.T, h host, p *peer) {
		spec := h.reaching(t, p, "", `
print(fails(get, "127.0.0.1", 1), fails(get, "unlisted.test", 1))
with socket.create_server(("", PORT)) as server, socket.create_connection(("localhost", PORT)) as client:
    client.sendall(b"own"); print(server.accept()[0].recv(3))`)
		if spec.Loopback = true; h.namespaces {
			prints(t, spec, "ECONNREFUSED gaierror\nb'own'")
		} else if _, err := runner.Start(t.Context(), spec); err == nil || !strings.Contains(err.Error(), "--allow loopback needs") {
			t.Errorf("it starts with %v", err)
		}
		if p.visits.Load() > 0 {
			t.Error("the host's loopback was reached")
		}
	},
}

func TestNamedHosts(t *testing.T) {
	onHosts(t, []host{direct, docker}, func(t *testing.T, h host) {
		for name, test := range trafficCases {
			t.Run(name, func(t *testing.T) { test(t, h, startPeer(t)) })
		}
	}, func(t *testing.T) {
		asked := networktest.Isolate(t)
		t.Cleanup(func() {
			if asked() == 0 {
				t.Error("the test's resolver was not used")
			}
		})
	})
}
