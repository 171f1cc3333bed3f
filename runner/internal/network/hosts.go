package network

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/idna"
)

// A Host is one entry of a list, or one destination.
type Host struct {
	// Name is an address, or a name in lower-case ASCII with no final dot. In a list, a name that starts with "*."
	// stands for every name below the rest.
	Name string
	// Port is zero for any port, or where none is known.
	Port int
}

// String gives the form that [Parse] reads.
func (h Host) String() string {
	if h.Port == 0 {
		return h.Name
	}
	return net.JoinHostPort(h.Name, strconv.Itoa(h.Port))
}

// A List holds the hosts that a program may reach.
type List []Host

// Parse reads entries such as "example.org", "*.example.org:443", "10.0.0.5:5432" and "[::1]:80".
func Parse(entries []string) (list List, err error) {
	for _, entry := range entries {
		host, err := parseHost(strings.TrimSpace(entry))
		if err != nil {
			return nil, fmt.Errorf("cannot allow the host %q: %w", entry, err)
		}
		if !slices.Contains(list, host) {
			list = append(list, host)
		}
	}
	return list, nil
}

const maxNameLength = 253

var (
	// The last label starts with a letter, since libc reads "127.1" and "0x7f000001" as addresses.
	validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([a-z0-9_-]{1,63}\.)*[a-z_][a-z0-9_-]{0,62}$`) })
	// Containers' names have underscores, which the strict profile refuses.
	toASCII = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII
)

func isName(name string) bool { return len(name) <= maxNameLength && validName().MatchString(name) }

func parseHost(text string) (host Host, err error) {
	if strings.Contains(text, "/") {
		return host, errors.New("give HOST or HOST:PORT, with no scheme, path or mask")
	}
	if name, port, err := net.SplitHostPort(text); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return host, errors.New("the port must be a number from 1 to 65535")
		}
		text, host.Port = name, int(number)
	}
	if address, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil {
		if address = address.Unmap(); !isUnicast(address) || address.Zone() != "" {
			return host, errors.New("it is not the address of one host")
		}
		host.Name = address.String()
		return host, nil
	}
	rest, wild := strings.CutPrefix(text, "*.")
	host.Name, err = toASCII(rest)
	if host.Name = strings.TrimSuffix(host.Name, "."); err != nil || !isName(host.Name) {
		return host, errors.New("it is not a name such as example.org or *.example.org, or an address")
	}
	if wild {
		host.Name = "*." + host.Name
	}
	return host, nil
}

// find returns the first entry that covers a destination. One without a port is covered by an entry for any port.
func (l List) find(to Host) (Host, bool) {
	for _, entry := range l {
		suffix, wild := strings.CutPrefix(entry.Name, "*")
		named := to.Name == entry.Name || wild && strings.HasSuffix(to.Name, suffix)
		if named && (entry.Port == 0 || to.Port == 0 || entry.Port == to.Port) {
			return entry, true
		}
	}
	return Host{}, false
}

func isUnicast(address netip.Addr) bool {
	return address.IsGlobalUnicast() || address.IsLoopback() || address.IsLinkLocalUnicast()
}
