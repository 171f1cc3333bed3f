package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gate/gate/cmd/gate/internal/baseline"
	"github.com/gate/gate/cmd/gate/internal/batch"
	"github.com/gate/gate/cmd/gate/internal/report"
	"github.com/gate/gate/cmd/gate/internal/textfile"
	"github.com/gate/gate/gate"
	"github.com/gate/gate/runner/unidiff"
)

// repair is a file's code before and after its fixes.
type repair struct {
	target batch.Target
	before []byte
	*gate.Fixed
}

// applyFixes does --diff or --fix, and returns the check as it then stands.
// Every fix is worked out before any is written.
func (c *checker) applyFixes(targets []batch.Target, check report.Check) (report.Check, error) {
	repairs, err := c.findRepairs(c.mayFix(targets, check))
	if err != nil {
		return check, err
	}
	count := 0
	for _, r := range repairs {
		switch {
		case c.diff:
			name := c.patchName(r.target.Source.Path)
			err = report.Verbatim(c.cmd.OutOrStdout(), unidiff.Diff("a/"+name, "b/"+name, string(r.before), string(r.Code)))
		case readsStdin(targets):
			targets[0].Source.Code = r.Code
		default:
			err = r.write()
		}
		if err != nil {
			return check, fmt.Errorf("fixing %s: %w", report.Safe(r.target.Source.Path), err)
		}
		c.explain(r)
		count += len(r.Applied)
	}
	if c.diff {
		check.Fixable = count
		return check, nil
	}
	if readsStdin(targets) {
		if err := c.echoFixed(targets[0]); err != nil {
			return check, err
		}
	}
	if count > 0 {
		check, err = c.judge(targets)
	}
	check.Fixed = count
	return check, err
}

// echoFixed prints standard input's code, changed or not, for an editor to put in place of its buffer.
func (c *checker) echoFixed(target batch.Target) error {
	if batch.IsCutShort(target.Source) {
		return errors.New("standard input is larger than the size limit, so it cannot be fixed")
	}
	return report.Verbatim(c.cmd.OutOrStdout(), string(target.Source.Code))
}

// mayFix lists each real file once. Under a baseline or --since it leaves alone
// the files that have nothing new.
func (c *checker) mayFix(targets []batch.Target, check report.Check) []batch.Target {
	eligible := map[string]bool{}
	for _, file := range check.Files {
		eligible[file.Path] = len(file.Findings) > 0 || c.baseline == nil && c.since == ""
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(targets), func(target batch.Target) bool {
		path := baseline.RealPath(target.Source.Path)
		skip := seen[path] || !eligible[target.Source.Path]
		seen[path] = seen[path] || !skip
		return skip
	})
}

func (c *checker) findRepairs(targets []batch.Target) ([]repair, error) {
	repairs := make([]repair, len(targets))
	progress := report.StartProgress(c.cmd.ErrOrStderr())
	defer progress.Stop()
	progress.Expect(len(targets))
	err := batch.Each(c.cmd.Context(), targets, func(ctx context.Context, i int) error {
		defer progress.Advance()
		source, err := targets[i].Load()
		if err != nil {
			return err
		}
		fixed, err := targets[i].Gate.Fix(ctx, source)
		if err == nil && len(fixed.Applied) > 0 {
			repairs[i] = repair{targets[i], source.Code, fixed}
		}
		return err
	})
	return slices.DeleteFunc(repairs, func(r repair) bool { return r.Fixed == nil }), err
}

func (r repair) write() error {
	now, err := r.target.Load()
	if err != nil {
		return err
	}
	if !bytes.Equal(now.Code, r.before) {
		return errors.New("it changed meanwhile, and was left as it is")
	}
	return textfile.Replace(r.target.Source.Path, r.Code)
}

// explain says what each fix does, and where it narrows behaviour.
func (c *checker) explain(r repair) {
	for _, fix := range r.Applied {
		fmt.Fprintf(c.cmd.ErrOrStderr(), "%s: fix %s: %s\n",
			report.Place(r.target.Source.Path, fix.Cell, fix.Line, fix.Column), report.Safe(fix.Rule), report.Safe(fix.Message))
		if fix.Note != "" {
			fmt.Fprintf(c.cmd.ErrOrStderr(), "  note: %s\n", report.Safe(fix.Note))
		}
	}
}

// patchName spells a path for "git apply" in the current folder, which follows no link.
// For a file outside that folder, the patch applies from the root.
func (c *checker) patchName(path string) string {
	path = baseline.RealPath(path)
	if relative, err := filepath.Rel(baseline.RealPath("."), path); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	return strings.TrimPrefix(filepath.ToSlash(path), "/")
}
