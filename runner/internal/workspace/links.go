//go:build linux && (amd64 || arm64)

package workspace

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/guard"
	"github.com/gate/gate/runner/internal/paths"
)

// linkJudge finds the new links through which a program that reads the workspace later would read something else.
type linkJudge struct {
	workspace string
	// further are the other folders that the run may change.
	further []string
	journal *journal
}

func (l linkJudge) leadsOut(change Change) bool {
	link := change.To
	if link.kind() != unix.S_IFLNK || link.isSameFile(change.From) {
		return false
	}
	target := l.destination(change.name(), link)
	if known := l.journal.files[link.FileID]; known != nil && known.original != nil && target != "" {
		if target == l.destination(known.names[0], known.original) {
			return false // the user's own link, moved
		}
	}
	return !paths.Within(target, l.workspace) && !slices.ContainsFunc(l.further, func(dir string) bool { return paths.Within(target, dir) })
}

// destination is empty if the text alone cannot tell: after a name, ".." may follow another link.
func (l linkJudge) destination(name string, link *State) string {
	target := string(link.Target)
	rest := strings.Split(target, "/")
	for len(rest) > 0 && (rest[0] == ".." || rest[0] == ".") {
		rest = rest[1:]
	}
	switch {
	case slices.Contains(rest, ".."):
		return ""
	case path.IsAbs(target):
		return path.Clean(target)
	case path.IsAbs(name):
		return path.Join(name, "..", target)
	}
	return path.Join(l.workspace, name, "..", target)
}

// settingsOf gives what a later gate would obey in a file. A link could lead to anything.
func settingsOf(t *tree, name string, state *State) string {
	if state.isFile() {
		return guard.Settings(name, t.content(name, state))
	} else if state != nil && strings.EqualFold(path.Base(name), "pyproject.toml") {
		return "not a file: " + string(state.Target)
	}
	return ""
}
