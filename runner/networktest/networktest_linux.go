// Package networktest gives a test a network of its own, with a resolver, from which nothing leads out.
package networktest

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/network"
)

// Isolate moves the calling goroutine, with the listeners and processes that it starts, into an empty network. There
// every name is 127.0.0.1, except that one with "missing" in it does not exist. The test fails if the resolver is asked
// for a name with "unlisted" in it. The function returned counts the questions so far.
func Isolate(t *testing.T) (asked func() int) {
	t.Helper()
	runtime.LockOSThread() // for good: the thread ends with the test
	if err := unix.Unshare(unix.CLONE_NEWNET | unix.CLONE_NEWNS); errors.Is(err, unix.EPERM) {
		t.Skip("needs root, for a network of its own")
	} else if err != nil {
		t.Fatal(err)
	}
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	settings := filepath.Join(t.TempDir(), "resolv.conf")
	must(os.WriteFile(settings, []byte("nameserver 127.0.0.1\n"), 0o644))
	must(unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""))
	if err := unix.Mount(settings, "/etc/resolv.conf", "", unix.MS_BIND, ""); !errors.Is(err, fs.ErrNotExist) {
		must(err) // without the file, that address is the default
	}
	must(network.Sockets(func(family, kind int) (int, error) { return unix.Socket(family, kind, 0) }).RaiseLoopback())
	conn, err := net.ListenPacket("udp", "127.0.0.1:53")
	must(err)
	r := &resolver{t: t}
	var serving sync.WaitGroup
	serving.Go(func() { r.serve(conn) })
	t.Cleanup(func() {
		_ = conn.Close()
		serving.Wait()
	})
	return func() int {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		return r.asked
	}
}

type resolver struct {
	t     *testing.T
	mutex sync.Mutex
	asked int
}

func (r *resolver) serve(conn net.PacketConn) {
	for buffer := make([]byte, 4096); ; {
		n, from, err := conn.ReadFrom(buffer)
		if err != nil {
			return
		}
		var message dnsmessage.Message
		if message.Unpack(buffer[:n]) == nil && len(message.Questions) == 1 {
			r.answer(&message)
			packed, _ := message.Pack()
			_, _ = conn.WriteTo(packed, from)
		}
	}
}

func (r *resolver) answer(message *dnsmessage.Message) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.asked++
	question := message.Questions[0]
	message.Response, message.RecursionAvailable, message.Additionals = true, true, nil
	switch name := question.Name.String(); {
	case strings.Contains(name, "unlisted"):
		r.t.Errorf("the host's resolver was asked for %s", name)
	case strings.Contains(name, "missing"):
		message.RCode = dnsmessage.RCodeNameError
	case question.Type == dnsmessage.TypeA:
		message.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET},
			Body:   &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}},
		}}
	}
}
