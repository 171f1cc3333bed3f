package session

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/gate/gate/gate/internal/driver"
	"github.com/gate/gate/runner"
)

// RealPath makes a path absolute, and resolves its links if it exists.
func RealPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return path
}

func asFolder(path string) string { return strings.TrimSuffix(path, "/") + "/" }

// withEnvironmentProtected adds the interpreter's own folders to spec.Protect, since what they hold is not judged.
func withEnvironmentProtected(spec runner.Spec) []string {
	inside := slices.DeleteFunc(prefixesWithin(spec.Python, spec.Workspace), func(prefix string) bool { return prefix == spec.Workspace })
	return slices.Concat(spec.Protect, inside)
}

// prefixesWithin lists the interpreter's own folders that lie inside the workspace.
func prefixesWithin(python *runner.Interpreter, workspace string) (prefixes []string) {
	for _, prefix := range slices.Compact(append([]string{python.Prefix, python.BasePrefix}, python.Extends...)) {
		if prefix = RealPath(prefix); runner.Within(prefix, workspace) {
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
		trust.Read = append(trust.Read, asFolder(RealPath(read)))
	}
	contains := func(folders []string, path string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return runner.Within(path, folder) })
	}
	for _, variable := range spec.Env {
		if list, ok := strings.CutPrefix(variable, "PYTHONPATH="); ok {
			path = slices.DeleteFunc(filepath.SplitList(list), func(entry string) bool {
				return !filepath.IsAbs(entry) || !contains(trust.Read, RealPath(entry))
			})
		}
	}
	protected := prefixesWithin(spec.Python, spec.Workspace)
	path = slices.DeleteFunc(append(path, spec.Python.Path...), func(entry string) bool {
		real := RealPath(entry)
		if runner.Within(real, spec.Workspace) {
			return !slices.ContainsFunc(protected, func(prefix string) bool {
				return runner.Within(real, prefix+"/lib") || runner.Within(real, prefix+"/lib64")
			})
		}
		if runner.Within(spec.Workspace, real) {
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
