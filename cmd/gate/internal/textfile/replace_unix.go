//go:build unix

package textfile

import (
	"io/fs"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

func swap(path string, content []byte, old fs.FileInfo) error {
	file, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // the error that matters is the one returned
	if _, err := file.Write(content); err != nil {
		return err
	}
	if old != nil {
		// Only root may give a file away, and root in a container is who would otherwise take it.
		owner := old.Sys().(*syscall.Stat_t)
		_ = file.Chown(int(owner.Uid), int(owner.Gid))
		if err := file.Chmod(old.Mode()); err != nil {
			return err
		}
	}
	return file.CloseAtomicallyReplace()
}
