package network

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sys/unix"
)

const (
	dialTimeout = 30 * time.Second
	// releaseDelay lets the gateway notice that the program has just closed a connection, before it refuses the next.
	releaseDelay = 250 * time.Millisecond
	// stallTimeout is how long a host may take nothing of what a program left unsent.
	stallTimeout = 5 * time.Second
)

// Config describes a sandbox's way out.
type Config struct {
	Hosts List
	// Own lists where gate itself listens. No entry of Hosts opens these.
	Own    []netip.AddrPort
	Limits Limits
	// Sockets makes sockets on the loopback that the program has.
	Sockets Sockets
	// Private says that this loopback is not the host's, and Loopback that the program may use it for itself.
	Private, Loopback bool
}

// Gateway serves one sandbox. Its methods may be called from several goroutines.
type Gateway struct {
	ledger
	config  Config
	names   names
	lookups *semaphore.Weighted
	// sending counts the connections whose program may have more to send.
	sending atomic.Int32
	// given holds the open connections, by the inode of the program's socket.
	given sync.Map

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// Open starts a gateway. The caller must call [Gateway.Close].
func Open(config Config) (*Gateway, error) {
	g := &Gateway{
		ledger: ledger{list: config.Hosts}, config: config, lookups: semaphore.NewWeighted(maxLookups),
		names: names{standIns: map[string]netip.Addr{}, meanings: map[netip.Addr]meaning{}},
	}
	g.SetLimits(config.Limits)
	g.ctx, g.cancel = context.WithCancel(context.Background())
	if config.Private {
		conn, err := config.Sockets.listenForPackets(dnsPort)
		if err != nil {
			g.cancel()
			return nil, fmt.Errorf("cannot start the sandbox's resolver: %w", err)
		}
		g.running.Go(func() { g.answerPackets(conn) })
	}
	return g, nil
}

// Close ends every connection. No call of [Gateway.Connect] may be under way.
func (g *Gateway) Close() {
	g.cancel()
	g.running.Wait()
}

// Drain waits until what a program that has ended still had to send has left, and reports whether it all did.
func (g *Gateway) Drain(giveUp func() bool) bool {
	for sent, moved := int64(0), time.Now(); g.sending.Load() > 0; time.Sleep(time.Millisecond) {
		if now := g.Usage().BytesSent; now > sent {
			sent, moved = now, time.Now()
		}
		if giveUp() || time.Since(moved) > stallTimeout {
			return false
		}
	}
	return true
}

// StaysInside reports whether an address is on the program's own loopback, where the gateway has no part.
func (g *Gateway) StaysInside(to netip.AddrPort) bool {
	address := to.Addr().Unmap()
	_, listed := g.config.Hosts.find(Host{address.String(), int(to.Port())})
	return g.config.Loopback && (address.IsLoopback() || address.IsUnspecified()) && !listed && !isResolver(to)
}

func isResolver(to netip.AddrPort) bool {
	return to.Port() == dnsPort && to.Addr().Unmap().IsLoopback()
}

// InUse gives the error for connecting a socket again, if it is one that [Gateway.Connect] gave.
func (g *Gateway) InUse(inode uint64) error {
	switch c, found := g.given.Load(inode); {
	case !found:
		return nil
	case c.(*connection).pending.Load():
		return unix.EALREADY
	}
	return unix.EISCONN
}

// Connect gives a socket of the address's family, for the program to use in place of the one that it wanted to connect.
// If wait ends before the host has answered, the socket is still connecting. An error is one that connect can give.
func (g *Gateway) Connect(wait context.Context, to netip.AddrPort) (socket int, connecting bool, err error) {
	if isResolver(to) {
		socket, err = g.connectResolver(to.Addr().Is6())
		return socket, false, err
	}
	host, targets, refusal := g.decide(to)
	if refusal == nil {
		refusal = g.takePlace(host)
	}
	if refusal != nil {
		g.refuse(host, refusal)
		return -1, false, unix.EACCES
	}
	c := &connection{gateway: g, host: host, dialled: make(chan struct{})}
	g.running.Go(func() { c.dial(targets) })
	return c.join(wait, to.Addr().Is6())
}

func (g *Gateway) decide(to netip.AddrPort) (Host, []netip.AddrPort, *Refusal) {
	m := g.names.meaning(to.Addr().Unmap())
	host, localhost := Host{m.name, int(to.Port())}, Host{"localhost", int(to.Port())}
	if host.Port == 0 { // which would match an entry for any port
		return host, nil, &Refusal{Cause: fmt.Sprintf("the sandbox refused to reach %s, since the port was 0", host)}
	}
	if _, listed := g.config.Hosts.find(localhost); listed && to.Addr().Unmap() == loopback {
		host, m.addresses = localhost, []netip.Addr{loopback, netip.IPv6Loopback()} // the program finds this name by itself
	}
	targets, refusal := policy{g.config.Hosts, g.config.Own, localAddresses()}.admit(host, m.addresses)
	return host, targets, refusal
}

func localAddresses() (addresses []netip.Addr) {
	assigned, _ := net.InterfaceAddrs()
	for _, each := range assigned {
		if prefix, err := netip.ParsePrefix(each.String()); err == nil {
			addresses = append(addresses, prefix.Addr())
		}
	}
	return addresses
}

func (g *Gateway) takePlace(host Host) *Refusal {
	for deadline := time.Now().Add(releaseDelay); ; time.Sleep(releaseDelay / 50) {
		if ok, most := g.reserve(); ok {
			return nil
		} else if time.Now().After(deadline) {
			return &Refusal{fmt.Sprintf("the sandbox refused to reach %s, at the limit of %d open connections", host, most), "--network-connections"}
		}
	}
}

func (g *Gateway) connectResolver(ipv6 bool) (int, error) {
	if !g.lookups.TryAcquire(1) {
		return -1, unix.EAGAIN
	}
	pair, err := g.config.Sockets.newPair(ipv6, false)
	if err != nil {
		g.lookups.Release(1)
		return -1, errnoOf(err)
	}
	g.running.Go(func() {
		defer g.lookups.Release(1)
		if conn, err := pair.accept(g.ctx); err == nil {
			defer conn.Close()
			defer context.AfterFunc(g.ctx, func() { _ = conn.Close() })()
			g.answerStream(conn)
		}
	})
	return pair.program, nil
}

// errnoOf takes an error that is not the kernel's for a passed deadline.
func errnoOf(err error) unix.Errno {
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		return errno
	}
	return unix.ETIMEDOUT
}
