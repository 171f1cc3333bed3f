package driver

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// At either signal the driver flushes the program's output and says which line is running.
const (
	// NearLimit lets the program go on. By default a process ignores it.
	NearLimit = unix.SIGURG
	// LastCall makes the driver end the program.
	LastCall = unix.SIGPWR
)

// offerConnection sends one end of a new socket pair down the channel, and returns the other.
// Descriptors go only this way, so the supervisor never holds one that the program chose.
func offerConnection(channel *os.File) (*os.File, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(pair[1])
	if err := errors.Join(sendDescriptor(channel, pair[1]), unix.SetNonblock(pair[0], true)); err != nil {
		unix.Close(pair[0])
		return nil, err
	}
	return os.NewFile(uintptr(pair[0]), "driver connection"), nil
}

func sendDescriptor(socket *os.File, descriptor int) error {
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	var sendErr error
	err = raw.Write(func(fd uintptr) bool {
		sendErr = unix.Sendmsg(int(fd), []byte{0}, unix.UnixRights(descriptor), nil, unix.MSG_NOSIGNAL)
		return !errors.Is(sendErr, unix.EAGAIN)
	})
	return errors.Join(err, sendErr)
}
