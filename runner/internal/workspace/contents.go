//go:build linux && (amd64 || arm64)

package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// contents is the folder in which an entry keeps the bytes of files. Each name in it starts with a file's id:
//
//	ID.link                        the file itself, after it lost its last name
//	ID.SIZE-MODIFIED.VERSION       a copy of one content
//	ID.SIZE-MODIFIED.VERSION.tail  the same, with a hole in place of the start that it shares with another
type contents string

func (c contents) link(id FileID) string { return fmt.Sprintf("%s/%s.link", c, id) }

func (c contents) copy(state *State, common int64) string {
	name := fmt.Sprintf("%s/%s.%d-%d.%d", c, state.FileID, state.Size, state.Modified, state.Version)
	if common > 0 {
		return name + ".tail"
	}
	return name
}

func exists(name string) bool { return unix.Access(name, unix.F_OK) == nil }

// save copies a file as the content of state, leaving out its first common bytes.
func (c contents) save(source *os.File, state *State, common int64) error {
	partial := string(c) + "/partial"
	target, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(copyRange(target, source, common, state.Size), target.Close()); err != nil {
		_ = os.Remove(partial)
		return err
	}
	return unix.Rename(partial, c.copy(state, common))
}

// copyRange makes target end at end, with source's bytes from start on. Holes stay holes, and the kernel shares blocks
// where the file system can.
func copyRange(target, source *os.File, start, end int64) error {
	for start < end {
		from, err := source.Seek(start, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) || from >= end {
			break
		}
		to, holeErr := source.Seek(from, unix.SEEK_HOLE)
		if errors.Is(err, unix.EINVAL) { // gVisor knows no holes
			from, to, err, holeErr = start, end, nil, nil
		}
		_, sourceErr := source.Seek(from, io.SeekStart)
		_, targetErr := target.Seek(from, io.SeekStart)
		if err := errors.Join(err, holeErr, sourceErr, targetErr); err != nil {
			return err
		}
		if _, err := io.Copy(target, io.LimitReader(source, min(to, end)-from)); err != nil {
			return err
		}
		start = to
	}
	return target.Truncate(end)
}

// holds reports whether a file is known to have exactly these bytes.
func (t *tree) holds(name string, content io.Reader) bool {
	file, err := t.open(name, unix.O_RDONLY)
	if err != nil {
		return false
	}
	defer file.Close()
	const chunk = 64 << 10
	first, second := make([]byte, chunk), make([]byte, chunk)
	for {
		n, err := io.ReadFull(file, first)
		m, _ := io.ReadFull(content, second)
		if !bytes.Equal(first[:n], second[:m]) {
			return false
		} else if err != nil {
			return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		}
	}
}

// byFile groups the folder's names by file id.
func (c contents) byFile() map[string][]string {
	grouped := map[string][]string{}
	entries, _ := os.ReadDir(string(c))
	for _, entry := range entries {
		id, _, _ := strings.Cut(entry.Name(), ".")
		grouped[id] = append(grouped[id], entry.Name())
	}
	return grouped
}

// tidy removes what no change needs, and gives the disk space that the rest takes. A link to a file that has a name
// again goes too: it would show in the file's link count, and follow its later edits.
func (c contents) tidy(needed func(id string) bool) (space int64) {
	for id, names := range c.byFile() {
		for _, name := range names {
			var stat unix.Stat_t
			name = path.Join(string(c), name)
			if !needed(id) || unix.Lstat(name, &stat) == nil && stat.Nlink > 1 {
				_ = os.Remove(name)
			} else {
				space += stat.Blocks * 512
			}
		}
	}
	return space
}

func idsOf(lists ...[]Change) func(id string) bool {
	ids := map[string]bool{}
	for _, changes := range lists {
		for _, change := range changes {
			for _, state := range []*State{change.From, change.To} {
				if state.isFile() {
					ids[state.String()] = true
				}
			}
		}
	}
	return func(id string) bool { return ids[id] }
}
