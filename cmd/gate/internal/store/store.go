// Package store holds all that servers would have to share: tokens, rates, CPU quotas, kill
// switches, past runs and the audit log. Its one form is a state folder, which one server claims.
//
// Every record is a small versioned JSON file that is replaced in one step, or a line added to one,
// so a crash at any moment leaves either the old record or the new one. Rates are kept in memory only.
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
	"time"

	"github.com/gofrs/flock"

	"github.com/gate/gate/cmd/gate/internal/textfile"
)

// formatVersion covers the folder's layout and every record in it.
const formatVersion = 1

// Folder is a state folder.
type Folder struct {
	path  string
	users sync.Map // name to *user

	tokensMu   sync.Mutex
	tokensFile []byte // what tokens was decoded from
	tokens     TokenSet

	switches                  atomic.Pointer[Switches]
	switching, savingSwitches sync.Mutex

	past past
	load loadLog
}

// user is what is in memory about one user.
type user struct {
	saving   sync.Mutex // keeps saves in order without making others wait for the disk
	savedCPU usageRecord

	sync.Mutex
	cpu      usageRecord
	loaded   bool                   // whether cpu continues from the saved record
	requests map[string][]time.Time // of the last minute, by kind, oldest first
}

func (f *Folder) user(name string) *user {
	found, ok := f.users.Load(name)
	if !ok {
		found, _ = f.users.LoadOrStore(name, &user{requests: map[string][]time.Time{}})
	}
	return found.(*user)
}

func (f *Folder) lockUser(name string) *user {
	u := f.user(name)
	u.Lock()
	return u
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
func (f *Folder) UploadsPath() string { return filepath.Join(f.path, "uploads") }

// SparePath is an empty folder for sandboxes that belong to no user.
func (f *Folder) SparePath() string { return filepath.Join(f.UploadsPath(), "spare") }

// MarkerPath is the file that holds the version of the folder.
func (f *Folder) MarkerPath() string { return filepath.Join(f.path, "state.json") }

// Claim makes this process the folder's only server, and clears the uploads that an
// earlier one left unfinished. The kernel drops the claim when the process dies.
func (f *Folder) Claim() (release func() error, err error) {
	lock := flock.New(filepath.Join(f.path, "serve.lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("state folder: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("another gate serve is using %s", f.path)
	}
	var saved switchesRecord
	err = errors.Join(
		readRecord(f.switchesPath(), &saved),
		os.RemoveAll(f.UploadsPath()),
		os.MkdirAll(f.SparePath(), 0o700),
		os.MkdirAll(f.WorkspacePath(""), 0o700),
		os.MkdirAll(f.HistoryPath(""), 0o700),
		os.MkdirAll(filepath.Dir(f.usagePath("")), 0o700),
		f.past.open(filepath.Join(f.path, "past")),
		f.load.open(filepath.Join(f.path, "load")),
	)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("state folder: %w", err), lock.Unlock())
	}
	f.switches.Store(&saved.Switches)
	return func() error { return errors.Join(os.RemoveAll(f.UploadsPath()), lock.Unlock()) }, nil
}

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
