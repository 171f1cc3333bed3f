package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gate/gate/cmd/gate/internal/discover"
	"github.com/gate/gate/cmd/gate/internal/report"
	"github.com/gate/gate/cmd/gate/internal/sourcefile"
	"github.com/gate/gate/gate"
)

const stdinPath = "-"

// targets is what the arguments of a check stand for.
type targets struct {
	// entries has each file once, ordered by path.
	entries    []gate.Entry
	unreadable []report.Failure
	size       int64
	// scopes lists the arguments as absolute paths.
	scopes []string
}

// isStream says that the one file came from standard input or a pipe, so that it cannot be written back.
func (t *targets) isStream() bool { return len(t.entries) == 1 && t.entries[0].Code != nil }

func (c *checker) findTargets(args []string) (*targets, error) {
	if c.stdinName != "" || slices.Contains(args, stdinPath) {
		if len(args) > 1 || len(args) == 1 && args[0] != stdinPath {
			return nil, errors.New("standard input cannot be checked together with paths")
		}
		path := cmp.Or(c.stdinName, stdinPath)
		code, err := sourcefile.ReadFrom(c.cmd.InOrStdin(), path)
		return &targets{entries: []gate.Entry{{Path: path, Code: code}}}, err
	}
	if len(args) == 0 {
		args = []string{"."}
	}
	defer report.StartProgress(c.cmd.ErrOrStderr()).Stop()
	t, seen := &targets{}, map[string]bool{}
	for _, arg := range args {
		files, err := c.filesAt(arg)
		if err != nil {
			return nil, err
		}
		t.scopes = append(t.scopes, c.absolute(arg))
		for _, file := range files {
			if key := c.absolute(file.Path); !seen[key] {
				seen[key] = true
				t.add(file)
			}
		}
	}
	slices.SortFunc(t.entries, func(a, b gate.Entry) int { return cmp.Compare(a.Path, b.Path) })
	return t, nil
}

func (t *targets) add(file discover.File) {
	entry := gate.Entry{Path: file.Path}
	if file.Err == nil && sourcefile.IsStream(file.Path) {
		entry.Code, file.Err = sourcefile.Read(file.Path)
	}
	if file.Err != nil {
		t.unreadable = append(t.unreadable, failure(file.Path, file.Err))
		return
	}
	t.entries, t.size = append(t.entries, entry), t.size+file.Size
}

func failure(path string, err error) report.Failure {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return report.Failure{Path: path, Message: err.Error()}
}

func (c *checker) filesAt(path string) ([]discover.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return []discover.File{{Path: path, Err: err}}, nil
	}
	if c.forceExclude {
		if skip, err := c.isInExcluded(path); skip || err != nil {
			return nil, err
		}
	}
	if !info.IsDir() {
		return []discover.File{{Path: path, Size: info.Size()}}, nil
	}
	// A faulty policy is an error even if the folder turns out to hold no Python.
	if _, err := c.policyFor(c.absolute(path)); err != nil {
		return nil, err
	}
	return discover.Walk(path, c.excludes, func(top string, err error) {
		notify(c.cmd, "cannot tell which files git tracks in %s, so its ignore files are not obeyed: %v", top, err)
	})
}

// excludes says whether --exclude, or the configuration of its folder, matches the absolute path itself.
func (c *checker) excludes(path string) (bool, error) {
	file, err := c.policy.configFor(c.cmd, filepath.Dir(path))
	return err == nil && (file.Excludes(path) || c.excluded.Excludes(path)), err
}

// isInExcluded says whether a walk would leave out a path that was named or imported.
func (c *checker) isInExcluded(path string) (bool, error) {
	for path = c.absolute(path); path != c.workingDir && path != filepath.Dir(path); path = filepath.Dir(path) {
		if skip, err := c.excludes(path); skip || err != nil {
			return skip, err
		}
	}
	return false, nil
}

// gather lists the targets' files, and after them each other module that they import and that is not excluded.
func (c *checker) gather(t *targets, tree *gate.Tree) (report.Check, error) {
	check := report.Check{Errors: slices.Clone(t.unreadable)}
	outcomes, imported := tree.Outcomes()
	for _, outcome := range imported {
		if skip, err := c.isInExcluded(outcome.Path); err != nil {
			return check, err
		} else if !skip {
			outcomes = append(outcomes, outcome)
		}
	}
	files := make([]gate.File, 0, len(outcomes))
	for _, outcome := range outcomes {
		if outcome.Err != nil {
			check.Errors = append(check.Errors, failure(outcome.Path, outcome.Err))
		} else {
			files = append(files, outcome.File)
		}
	}
	slices.SortFunc(check.Errors, func(a, b report.Failure) int { return cmp.Compare(a.Path, b.Path) })
	check.Result = gate.NewResult(files)
	return check, nil
}
