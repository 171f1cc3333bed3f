package guard

import (
	"path"
	"path/filepath"
	"slices"

	"github.com/gate/gate/runner/internal/paths"
)

// place relates names to the folders that a run may change.
type place struct {
	workspace string
	// roots are the workspace and the further folders.
	roots []string
}

func newPlace(config Config) place {
	further := slices.DeleteFunc(slices.Clone(config.Write), func(dir string) bool { return paths.Within(dir, config.Workspace) })
	return place{config.Workspace, append([]string{config.Workspace}, further...)}
}

func (p place) absolute(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(p.workspace, name)
}

func (p place) root(name string) string {
	if path.IsAbs(name) {
		for _, root := range p.roots {
			if paths.Within(name, root) {
				return root
			}
		}
	}
	return p.workspace
}

// belowRoot is the part of name that patterns see. Where the user keeps a workspace says nothing about its files.
func (p place) belowRoot(name string) string {
	if !path.IsAbs(name) {
		return name
	}
	short, _ := paths.Relative(name, p.root(name))
	return short
}

func (p place) holdsRoot(dir string) bool {
	return slices.ContainsFunc(p.roots, func(root string) bool { return paths.Within(root, dir) })
}

func withinAny(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return paths.Within(name, dir) })
}

// spellings gives an absolute path as it is written, and with each further component's links resolved. A link on the
// way to a guarded file must be guarded as well as its target.
func spellings(name string) []string {
	all := []string{name}
	if real, err := filepath.EvalSymlinks(name); real == name && err == nil {
		return all
	}
	for prefix, rest := name, ""; prefix != "/"; prefix, rest = path.Dir(prefix), path.Join(path.Base(prefix), rest) {
		if real, err := filepath.EvalSymlinks(prefix); err == nil {
			all = append(all, path.Join(real, rest))
		}
	}
	return slices.Compact(all)
}

func resolveAll(names []string) (all []string) {
	for _, name := range names {
		all = append(all, spellings(name)...)
	}
	return all
}
