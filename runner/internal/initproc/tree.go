//go:build linux && (amd64 || arm64)

package initproc

import (
	"syscall"
	"unsafe"
)

const (
	openFolder   = syscall.O_RDONLY | syscall.O_DIRECTORY | syscall.O_NOFOLLOW | syscall.O_CLOEXEC
	removeFolder = 0x200 // AT_REMOVEDIR
	// hoistDepth bounds the descriptors that removing a tree holds. Deeper folders are moved to the top first.
	hoistDepth = 32
)

// Names lists an open folder from its start.
func Names(dir int) (names []string) {
	_, _ = syscall.Seek(dir, 0, 0)
	var buffer [4 << 10]byte
	for {
		n, _ := syscall.ReadDirent(dir, buffer[:])
		if n <= 0 {
			return names
		}
		_, _, names = syscall.ParseDirent(buffer[:n], -1, names)
	}
}

// RemoveTree removes a folder that no process uses any more, however deep it is and whatever its modes are.
func RemoveTree(path string) {
	top, err := syscall.Open(path, openFolder, 0)
	if err != nil {
		return
	}
	for remover := (remover{top: top, again: true}); remover.again; {
		remover.again = false
		remover.empty(top, 0)
	}
	_ = syscall.Close(top)
	_ = syscall.Rmdir(path)
}

type remover struct {
	top     int
	hoisted int
	again   bool
}

func (r *remover) empty(dir, depth int) {
	for _, name := range Names(dir) {
		if syscall.Unlinkat(dir, name) != syscall.EISDIR {
			continue
		}
		_ = syscall.Fchmodat(dir, name, 0o700, 0)
		if depth == hoistDepth {
			r.again = syscall.Renameat(dir, name, r.top, r.freshName()) == nil || r.again
			continue
		}
		if child, err := syscall.Openat(dir, name, openFolder, 0); err == nil {
			r.empty(child, depth+1)
			_ = syscall.Close(child)
		}
		text := append([]byte(name), 0)
		_, _, _ = syscall.Syscall(syscall.SYS_UNLINKAT, uintptr(dir), uintptr(unsafe.Pointer(&text[0])), removeFolder)
	}
}

func (r *remover) freshName() string {
	r.hoisted++
	return "deep-" + decimal(r.hoisted)
}
