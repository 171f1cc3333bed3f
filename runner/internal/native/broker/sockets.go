//go:build linux && (amd64 || arm64)

package broker

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/paths"
)

// Process pools talk over Unix sockets. Where nothing but the filter keeps the host's out of reach, the program can make a
// socket but not give it a name or a peer. The broker does that to one of its own, which takes the place of the program's.

// localSocket answers bind and connect for a path in the folder for sockets.
func (b *Broker) localSocket(c *call, binds bool) error {
	t, err := b.files.socketPath(c)
	if err != nil {
		return err
	}
	defer t.close()
	number := int(int32(c.args[0]))
	var stat unix.Stat_t
	if unix.Stat(c.descriptor(int32(number)), &stat) != nil {
		return unix.EBADF
	} else if stat.Mode&unix.S_IFMT != unix.S_IFSOCK {
		return unix.ENOTSOCK
	}
	_, flags := describe(c.proc("fdinfo/" + strconv.Itoa(number)))
	replace := func(prepare func(socket int) error) error {
		socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
		if err != nil {
			return err
		}
		defer unix.Close(socket)
		if err = prepare(socket); err == nil {
			_ = unix.SetNonblock(socket, flags&unix.O_NONBLOCK != 0)
			_, err = c.add(socket, number, flags)
		}
		return err
	}
	if binds { // by its whole path, which the program reads back
		return replace(func(socket int) error { return unix.Bind(socket, &unix.SockaddrUnix{Name: t.path}) })
	}
	handle, err := unix.Openat(t.dir, t.base, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	waiting := *c // the broker goes on with the original
	c = &waiting
	b.running.Go(func() {
		defer unix.Close(handle)
		c.reply(errnoOf(replace(func(socket int) error { return b.awaitPeer(c, socket, handle, flags) })), 0)
	})
	return answered
}

// awaitPeer tries again while the listener's queue is full.
func (b *Broker) awaitPeer(c *call, socket, handle, flags int) error {
	for {
		err := unix.Connect(socket, &unix.SockaddrUnix{Name: byHandle(handle)})
		if !errors.Is(err, unix.EAGAIN) || flags&unix.O_NONBLOCK != 0 || c.stillWaits() != nil || c.isSignalled() {
			return err
		}
		select {
		case <-b.closed:
			return err
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// socketPath finds the place that a call's address names.
func (v view) socketPath(c *call) (*target, error) {
	var raw [unix.SizeofSockaddrUnix]byte
	if err := c.read(c.args[1], raw[:min(uint32(c.args[2]), uint32(len(raw)))]); err != nil {
		return nil, err
	}
	spelled, _, _ := bytes.Cut(raw[2:], []byte{0})
	if binary.NativeEndian.Uint16(raw[:]) != unix.AF_UNIX || !bytes.HasPrefix(spelled, []byte(v.Sockets+"/")) {
		return nil, unix.EACCES
	}
	t, err := v.follow(c, string(spelled), location{})
	if err != nil {
		return nil, err
	}
	if _, isUsers := v.name(t.path); isUsers || !paths.Within(t.path, v.Sockets) {
		t.close()
		return nil, unix.EACCES
	}
	return t, nil
}
