//go:build unix

package store

import (
	"os"
	"syscall"
)

// giveToFolderOwner keeps `sudo gate token` from leaving a file that the server's own user cannot read.
func giveToFolderOwner(path, folder string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	var owner syscall.Stat_t
	if err := syscall.Stat(folder, &owner); err != nil {
		return &os.PathError{Op: "stat", Path: folder, Err: err}
	}
	return os.Lchown(path, int(owner.Uid), int(owner.Gid))
}
