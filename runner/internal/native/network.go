//go:build linux && (amd64 || arm64)

package native

import (
	"errors"
	"fmt"

	"github.com/gate/gate/runner/internal/native/initproc"
	"github.com/gate/gate/runner/internal/network"
)

// usesGateway reports whether the program has named hosts or a private loopback in place of the host's network.
func (c Config) usesGateway() bool { return !c.Network && (c.Reach.Loopback || len(c.Reach.Hosts) > 0) }

// resolverFiles send every lookup to the gateway. Without namespaces the program can read neither, and libc then asks
// the same address.
var resolverFiles = []entry{
	{Path: "/etc/resolv.conf", Kind: initproc.Generated, Text: "nameserver 127.0.0.1\n"},
	{Path: "/etc/nsswitch.conf", Kind: initproc.Generated, Text: "hosts: files dns\n"},
}

// ResolverEnvironment has libc look names up over TCP, since without namespaces the program has no UDP, and as they
// are given: once, and without the host's domain.
func (j *Jail) ResolverEnvironment() []string {
	if j.Isolated || !j.usesGateway() {
		return nil
	}
	return []string{"RES_OPTIONS=use-vc ndots:15", "LOCALDOMAIN="}
}

// OpenGateway sets [Jail.Gateway] if the grants need one. It fails on a host that cannot hold them.
func (j *Jail) OpenGateway() (err error) {
	switch {
	case !j.usesGateway():
		return nil
	case j.Reach.Loopback && !j.Isolated:
		return fmt.Errorf("--allow loopback needs a network of the sandbox's own, but %w", j.NoNamespaces)
	case j.NoListener != nil:
		return fmt.Errorf("--allow-host and --allow loopback cannot be held here: %w", j.NoListener)
	case !j.Confined():
		return errors.New("--allow-host needs user namespaces or Landlock, and this host has neither")
	}
	config := j.Reach
	if config.Sockets, config.Private = j.socket, j.Isolated; j.Isolated {
		if err := config.Sockets.RaiseLoopback(); err != nil {
			return fmt.Errorf("cannot give the sandbox a loopback: %w", err)
		}
	}
	j.Gateway, err = network.Open(config)
	return err
}

// socket has init make the socket, which is then in the program's network namespace.
func (j *Jail) socket(family, kind int) (int, error) {
	reply, err := j.init.ask(initproc.Request{Kind: initproc.Socket, Family: family, Type: kind})
	if err != nil {
		return -1, err
	}
	return reply.files[0], nil
}
