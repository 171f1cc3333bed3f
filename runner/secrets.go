//go:build linux && (amd64 || arm64)

package runner

import (
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gate/gate/runner/internal/guard"
	"github.com/gate/gate/runner/internal/workspace"
)

// Hides returns a function that says whether a program of this spec would be kept from reading a file, or part of it.
// Whoever reads a file on the program's behalf, to import it or to return it, must ask. Paths are absolute.
func (s Spec) Hides() func(path string) bool {
	open := sync.OnceValues(func() (*workspace.Workspace, error) {
		s.Workspace, s.Read, s.Write = resolveExisting(s.Workspace), resolveAll(s.Read), resolveAll(s.Write)
		return workspace.New(workspace.Config{Config: s.guardConfig(), Store: s.History.stores()[0]}, workspace.Stretch{})
	})
	return func(path string) bool {
		real, err := filepath.EvalSymlinks(path)
		if err != nil {
			return !os.IsNotExist(err)
		}
		files, err := open()
		if err != nil || files.IsPrivate(real) {
			return true
		}
		name, root := files.Name(real)
		if root == "" {
			return false
		}
		spelled, _ := files.Name(path)
		substitute, err := files.Read(name, []string{spelled})
		return substitute != nil || err != nil
	}
}

func resolveAll(names []string) (resolved []string) {
	for _, name := range names {
		resolved = append(resolved, resolveExisting(name))
	}
	return resolved
}

func (s Spec) guardConfig() guard.Config {
	config := guard.Config{Rules: s.Rules, Workspace: s.Workspace, Private: s.historyDirs(), Locked: s.Protect, Read: s.Read, Write: s.Write}
	config.Startup = append(slices.Clip(config.Startup), "gate.toml")
	if s.Python != nil {
		config.Read = slices.Concat(s.Read, s.Python.roots)
	}
	return config
}

// historyDirs lists the folders that hold the past of this and other workspaces.
func (s Spec) historyDirs() (dirs []string) {
	if s.Workspace == "" {
		return nil
	}
	for _, options := range slices.Compact([]HistoryOptions{s.History, {}}) {
		for _, store := range options.stores() {
			dirs = append(dirs, store.Dir)
		}
	}
	return dirs
}
