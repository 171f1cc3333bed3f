//go:build linux && (amd64 || arm64)

package broker

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// patience is how long a connect call that should not block waits for the host all the same. After it, the program
// learns of the answer only when the kernel tries again, up to a second later.
const patience = 250 * time.Millisecond

// connect has the gateway make a TCP connection, and puts that in the place of the program's socket.
//
// The program could change the address or the descriptor after this look. So the kernel goes on with the call only
// in a network namespace, where there is nothing else to reach.
func (b *Broker) connect(c *call) error {
	gateway, number := b.config.Gateway, int32(c.args[0])
	if gateway == nil {
		return refuse
	}
	to, err := c.address(c.args[1], uint32(c.args[2]))
	if err != nil {
		return err
	}
	if !to.IsValid() || !isTCP(c.descriptor(number)) || gateway.StaysInside(to) {
		if b.config.Prefix != "" {
			return proceed
		}
		return unix.EACCES
	}
	var socket unix.Stat_t
	if err := unix.Stat(c.descriptor(number), &socket); err != nil {
		return unix.EBADF
	}
	if err := gateway.InUse(socket.Ino); err != nil {
		return err
	}
	_, flags := describe(c.proc("fdinfo/" + strconv.Itoa(int(number))))
	if err := c.stillWaits(); err != nil {
		return err
	}
	b.running.Go(func() { c.reply(errnoOf(b.replaceSocket(c, to, int(number), flags)), 0) })
	return answered
}

func (b *Broker) replaceSocket(c *call, to netip.AddrPort, number, flags int) error {
	blocks := flags&unix.O_NONBLOCK == 0
	wait, cancel := context.WithCancel(context.Background())
	defer cancel()
	b.running.Go(func() {
		defer cancel()
		for ticks := time.Tick(patience); ; {
			select {
			case <-ticks:
				if !blocks || c.stillWaits() != nil || c.isSignalled() {
					return
				}
			case <-wait.Done():
				return
			case <-b.closed:
				return
			}
		}
	})
	socket, connecting, err := b.config.Gateway.Connect(wait, to)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	if err := unix.SetNonblock(socket, !blocks); err != nil {
		return err
	}
	switch _, err := c.add(socket, number, flags); {
	case err != nil:
		return err
	case !blocks:
		return unix.EINPROGRESS
	case connecting:
		return unix.EINTR // after which a connection goes on being made
	}
	return nil
}

// address reads a socket address. It is not valid for a family other than the internet's two.
func (c *call) address(pointer uint64, size uint32) (netip.AddrPort, error) {
	var raw [unix.SizeofSockaddrInet6]byte
	if err := c.read(pointer, raw[:min(size, uint32(len(raw)))]); err != nil {
		return netip.AddrPort{}, err
	}
	var address netip.Addr
	switch binary.NativeEndian.Uint16(raw[:]) {
	case unix.AF_INET:
		address = netip.AddrFrom4([4]byte(raw[4:]))
	case unix.AF_INET6:
		address = netip.AddrFrom16([16]byte(raw[8:]))
	}
	return netip.AddrPortFrom(address, binary.BigEndian.Uint16(raw[2:])), nil
}

func isTCP(descriptor string) bool {
	var protocol [32]byte
	_, err := unix.Getxattr(descriptor, "system.sockprotoname", protocol[:])
	return err == nil && bytes.HasPrefix(protocol[:], []byte("TCP"))
}

// isSignalled reports whether a signal, such as Ctrl-C, waits for the call to return.
func (c *call) isSignalled() bool {
	status, _ := os.ReadFile(c.proc("status"))
	_, sets, _ := bytes.Cut(status, []byte("\nSigPnd:"))
	var own, shared, blocked uint64
	_, _ = fmt.Sscanf(string(sets), "%x\nShdPnd: %x\nSigBlk: %x", &own, &shared, &blocked)
	return (own|shared)&^blocked != 0
}
