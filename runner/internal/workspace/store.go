//go:build linux && (amd64 || arm64)

package workspace

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const formatVersion = 1

// Store is a folder of histories, for any number of workspaces and gates:
//
//	open/ID/                         a run that has not ended: its journal, and the contents that it saved
//	done/TIME-WORKSPACE-ID-BYTES/    entry.json, and the contents that it needs
//
// A finished entry's name holds all that listing and pruning need to know.
type Store struct {
	// Dir must be private to its user.
	Dir string
	// Off keeps a journal only until its run ends.
	Off      bool
	MaxBytes int64
	MaxAge   time.Duration
}

// Prepare makes the store's folders, and refuses one that another user could read or has planted.
func (s Store) Prepare() error {
	if err := errors.Join(os.MkdirAll(s.Dir+"/open", 0o700), os.MkdirAll(s.Dir+"/done", 0o700)); err != nil {
		return err
	}
	var stat unix.Stat_t
	if err := errors.Join(unix.Lstat(s.Dir, &stat), unix.Access(s.Dir+"/open", unix.W_OK)); err != nil {
		return fmt.Errorf("%s: %w", s.Dir, err)
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR || int(stat.Uid) != os.Geteuid() {
		return fmt.Errorf("%s is not a folder of this user", s.Dir)
	}
	if stat.Mode&0o077 != 0 {
		return os.Chmod(s.Dir, 0o700)
	}
	return nil
}

// Action says what made an entry.
type Action string

// The actions.
const (
	Run    Action = "run"
	Step   Action = "step"
	DryRun Action = "dry-run"
	Undo   Action = "undo"
	Apply  Action = "apply"
)

// Entry is what one run, step, undo or apply did to a workspace.
type Entry struct {
	Version   int       `json:"version"`
	ID        string    `json:"id"`
	Time      time.Time `json:"time"`
	Workspace rawText   `json:"workspace"`
	// Root is the workspace's folder itself, by which it is known after a move.
	Root   FileID `json:"root"`
	Action Action `json:"action"`
	// Label names the program, or the entry that was undone or applied.
	Label string `json:"label"`
	// Stopped says that the run did not end by itself.
	Stopped bool `json:"stopped,omitempty"`
	// Trusted says that the run could read a secret, which may therefore be in the files that it made.
	Trusted bool `json:"trusted,omitempty"`
	// Kept are the changes that reached the workspace, and Aside those that wait to be applied.
	Kept  []Change `json:"kept,omitempty"`
	Aside []Change `json:"aside,omitempty"`

	dir string
}

func (e *Entry) contents() contents { return contents(e.dir + "/contents") }

// hasMovedTo reports whether dir is the entry's workspace. Without a time of birth, another folder could pass for it.
func (e *Entry) hasMovedTo(dir string) bool {
	t, err := openTree(dir)
	if err != nil {
		return false
	}
	defer t.close()
	root, _ := t.glance(".")
	return root != nil && root.Born != 0 && root.FileID == e.Root
}

// shelved is a finished entry, as its folder's name describes it.
type shelved struct {
	dir, workspace, id string
	time               time.Time
	bytes              int64
}

func digest(workspace string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(workspace))) }

func (s Store) shelfName(e *Entry, bytes int64) string {
	return fmt.Sprintf("%s/done/%019d-%s-%s-%d", s.Dir, time.Now().UnixNano(), digest(string(e.Workspace)), e.ID, bytes)
}

// shelf lists the finished entries of all workspaces, the newest first.
func (s Store) shelf() (all []shelved) {
	names, _ := os.ReadDir(s.Dir + "/done")
	for _, name := range slices.Backward(names) {
		if parts := strings.Split(name.Name(), "-"); len(parts) == 4 {
			nanoseconds, _ := strconv.ParseInt(parts[0], 10, 64)
			bytes, _ := strconv.ParseInt(parts[3], 10, 64)
			all = append(all, shelved{filepath.Join(s.Dir, "done", name.Name()), parts[1], parts[2], time.Unix(0, nanoseconds), bytes})
		}
	}
	return all
}

func (s shelved) read() (*Entry, error) {
	text, err := os.ReadFile(s.dir + "/entry.json")
	if err != nil {
		return nil, err
	}
	entry := &Entry{dir: s.dir}
	if err := decode(text, entry); err != nil {
		return nil, fmt.Errorf("the history's entry %s: %w", s.id, err)
	}
	return entry, nil
}

// decode refuses a newer format before it minds anything else.
func decode(text []byte, into any) error {
	var format struct{ Version int }
	if err := json.Unmarshal(text, &format); err != nil {
		return err
	} else if format.Version != formatVersion {
		return fmt.Errorf("it has version %d, and this gate reads version %d", format.Version, formatVersion)
	}
	return json.Unmarshal(text, into)
}

// maxEntries keeps the listing, which every run that changes a file reads, short.
const maxEntries = 1000

// prune removes the oldest entries until the rest is within the bounds. The newest stays whatever its size, since the
// run that destroys most is the one that most needs undoing.
func (s Store) prune() {
	var bytes int64
	for i, each := range s.shelf() {
		if bytes += each.bytes; i >= maxEntries || i > 0 && bytes > s.MaxBytes || time.Since(each.time) > s.MaxAge {
			_ = each.remove()
		}
	}
}

// remove takes the entry's description first, so that it is never seen with part of its contents.
func (s shelved) remove() error {
	_ = os.Remove(s.dir + "/entry.json")
	return os.RemoveAll(s.dir)
}
