//go:build linux && (amd64 || arm64)

package workspace

import (
	"bytes"
	"fmt"
	"maps"
	"strconv"

	"golang.org/x/sys/unix"
)

// FileID tells files apart, whatever their names. The time of birth is in it because inode numbers are reused.
type FileID struct {
	Inode uint64 `json:"inode"`
	Born  int64  `json:"born"`
}

func (id FileID) String() string { return fmt.Sprintf("%d-%d", id.Inode, id.Born) }

// State is what a name stands for at one moment. A nil state means that nothing has the name.
type State struct {
	FileID
	Mode     uint32 `json:"mode"`
	UID      uint32 `json:"uid"`
	GID      uint32 `json:"gid"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
	Accessed int64  `json:"accessed"`
	// Touched is the inode's change time.
	Touched    int64             `json:"touched"`
	Target     rawText           `json:"target,omitempty"`
	Attributes map[string][]byte `json:"attributes,omitempty"`
	// Version tells apart the contents that one file has within an entry, which size and time alone cannot.
	Version int `json:"version,omitempty"`

	links uint32
}

func (s *State) kind() uint32 {
	if s == nil {
		return 0
	}
	return s.Mode & unix.S_IFMT
}

func (s *State) isFile() bool   { return s.kind() == unix.S_IFREG }
func (s *State) isFolder() bool { return s.kind() == unix.S_IFDIR }

// isLeaf is true of everything that exists and is not a folder.
func (s *State) isLeaf() bool { return s != nil && !s.isFolder() }

func (s *State) bytes() int64 {
	if !s.isLeaf() {
		return 0
	}
	return min(s.Size, 1<<44) // sums of sparse files must not overflow
}

func (s *State) isSameFile(other *State) bool {
	return s.isLeaf() && s.kind() == other.kind() && s.FileID == other.FileID
}

// looksLike reports whether nobody has edited the file between two states. It ignores the inode, which a restored or
// copied file does not keep.
func (s *State) looksLike(other *State) bool {
	if !s.isLeaf() || !other.isLeaf() {
		return s.kind() == other.kind()
	}
	return s.Mode == other.Mode && s.Size == other.Size && s.Modified == other.Modified && s.Target == other.Target
}

// Change takes one name from one state to another.
type Change struct {
	Name rawText `json:"name"`
	From *State  `json:"from"`
	To   *State  `json:"to"`
	// Common is the length of the start that both contents share, and that therefore was never copied.
	Common int64 `json:"common,omitempty"`
	// Appended says that the program could only add to the file.
	Appended bool `json:"appended,omitempty"`
	// Shared says that another program wrote to the file too, or had it open for writing.
	Shared bool `json:"shared,omitempty"`
	// Guarded says that the change must not stay, because something would later act on it.
	Guarded bool `json:"guarded,omitempty"`
	// Blind says that the program could not read all of the old content, which the new one therefore lacks.
	Blind bool `json:"blind,omitempty"`
}

func (c Change) name() string { return string(c.Name) }

// isNothing is true of a name that was looked at and stayed as it was. Such a change is kept only as another name of a
// file that did change.
func (c Change) isNothing() bool {
	if c.From == nil || c.To == nil {
		return c.From == c.To
	}
	from, to := c.From, c.To
	return from.Mode == to.Mode && maps.EqualFunc(from.Attributes, to.Attributes, bytes.Equal) &&
		(from.isFolder() || from.isSameFile(to) && from.looksLike(to) && from.Version == to.Version)
}

func (c Change) reversed() Change {
	c.From, c.To, c.Appended = c.To, c.From, false
	return c
}

// rawText is a name that need not be UTF-8. It is stored with Go's escapes, since JSON would replace such bytes.
type rawText string

func (t rawText) MarshalText() ([]byte, error) {
	quoted := strconv.AppendQuote(nil, string(t))
	return quoted[1 : len(quoted)-1], nil
}

func (t *rawText) UnmarshalText(text []byte) error {
	plain, err := strconv.Unquote(`"` + string(text) + `"`)
	*t = rawText(plain)
	return err
}
