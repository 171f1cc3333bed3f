//go:build linux && (amd64 || arm64)

package container

import (
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/tree"
)

// Folder is an empty folder to mount, which lasts no longer than its maker, or else until the next one is made.
type Folder struct {
	Path string
	// lock is the folder around it, which the container cannot reach.
	lock *os.File
}

// NewFolder makes one in parent, which must be private to the user.
func NewFolder(parent string) (*Folder, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		// A new one may not be locked yet.
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > time.Minute {
			if abandoned, err := claim(filepath.Join(parent, entry.Name())); err == nil {
				abandoned.Remove()
			}
		}
	}
	outer, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, err
	}
	f, err := claim(outer)
	if err != nil {
		return nil, err
	}
	if err = os.Mkdir(f.Path, 0o700); err == nil {
		err = os.Chown(f.Path, Owner(), Owner())
	}
	if err != nil {
		f.Remove()
		return nil, err
	}
	return f, nil
}

func claim(outer string) (*Folder, error) {
	lock, err := os.Open(outer)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		_ = lock.Close()
		return nil, err
	}
	return &Folder{filepath.Join(outer, "workspace"), lock}, nil
}

// Remove removes the folder with all that is in it.
func (f *Folder) Remove() {
	_ = tree.Remove(f.lock.Name())
	_ = f.lock.Close()
}
