//go:build linux && (amd64 || arm64)

package broker

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// call is one system call that waits for its answer.
type call struct {
	notification
	listener int
	// paths are those that it names. changedName says that it has made, moved or removed one, and delivered that it has its answer.
	paths                  []namedPath
	changedName, delivered bool
	given                  givenFile
}

// notification is struct seccomp_notif.
type notification struct {
	id     uint64
	pid, _ uint32
	number int32
	_      uint32
	_      uint64
	args   [6]uint64
}

// ioctl fails when the calling process has been killed or interrupted meanwhile.
func (c *call) ioctl(request uintptr, argument unsafe.Pointer) error {
	_, err := c.ioctlValue(request, argument)
	return err
}

func (c *call) ioctlValue(request uintptr, argument unsafe.Pointer) (int, error) {
	for {
		value, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(c.listener), request, uintptr(argument))
		if errno == 0 {
			return int(value), nil
		} else if errno != unix.EINTR {
			return 0, errno
		}
	}
}

// stillWaits must follow every look at the caller, whose process id may otherwise have been reused.
func (c *call) stillWaits() error {
	if c.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.id)) != nil {
		return answered
	}
	return nil
}

func (c *call) reply(answer unix.Errno, value int) {
	response := struct { // struct seccomp_notif_resp
		id    uint64
		value int64
		errno int32
		flags uint32
	}{id: c.id, value: int64(value)}
	switch answer {
	case answered:
		return
	case proceed:
		response.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	default:
		response.errno = -int32(answer)
	}
	c.delivered = c.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response)) == nil
}

// anyNumber asks give for the lowest free descriptor.
const anyNumber = -1

// give ends an open call with a copy of the file, under the given number.
//
// The kernel can add and answer in one step, but a signal to the supervisor in the midst of that makes the program's
// call return 0, as if that were its new descriptor.
func (c *call) give(file, number, openFlags int) error {
	number, err := c.add(file, number, openFlags)
	if err != nil {
		return err
	}
	c.given.number = number
	// A caller that has had a signal meanwhile gives up just now. The question lets it do so first, or it would drop the answer.
	if err := c.stillWaits(); err != nil {
		return err
	}
	c.reply(0, number)
	return answered
}

// add puts a copy of the file among the caller's descriptors, and gives its number.
func (c *call) add(file, number, openFlags int) (int, error) {
	request := struct { // struct seccomp_notif_addfd
		id                               uint64
		flags, source, number, fileFlags uint32
	}{id: c.id, source: uint32(file), fileFlags: uint32(openFlags & unix.O_CLOEXEC)}
	if number != anyNumber {
		request.flags, request.number = unix.SECCOMP_ADDFD_FLAG_SETFD, uint32(number)
	}
	return c.ioctlValue(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request))
}

// proc gives the path of one of the caller's entries in /proc.
func (c *call) proc(entry string) string { return "/proc/" + strconv.Itoa(int(c.pid)) + "/" + entry }

func (c *call) descriptor(number int32) string { return c.proc("fd/" + strconv.Itoa(int(number))) }

var errUnreadable = errors.New("the host does not let the supervisor read the program's memory")

func (c *call) read(address uint64, buffer []byte) error {
	if len(buffer) == 0 {
		return nil
	}
	local := []unix.Iovec{{Base: &buffer[0], Len: uint64(len(buffer))}}
	n, err := unix.ProcessVMReadv(int(c.pid), local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(buffer)}}, 0)
	switch {
	case errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSYS):
		return errUnreadable
	case n != len(buffer):
		return unix.EFAULT
	}
	return nil
}

// write fills a buffer that the caller gave for its answer.
func (c *call) write(address uint64, buffer []byte) error {
	if err := c.stillWaits(); err != nil {
		return err
	}
	local := []unix.Iovec{{Base: &buffer[0], Len: uint64(len(buffer))}}
	if n, _ := unix.ProcessVMWritev(int(c.pid), local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(buffer)}}, 0); n != len(buffer) {
		return unix.EFAULT
	}
	return nil
}

func bytesOf[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

// text reads a string, in pieces that cannot reach into the next page, which need not exist.
func (c *call) text(address uint64) (string, error) {
	var text []byte
	var piece [256]byte
	for page := uint64(os.Getpagesize()); len(text) < unix.PathMax; {
		part := piece[:min(uint64(len(piece)), page-address%page)]
		if err := c.read(address, part); err != nil {
			return "", err
		}
		start, _, ended := bytes.Cut(part, []byte{0})
		if text = append(text, start...); ended && len(text) < unix.PathMax {
			return string(text), nil
		}
		address += uint64(len(part))
	}
	return "", unix.ENAMETOOLONG
}
