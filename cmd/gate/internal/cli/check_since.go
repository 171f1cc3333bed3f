package cli

import (
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/gate/gate/cmd/gate/internal/baseline"
	"github.com/gate/gate/cmd/gate/internal/batch"
	"github.com/gate/gate/cmd/gate/internal/report"
	"github.com/gate/gate/cmd/gate/internal/revision"
	"github.com/gate/gate/gate"
)

// findingsAtRevision judges the files that have findings as --since had them, under
// today's policy. Comparing findings, not lines, catches one that an edit elsewhere caused.
func (c *checker) findingsAtRevision(targets []batch.Target, files []gate.File, progress *report.Progress) (*baseline.Baseline, error) {
	start := c.workingDir
	if i := slices.IndexFunc(targets, func(t batch.Target) bool { return t.Err == nil && t.Source.Code == nil }); i >= 0 {
		start = filepath.Dir(targets[i].Source.Path)
	}
	old, err := revision.Open(c.cmd.Context(), start, c.since)
	if err != nil {
		return nil, err
	}
	present, err := c.targetsWithFindings(targets, files)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "gate-since-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	past := pastTree{checker: c, Revision: old, dir: dir, moved: map[*gate.Gate]*checkPolicy{}}
	if err := past.export(present); err != nil {
		return nil, err
	}
	return past.findings(present, progress)
}

// targetsWithFindings includes the imported modules among files.
func (c *checker) targetsWithFindings(targets []batch.Target, files []gate.File) ([]batch.Target, error) {
	byPath := map[string]batch.Target{}
	for _, target := range targets {
		byPath[target.Source.Path] = target
	}
	var found []batch.Target
	for _, file := range files {
		if len(file.Findings) == 0 {
			continue
		}
		target, ok := byPath[file.Path]
		if !ok {
			var err error
			if target, err = c.newTarget(file.Path, 0); err != nil {
				return nil, err
			}
			target.Source.FollowImports = true
		}
		found = append(found, target)
	}
	return found, nil
}

// pastTree is a revision's Python, written out in dir so that imports find it as it was.
type pastTree struct {
	*revision.Revision
	checker *checker
	dir     string
	// moved has, for each of today's gates, the same policy with its overrides rooted in dir.
	moved map[*gate.Gate]*checkPolicy
}

func (p pastTree) export(present []batch.Target) error {
	wanted, withModules := map[string]bool{}, false
	for _, target := range present {
		wanted[p.mirror(target.Source.Path)] = true
		withModules = withModules || target.Source.FollowImports
	}
	return p.Export(p.checker.cmd.Context(), p.dir, func(name string) bool {
		return withModules && path.Ext(name) == ".py" || wanted[filepath.Join(p.dir, name)]
	})
}

// mirror returns where a present path lies in the past tree, or "" if it is outside the repository.
func (p pastTree) mirror(path string) string {
	relative, err := filepath.Rel(p.Top, baseline.RealPath(path))
	if path == "" || err != nil || !filepath.IsLocal(relative) {
		return ""
	}
	return filepath.Join(p.dir, relative)
}

// findings judges the past selves of the present targets.
func (p pastTree) findings(present []batch.Target, progress *report.Progress) (*baseline.Baseline, error) {
	var targets []batch.Target
	var paths []string
	for _, target := range present {
		path := target.Source.Path
		target.From = p.mirror(path)
		info, err := os.Stat(target.From)
		if err != nil || info.IsDir() {
			continue
		}
		target.Size, target.Source.Code = info.Size(), nil
		if target.Source.FollowImports {
			if err := p.move(&target); err != nil {
				return nil, err
			}
		}
		targets, paths = append(targets, target), append(paths, path)
	}
	progress.Expect(len(targets))
	outcomes, err := batch.Check(p.checker.cmd.Context(), targets, progress.Advance)
	if err != nil {
		return nil, err
	}
	known := baseline.New(p.Top)
	for i, outcome := range outcomes {
		if outcome.Err != nil {
			return nil, outcome.Err
		}
		known.Add(paths[i], outcome.Files[0].Findings)
	}
	return known, nil
}

// move gives a target its path in the past tree, since imports are found beside the path.
func (p pastTree) move(target *batch.Target) error {
	policy, ok := p.moved[target.Gate]
	if !ok {
		today := p.checker.policies
		options := today[slices.IndexFunc(today, func(c *checkPolicy) bool { return c.gate == target.Gate })].options
		options.Overrides = slices.Clone(options.Overrides)
		for i, override := range options.Overrides {
			options.Overrides[i].Root = p.mirror(override.Root)
		}
		judge, err := gate.New(options)
		if err != nil {
			return err
		}
		policy = &checkPolicy{gate: judge}
		p.moved[target.Gate] = policy
	}
	target.Gate = policy.gate
	target.Source.Path, target.Source.Workspace = target.From, p.mirror(target.Source.Workspace)
	return nil
}
