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
	dir, err := os.MkdirTemp("", "gate-since-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	followed := slices.ContainsFunc(targets, func(t batch.Target) bool { return t.Source.FollowImports })
	past := pastTree{Revision: old, dir: dir, gates: map[*gate.Gate]batch.Target{}}
	present, err := c.targetsWithFindings(targets, files)
	if err != nil {
		return nil, err
	}
	if err := past.export(c, present, followed); err != nil {
		return nil, err
	}
	return past.judge(c, present, progress)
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
	dir string
	// gates has, for each of today's gates, the Gate and Modules that stand for it in dir.
	gates map[*gate.Gate]batch.Target
}

func (p pastTree) export(c *checker, present []batch.Target, withModules bool) error {
	if len(present) == 0 {
		return nil
	}
	wanted := map[string]bool{}
	for _, target := range present {
		wanted[p.mirror(target.Source.Path)] = true
	}
	return p.Export(c.cmd.Context(), p.dir, func(name string) bool {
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

func (p pastTree) judge(c *checker, present []batch.Target, progress *report.Progress) (*baseline.Baseline, error) {
	var targets []batch.Target
	var paths []string
	for _, now := range present {
		then, err := p.counterpart(c, now)
		if err != nil {
			return nil, err
		}
		if then.Err == nil {
			targets, paths = append(targets, then), append(paths, now.Source.Path)
		}
	}
	progress.Expect(len(targets))
	outcomes, err := batch.Check(c.cmd.Context(), targets, progress.Advance)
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

// counterpart returns the target's past self, with Err set if it had none.
func (p pastTree) counterpart(c *checker, now batch.Target) (batch.Target, error) {
	then := now
	info, err := os.Stat(p.mirror(now.Source.Path))
	if err != nil || info.IsDir() {
		return batch.Target{Err: os.ErrNotExist}, nil
	}
	then.Size, then.Source.Code, then.From = info.Size(), nil, p.mirror(now.Source.Path)
	if !now.Source.FollowImports {
		return then, nil
	}
	// Imports are found beside Path, so it has to move, and the overrides with it.
	moved, ok := p.gates[now.Gate]
	if !ok {
		options := c.policies[slices.IndexFunc(c.policies, func(p *checkPolicy) bool { return p.gate == now.Gate })].options
		options.Overrides = slices.Clone(options.Overrides)
		for i, override := range options.Overrides {
			options.Overrides[i].Root = p.mirror(override.Root)
		}
		if moved.Gate, err = gate.New(options); err != nil {
			return then, err
		}
		moved.Source.Modules = &gate.ModuleCache{}
		p.gates[now.Gate] = moved
	}
	then.Gate, then.Source.Modules = moved.Gate, moved.Source.Modules
	then.Source.Path, then.Source.Workspace = then.From, p.mirror(now.Source.Workspace)
	return then, nil
}
