//go:build linux && (amd64 || arm64)

package broker

import (
	"slices"

	"golang.org/x/sys/unix"
)

// Before Linux 5.19 a signal, even a stop, can interrupt a call that the broker is already making. The thread then makes
// it again, and would find the name taken or gone.

// unanswered holds, by thread, the call that changed a name and whose answer was lost.
type unanswered map[uint32]*call

// namedPath is a path that a call has named, with the address of its text.
type namedPath struct {
	address uint64
	text    string
}

func (u unanswered) note(c *call) {
	const most = 1024 // threads that were killed leave theirs behind
	if c.changedName && !c.delivered {
		if len(u) == most {
			clear(u)
		}
		u[c.pid] = c
	}
}

// isRepeated reports whether a call has been made already.
func (u unanswered) isRepeated(c *call) bool {
	earlier := u[c.pid]
	if earlier == nil {
		return false
	}
	delete(u, c.pid)
	return earlier.number == c.number && !slices.ContainsFunc(earlier.paths, func(path namedPath) bool {
		argument := slices.Index(earlier.args[:], path.address)
		if argument < 0 {
			return true
		}
		text, err := c.text(c.args[argument])
		return err != nil || text != path.text
	})
}

// changeName makes a change unless it has been made already.
func (c *call) changeName(change func() error) error {
	var err error
	if !c.changedName {
		err = change()
	}
	c.changedName = err == nil
	return err
}

// remainingFlags are those of an open, less the demand to make a file that it has made already.
func (c *call) remainingFlags(flags int) int {
	if c.changedName {
		return flags &^ unix.O_EXCL
	}
	return flags
}
