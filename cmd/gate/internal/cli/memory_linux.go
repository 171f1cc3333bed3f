package cli

import (
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// preferHugePages asks for huge pages behind the next bytes of heap. Go has no call for that, so
// it marks a block that it never touches and frees it for the allocations that follow.
func preferHugePages(size int) {
	if unix.Madvise(make([]byte, size), unix.MADV_HUGEPAGE) == nil {
		debug.FreeOSMemory() // unlike a plain collection, this lets Go rely on the kernel to zero the block
	}
}
