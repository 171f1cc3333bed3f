package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// volumeRecord marks a folder that has been imported, or that replicas have served. Its own tokens and switches are out of date from then on.
type volumeRecord struct {
	header
	Volume string `json:"volume"`
}

func (f *Folder) volumePath() string { return filepath.Join(f.path, "database.json") }

// RefuseIfShared fails if a database has taken the place of the folder's tokens, switches and log.
func (f *Folder) RefuseIfShared() error {
	var shared volumeRecord
	if err := readRecord(f.volumePath(), &shared); err != nil || shared.Volume == "" {
		return err
	}
	return fmt.Errorf("%s belongs to a database, which now holds its tokens, switches and audit log: pass --database, "+
		"or delete %s to go back to those that the folder had before", f.path, f.volumePath())
}

// NewLock returns a lock that the kernel drops when the process dies. NFS locks only a file that is open for writing.
func NewLock(path string) *flock.Flock { return flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR)) }

// lockServing takes the lock that a lone server holds alone and that replicas share.
func (f *Folder) lockServing(try func(*flock.Flock) (bool, error)) (*flock.Flock, error) {
	lock := NewLock(filepath.Join(f.path, "serve.lock"))
	if locked, err := try(lock); err != nil {
		return nil, fmt.Errorf("state folder: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("another gate serve is using %s", f.path)
	}
	return lock, nil
}

func (f *Folder) makeFolders() error {
	return errors.Join(os.MkdirAll(f.SparePath(), 0o700), os.MkdirAll(f.WorkspacePath(""), 0o700), os.MkdirAll(f.HistoryPath(""), 0o700))
}

// Claim makes this process the folder's only server, and clears the uploads that an earlier one left unfinished.
func (f *Folder) Claim() (release func() error, err error) {
	if err := f.RefuseIfShared(); err != nil {
		return nil, err
	}
	lock, err := f.lockServing((*flock.Flock).TryLock)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.RemoveAll(f.UploadsPath()), f.makeFolders(), f.readState()); err != nil {
		return nil, errors.Join(fmt.Errorf("state folder: %w", err), lock.Unlock())
	}
	return func() error { return errors.Join(os.RemoveAll(f.UploadsPath()), lock.Unlock()) }, nil
}

func (f *Folder) readState() error {
	var saved switchesRecord
	err := readRecord(f.switchesPath(), &saved)
	f.switches.Store(&saved.Switches)
	return errors.Join(err, f.past.open(filepath.Join(f.path, "past")), f.load.open(filepath.Join(f.path, "load")))
}

// Share opens the folder's workspaces to one of several replicas, and returns the name that all of them find for the volume.
func (f *Folder) Share(replica string) (volume string, release func() error, err error) {
	serving, err := f.lockServing((*flock.Flock).TryRLock)
	if err != nil {
		return "", nil, err
	}
	f.replica = replica
	alive := NewLock(filepath.Join(f.UploadsPath(), "alive"))
	release = func() error { return errors.Join(alive.Unlock(), os.RemoveAll(f.UploadsPath()), serving.Unlock()) }
	if volume, err = f.settleIn(alive); err != nil {
		return "", nil, errors.Join(fmt.Errorf("state folder: %w", err), release())
	}
	return volume, release, nil
}

// settleIn lets one replica start at a time, or one could take another's new uploads folder for abandoned.
func (f *Folder) settleIn(alive *flock.Flock) (volume string, err error) {
	starting := NewLock(filepath.Join(f.path, "start.lock"))
	if err := starting.Lock(); err != nil {
		return "", err
	}
	defer starting.Close()
	if err := errors.Join(f.makeFolders(), alive.Lock(), f.clearAbandonedUploads()); err != nil {
		return "", err
	}
	return f.markShared()
}

func (f *Folder) markShared() (volume string, err error) {
	var shared volumeRecord
	if err = readRecord(f.volumePath(), &shared); err == nil && shared.Volume == "" {
		shared = volumeRecord{header{formatVersion}, rand.Text()}
		err = writeRecord(f.volumePath(), shared)
	}
	return shared.Volume, err
}

func (f *Folder) clearAbandonedUploads() error {
	all := filepath.Dir(f.UploadsPath())
	entries, err := os.ReadDir(all)
	for _, entry := range entries {
		alive := NewLock(filepath.Join(all, entry.Name(), "alive"))
		if abandoned, _ := alive.TryLock(); abandoned || !entry.IsDir() {
			err = errors.Join(err, alive.Unlock(), os.RemoveAll(filepath.Join(all, entry.Name())))
		}
	}
	return err
}

// LocksPath is the folder in which replicas take turns at the user's workspace. It is empty for a lone server.
func (f *Folder) LocksPath(user string) string {
	if f.replica == "" {
		return ""
	}
	return filepath.Join(f.path, "locks", user)
}
