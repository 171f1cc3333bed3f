//go:build unix

package textfile

import (
	"io/fs"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// swap gives the new file the owner of like and exactly mode or, if like is nil, mode less the umask.
func swap(path string, content []byte, like fs.FileInfo, mode fs.FileMode) error {
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(mode.Perm()))
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // the error that matters is the one returned
	if _, err := file.Write(content); err != nil {
		return err
	}
	if like != nil {
		// Only root may give a file away, and root in a container is who would otherwise take it.
		owner := like.Sys().(*syscall.Stat_t)
		_ = file.Chown(int(owner.Uid), int(owner.Gid))
		if err := file.Chmod(mode); err != nil {
			return err
		}
	}
	return file.CloseAtomicallyReplace()
}
