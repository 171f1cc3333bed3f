//go:build linux && (amd64 || arm64)

package initproc

import (
	"encoding/gob"
	"errors"
	"io"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxRights is the most descriptors that travel with one message.
const maxRights = 5

// Conn carries messages, and descriptors beside them, over a Unix socket. Both ends are the same binary.
// The encoding is gob, which unlike JSON keeps names that are not UTF-8.
type Conn struct {
	socket  socket
	decoder *gob.Decoder

	sending sync.Mutex
	encoder *gob.Encoder
}

func newConn(descriptor int) *Conn {
	c := &Conn{socket: socket{file: os.NewFile(uintptr(descriptor), "sandbox")}}
	c.socket.raw, _ = c.socket.file.SyscallConn()
	c.encoder, c.decoder = gob.NewEncoder(&c.socket), gob.NewDecoder(&c.socket)
	return c
}

// Send sends a message and copies of the descriptors. It may be called from several goroutines.
func (c *Conn) Send(message any, files ...int) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	c.socket.outgoing = files
	err := c.encoder.Encode(message)
	if err != nil {
		c.HangUp() // half a message is no use
	}
	return err
}

// Receive reads the next message into a zero value.
func (c *Conn) Receive(message any) error { return c.decoder.Decode(message) }

// TakeFiles hands over the next count descriptors that have arrived. Only the goroutine that receives may call it.
func (c *Conn) TakeFiles(count int) (files []int, err error) {
	if len(c.socket.incoming) < count {
		return nil, unix.EMFILE // the kernel drops those that do not fit
	}
	files, c.socket.incoming = c.socket.incoming[:count], c.socket.incoming[count:]
	return files, nil
}

// HangUp gives both ends end of file.
func (c *Conn) HangUp() {
	_ = c.socket.raw.Control(func(socket uintptr) { _ = unix.Shutdown(int(socket), unix.SHUT_RDWR) })
}

// Close releases the socket, once nothing receives from it any more.
func (c *Conn) Close() {
	_ = c.socket.file.Close()
	closeAll(c.socket.incoming)
	c.socket.incoming = nil
}

func closeAll(files []int) {
	for _, file := range files {
		_ = unix.Close(file)
	}
}

// socket is a byte stream that passes descriptors on the side.
type socket struct {
	file               *os.File
	raw                syscall.RawConn
	outgoing, incoming []int
}

func (s *socket) Write(data []byte) (sent int, err error) {
	for sent < len(data) && (err == nil || errors.Is(err, unix.EINTR)) {
		var rights []byte
		if len(s.outgoing) > 0 {
			rights = unix.UnixRights(s.outgoing...)
		}
		var n int
		if closed := s.raw.Write(func(socket uintptr) bool {
			n, err = unix.SendmsgN(int(socket), data[sent:], rights, nil, unix.MSG_NOSIGNAL)
			return !errors.Is(err, unix.EAGAIN)
		}); closed != nil {
			return sent, closed
		}
		if err == nil {
			sent, s.outgoing = sent+n, nil
		}
	}
	return sent, err
}

func (s *socket) Read(buffer []byte) (n int, err error) {
	control := make([]byte, unix.CmsgSpace(4*maxRights))
	var controlSize int
	closed := s.raw.Read(func(socket uintptr) bool {
		for err = unix.EINTR; errors.Is(err, unix.EINTR); {
			n, controlSize, _, _, err = unix.Recvmsg(int(socket), buffer, control, unix.MSG_CMSG_CLOEXEC)
		}
		return !errors.Is(err, unix.EAGAIN)
	})
	if closed != nil || err != nil || n == 0 {
		return 0, io.EOF // however the other end went
	}
	messages, _ := unix.ParseSocketControlMessage(control[:controlSize])
	for i := range messages {
		rights, _ := unix.ParseUnixRights(&messages[i])
		s.incoming = append(s.incoming, rights...)
	}
	return n, nil
}
