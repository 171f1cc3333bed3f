//go:build linux && (amd64 || arm64)

package broker

import (
	"slices"

	"golang.org/x/sys/unix"
)

// Before Linux 5.19 a signal, even a stop, can interrupt a call that the broker is already making. The thread then makes
// it again, and would find the name taken or gone, or get a second descriptor. One case is beyond help: if the signal comes
// at the same moment as the answer, the kernel accepts the answer and then drops it.

// unanswered holds, by thread, the call that changed a name or gave a descriptor, and whose answer was lost.
type unanswered map[uint32]*call

// namedPath is a path that a call has named, with the address of its text.
type namedPath struct {
	address uint64
	text    string
}

// givenFile is what an open asked for, and the descriptor that it has put in the caller, or zero.
type givenFile struct {
	path          string
	flags, number int
}

func (u unanswered) note(c *call) {
	const most = 1024 // threads that were killed leave theirs behind
	if (c.changedName || c.given.number != 0) && !c.delivered {
		if len(u) == most {
			clear(u)
		}
		u[c.pid] = c
	}
}

// resume tells a call what it has done already, if it is being made again.
func (u unanswered) resume(c *call) {
	if earlier := u[c.pid]; earlier != nil && c.repeats(earlier) {
		c.changedName, c.given = earlier.changedName, earlier.given
	}
	delete(u, c.pid)
}

func (c *call) repeats(earlier *call) bool {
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

// giveAgain answers an open that has its descriptor already, and reports whether it was one.
func (c *call) giveAgain(path string, flags int) bool {
	if c.given.number == 0 || c.given.path != path || c.given.flags != flags {
		c.given = givenFile{path: path, flags: flags}
		return false
	}
	c.reply(0, c.given.number)
	return true
}

// remainingFlags are those of an open, less the demand to make a file that it has made already.
func (c *call) remainingFlags(flags int) int {
	if c.changedName {
		return flags &^ unix.O_EXCL
	}
	return flags
}
