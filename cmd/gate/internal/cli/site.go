package cli

import (
	"os"
	"path/filepath"

	"github.com/gate/gate/cmd/gate/internal/sourcefile"
	"github.com/gate/gate/gate"
)

// site is the folder that a check is made from.
type site struct{ workingDir string }

func (s site) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(s.workingDir, path)
}

func (s site) relative(absolute string) string {
	if relative, err := filepath.Rel(s.workingDir, absolute); err == nil {
		return relative
	}
	return absolute
}

// workspace is where "gate run" would run a file: the current folder, unless run refuses that.
func (s site) workspace() string {
	if home, _ := os.UserHomeDir(); s.workingDir == home || s.workingDir == filepath.Dir(s.workingDir) {
		return ""
	}
	return s.workingDir
}

// treeOptions is how every command that only judges reads files, so that they all come to one verdict.
// An imported module's path is spelt as the first entry's is: relative or absolute.
func (s site) treeOptions(entries []gate.Entry, waivers bool) gate.TreeOptions {
	options := gate.TreeOptions{
		Waivers: waivers, Workspace: s.workspace(), Imports: s.workspace(),
		Read: sourcefile.ReadInto, Name: s.relative, Judged: func() {},
	}
	if len(entries) > 0 && filepath.IsAbs(entries[0].Path) {
		options.Name = s.absolute
	}
	return options
}
