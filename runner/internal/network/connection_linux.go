package network

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// connection is one of the program's, from the dial to its end. It holds a place in the ledger.
type connection struct {
	gateway *Gateway
	host    Host
	// dialled is closed once outer or failure is set.
	dialled chan struct{}
	outer   *net.TCPConn
	failure error
	// pending is set while the program's socket is still connecting.
	pending atomic.Bool
}

func (c *connection) dial(targets []netip.AddrPort) {
	defer close(c.dialled)
	dialer := net.Dialer{Timeout: max(dialTimeout/time.Duration(len(targets)), 2*time.Second)}
	for _, target := range targets {
		outer, err := dialer.DialTCP(c.gateway.ctx, "tcp", netip.AddrPort{}, target)
		if err == nil {
			c.outer, c.failure = outer, nil
			c.gateway.connected(c.host)
			return
		} else if c.failure == nil {
			c.failure = err
		}
	}
}

// join makes the program's socket, and leaves the rest of the connection's life to a goroutine.
func (c *connection) join(wait context.Context, ipv6 bool) (socket int, connecting bool, err error) {
	select {
	case <-c.dialled:
		err = c.failure
	case <-wait.Done():
		connecting = true
	}
	var p *pair
	if err == nil {
		p, err = c.gateway.config.Sockets.newPair(ipv6, connecting)
	}
	if err != nil {
		c.gateway.running.Go(c.end)
		return -1, false, errnoOf(err)
	}
	if !connecting {
		c.gateway.sending.Add(1) // before the program can write and exit
	}
	var stat unix.Stat_t
	_ = unix.Fstat(p.program, &stat)
	c.pending.Store(connecting)
	c.gateway.given.Store(stat.Ino, c)
	c.gateway.running.Go(func() {
		defer c.gateway.given.Delete(stat.Ino)
		c.serve(p)
	})
	return p.program, connecting, nil
}

func (c *connection) end() {
	if <-c.dialled; c.outer != nil {
		_ = c.outer.Close()
	}
	c.gateway.release()
}

func (c *connection) serve(p *pair) {
	defer c.end()
	g := c.gateway
	if <-c.dialled; c.failure != nil {
		p.reject()
		return
	}
	inner, err := p.accept(g.ctx)
	if c.pending.Swap(false) { // counted only now, since the program may have given up long ago
		g.sending.Add(1)
	}
	if err != nil {
		g.sending.Add(-1)
		return
	}
	defer inner.Close()
	defer context.AfterFunc(g.ctx, func() { _, _ = inner.Close(), c.outer.Close() })()
	var receiving sync.WaitGroup
	receiving.Go(func() { c.carry(c.outer, inner) })
	c.carry(inner, c.outer)
	g.sending.Add(-1)
	receiving.Wait()
}

// carry moves one direction's bytes, which the kernel splices. A stream that is cut ends in a reset, so that its
// reader cannot take it for whole.
func (c *connection) carry(from, to *net.TCPConn) {
	for {
		size, err := waiting(from)
		if errors.Is(err, io.EOF) {
			_ = to.CloseWrite()
			return
		}
		if err == nil {
			size, err = c.gateway.charge(c.gateway.ctx, c.host, size, to == c.outer)
		}
		if err != nil {
			_, _, _ = to.SetLinger(0), to.Close(), from.Close()
			return
		}
		if _, err := io.CopyN(to, from, size); err != nil {
			return // the other direction still delivers what the closed end had sent
		}
	}
}

// waiting waits for bytes to arrive, and counts them without taking them.
func waiting(conn *net.TCPConn) (int64, error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var size int
	closed := raw.Read(func(socket uintptr) bool {
		if size, _ = unix.IoctlGetInt(int(socket), unix.SIOCINQ); size > 0 {
			err = nil
			return true
		}
		var first [1]byte
		if size, _, err = unix.Recvfrom(int(socket), first[:], unix.MSG_PEEK); err == nil && size == 0 {
			err = io.EOF
		}
		return !errors.Is(err, unix.EAGAIN)
	})
	return int64(size), errors.Join(closed, err)
}
