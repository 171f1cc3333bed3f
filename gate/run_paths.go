package gate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gate/gate/gate/internal/session"
)

// workspace returns the absolute, link-free folder that code runs in.
func (g *Gate) workspace(named string, executing bool) (string, error) {
	named = cmp.Or(named, g.options.Run.Workspace)
	folder, err := filepath.Abs(cmp.Or(named, "."))
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	if err != nil {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		return "", fmt.Errorf("the workspace %s: %w", cmp.Or(named, "(the current folder)"), err)
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return "", fmt.Errorf("the workspace %s is not a folder", folder)
	}
	if named != "" || !executing {
		return folder, nil
	}
	const advice = "the code could change all of it: change to a project's folder, or name this one with --workspace"
	if filepath.Dir(folder) == folder {
		return "", errors.New("the root folder is not a default workspace, since " + advice)
	}
	if home, err := os.UserHomeDir(); err == nil && session.RealPath(home) == folder {
		return "", errors.New("the home folder is not a default workspace, since " + advice)
	}
	return folder, nil
}

// script is how Python would see the code, had it been started on it.
type script struct {
	label    string // in results
	filename string // in tracebacks
	file     string // __file__, unless empty
	argv0    string
	folder   string // sys.path[0], where empty is the current folder
}

func placeScript(path, workspace string) (script, error) {
	switch path {
	case "":
		const name = "<code>"
		return script{label: name, filename: name, file: name, argv0: name, folder: workspace}, nil
	case PathStdin:
		return script{label: path, filename: path, file: path, argv0: "-"}, nil
	case PathCommand:
		return script{label: path, filename: path, argv0: "-c"}, nil
	}
	placed := script{label: path, filename: path, argv0: path}
	if !filepath.IsAbs(path) {
		current, err := os.Getwd()
		if err != nil {
			return script{}, err
		}
		current = session.RealPath(current)
		placed.filename = strings.TrimSuffix(current, "/") + "/" + path // Python does not clean it
		if current != workspace {
			placed.argv0 = placed.filename
		}
	}
	placed.file = placed.filename
	placed.folder = session.RealPath(filepath.Dir(session.RealPath(placed.filename)))
	return placed, nil
}

// placeModule also gives the code to judge, which imports all that "python -m" would start with.
func placeModule(name, workspace string) (placed script, code string) {
	label := "<-m " + name + ">"
	return script{label: label, filename: label, argv0: "-m", folder: workspace}, "import " + name + ".__main__\n"
}

// roots lists the folders whose modules are judged with the script.
func (s script) roots(workspace string) []string {
	return slices.Compact([]string{cmp.Or(s.folder, workspace), workspace})
}
