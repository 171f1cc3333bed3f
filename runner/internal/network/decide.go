package network

import (
	"fmt"
	"net/netip"
	"slices"
)

// A Refusal says why a destination was not reached.
type Refusal struct {
	// Cause is a clause that names the host. Flag, if set, is the option that lifts it.
	Cause, Flag string
}

func unlisted(to Host) *Refusal {
	return &Refusal{fmt.Sprintf("the sandbox refused to reach %s, which is not an allowed host", to), "--allow-host " + to.String()}
}

// policy decides which addresses may be dialled.
type policy struct {
	hosts List
	// own lists where gate itself listens.
	own []netip.AddrPort
	// local lists this machine's addresses. It is nil if they are unknown.
	local []netip.Addr
}

// admit picks, from the addresses that a destination stands for, those that may be dialled.
func (p policy) admit(to Host, addresses []netip.Addr) (admitted []netip.AddrPort, refusal *Refusal) {
	refusal = unlisted(to)
	if _, listed := p.hosts.find(to); !listed {
		return nil, refusal
	}
	for _, address := range slices.Backward(addresses) { // so that the refusal is the first one's
		target := netip.AddrPortFrom(address.Unmap().WithZone(""), uint16(to.Port))
		literal := Host{target.Addr().String(), to.Port}
		switch _, listed := p.hosts.find(literal); {
		case !isUnicast(target.Addr()):
			refusal = &Refusal{Cause: fmt.Sprintf("the sandbox refused to reach %s, since %s is not the address of one host", to, literal.Name)}
		case p.isOwn(target):
			refusal = &Refusal{Cause: fmt.Sprintf("the sandbox refused to reach %s, which is gate's own server", to)}
		case !listed && p.isInternal(target.Addr()):
			cause := fmt.Sprintf("the sandbox refused to reach %s, since it resolves to an internal address that is not listed too", to)
			refusal = &Refusal{cause, "--allow-host " + literal.String()}
		default:
			admitted = slices.Insert(admitted, 0, target)
		}
	}
	if admitted == nil {
		return nil, refusal
	}
	return admitted, nil
}

func (p policy) isOwn(target netip.AddrPort) bool {
	mayBeLocal := target.Addr().IsLoopback() || p.local == nil || slices.Contains(p.local, target.Addr())
	return slices.ContainsFunc(p.own, func(own netip.AddrPort) bool {
		address := own.Addr().Unmap().WithZone("")
		return own.Port() == target.Port() && (address == target.Addr() || address.IsUnspecified() && mayBeLocal)
	})
}

var (
	// Ranges that the internet does not route, besides those that netip knows. Clouds keep services in the second and third.
	unrouted = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("192.0.0.0/24"),
		standInRange, netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("::/96"), netip.MustParsePrefix("64:ff9b:1::/48"), netip.MustParsePrefix("fec0::/10"),
	}
	// Ranges whose addresses lead to the IPv4 address that starts at the given byte: NAT64 and 6to4.
	embedding = map[netip.Prefix]int{netip.MustParsePrefix("64:ff9b::/96"): 12, netip.MustParsePrefix("2002::/16"): 2}

	standInRange = netip.MustParsePrefix("198.18.0.0/15")
)

// isInternal reports whether an address belongs to this machine or to a network that strangers cannot reach.
func (p policy) isInternal(address netip.Addr) bool {
	for prefix, start := range embedding {
		if prefix.Contains(address) {
			return p.isInternal(netip.AddrFrom4([4]byte(address.AsSlice()[start:])))
		}
	}
	return !address.IsGlobalUnicast() || address.IsPrivate() || slices.Contains(p.local, address) ||
		slices.ContainsFunc(unrouted, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}
