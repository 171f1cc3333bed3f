//go:build unix

package cli

import (
	"os"
	"os/signal"
	"syscall"
)

// forwardSignals passes on what a terminal or a parent sends to gate, since the program is outside
// their reach. The channel must be unbuffered.
func forwardSignals(program chan<- os.Signal) {
	received := make(chan os.Signal, 4)
	for _, kind := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGTSTP} {
		if !signal.Ignored(kind) { // as under nohup
			signal.Notify(received, kind)
		}
	}
	go func() {
		for kind := range received {
			if kind == syscall.SIGTSTP {
				suspendWith(program)
			} else {
				program <- kind
			}
		}
	}()
}

// suspendWith stops the program together with gate, which cannot poll its limits meanwhile.
func suspendWith(program chan<- os.Signal) {
	resumed := make(chan os.Signal, 1)
	signal.Notify(resumed, syscall.SIGCONT)
	defer signal.Stop(resumed)
	program <- syscall.SIGSTOP
	program <- syscall.SIGSTOP // taken only once the first has been passed on
	if syscall.Kill(os.Getpid(), syscall.SIGSTOP) == nil {
		<-resumed
	}
	program <- syscall.SIGCONT
}
