package workspace

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// renameInto moves a file from outside a root to an open folder of it, which os.Root cannot do.
func renameInto(from string, folder *os.File, name string) error {
	return os.NewSyscallError("renameat", unix.Renameat(unix.AT_FDCWD, from, int(folder.Fd()), name))
}

func freeDisk(file *os.File) (int64, error) {
	var stat unix.Statfs_t
	err := unix.Fstatfs(int(file.Fd()), &stat)
	return int64(stat.Bavail) * stat.Bsize, os.NewSyscallError("fstatfs", err)
}

func linkCount(info fs.FileInfo) int {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return int(stat.Nlink)
	}
	return 1
}
