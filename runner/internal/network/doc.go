// Package network lets a sandbox reach the hosts on a list, and nothing else.
//
// The program has no way out of its own. It asks the [Gateway]'s resolver for a name, and a listed one gets a stand-in
// address. The broker hands each connect call to the gateway, which decides, dials the real address, and gives the
// program a socket that is joined to that connection over the loopback. The gateway carries the bytes without reading
// them, so TLS runs from end to end, and counts them before they move, so its limits are exact.
package network
