package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/gate/gate/cmd/gate/internal/textfile"
)

// formatVersion covers the folder's layout and every record in it.
const formatVersion = 1

// Folder is a state folder. It is a [Store] for the one server that has claimed it.
//
// Every record is a small versioned JSON file that is replaced in one step, or a line added to one,
// so a crash at any moment leaves either the old record or the new one. Rates are kept in memory only.
type Folder struct {
	ledger
	path    string
	replica string // this process's name, if it shares the folder

	tokensMu   sync.Mutex
	tokensFile []byte // what tokens was decoded from
	tokens     TokenSet

	switches                  atomic.Pointer[Switches]
	switching, savingSwitches sync.Mutex

	past past
	load loadLog
}

type header struct {
	Version int `json:"version"`
}

func (h *header) check() error {
	switch {
	case h.Version > formatVersion:
		return fmt.Errorf("it has format version %d, and this gate reads version %d; upgrade gate", h.Version, formatVersion)
	case h.Version < 1:
		return errors.New("it has no format version")
	}
	return nil
}

// Create opens the state folder at path, making it first if need be.
func Create(path string) (*Folder, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("state folder: %w", err)
	}
	return open(path, func(f *Folder) error { return writeRecord(f.MarkerPath(), header{formatVersion}) })
}

// Open opens an existing state folder.
func Open(path string) (*Folder, error) {
	return open(path, func(*Folder) error {
		return fmt.Errorf("%s is not a gate state folder; `gate token add` or `gate serve` makes one", path)
	})
}

func open(path string, ifUnmarked func(*Folder) error) (*Folder, error) {
	absolute, err := filepath.Abs(path)
	if err == nil {
		absolute, err = filepath.EvalSymlinks(absolute)
	}
	if err != nil {
		return nil, fmt.Errorf("state folder: %w", err)
	}
	f, marker := &Folder{path: absolute}, header{}
	if err = readRecord(f.MarkerPath(), &marker); err == nil && marker.Version == 0 {
		err = ifUnmarked(f)
	}
	return f, err
}

// Path is the folder's absolute path, free of links.
func (f *Folder) Path() string { return f.path }

// AuditPath is where the audit log is kept.
func (f *Folder) AuditPath() string { return filepath.Join(f.path, "audit.jsonl") }

// UploadsPath holds uploads until they are complete.
func (f *Folder) UploadsPath() string { return filepath.Join(f.path, "uploads", f.replica) }

// SparePath is an empty folder for sandboxes that belong to no user.
func (f *Folder) SparePath() string { return filepath.Join(f.UploadsPath(), "spare") }

// MarkerPath is the file that holds the version of the folder.
func (f *Folder) MarkerPath() string { return filepath.Join(f.path, "state.json") }

// readRecord leaves record as it is if there is no file.
func readRecord(path string, record any) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return decodeRecord(path, data, record)
}

func decodeRecord(path string, data []byte, record any) error {
	var h header
	err := json.Unmarshal(data, &h)
	if err == nil {
		if err := h.check(); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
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
	return textfile.ReplacePrivate(path, append(data, '\n'))
}
