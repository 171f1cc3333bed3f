package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gate/gate/cmd/gate/internal/batch"
	"github.com/gate/gate/cmd/gate/internal/discover"
	"github.com/gate/gate/cmd/gate/internal/report"
	"github.com/gate/gate/gate"
)

const stdinPath = "-"

// findTargets turns the arguments into files to check, each once and ordered by path.
func (c *checker) findTargets(args []string) ([]batch.Target, error) {
	if c.stdinName != "" || slices.Contains(args, stdinPath) {
		if len(args) > 1 || len(args) == 1 && args[0] != stdinPath {
			return nil, errors.New("standard input cannot be checked together with paths")
		}
		return c.stdinTarget()
	}
	if len(args) == 0 {
		args = []string{"."}
	}
	defer report.StartProgress(c.cmd.ErrOrStderr()).Stop()
	var targets []batch.Target
	index := map[string]int{}
	for _, arg := range args {
		found, err := c.targetsAt(arg)
		if err != nil {
			return nil, err
		}
		for _, target := range found {
			key := c.absolute(target.Source.Path)
			if i, seen := index[key]; !seen {
				index[key] = len(targets)
				targets = append(targets, target)
			} else if target.Source.FollowImports {
				targets[i] = target
			}
		}
	}
	slices.SortFunc(targets, func(a, b batch.Target) int { return cmp.Compare(a.Source.Path, b.Source.Path) })
	return targets, nil
}

func (c *checker) targetsAt(path string) ([]batch.Target, error) {
	info, err := os.Stat(path)
	if err != nil {
		return []batch.Target{{Source: gate.Source{Path: path}, Err: err}}, nil
	}
	if skip, err := c.isForcedOut(path); skip || err != nil {
		return nil, err
	}
	if !info.IsDir() {
		target, err := c.newTarget(path, info.Size())
		target.Source.FollowImports = true
		return []batch.Target{target}, err
	}
	// A faulty policy is an error even if the folder turns out to hold no Python.
	if _, err := c.policyFor(c.absolute(path)); err != nil {
		return nil, err
	}
	files, err := discover.Walk(path, func(absolute string) (bool, error) {
		file, err := c.policy.configFor(c.cmd, filepath.Dir(absolute))
		return err == nil && file.Excludes(absolute), err
	})
	if err != nil {
		return nil, err
	}
	targets := make([]batch.Target, len(files))
	for i, file := range files {
		if targets[i], err = c.newTarget(file.Path, file.Size); err != nil {
			return nil, err
		}
		targets[i].Err = file.Err
	}
	return targets, nil
}

func (c *checker) stdinTarget() ([]batch.Target, error) {
	path := cmp.Or(c.stdinName, stdinPath)
	target, err := c.newTarget(path, 0)
	if err != nil {
		return nil, err
	}
	target.Source.Code, target.Err = batch.ReadCode(c.cmd.InOrStdin(), path)
	return []batch.Target{target}, nil
}

func readsStdin(targets []batch.Target) bool {
	return len(targets) == 1 && targets[0].Source.Code != nil
}

func (c *checker) newTarget(path string, size int64) (batch.Target, error) {
	policy, err := c.policyFor(filepath.Dir(c.absolute(path)))
	if err != nil {
		return batch.Target{}, err
	}
	source := gate.Source{Path: path, Waivers: !c.noWaivers, Workspace: checkWorkspace(c.workingDir)}
	return batch.Target{Source: source, Gate: policy.gate, Size: size}, nil
}

// policyFor returns the policy for the files in the absolute folder dir.
func (c *checker) policyFor(dir string) (*checkPolicy, error) {
	file, err := c.policy.configFor(c.cmd, dir)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(c.policies, func(p *checkPolicy) bool { return p.config.Path == file.Path }); i >= 0 {
		return c.policies[i], nil
	}
	options, err := c.policy.merge(c.cmd, file)
	if err != nil {
		return nil, err
	}
	policy := &checkPolicy{config: file, options: options}
	if policy.gate, err = gate.New(options); err != nil {
		if file.Path != "" {
			err = fmt.Errorf("%w (with the configuration %s)", err, file.Path)
		}
		return nil, err
	}
	c.policies = append(c.policies, policy)
	return policy, nil
}

// isForcedOut applies --force-exclude to a path that was named or imported.
func (c *checker) isForcedOut(path string) (bool, error) {
	if !c.forceExclude {
		return false, nil
	}
	// As in a walk, each name on the way is subject to the configuration of its folder.
	for path = c.absolute(path); path != c.workingDir && path != filepath.Dir(path); path = filepath.Dir(path) {
		file, err := c.policy.configFor(c.cmd, filepath.Dir(path))
		if err != nil || file.Excludes(path) {
			return err == nil, err
		}
	}
	return false, nil
}

func (c *checker) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(c.workingDir, path)
}

// gather lists the targets' files, and after them each other module that they import.
func (c *checker) gather(targets []batch.Target, outcomes []batch.Outcome) (report.Check, error) {
	var check report.Check
	var files, imported []gate.File
	for i, outcome := range outcomes {
		if err := outcome.Err; err != nil {
			if pathError, ok := errors.AsType[*fs.PathError](err); ok {
				err = pathError.Err
			}
			check.Errors = append(check.Errors, report.Failure{Path: targets[i].Source.Path, Message: err.Error()})
			continue
		}
		files = append(files, outcome.Files[0])
		imported = append(imported, outcome.Files[1:]...)
	}
	listed := map[string]bool{}
	for _, file := range files {
		listed[c.absolute(file.Path)] = true
	}
	slices.SortStableFunc(imported, func(a, b gate.File) int { return cmp.Compare(a.Path, b.Path) })
	for _, file := range imported {
		if key := c.absolute(file.Path); !listed[key] {
			listed[key] = true
			skip, err := c.isForcedOut(file.Path)
			if err != nil {
				return report.Check{}, err
			}
			if !skip {
				files = append(files, file)
			}
		}
	}
	check.Result = gate.NewResult(files)
	return check, nil
}
