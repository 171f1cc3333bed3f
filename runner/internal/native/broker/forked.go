//go:build linux && (amd64 || arm64)

package broker

// Forked says that the interpreter runs already, so that no execve is the launcher's. The program must wait for that.
func (b *Broker) Forked() { b.Between(func() { b.launched = true }) }
