//go:build linux && (amd64 || arm64)

package runner

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/native"
	"github.com/gate/gate/runner/internal/native/initproc"
	"github.com/gate/gate/runner/internal/paths"
	"github.com/gate/gate/runner/internal/python"
	"github.com/gate/gate/runner/internal/workspace"
)

// The protections that concern the workspace.
const (
	protectionStaging = "staged_writes"
	protectionPaths   = "protected_paths"
)

// changes joins the supervisor to the workspace: it guards protected paths, and commits or lists what a step wrote.
// With quota.go, it is all that knows package workspace.
type changes struct {
	spec   Spec
	jail   *native.Jail
	guard  workspace.Guard
	folder os.FileInfo // the workspace, to notice its being replaced
	// unwritable rules staging out: the program's writes would succeed, and the commit fail.
	unwritable error
	// exposed is set once a protected path exists that only the program's goodwill protects.
	exposed atomic.Bool
}

func newChanges(spec Spec) (c *changes, err error) {
	c = &changes{spec: spec}
	if spec.Workspace == "" {
		return c, nil
	}
	if spec.wantsStaging() && !spec.DryRun && unix.Access(spec.Workspace, unix.W_OK) != nil {
		c.unwritable = errors.New("the workspace is not writable")
	}
	c.guard = workspace.NewGuard(spec.Workspace, spec.Protect)
	c.folder, err = os.Stat(spec.Workspace)
	return c, err
}

func (c *changes) mayStage() bool { return c.spec.wantsStaging() && c.unwritable == nil }

// noStaging says why writes are not staged although namespaces would allow it, if that is so.
func (c *changes) noStaging() error { return cmp.Or(c.unwritable, c.jail.NoStaging) }

func (c *changes) direct() bool { return c.spec.Workspace != "" && !c.jail.Staged }

func (c *changes) addEnforcement(e Enforcement) {
	strength := hardIf(!c.direct(), Polled)
	e[string(LimitDisk)], e[string(LimitFiles)], e[protectionPaths] = strength, strength, strength
	if c.exposed.Load() || !c.jail.Confined() {
		e[protectionPaths] = Absent
	}
	if c.spec.wantsStaging() {
		e[protectionStaging] = hardIf(c.jail.Staged, Absent)
	}
}

func (c *changes) caveats() (caveats []string) {
	if c.unwritable != nil {
		caveats = append(caveats, c.unwritable.Error())
	}
	if c.direct() {
		caveats = append(caveats, "writes are direct: a run that overflows its quota keeps what it wrote, "+
			"and a new .git or gate.toml is set aside only afterwards")
	}
	if c.direct() && !c.jail.Isolated {
		caveats = append(caveats, "an existing .git, gate.toml, virtual environment, configuration, policy or audit log "+
			"inside the workspace is not protected; a change to one is reported")
	}
	return caveats
}

// check refuses a step if the workspace is no longer fit for one.
func (c *changes) check() error {
	if c.folder == nil {
		return nil
	}
	if now, err := os.Stat(c.spec.Workspace); err != nil || !os.SameFile(now, c.folder) {
		return fmt.Errorf("the workspace %s was removed or replaced after the sandbox started", c.spec.Workspace)
	}
	return c.spec.checkFreeDisk()
}

// begin records the workspace's state before a step, and says which paths to protect by mounts.
func (c *changes) begin(st *step) initproc.Update {
	switch {
	case c.spec.Workspace == "":
		return initproc.Update{}
	case c.jail.Staged:
		st.conflictsFrom = workspace.Now(c.jail.Scratch)
		return initproc.Update{Protect: c.guard.Usual()} // the commit guards all; these few should fail in the program already
	}
	options := workspace.WatchOptions{Sealed: c.jail.Isolated, Adopt: c.jail.SwitchesUser(), Specials: c.jail.AllowsSpecialsInWorkspace()}
	for _, foreign := range []string{c.jail.Private, "/proc", "/sys", "/dev"} {
		if name, within := paths.Relative(foreign, c.spec.Workspace); within {
			options.Skip = append(options.Skip, name)
		}
	}
	st.watch = workspace.NewWatch(c.spec.Workspace, c.guard, options)
	st.largestFile = st.watch.Largest
	if !c.jail.Isolated && len(st.watch.Protected) > 0 {
		c.exposed.Store(true)
	}
	return initproc.Update{Protect: st.watch.Protected, Pin: c.guard.Parents()}
}

// settle makes the last check of the quotas, and commits, previews or lists the changes.
func (c *changes) settle(st *step, m *monitor, result *Result) (err error) {
	var report workspace.Report
	switch {
	case c.jail.Staged:
		report, err = c.settleStaged(st, m, result)
	case st.watch != nil:
		var growth workspace.Growth
		report, growth = st.watch.Finish()
		m.overflows(st, growth)
	}
	for _, change := range report.Changes {
		result.Changes = append(result.Changes, Change{change.Path, ChangeKind(change.Kind), change.Size})
	}
	result.Advice = append(result.Advice, notesOn(report)...)
	return err
}

func (c *changes) settleStaged(st *step, m *monitor, result *Result) (report workspace.Report, err error) {
	if !m.overflows(st, workspace.Growth{}) {
		if len(paths.Names(int(c.jail.Upper.Fd()))) == 0 {
			return report, nil
		}
		plan, err := workspace.NewPlan(c.jail.Upper, c.spec.Workspace, c.guard, st.conflictsFrom)
		if err != nil {
			return report, err
		}
		defer plan.Close()
		if !m.overflows(st, plan.Growth) {
			return c.carryOut(plan, st, result)
		}
	}
	result.Advice = append(result.Advice, Advice{
		Cause: "the run overflowed its quota, so the workspace is unchanged; staging counts all of a file that is " +
			"changed or appended to, and direct writes count only what is added",
		Flag: "--writes direct",
	})
	return report, nil
}

func (c *changes) carryOut(plan *workspace.Plan, st *step, result *Result) (report workspace.Report, err error) {
	switch {
	case c.spec.DryRun:
		report, result.Diff = plan.Preview(st.limits.Output)
	case c.spec.MayCommit == nil || c.spec.MayCommit(plan.Growth.Bytes, int64(plan.Growth.Files)):
		return plan.Commit()
	default: // the quota is the caller's, so no limit of this run is to blame
		result.Status = StatusDisk
	}
	return report, nil
}

// close follows the program's end.
func (c *changes) close() {
	if c.direct() {
		python.DistrustCache(c.spec.Workspace)
	}
}

func notesOn(report workspace.Report) (notes []Advice) {
	add := func(text string, names []string, show func(string) string) {
		if len(names) > 0 {
			notes = append(notes, Advice{Cause: text + ": " + listed(names, show)})
		}
	}
	add("changes to protected paths were not kept", report.Refused, strconv.Quote)
	add("protected paths changed during the run, which direct writes cannot prevent", report.Breached, strconv.Quote)
	add("sockets, pipes and links that lead out of the workspace were not kept", report.Dropped, strconv.Quote)
	add("conflict: these changed outside during the run and were not overwritten or deleted", report.Conflicts, strconv.Quote)
	add("the run's versions were set aside", slices.Collect(maps.Keys(report.SetAside)),
		func(name string) string { return fmt.Sprintf("%q as %q", name, report.SetAside[name]) })
	return notes
}

// listed shows the first few names.
func listed(names []string, show func(string) string) string {
	const most = 8
	slices.Sort(names)
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, show(name))
	}
	if len(names) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(shown, ", ")
}
