package network

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Sockets makes a socket in the program's network namespace. A socket stays in the namespace that it was made in,
// whoever binds or connects it.
type Sockets func(family, kind int) (int, error)

// RaiseLoopback switches on the loopback of a new namespace.
func (s Sockets) RaiseLoopback() error {
	socket, err := s(unix.AF_INET, unix.SOCK_DGRAM)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// queueSize is the least that the kernel serves without SYN cookies.
const queueSize = 2

func (s Sockets) bound(kind, port int) (*os.File, error) {
	socket, err := s(unix.AF_INET, kind)
	if err != nil {
		return nil, err
	}
	if err = unix.Bind(socket, &unix.SockaddrInet4{Addr: loopback.As4(), Port: port}); err == nil && kind == unix.SOCK_STREAM {
		err = unix.Listen(socket, queueSize-1)
	}
	if err != nil {
		_ = unix.Close(socket)
		return nil, err
	}
	return os.NewFile(uintptr(socket), "loopback"), nil
}

func (s Sockets) listenForPackets(port int) (net.PacketConn, error) {
	file, err := s.bound(unix.SOCK_DGRAM, port)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return net.FilePacketConn(file)
}

// pair is a TCP connection over the loopback, before the gateway has taken its end.
type pair struct {
	// program is the program's end, and from its port.
	program, from int
	listener      *net.TCPListener
}

// newPair, if held, leaves the program's end connecting: other connections fill the listener's queue until accept
// or reject, and the kernel's next attempt then has the answer.
func (s Sockets) newPair(ipv6, held bool) (*pair, error) {
	file, err := s.bound(unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	listener, err := net.FileListener(file)
	if err != nil {
		return nil, err
	}
	p := &pair{listener: listener.(*net.TCPListener)}
	for i := 0; held && i < queueSize && err == nil; i++ {
		if err = p.connect(s, false, false); err == nil {
			defer unix.Close(p.program)
		}
	}
	if err == nil {
		err = p.connect(s, ipv6, held)
	}
	if err != nil {
		p.reject()
		return nil, err
	}
	return p, nil
}

func (p *pair) connect(sockets Sockets, ipv6, held bool) (err error) {
	port := p.listener.Addr().(*net.TCPAddr).Port
	family, address := unix.AF_INET, unix.Sockaddr(&unix.SockaddrInet4{Addr: loopback.As4(), Port: port})
	if ipv6 {
		family, address = unix.AF_INET6, &unix.SockaddrInet6{Addr: loopback.As16(), Port: port}
	}
	if p.program, err = sockets(family, unix.SOCK_STREAM|unix.SOCK_NONBLOCK); err != nil {
		return err
	}
	_ = unix.SetsockoptInt(p.program, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1)
	if ipv6 {
		_ = unix.SetsockoptInt(p.program, unix.IPPROTO_IPV6, unix.IPV6_V6ONLY, 0)
	}
	if err = unix.Connect(p.program, address); errors.Is(err, unix.EINPROGRESS) {
		if err = nil; !held {
			err = finishConnecting(p.program, address)
		}
	}
	if err != nil {
		_ = unix.Close(p.program)
		return err
	}
	switch own, _ := unix.Getsockname(p.program); own := own.(type) {
	case *unix.SockaddrInet4:
		p.from = own.Port
	case *unix.SockaddrInet6:
		p.from = own.Port
	}
	return nil
}

// finishConnecting does not trust the handshake to be over, though on the loopback it nearly always is.
func finishConnecting(socket int, address unix.Sockaddr) (err error) {
	for range 1000 {
		if err = unix.Connect(socket, address); !errors.Is(err, unix.EALREADY) {
			break
		}
		time.Sleep(time.Millisecond)
	}
	return err
}

func (p *pair) reject() { _ = p.listener.Close() }

// accept gives the gateway's end. It turns away whatever else is in the queue.
func (p *pair) accept(ctx context.Context) (*net.TCPConn, error) {
	defer p.listener.Close()
	defer context.AfterFunc(ctx, p.reject)()
	_ = p.listener.SetDeadline(time.Now().Add(dialTimeout))
	for {
		conn, err := p.listener.AcceptTCP()
		if err != nil {
			return nil, err
		}
		if from := conn.RemoteAddr().(*net.TCPAddr).AddrPort(); from == netip.AddrPortFrom(loopback, uint16(p.from)) {
			return conn, nil
		}
		_ = conn.Close()
	}
}
