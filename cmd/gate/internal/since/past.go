// Package since compares a work tree with a git revision: it lays out the code as it was, and finds
// the waivers and settings that have been added to make a check say less.
package since

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/gate/gate/cmd/gate/internal/baseline"
	"github.com/gate/gate/cmd/gate/internal/revision"
	"github.com/gate/gate/gate"
)

// Past is a revision, written out in a temporary folder as far as it is needed.
type Past struct {
	*revision.Revision
	dir string
}

// Open returns a past that the caller must close.
func Open(r *revision.Revision) (*Past, error) {
	dir, err := os.MkdirTemp("", "gate-since-")
	if err != nil {
		return nil, err
	}
	// The search for imports stops at the top of a repository.
	return &Past{r, dir}, os.Mkdir(filepath.Join(dir, ".git"), 0o700)
}

// Close removes the files.
func (p *Past) Close() { _ = os.RemoveAll(p.dir) } // they are only a copy of what git has

// Then returns where a path of today lies in the past, or "" if it is outside the repository.
func (p *Past) Then(today string) string {
	relative, err := filepath.Rel(p.Top, baseline.RealPath(today))
	if today == "" || err != nil || !filepath.IsLocal(relative) {
		return ""
	}
	return filepath.Join(p.dir, relative)
}

// Today is the reverse of Then. It leaves other paths as they are.
func (p *Past) Today(then string) string {
	if relative, err := filepath.Rel(p.dir, then); err == nil && filepath.IsLocal(relative) {
		return filepath.Join(p.Top, relative)
	}
	return then
}

// consulted has the extensions of modules, and of the files that can declare dependencies.
var consulted = []string{".py", ".pyc", ".pyd", ".pyi", ".pyx", ".so", ".cfg", ".in", ".lock", ".toml", ".txt", ".yaml", ".yml"}

// Entries returns the past selves of those files that had one, with all that their imports may depend on.
func (p *Past) Entries(ctx context.Context, paths []string) (entries []gate.Entry, err error) {
	if len(paths) == 0 {
		return nil, nil
	}
	wanted := map[string]bool{}
	for _, today := range paths {
		entries = append(entries, gate.Entry{Path: today, From: p.Then(today)})
		wanted[entries[len(entries)-1].From] = true
	}
	err = p.Export(ctx, p.dir, func(name string) bool {
		return slices.Contains(consulted, path.Ext(name)) || path.Base(name) == "Pipfile" || wanted[filepath.Join(p.dir, name)]
	})
	return slices.DeleteFunc(entries, func(entry gate.Entry) bool {
		info, err := os.Stat(entry.From)
		return err != nil || info.IsDir()
	}), err
}
