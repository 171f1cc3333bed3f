package network

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

const (
	dnsPort = 53
	// maxNames bounds the memory of a sandbox's resolver, and what a program can spell out below a wildcard.
	maxNames      = 4096
	maxLookups    = 128 // at once
	lookupTimeout = 10 * time.Second
	maxQuestion   = 1232
)

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// names gives each listed name that was looked up an address of its own. A connection then shows which name the
// program meant, even where several share a server, and goes to the addresses that were seen at the lookup.
type names struct {
	mutex    sync.Mutex
	standIns map[string]netip.Addr
	meanings map[netip.Addr]meaning
}

type meaning struct {
	name      string
	addresses []netip.Addr
}

func (n *names) standIn(name string) (_ netip.Addr, ok bool) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if _, known := n.standIns[name]; !known && len(n.standIns) < maxNames {
		address := standInRange.Addr().As4()
		binary.BigEndian.PutUint16(address[2:], uint16(len(n.standIns)+1))
		n.standIns[name] = netip.AddrFrom4(address)
	}
	address, ok := n.standIns[name]
	return address, ok
}

func (n *names) define(standIn netip.Addr, m meaning) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.meanings[standIn] = m
}

// meaning takes any address but a stand-in for itself.
func (n *names) meaning(address netip.Addr) meaning {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if m, found := n.meanings[address]; found {
		return m
	}
	return meaning{address.String(), []netip.Addr{address}}
}

// resolve gives the address of a name as the program is to see it. Only a listed name goes to the host's resolver.
func (g *Gateway) resolve(name string) (netip.Addr, dnsmessage.RCode) {
	if name == "localhost" {
		return loopback, dnsmessage.RCodeSuccess
	}
	if !g.knows(name) {
		if isName(name) {
			g.refuse(Host{Name: name}, unlisted(Host{Name: name}))
		}
		return netip.Addr{}, dnsmessage.RCodeNameError
	}
	standIn, ok := g.names.standIn(name)
	if !ok {
		g.refuse(Host{Name: name}, &Refusal{Cause: "the sandbox refused to look up more than 4,096 different names"})
		return netip.Addr{}, dnsmessage.RCodeNameError
	}
	ctx, cancel := context.WithTimeout(g.ctx, lookupTimeout)
	defer cancel()
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	if failure, ok := errors.AsType[*net.DNSError](err); ok && failure.IsNotFound {
		return netip.Addr{}, dnsmessage.RCodeNameError
	} else if err != nil {
		return netip.Addr{}, dnsmessage.RCodeServerFailure
	}
	// IPv4 goes first, since a broken route for IPv6 is the commoner fault.
	slices.SortStableFunc(addresses, func(a, b netip.Addr) int { return cmp.Compare(a.Unmap().BitLen(), b.Unmap().BitLen()) })
	g.names.define(standIn, meaning{name, addresses})
	return standIn, dnsmessage.RCodeSuccess
}

func (g *Gateway) knows(name string) bool {
	_, listed := g.config.Hosts.find(Host{Name: name})
	return listed && isName(name) || name == "localhost"
}

// answer is nil for a message that is no question. Every name has one IPv4 address, and no other record.
func (g *Gateway) answer(message []byte) []byte {
	var parser dnsmessage.Parser
	header, badHeader := parser.Start(message)
	question, badQuestion := parser.Question()
	if badHeader != nil || badQuestion != nil || header.Response {
		return nil
	}
	reply := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: header.ID, Response: true, RecursionDesired: header.RecursionDesired, RecursionAvailable: true},
		Questions: []dnsmessage.Question{question},
	}
	name := strings.ToLower(strings.TrimSuffix(question.Name.String(), "."))
	if question.Type == dnsmessage.TypeA {
		var address netip.Addr
		if address, reply.RCode = g.resolve(name); address.IsValid() {
			reply.Answers = []dnsmessage.Resource{{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET},
				Body:   &dnsmessage.AResource{A: address.As4()},
			}}
		}
	} else if !g.knows(name) {
		reply.RCode = dnsmessage.RCodeNameError
	}
	packed, _ := reply.Pack()
	return packed
}

// answerStream serves one TCP connection, on which each message follows its length.
func (g *Gateway) answerStream(conn net.Conn) {
	for {
		var length uint16
		_ = conn.SetDeadline(time.Now().Add(2 * lookupTimeout))
		if binary.Read(conn, binary.BigEndian, &length) != nil || length > maxQuestion {
			return
		}
		message := make([]byte, length)
		if _, err := io.ReadFull(conn, message); err != nil {
			return
		}
		reply := g.answer(message)
		if _, err := conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(reply))), reply...)); err != nil {
			return
		}
	}
}

func (g *Gateway) answerPackets(conn net.PacketConn) {
	defer context.AfterFunc(g.ctx, func() { _ = conn.Close() })()
	for {
		message := make([]byte, maxQuestion)
		n, from, err := conn.ReadFrom(message)
		if err != nil || g.lookups.Acquire(g.ctx, 1) != nil {
			_ = conn.Close()
			return
		}
		g.running.Go(func() {
			defer g.lookups.Release(1)
			_, _ = conn.WriteTo(g.answer(message[:n]), from)
		})
	}
}
