package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// WorkspacePath is the folder that holds the user's files.
func (f *Folder) WorkspacePath(user string) string { return filepath.Join(f.path, "workspaces", user) }

// HistoryPath is the folder that holds what the user's runs have overwritten or deleted.
func (f *Folder) HistoryPath(user string) string { return filepath.Join(f.path, "history", user) }

// MakeWorkspace makes the user's workspace unless it exists. A new one never inherits a history.
func (f *Folder) MakeWorkspace(user string) (made bool, err error) {
	if gone, err := f.dropHistoryIfGone(user); !gone || err != nil {
		return false, err
	}
	return true, os.MkdirAll(f.WorkspacePath(user), 0o700)
}

// UsersWithHistory first deletes each history whose workspace the operator has deleted.
func (f *Folder) UsersWithHistory() (users []string, err error) {
	histories, err := os.ReadDir(f.HistoryPath(""))
	for _, history := range histories {
		gone, failure := f.dropHistoryIfGone(history.Name())
		if err = errors.Join(err, failure); !gone {
			users = append(users, history.Name())
		}
	}
	return users, err
}

func (f *Folder) dropHistoryIfGone(user string) (gone bool, err error) {
	if _, err := os.Lstat(f.WorkspacePath(user)); !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	return true, os.RemoveAll(f.HistoryPath(user))
}
