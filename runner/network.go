package runner

import "github.com/gate/gate/runner/internal/network"

type (
	// Hosts lists the hosts that a program may reach.
	Hosts = network.List
	// NetworkUsage is a program's traffic to those hosts.
	NetworkUsage = network.Usage
)

// ParseHosts reads entries such as "example.org", "*.example.org:443", "10.0.0.5:5432" and "[::1]:80".
func ParseHosts(entries []string) (Hosts, error) { return network.Parse(entries) }

// OfNetwork reports whether the limit bounds only the traffic to named hosts.
func (n Limit) OfNetwork() bool {
	return n == LimitNetworkBytes || n == LimitNetworkRate || n == LimitNetworkConnections
}
