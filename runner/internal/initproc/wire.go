//go:build linux && (amd64 || arm64)

package initproc

import (
	"syscall"
	"unsafe"
)

// Socket is init's end of the stream socket that joins it to the supervisor. Both ends are the same binary,
// so messages are plain structs.
const Socket = 3

// A Request asks init to do something. Only Perform and Launch are answered.
type Request struct {
	Kind  RequestKind
	Value int64
	// The lengths of the script that follows.
	calls, pointers, data int
}

// RequestKind says what a [Request] asks for.
type RequestKind int64

const (
	// Perform runs the script in init.
	Perform RequestKind = iota
	// Launch runs the script, which ends in execve, in a new child: the program.
	Launch
	// Signal sends signal Value to every process of the program.
	Signal
	// Deadline kills the program in Value milliseconds, or never if that is zero. It holds while the supervisor is stopped.
	Deadline
	// Own makes init remove, when it ends, the folder whose path is the script's first text.
	Own
)

// A Reply is a message from init.
type Reply struct {
	Kind ReplyKind
	// Call and Errno describe a failure. Call is -1 when the fork itself failed.
	Call  int
	Errno syscall.Errno
	// PID is the launched program's, as init sees it.
	PID int
	// The rest describe the program's end, and cover all its processes.
	Status                  syscall.WaitStatus
	CPUNanos, PeakMemory    int64
	BytesRead, BytesWritten int64
}

// ReplyKind says what a [Reply] reports.
type ReplyKind int64

const (
	// Done ends the answer to a request.
	Done ReplyKind = iota
	// Failed comes before Done when a call failed.
	Failed
	// Sent carries one descriptor.
	Sent
	// Exited reports that the program and all its processes are gone.
	Exited
)

// Encode gives the bytes of a request and its script, which may be nil.
func (r Request) Encode(script *Script) []byte {
	if script == nil {
		return bytesOf(&r)
	}
	r.calls, r.pointers, r.data = len(script.calls), len(script.pointers), len(script.data)
	message := append(bytesOf(&r), sliceBytes(script.calls)...)
	return append(append(message, sliceBytes(script.pointers)...), script.data...)
}

// Bytes is the reply's own memory, to send it from or receive it into.
func (r *Reply) Bytes() []byte { return bytesOf(r) }

func bytesOf[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

func sliceBytes[T any](values []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), uintptr(len(values))*unsafe.Sizeof(element))
}

// Receive fills buffer from a stream socket and returns the descriptors that came with it.
// The end of the stream is EPIPE.
func Receive(socket int, buffer []byte) (files []int, err error) {
	control := make([]byte, syscall.CmsgSpace(4*MaxFiles))
	for len(buffer) > 0 {
		n, controlSize, _, _, err := syscall.Recvmsg(socket, buffer, control, syscall.MSG_CMSG_CLOEXEC)
		switch {
		case err == syscall.EINTR:
			continue
		case err != nil:
			return files, err
		case n == 0:
			return files, syscall.EPIPE
		}
		messages, _ := syscall.ParseSocketControlMessage(control[:controlSize])
		for i := range messages {
			rights, _ := syscall.ParseUnixRights(&messages[i])
			files = append(files, rights...)
		}
		buffer = buffer[n:]
	}
	return files, nil
}
