//go:build linux && (amd64 || arm64)

package seccomp

import "golang.org/x/sys/unix"

// gatewayRules give the program sockets that only the broker connects.
func (p Policy) gatewayRules(rules ruleSet) {
	internet := Is(0, unix.AF_INET, unix.AF_INET6)
	sockets := append(rules["socket"].Cases, When(Allow, internet, masked(1, socketTypeMask, unix.SOCK_STREAM), Is(2, 0, unix.IPPROTO_TCP)))
	rules.set("connect", Ask)
	if p.OwnProcesses { // and so its own network, from which nothing leads out
		rules.set("socket", Ask, append(sockets, When(Allow, internet, masked(1, socketTypeMask, unix.SOCK_DGRAM), Is(2, 0, unix.IPPROTO_UDP)))...)
		return
	}
	// The sockets are the host's, so every other way to give one a peer or a route is closed.
	rules.set("socket", Ask, sockets...)
	rules.set("bind listen", Fail(unix.EPERM))
	for name, flags := range map[string]int{"sendto": 3, "sendmsg": 2, "sendmmsg": 3} {
		rules.set(name, Allow, When(Fail(unix.EOPNOTSUPP), HasAny(flags, unix.MSG_FASTOPEN)))
	}
	rules.set("setsockopt", pretend,
		When(Fail(unix.EPERM), Is(1, unix.SOL_SOCKET), Is(2, unix.SO_BINDTODEVICE, unix.SO_BINDTOIFINDEX)),
		When(Allow, Is(1, unix.SOL_SOCKET, unix.IPPROTO_TCP)))
}
