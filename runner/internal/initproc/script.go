//go:build linux && (amd64 || arm64)

package initproc

import (
	"syscall"
	"unsafe"
)

// A Script is a list of system calls that the supervisor prepares and init performs. Preparing them leaves init
// nothing to decide, and lets its forked child, which may not allocate or grow its stack, perform them too.
type Script struct {
	calls    []call
	pointers []uint64 // offsets in data of offsets that must become addresses
	data     []byte
	purposes []string // one per call; these stay with the supervisor
}

// An Arg is an argument of a call: a [Number], the address of some of the script's data, or a call's result.
type Arg struct {
	kind  argKind
	value uint64
}

type argKind uint64

const (
	number argKind = iota
	address
	result
)

type call struct {
	number  uint64
	args    [6]Arg
	result  uint64 // offset in data of the int32 that receives the result
	ignored syscall.Errno
}

// AnyError makes [Script.Try] ignore every failure.
const AnyError = ^syscall.Errno(0)

// MaxFiles is the most descriptors that travel with one message. A script's data starts with their numbers.
const MaxFiles = 16

// NewScript returns an empty script.
func NewScript() *Script {
	return &Script{data: make([]byte, 4*MaxFiles, 8<<10)}
}

// Number is a constant argument.
func Number[T ~int | ~int64 | ~uint32 | ~uint64 | ~uintptr](n T) Arg { return Arg{number, uint64(n)} }

// File is the i-th descriptor sent along with the script.
func File(i int) Arg { return Arg{result, uint64(4 * i)} }

// Bytes copies b into the script and gives its address.
func (s *Script) Bytes(b []byte) Arg {
	s.data = append(s.data, make([]byte, -len(s.data)&7)...)
	s.data = append(s.data, b...)
	return Arg{address, uint64(len(s.data) - len(b))}
}

// Text gives the address of a C string.
func (s *Script) Text(text string) Arg { return s.Bytes(append([]byte(text), 0)) }

// Value copies a struct or array that holds no pointer into the script and gives its address.
func Value[T any](s *Script, value T) Arg { return s.Bytes(bytesOf(&value)) }

// Words gives the address of a struct or array made of 64-bit numbers and addresses.
func (s *Script) Words(words ...Arg) Arg {
	start := s.Bytes(nil)
	for i := range words {
		if words[i].kind == address {
			s.pointers = append(s.pointers, uint64(len(s.data)))
		}
		s.data = append(s.data, bytesOf(&words[i].value)...)
	}
	return start
}

// Texts gives the address of a null-terminated array of C strings.
func (s *Script) Texts(texts []string) Arg {
	words := make([]Arg, len(texts)+1)
	for i, text := range texts {
		words[i] = s.Text(text)
	}
	return s.Words(words...)
}

// Call adds a call whose failure ends the script, and gives its result. The purpose completes "cannot ...".
func (s *Script) Call(purpose string, trap uintptr, args ...Arg) Arg {
	return s.Try(0, purpose, trap, args...)
}

// Try is like Call, but carries on after the given error.
func (s *Script) Try(ignored syscall.Errno, purpose string, trap uintptr, args ...Arg) Arg {
	next := call{number: uint64(trap), result: Value(s, int32(0)).value, ignored: ignored}
	copy(next.args[:], args)
	s.calls = append(s.calls, next)
	s.purposes = append(s.purposes, purpose)
	return Arg{result, next.result}
}

// Into makes the last call store its result in a field of an earlier struct, and gives that result.
func (s *Script) Into(base Arg, offset uintptr) Arg {
	last := &s.calls[len(s.calls)-1]
	last.result = base.value + uint64(offset)
	return Arg{result, last.result}
}

// Send hands the supervisor the descriptor that open's last call gives, and closes it.
func (s *Script) Send(socket Arg, open func()) {
	rights := syscall.UnixRights(0)
	control := s.Bytes(rights)
	open()
	file := s.Into(control, syscall.SizeofCmsghdr)
	vector := s.Words(Value(s, Reply{Kind: Sent}), Number(unsafe.Sizeof(Reply{})))
	header := s.Words(Arg{}, Arg{}, vector, Number(1), control, Number(len(rights)), Arg{})
	s.Call("reach the supervisor", syscall.SYS_SENDMSG, socket, header)
	s.Call("close a descriptor", syscall.SYS_CLOSE, file)
}

// Len is the number of calls so far.
func (s *Script) Len() int { return len(s.calls) }

// Purpose says what the i-th call was for.
func (s *Script) Purpose(i int) string { return s.purposes[i] }
