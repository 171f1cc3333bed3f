//go:build unix

package state

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

func replaceFile(path string, data []byte) (err error) {
	folder := filepath.Dir(path)
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(folder))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Cleanup()) }()
	if _, err := file.Write(data); err != nil {
		return err
	}
	if err := giveToFolderOwner(file.Name(), folder); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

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
