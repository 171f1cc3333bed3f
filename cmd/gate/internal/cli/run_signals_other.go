//go:build !unix

package cli

import "os"

// forwardSignals has nothing to do on a system that cannot run code.
func forwardSignals(chan<- os.Signal) {}
