//go:build linux && (amd64 || arm64)

package runner

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/initproc"
	"github.com/gate/gate/runner/internal/proctree"
	"github.com/gate/gate/runner/internal/workspace"
)

// finish reports on a program that has ended. The monitor has stopped.
func (s *sandbox) finish() (*Result, error) {
	defer s.distrustCache()
	exit, err := s.jail.Exit()
	s.streams.releaseStdin()

	s.mutex.Lock()
	st := s.step
	if err == nil {
		st.record(proctree.Sample{
			CPU: time.Duration(exit.CPUNanos), BytesRead: exit.BytesRead, BytesWritten: exit.BytesWritten,
		}, time.Now())
		if !s.spec.Stepped {
			st.usage.PeakMemory = max(st.usage.PeakMemory, exit.PeakMemory)
		}
	}
	s.mutex.Unlock()
	if err != nil {
		if st.output != nil {
			st.output.finish()
		}
		return nil, err
	}
	return s.report(st, exit)
}

// report closes a step, at the program's exit or, if that is nil, at a pause.
func (s *sandbox) report(st *step, exit *initproc.Reply) (*Result, error) {
	out := st.output
	if out == nil {
		// Nothing has been read yet, and the reason why an interpreter did not start is worth having.
		if out = (&output{limit: st.limits.Output, progress: func(int64) {}}); exit != nil {
			s.streams.carry(out, nil, nil)
		}
	}
	out.finish()
	result := &Result{
		Status: StatusExited, Stdout: out.stdout.Bytes(), Stderr: out.stderr.Bytes(), Truncated: out.total > out.limit,
		Enforcement: s.enforcement(), Caveats: s.caveats(), Notes: []string{}, Changes: []Change{},
	}
	if exit != nil {
		result.ExitCode = exit.Status.ExitStatus()
		if exit.Status.Signaled() {
			signal := exit.Status.Signal()
			result.Status, result.ExitCode, result.Signal = StatusSignaled, 128+int(signal), unix.SignalName(signal)
		}
	}
	var err error
	if st.timed() {
		s.diagnose(st, result, string(out.tail), exit != nil)
		err = s.settleWorkspace(st, result)
	}

	s.mutex.Lock()
	defer s.mutex.Unlock()
	result.Usage, result.Warnings = st.usage, append([]string{}, st.warnings...)
	result.Usage.Memory, result.Usage.Tmp, result.Usage.BlockedSyscalls = 0, 0, s.jail.Broker().Blocked()
	for kind, texts := range [][]string{Note: result.Notes, Caveat: result.Caveats, Warning: result.Warnings} {
		for _, text := range texts {
			result.Advice = append(result.Advice, Advice{Kind: AdviceKind(kind), Cause: text})
		}
	}
	if result.Limit = st.hit; st.hit != "" {
		result.Status = st.hit.status()
	} else if s.cancelled && exit != nil && exit.Status.Signaled() {
		result.Status = StatusCancelled
	}
	return result, err
}

func (n Limit) status() Status {
	switch n {
	case LimitCPUTime:
		return StatusCPU
	case LimitFiles, LimitTmp:
		return StatusDisk
	default:
		return Status(n)
	}
}

// settleWorkspace makes the last check of the quotas, and commits, previews or lists the changes.
func (s *sandbox) settleWorkspace(st *step, result *Result) error {
	var report workspace.Report
	var err error
	switch {
	case s.jail.Staged:
		report, err = s.settleStaged(st, result)
	case st.watch != nil:
		var growth workspace.Growth
		report, growth = st.watch.Finish()
		s.mutex.Lock()
		s.gaugeGrowth(st, growth)
		s.mutex.Unlock()
	}
	for _, change := range report.Changes {
		result.Changes = append(result.Changes, Change{change.Path, ChangeKind(change.Kind), change.Size})
	}
	result.Notes = append(result.Notes, describe(report)...)
	return err
}

func (s *sandbox) settleStaged(st *step, result *Result) (workspace.Report, error) {
	if !s.overflowed(st) && len(initproc.Names(int(s.jail.Upper.Fd()))) == 0 {
		return workspace.Report{}, nil
	}
	if !s.overflowed(st) {
		plan, err := workspace.NewPlan(s.jail.Upper, s.spec.Workspace, s.guard, st.began)
		if err != nil {
			return workspace.Report{}, err
		}
		defer plan.Close()
		s.mutex.Lock()
		s.gaugeGrowth(st, plan.Growth)
		s.mutex.Unlock()
		if !s.overflowed(st) {
			return s.carryOut(plan, st, result)
		}
	}
	result.Notes = append(result.Notes, "the run overflowed its quota, so the workspace is unchanged; staging counts all of "+
		"a file that is changed or appended to, and --writes direct counts only what is added")
	return workspace.Report{}, nil
}

// overflowed reports whether the workspace's quota was passed, even if another limit ended the run first.
func (s *sandbox) overflowed(st *step) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return st.overflowed
}

func (s *sandbox) carryOut(plan *workspace.Plan, st *step, result *Result) (report workspace.Report, err error) {
	switch {
	case s.spec.DryRun:
		report, result.Diff = plan.Preview(st.limits.Output)
	case s.spec.MayCommit == nil || s.spec.MayCommit(plan.Growth.Bytes, int64(plan.Growth.Files)):
		return plan.Commit()
	default: // the quota is the caller's, so no limit of this run is to blame
		result.Status = StatusDisk
	}
	return report, nil
}

func describe(report workspace.Report) (notes []string) {
	for _, kind := range []struct {
		names []string
		text  string
	}{
		{report.Refused, "changes to protected paths were not kept: "},
		{report.Breached, "protected paths changed during the run, which direct writes cannot prevent: "},
		{report.Dropped, "sockets, pipes and links that lead out of the workspace were not kept: "},
		{report.Conflicts, "conflict: these changed outside during the run and were not overwritten or deleted: "},
	} {
		if len(kind.names) > 0 {
			notes = append(notes, kind.text+listed(kind.names, strconv.Quote))
		}
	}
	if len(report.SetAside) > 0 {
		notes = append(notes, "the run's versions were set aside: "+listed(slices.Collect(maps.Keys(report.SetAside)),
			func(name string) string { return fmt.Sprintf("%q as %q", name, report.SetAside[name]) }))
	}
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
