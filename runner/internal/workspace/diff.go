//go:build linux && (amd64 || arm64)

package workspace

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/guard"
	"github.com/gate/gate/runner/unidiff"
)

const (
	// maxDiffedFile is the size above which a file is only named.
	maxDiffedFile = 512 << 10
	// diffTime bounds the work on all files together.
	diffTime = 10 * time.Second
)

// Diff shows an entry's changes, those that were kept first, in about limit bytes.
func (h History) Diff(entry *Entry, limit int64) string {
	t, _ := openTree(h.Workspace) // without it, only what the history holds is shown
	defer t.close()
	defer t.relock()
	d := differ{tree: t, library: h.library(entry), secrets: h.Secrets, names: map[FileID][]string{}}
	changes := slices.Concat(entry.Kept, entry.Aside)
	for _, change := range changes {
		for _, state := range []*State{change.From, change.To} {
			if state.isFile() {
				d.names[state.FileID] = append(d.names[state.FileID], change.name())
			}
		}
	}
	deadline := time.Now().Add(diffTime)
	for i, change := range changes {
		if int64(d.out.Len()) > limit || time.Now().After(deadline) {
			d.out.WriteString("[gate: the diff is too large and is cut here]\n")
			break
		}
		if i == len(entry.Kept) && entry.Action != DryRun {
			d.out.WriteString("[gate: the following changes were set aside]\n")
		}
		if !change.From.isLeaf() {
			change.From = nil
		}
		if !change.To.isLeaf() {
			change.To = nil
		}
		if !change.isNothing() {
			d.file(change)
		}
	}
	return d.out.String()
}

type differ struct {
	tree    *tree
	library *library
	secrets *guard.Secrets
	// names says where each file may be in the workspace.
	names map[FileID][]string
	out   strings.Builder
}

func (d *differ) file(change Change) {
	from, to := "a/"+strings.TrimPrefix(change.name(), "/"), "b/"+strings.TrimPrefix(change.name(), "/")
	fmt.Fprintf(&d.out, "diff --git %s %s\n", label(from), label(to))
	switch {
	case change.From == nil:
		from = "/dev/null"
		fmt.Fprintf(&d.out, "new file mode %s\n", gitMode(change.To))
	case change.To == nil:
		to = "/dev/null"
		fmt.Fprintf(&d.out, "deleted file mode %s\n", gitMode(change.From))
	case gitMode(change.From) != gitMode(change.To):
		fmt.Fprintf(&d.out, "old mode %s\nnew mode %s\n", gitMode(change.From), gitMode(change.To))
	}
	if change.From.isSameFile(change.To) && change.From.Version == change.To.Version {
		return
	}
	old, obstacle := d.text(change.name(), change.From)
	current, other := d.text(change.name(), change.To)
	// What a run writes to a new file is its own.
	if change.From != nil && (d.isSecret(change.From, old) || d.isSecret(change.To, current)) || d.wasSecret(change.To, current) {
		obstacle = "Secret"
	} else if obstacle == "" {
		obstacle = other
	}
	if obstacle != "" {
		fmt.Fprintf(&d.out, "%s files %s and %s differ\n", obstacle, label(from), label(to))
	} else {
		d.out.WriteString(unidiff.Diff(from, to, string(old), string(current)))
	}
}

// wasSecret is for a file that was moved, and so has several names.
func (d *differ) wasSecret(state *State, text []byte) bool {
	return state.isFile() && len(d.names[state.FileID]) > 1 && d.isSecret(state, text)
}

func (d *differ) isSecret(state *State, text []byte) bool {
	content := guard.Content{Size: int64(len(text)), Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(text)), nil }}
	return d.secrets != nil && state.isFile() && slices.ContainsFunc(d.names[state.FileID], func(name string) bool {
		redacted, _ := d.secrets.Redact(name, content)
		return redacted != nil || d.secrets.Hides(name, content)
	})
}

// label is a name in a header line that takes no tab after it.
func label(name string) string { return strings.TrimSuffix(unidiff.Quote(name), "\t") }

func gitMode(state *State) string {
	switch {
	case state.kind() == unix.S_IFLNK:
		return "120000"
	case state.Mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}

// text gives a state's content, or the kind of file that cannot be shown.
func (d *differ) text(name string, state *State) (_ []byte, obstacle string) {
	const binary = "Binary or large"
	if !state.isFile() {
		if state != nil {
			return []byte(state.Target), ""
		}
		return nil, ""
	} else if state.Size > maxDiffedFile {
		return nil, binary
	}
	file, err := d.open(name, state)
	if err != nil {
		return nil, "Since-changed"
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxDiffedFile))
	if err != nil || !utf8.Valid(data) || slices.Contains(data, 0) {
		return nil, binary
	}
	return data, ""
}

func (d *differ) open(name string, state *State) (*os.File, error) {
	if saved := d.library.exact(state, 0); saved != "" {
		return os.Open(saved)
	}
	for _, name := range append([]string{name}, d.names[state.FileID]...) {
		if now, _ := d.tree.glance(name); now.isFile() && now.Size == state.Size && now.Modified == state.Modified {
			return d.tree.open(name, unix.O_RDONLY)
		}
	}
	return d.library.search(state)
}
