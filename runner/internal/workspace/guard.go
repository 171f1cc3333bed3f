//go:build linux && (amd64 || arm64)

// Package workspace finds out what a run did to its workspace, commits staged writes, and guards the paths that
// no run may change. Its paths are relative to the workspace.
package workspace

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gate/gate/runner/internal/paths"
)

// maxDepth is the deepest nesting of folders that a run may leave.
const maxDepth = 200

// Change is one created, changed or deleted file. An empty folder's path ends in a slash.
type Change struct {
	Path string
	Kind string
	Size int64
}

// The kinds of change.
const (
	created = "created"
	changed = "changed"
	deleted = "deleted"
)

// Growth is what a run added, less what it removed.
type Growth struct {
	Bytes int64
	Files int
	// TooDeep reports folders nested too deeply to be counted.
	TooDeep bool
}

// Report says what became of a run's changes.
type Report struct {
	Changes []Change
	// Refused lists protected paths whose changes were not kept, and Breached those whose changes were.
	Refused, Breached []string
	// Dropped lists sockets, pipes, and links that lead out of the workspace.
	Dropped []string
	// Conflicts lists files that changed outside meanwhile and were left alone.
	Conflicts []string
	// SetAside gives the name under which the run's version of a path was kept instead.
	SetAside map[string]string
}

func (r *Report) sort() {
	slices.SortFunc(r.Changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	// A folder is listed only when nothing inside it is.
	kept := r.Changes[:0]
	for i, change := range r.Changes {
		if !strings.HasSuffix(change.Path, "/") || i+1 == len(r.Changes) || !strings.HasPrefix(r.Changes[i+1].Path, change.Path) {
			kept = append(kept, change)
		}
	}
	r.Changes = kept
}

func (r *Report) setAside(name, as string) {
	if r.SetAside == nil {
		r.SetAside = map[string]string{}
	}
	r.SetAside[name] = as
}

// Guard knows the paths that are protected by being listed.
type Guard struct {
	listed []string
}

// NewGuard guards those of the absolute paths that lie inside root, both as they are spelled and as they resolve.
func NewGuard(root string, protect []string) Guard {
	var guard Guard
	resolved := map[string]string{"/": "/"}
	var resolve func(name string) string
	resolve = func(name string) string { // as far as it exists
		if _, known := resolved[name]; !known {
			resolved[name] = path.Join(resolve(path.Dir(name)), path.Base(name))
			if _, err := os.Readlink(resolved[name]); err == nil {
				if target, err := filepath.EvalSymlinks(resolved[name]); err == nil {
					resolved[name] = target
				}
			}
		}
		return resolved[name]
	}
	for _, name := range protect {
		// Each spelling resolves one more component, so a link on the way is guarded as well as its target.
		for prefix, rest := name, ""; prefix != "/"; prefix, rest = path.Dir(prefix), path.Join(path.Base(prefix), rest) {
			if relative, _ := paths.Relative(path.Join(resolve(prefix), rest), root); relative != "" {
				guard.listed = append(guard.listed, relative)
			}
		}
	}
	slices.Sort(guard.listed)
	guard.listed = slices.Compact(guard.listed)
	return guard
}

// Usual lists the protected paths that can be named without a walk. They need not exist.
func (g Guard) Usual() []string { return append([]string{".git", "gate.toml"}, g.listed...) }

// Parents lists the folders on the way to the listed paths. Renaming one would free the protected path's name.
func (g Guard) Parents() (parents []string) {
	for _, name := range g.listed {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			parents = append(parents, dir)
		}
	}
	return parents
}

// protects is asked of each component of a path in turn, from the top.
func (g Guard) protects(name string) bool {
	return reserved(path.Base(name)) || slices.Contains(g.listed, name)
}

// leadsToListed reports whether a protected path lies below name, which must therefore not turn into a link.
func (g Guard) leadsToListed(name string) bool {
	return slices.ContainsFunc(g.listed, func(listed string) bool { return paths.Within(listed, name) })
}

// reserved ignores case because the workspace's file system may.
func reserved(base string) bool {
	return strings.EqualFold(base, ".git") || strings.EqualFold(base, "gate.toml")
}

// environmentMarkers are the entries that make a folder a virtual or conda environment.
var environmentMarkers = [...]string{"pyvenv.cfg", "conda-meta"}

// staysInside reports whether a link leads to somewhere in the workspace. It accepts ".." only at the start of the
// target, where it cannot follow another link.
func staysInside(root, name, target string) bool {
	ups, rest := 0, strings.Split(target, "/")
	for ; len(rest) > 0 && (rest[0] == ".." || rest[0] == "."); rest = rest[1:] {
		ups += len(rest[0]) - 1
	}
	if path.IsAbs(target) && !paths.Within(target, root) {
		return false
	}
	return ups <= strings.Count(name, "/") && !slices.Contains(rest, "..")
}
