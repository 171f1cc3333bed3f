//go:build linux && (amd64 || arm64)

package initproc

import (
	"syscall"
	"unsafe"
)

// An inbox holds the request that init is working on. Its script lies in mapped memory, as
// [Request.Encode] laid it out: the calls, the pointers, then the data.
type inbox struct {
	request    Request
	room, size uintptr // the mapping
	data       uintptr
	args       [6]uintptr // of the call being made

	// These are struct msghdr, iovec and cmsghdr. They hold addresses as numbers, which need no write barrier.
	message struct{ name, nameSize, vector, vectors, control, controlSize, flags uintptr }
	vector  struct{ base, size uintptr }
	rights  struct {
		syscall.Cmsghdr
		files [MaxFiles]int32
	}
	files int
}

// receive reads the next request and makes its script ready to perform. It is false if the supervisor is gone.
//
//go:nosplit
//go:norace
//go:nocheckptr
func (in *inbox) receive() bool {
	if in.files = 0; !in.fill(addressOf(&in.request), unsafe.Sizeof(in.request)) {
		return false
	}
	pointers := uintptr(in.request.calls) * unsafe.Sizeof(call{})
	data := pointers + uintptr(in.request.pointers)*8
	if size := data + uintptr(in.request.data); !in.reserve(size) || !in.fill(in.room, size) {
		return false
	}
	in.data = in.room + data
	for offset := pointers; offset < data; offset += 8 {
		*(*uintptr)(in.at(*(*uint64)(pointerTo(in.room + offset)))) += in.data
	}
	for i := 0; i < in.files && i < MaxFiles; i++ {
		*(*int32)(in.at(4 * uint64(i))) = in.rights.files[i]
	}
	return true
}

//go:nosplit
//go:norace
func (in *inbox) reserve(size uintptr) bool {
	if size <= in.size {
		return true
	}
	raw(syscall.SYS_MUNMAP, in.room, in.size, 0)
	var errno syscall.Errno
	in.size = 2 * size
	in.room, _, errno = syscall.RawSyscall6(syscall.SYS_MMAP, 0, in.size,
		syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON, ^uintptr(0), 0)
	return errno == 0
}

// fill reads size bytes from the socket, and keeps the descriptors that come with them.
//
//go:nosplit
//go:norace
func (in *inbox) fill(base, size uintptr) bool {
	in.message.vector, in.message.vectors, in.message.control = addressOf(&in.vector), 1, addressOf(&in.rights)
	for in.vector.base, in.vector.size = base, size; in.vector.size > 0; {
		in.message.controlSize = unsafe.Sizeof(in.rights)
		n := raw(syscall.SYS_RECVMSG, Socket, addressOf(&in.message), syscall.MSG_CMSG_CLOEXEC)
		if syscall.Errno(-n) == syscall.EINTR {
			continue
		} else if n == 0 || failed(n) {
			return false
		}
		if in.message.controlSize > 0 {
			in.files = int(in.rights.Len-syscall.SizeofCmsghdr) / 4
		}
		in.vector.base, in.vector.size = in.vector.base+n, in.vector.size-n
	}
	return true
}

//go:nosplit
//go:norace
func (in *inbox) closeFiles() {
	for i := 0; i < in.files && i < MaxFiles; i++ {
		raw(syscall.SYS_CLOSE, uintptr(in.rights.files[i]), 0, 0)
	}
}

// at returns a place in the script's data.
//
//go:nosplit
//go:norace
//go:nocheckptr
func (in *inbox) at(offset uint64) unsafe.Pointer { return pointerTo(in.data + uintptr(offset)) }

// pointerTo is for memory that is not Go's.
//
//go:nosplit
//go:norace
//go:nocheckptr
func pointerTo(address uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }

// perform makes the script's calls and stops at the first that fails.
//
//go:nosplit
//go:norace
//go:nocheckptr
func (in *inbox) perform() (index int, errno syscall.Errno) {
	for i := range in.request.calls {
		next := (*call)(pointerTo(in.room + uintptr(i)*unsafe.Sizeof(call{})))
		in.resolve(&next.args)
		value, _, errno := syscall.RawSyscall6(uintptr(next.number), in.args[0], in.args[1], in.args[2], in.args[3], in.args[4], in.args[5])
		if errno != 0 && errno != next.ignored && next.ignored != AnyError {
			return i, errno
		}
		*(*int32)(in.at(next.result)) = int32(value)
	}
	return 0, 0
}

//go:nosplit
//go:norace
//go:nocheckptr
func (in *inbox) resolve(args *[6]Arg) {
	for i := range args {
		switch args[i].kind {
		case number:
			in.args[i] = uintptr(args[i].value)
		case address:
			in.args[i] = in.data + uintptr(args[i].value)
		case result:
			in.args[i] = uintptr(*(*int32)(in.at(args[i].value)))
		}
	}
}
