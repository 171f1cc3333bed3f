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

	"github.com/gate/gate/gate/internal/driver"
	"github.com/gate/gate/runner"
)

// workspace returns the absolute, link-free folder that code runs in.
func (g *Gate) workspace(named string, executing bool) (string, error) {
	named = cmp.Or(named, g.options.Run.Workspace)
	folder, err := realPath(cmp.Or(named, "."))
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
	if home, err := os.UserHomeDir(); err == nil && realPathOr(home) == folder {
		return "", errors.New("the home folder is not a default workspace, since " + advice)
	}
	return folder, nil
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// realPathOr is realPath for a path that need not exist.
func realPathOr(path string) string {
	if real, err := realPath(path); err == nil {
		return real
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// within says whether path is folder or lies below it.
func within(path, folder string) bool {
	return strings.HasPrefix(asFolder(path), asFolder(folder))
}

func asFolder(path string) string { return strings.TrimSuffix(path, "/") + "/" }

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
		current, err := realPath(".")
		if err != nil {
			return script{}, err
		}
		placed.filename = asFolder(current) + path // Python does not clean it
		if current != workspace {
			placed.argv0 = placed.filename
		}
	}
	placed.file = placed.filename
	placed.folder = realPathOr(filepath.Dir(realPathOr(placed.filename)))
	return placed, nil
}

// roots lists the folders whose modules are judged with the script.
func (s script) roots(workspace string) []string {
	return slices.Compact([]string{cmp.Or(s.folder, workspace), workspace})
}

// prefixesWithin lists the interpreter's own folders that lie inside the workspace.
func prefixesWithin(python *runner.Interpreter, workspace string) (prefixes []string) {
	for _, prefix := range slices.Compact([]string{python.Prefix, python.BasePrefix}) {
		if prefix = realPathOr(prefix); within(prefix, workspace) {
			prefixes = append(prefixes, prefix)
		}
	}
	return prefixes
}

// trustFor says which folders hold installed packages: those on the interpreter's path that a run
// cannot change. An editable install of the workspace's own code is not one of them.
func trustFor(spec runner.Spec) (trust driver.Trust, path []string) {
	trust.Workspace = spec.Workspace
	for _, read := range spec.Read {
		trust.Read = append(trust.Read, asFolder(realPathOr(read)))
	}
	contains := func(folders []string, path string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return within(path, folder) })
	}
	for _, variable := range spec.Env {
		if list, ok := strings.CutPrefix(variable, "PYTHONPATH="); ok {
			path = slices.DeleteFunc(filepath.SplitList(list), func(entry string) bool {
				return !filepath.IsAbs(entry) || !contains(trust.Read, realPathOr(entry))
			})
		}
	}
	protected := prefixesWithin(spec.Python, spec.Workspace)
	path = slices.DeleteFunc(append(path, spec.Python.Path...), func(entry string) bool {
		real := realPathOr(entry)
		if within(real, spec.Workspace) {
			return !slices.ContainsFunc(protected, func(prefix string) bool { return within(real, prefix+"/lib") || within(real, prefix+"/lib64") })
		}
		if within(spec.Workspace, real) {
			rest := strings.TrimPrefix(spec.Workspace, asFolder(real))
			trust.Exposed = append(trust.Exposed, asFolder(filepath.Join(entry, rest)))
			return len(protected) > 0 // it would hide the environment inside the workspace
		}
		return false
	})
	if len(protected) > 0 {
		trust.Exposed = nil
	}
	for _, entry := range path {
		trust.Installed = append(trust.Installed, asFolder(entry))
	}
	return trust, path
}
