package cli

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/gate/gate/cmd/gate/internal/baseline"
	"github.com/gate/gate/cmd/gate/internal/report"
	"github.com/gate/gate/cmd/gate/internal/sourcefile"
	"github.com/gate/gate/cmd/gate/internal/textfile"
	"github.com/gate/gate/gate"
	"github.com/gate/gate/runner/unidiff"
)

// maxFixers bounds the files that are fixed at once, so that memory does not grow with the cores.
const maxFixers = 4

// repair is a file's code before and after its fixes.
type repair struct {
	path   string
	before []byte
	*gate.Fixed
}

// applyFixes does --diff or --fix, and returns the check as it then stands.
// Every fix is worked out before any is written.
func (c *checker) applyFixes(t *targets, check report.Check) (report.Check, error) {
	repairs, err := c.findRepairs(t.entries, c.mayFix(t.entries, check))
	if err != nil {
		return check, err
	}
	count := 0
	for _, r := range repairs {
		switch {
		case c.diff:
			name := c.patchName(r.path)
			err = report.Verbatim(c.cmd.OutOrStdout(), unidiff.Diff("a/"+name, "b/"+name, string(r.before), string(r.Code)))
		case t.isStream():
			t.entries[0].Code = r.Code
		case sourcefile.IsStream(r.path):
			err = errors.New("a pipe can be fixed only by itself")
		default:
			err = r.write()
		}
		if err != nil {
			return check, fmt.Errorf("fixing %s: %w", report.Safe(r.path), err)
		}
		c.explain(r)
		count += len(r.Applied)
	}
	if c.diff {
		check.Fixable = count
		return check, nil
	}
	if t.isStream() {
		if err := c.echoFixed(t.entries[0]); err != nil {
			return check, err
		}
	}
	if count > 0 {
		check, err = c.judge(t)
	}
	check.Fixed = count
	return check, err
}

// echoFixed prints standard input's code, changed or not, for an editor to put in place of its buffer.
func (c *checker) echoFixed(entry gate.Entry) error {
	if sourcefile.IsCutShort(entry.Path, entry.Code) {
		return errors.New("standard input is larger than the size limit, so it cannot be fixed")
	}
	return report.Verbatim(c.cmd.OutOrStdout(), string(entry.Code))
}

// mayFix lists each real file once, by its index among the entries. Under a baseline or --since it leaves
// alone the files that have nothing new.
func (c *checker) mayFix(entries []gate.Entry, check report.Check) (indexes []int) {
	onlyNew := c.since != "" || slices.ContainsFunc(c.policies, func(p *checkPolicy) bool { return p.baseline != nil })
	eligible := map[string]bool{}
	for _, file := range check.Files {
		eligible[file.Path] = len(file.Findings) > 0 || !onlyNew
	}
	seen := map[string]bool{}
	for i, entry := range entries {
		if path := baseline.RealPath(entry.Path); eligible[entry.Path] && !seen[path] {
			seen[path], indexes = true, append(indexes, i)
		}
	}
	return indexes
}

func (c *checker) findRepairs(entries []gate.Entry, indexes []int) ([]repair, error) {
	repairs := make([]repair, len(entries))
	progress := report.StartProgress(c.cmd.ErrOrStderr())
	defer progress.Stop()
	progress.Expect(len(indexes))
	running, ctx := errgroup.WithContext(c.cmd.Context())
	running.SetLimit(min(runtime.GOMAXPROCS(0), maxFixers))
	for _, i := range indexes {
		running.Go(func() (err error) {
			defer progress.Advance()
			r := repair{path: entries[i].Path, before: entries[i].Code}
			if r.before == nil {
				if r.before, err = sourcefile.Read(r.path); err != nil {
					return err
				}
			}
			if r.Fixed, err = c.tree.Fix(ctx, i, r.before); err == nil && len(r.Applied) > 0 {
				repairs[i] = r
			}
			return err
		})
	}
	err := running.Wait()
	return slices.DeleteFunc(repairs, func(r repair) bool { return r.Fixed == nil }), err
}

func (r repair) write() error {
	now, err := sourcefile.Read(r.path)
	if err != nil {
		return err
	}
	if !bytes.Equal(now, r.before) {
		return errors.New("it changed meanwhile, and was left as it is")
	}
	return textfile.Replace(r.path, r.Code)
}

// explain says what each fix does, and where it narrows behaviour.
func (c *checker) explain(r repair) {
	for _, fix := range r.Applied {
		fmt.Fprintf(c.cmd.ErrOrStderr(), "%s: fix %s: %s\n",
			report.Place(r.path, fix.Cell, fix.Line, fix.Column), report.Safe(fix.Rule), report.Safe(fix.Message))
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
