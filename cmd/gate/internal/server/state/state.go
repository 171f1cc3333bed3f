// Package state keeps what a server must find again after a restart.
//
// Every record is a small versioned JSON file that is replaced in one step, so a
// crash at any moment leaves either the old record or the new one.
package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// formatVersion covers the folder's layout and every record in it.
const formatVersion = 1

// Dir is a state folder.
type Dir struct {
	path    string
	crashed bool
}

type header struct {
	Version int `json:"version"`
}

// Create opens the state folder at path, making it first if need be.
func Create(path string) (*Dir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("state folder: %w", err)
	}
	dir, err := locate(path)
	if err != nil {
		return nil, err
	}
	found, err := readRecord(dir.MarkerPath(), &header{})
	if err == nil && !found {
		err = writeRecord(dir.MarkerPath(), header{formatVersion})
	}
	return dir, err
}

// Open opens an existing state folder.
func Open(path string) (*Dir, error) {
	dir, err := locate(path)
	if err != nil {
		return nil, err
	}
	found, err := readRecord(dir.MarkerPath(), &header{})
	if err == nil && !found {
		err = fmt.Errorf("%s is not a gate state folder; `gate token add` or `gate serve` makes one", path)
	}
	return dir, err
}

func locate(path string) (*Dir, error) {
	absolute, err := filepath.Abs(path)
	if err == nil {
		absolute, err = filepath.EvalSymlinks(absolute)
	}
	if err != nil {
		return nil, fmt.Errorf("state folder: %w", err)
	}
	return &Dir{path: absolute}, nil
}

// Path is the folder's absolute path, free of links.
func (d *Dir) Path() string { return d.path }

// AuditPath is where the audit log is kept.
func (d *Dir) AuditPath() string { return filepath.Join(d.path, "audit.jsonl") }

// WorkspacePath is the folder that holds the user's files.
func (d *Dir) WorkspacePath(user string) string { return filepath.Join(d.path, "workspaces", user) }

// UploadsPath holds uploads until they are complete.
func (d *Dir) UploadsPath() string { return filepath.Join(d.path, "uploads") }

// SparePath is an empty folder for sandboxes that belong to no user.
func (d *Dir) SparePath() string { return filepath.Join(d.UploadsPath(), "spare") }

// MarkerPath is the file that holds the version of the folder.
func (d *Dir) MarkerPath() string { return filepath.Join(d.path, "state.json") }

// Crashed reports whether the server before the one that claimed the folder ended without releasing it.
func (d *Dir) Crashed() bool { return d.crashed }

// Claim makes this process the folder's only server and clears the uploads
// that an earlier one left unfinished. The kernel drops the claim when the
// process dies.
func (d *Dir) Claim() (release func() error, err error) {
	lock := flock.New(filepath.Join(d.path, "serve.lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("state folder: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("another gate serve is using %s", d.path)
	}
	_, err = os.Stat(d.UploadsPath())
	d.crashed = err == nil
	err = errors.Join(
		os.RemoveAll(d.UploadsPath()),
		os.MkdirAll(d.SparePath(), 0o700),
		os.MkdirAll(d.WorkspacePath(""), 0o700),
		os.MkdirAll(filepath.Dir(d.usagePath("")), 0o700),
	)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("state folder: %w", err), lock.Unlock())
	}
	return func() error { return errors.Join(os.RemoveAll(d.UploadsPath()), lock.Unlock()) }, nil
}

func readRecord(path string, record any) (found bool, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, decodeRecord(path, data, record)
}

func decodeRecord(path string, data []byte, record any) error {
	var h header
	err := json.Unmarshal(data, &h)
	switch {
	case err == nil && h.Version > formatVersion:
		return fmt.Errorf("%s has format version %d, and this gate reads version %d; upgrade gate", path, h.Version, formatVersion)
	case err == nil && h.Version < 1:
		err = errors.New("it has no format version")
	case err == nil:
		err = json.Unmarshal(data, record)
	}
	if err != nil {
		return fmt.Errorf("%s is not as gate wrote it: %w", path, err)
	}
	return nil
}

func writeRecord(path string, record any) error {
	data, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	return replaceFile(path, append(data, '\n'))
}
