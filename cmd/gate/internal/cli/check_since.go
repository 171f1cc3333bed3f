package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/gate/gate/cmd/gate/internal/baseline"
	"github.com/gate/gate/cmd/gate/internal/report"
	"github.com/gate/gate/cmd/gate/internal/revision"
	"github.com/gate/gate/cmd/gate/internal/since"
	"github.com/gate/gate/gate"
)

// compareWithRevision leaves out the findings that --since had, and adds one for each way in which
// the check has been made to say less since then.
func (c *checker) compareWithRevision(t *targets, check *report.Check, progress *report.Progress) error {
	start := c.workingDir
	if len(t.scopes) > 0 {
		start = t.scopes[0]
	}
	if info, err := os.Stat(start); err != nil || !info.IsDir() {
		start = filepath.Dir(start)
	}
	old, err := revision.Open(c.cmd.Context(), start, c.since)
	if err != nil {
		return err
	}
	if old.Unrelated {
		notify(c.cmd, "this clone has no commit that %s and HEAD share, so gate compares with %[1]s itself", c.since)
	}
	past, err := since.Open(old)
	if err != nil {
		return err
	}
	defer past.Close()

	known, waived, err := c.findingsAtRevision(past, t, check.Files, progress)
	if err != nil {
		return err
	}
	leaveOutKnown(check, func(string) *baseline.Baseline { return known })
	for i, file := range check.Files {
		check.Files[i] = withFindings(file, since.WithNewWaivers(file.Findings, waived.Unknown(file.Path, file.Suppressed)))
	}
	loosened, err := past.Loosenings(c.cmd.Context(), c.settingsInUse(t))
	name := c.treeOptions(t.entries, false).Name
	for _, file := range loosened {
		file.Path = name(file.Path)
		check.Files = append(check.Files, file)
	}
	check.Result, check.Rules = gate.NewResult(check.Files), since.Rules()
	return err
}

// findingsAtRevision judges the files that have findings or waivers as the revision had them, under today's
// policy. Comparing findings, not lines, catches one that an edit elsewhere caused.
func (c *checker) findingsAtRevision(past *since.Past, t *targets, files []gate.File, progress *report.Progress) (known, waived *baseline.Baseline, err error) {
	var paths []string
	for _, file := range files {
		if len(file.Findings)+len(file.Suppressed) == 0 {
			continue
		}
		if former, moved := past.Renamed[baseline.RealPath(file.Path)]; moved {
			if unreviewed, err := c.isInExcluded(former); unreviewed || err != nil {
				continue
			}
		}
		paths = append(paths, file.Path)
	}
	entries, err := past.Entries(c.cmd.Context(), paths)
	if err != nil {
		return nil, nil, err
	}
	options := c.treeOptions(t.entries, !c.noWaivers)
	today := options.Name
	options.Name = func(path string) string { return today(past.Today(path)) }
	options.Imports, options.Judged = past.Then(options.Imports), progress.Advance
	progress.Expect(len(entries))
	tree, err := gate.CheckTree(c.cmd.Context(), entries, options, c.gateFor)
	if err != nil {
		return nil, nil, err
	}
	known, waived = baseline.New(past.Top), baseline.New(past.Top)
	outcomes, _ := tree.Outcomes()
	for _, outcome := range outcomes {
		err = cmp.Or(err, outcome.Err)
		known.Add(outcome.Path, outcome.Findings)
		waived.Add(outcome.Path, outcome.Suppressed)
	}
	return known, waived, err
}

func (c *checker) settingsInUse(t *targets) since.Settings {
	s := since.Settings{Named: c.policy.named, Found: c.policy.finder.Found(), Scopes: t.scopes}
	for _, policy := range c.policies {
		for _, path := range policy.gate.Options().Policies {
			s.Policies = append(s.Policies, c.absolute(path))
		}
		if policy.baselinePath != "" && !slices.Contains(s.Baselines, policy.baselinePath) {
			s.Baselines = append(s.Baselines, policy.baselinePath)
		}
	}
	return s
}
