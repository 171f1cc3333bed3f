//go:build linux && (amd64 || arm64)

package container

import (
	"cmp"
	"io"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// A channel is a Unix socket between the supervisor and the program, down which the supervisor can send further
// sockets. Descriptors cannot enter a container, so each of those becomes a stream, and a new socket on the other side.

// Socket is one end of a channel.
type Socket struct{ *net.UnixConn }

// NewSocket takes a copy of the file.
func NewSocket(file *os.File) (Socket, error) {
	conn, err := net.FileConn(file)
	if err != nil {
		return Socket{}, err
	}
	socket, ok := conn.(*net.UnixConn)
	if !ok {
		_ = conn.Close()
		return Socket{}, unix.EPROTOTYPE
	}
	return Socket{socket}, nil
}

// NewPair gives a socket, and its other end as a file.
func NewPair() (Socket, *os.File, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return Socket{}, nil, err
	}
	own := os.NewFile(uintptr(ends[0]), "channel")
	defer own.Close()
	socket, err := NewSocket(own)
	if err != nil {
		_ = unix.Close(ends[1])
		return Socket{}, nil, err
	}
	return socket, os.NewFile(uintptr(ends[1]), "channel"), nil
}

// Take reads some bytes, and the socket that came with them, if one did.
func (s Socket) Take() (data []byte, attached Socket, err error) {
	data, control := make([]byte, 64<<10), make([]byte, unix.CmsgSpace(4))
	n, controlSize, _, _, err := s.ReadMsgUnix(data, control)
	if err != nil || n == 0 {
		return nil, Socket{}, cmp.Or(err, io.EOF)
	}
	if messages, _ := unix.ParseSocketControlMessage(control[:controlSize]); len(messages) > 0 {
		if rights, _ := unix.ParseUnixRights(&messages[0]); len(rights) > 0 {
			file := os.NewFile(uintptr(rights[0]), "channel")
			defer file.Close()
			attached, err = NewSocket(file)
		}
	}
	return data[:n], attached, err
}

// Give writes what Take has read. To attach, it sends a new socket with the last byte, and returns the other end.
func (s Socket) Give(data []byte, attach bool) (Socket, error) {
	if !attach {
		_, err := s.Write(data)
		return Socket{}, err
	}
	if _, err := s.Write(data[:len(data)-1]); err != nil {
		return Socket{}, err
	}
	own, theirs, err := NewPair()
	if err != nil {
		return Socket{}, err
	}
	defer theirs.Close()
	if _, _, err = s.WriteMsgUnix(data[len(data)-1:], unix.UnixRights(int(theirs.Fd())), nil); err != nil {
		_ = own.Close()
		return Socket{}, err
	}
	return own, nil
}

// Join copies both ways until both have ended, and closes the socket.
func (s Socket) Join(stream *Stream) {
	defer s.Close()
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		_, _ = io.Copy(stream, s)
		_ = stream.Close()
	}()
	_, _ = io.Copy(s, stream)
	_ = s.CloseWrite()
	_, _ = io.Copy(io.Discard, stream) // so that a sender whose reader has gone does not wait for ever
	<-sent
}
