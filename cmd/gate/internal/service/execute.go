package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/cmd/gate/internal/workspace"
	"github.com/gate/gate/gate"
	"github.com/gate/gate/runner"
)

// cpuGrace lets a lone run meet its own CPU limit, which names the cause, before the daily quota cancels it.
const cpuGrace = time.Second

// commitWait bounds the wait for another run's rollback, whose replica may be frozen.
const commitWait = 30 * time.Second

// execute takes a run or a step through quotas, verdict, queue and sandbox.
func (j *job) execute(request gate.Request, run func(context.Context, gate.Request) (*gate.Result, error)) (*gate.Result, error) {
	c, s, a := j.call, j.call.service, j.call.account
	if err := j.fitQuotas(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(c.ctx)
	defer cancel(nil)
	j.cancel, j.received, j.code = cancel, time.Now(), excerpt(request.Code, briefText)
	if err := s.jobs.add(j); err != nil {
		return nil, err
	}
	defer s.jobs.remove(j)
	defer a.runs.Add(ctx)()
	writingDone, err := a.writing.share(ctx)
	if err != nil {
		return nil, err
	}
	defer writingDone()
	judgingDone, err := c.judgingTurn(ctx, request.Code)
	if err != nil {
		return nil, err
	}
	defer judgingDone()

	request.ID, request.User, request.Workspace, request.Limits = c.id, a.name, a.workspace.Path(), j.limits
	request.History = s.historyOptions(a.name)
	request.Admit = func(context.Context) error {
		judgingDone()
		return j.admit(ctx)
	}
	request.OnUsage = func(usage gate.Usage) {
		if a.charge(j.measure(usage)) > s.config.DailyCPU+cpuGrace && ctx.Err() == nil {
			go j.kill(a.errCPUQuota()) // killing waits for the sandbox, which waits for this call
		}
	}
	unsettled, settled := context.WithCancel(context.WithoutCancel(ctx))
	defer settled()
	request.MayCommit = func(bytes, files int64) bool {
		return j.mayCommit(unsettled, workspace.Size{Bytes: bytes, Files: files})
	}
	result, err := run(ctx, request)
	j.settle(result)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	j.explain(result, context.Cause(ctx))
	outcome := c.newOutcome(j.action, request.Code, result)
	if outcome.Status == gate.StatusCancelled && ctx.Err() != nil {
		outcome.Stopped = api.Explain(context.Cause(ctx)).Message
	}
	a.record(outcome, result)
	return result, nil
}

// fitQuotas lowers the job's limits to what the user has left.
func (j *job) fitQuotas() error {
	a := j.call.account
	if err := a.loadCPU(); err != nil {
		return err
	}
	cpu := a.cpuLeft()
	if cpu <= 0 {
		return a.errCPUQuota()
	}
	j.quotaNotes = map[string]string{}
	if cpu < j.limits.CPUTime {
		j.limits.CPUTime, j.quotaNotes[runner.LimitCPUTime.Flag()] = cpu, "That limit was all that was left of your daily CPU quota."
	}
	free, err := a.workspace.Free()
	if err != nil {
		return err
	}
	const note = "That limit was all that was left of your workspace quota; delete files to make room."
	// A limit of zero would mean the default.
	if free.Bytes < j.limits.Disk {
		j.limits.Disk, j.quotaNotes[runner.LimitDisk.Flag()] = max(free.Bytes, 1), note
	}
	if free.Files < int64(j.limits.Files) {
		j.limits.Files, j.quotaNotes[runner.LimitFiles.Flag()] = int(max(free.Files, 1)), note
	}
	return nil
}

func (j *job) admit(ctx context.Context) (err error) {
	s, a, queued := j.call.service, j.call.account, time.Now()
	if j.releaseMemory, err = s.queue.Admit(ctx, a.name, j.memory); err != nil {
		return err
	}
	if err := s.cluster.awaitRun(ctx, j.call.holder, s.config.UserRuns, queued.Add(s.config.QueueTimeout)); err != nil {
		return err
	}
	s.gaugeLoad()
	s.metrics.queueWait.Observe(time.Since(queued).Seconds())
	if a.cpuLeft() <= 0 {
		return a.errCPUQuota()
	}
	j.start()
	if j.repl != nil {
		s.repls.setStepping(j.repl, true)
	}
	return context.Cause(ctx)
}

// mayCommit keeps runs that went side by side, each within what was free, from passing the quota together.
// One that is refused keeps the others waiting until it has settled, since its files make room for theirs.
func (j *job) mayCommit(unsettled context.Context, growth workspace.Size) bool {
	waiting, stop := context.WithTimeout(unsettled, commitWait)
	defer stop()
	done, err := j.call.account.committing.take(waiting)
	if err != nil { // the quota holds without the turn too
		return j.fits(growth)
	}
	if !j.fits(growth) {
		context.AfterFunc(unsettled, done)
		return false
	}
	done()
	return true
}

func (j *job) fits(growth workspace.Size) bool {
	folder := j.call.account.workspace
	if j.call.service.cluster != nil && (growth.Bytes > 0 || growth.Files > 0) {
		folder.Changed() // another replica's reservations are not known here, but its writes are on disk
	}
	if folder.Reserve(growth) == nil {
		j.reserved = growth
		return true
	}
	// The writes are on disk already, so the last measurement may have counted them.
	folder.Changed()
	_, j.overQuota = folder.Free()
	return j.overQuota == nil
}

// settle gives back what the job held and saves what it spent, before the client hears of it.
func (j *job) settle(result *gate.Result) {
	if j.releaseMemory == nil {
		return
	}
	if j.repl != nil {
		j.call.service.repls.setStepping(j.repl, false)
	}
	j.releaseMemory()
	j.call.service.cluster.release(j.call.id)
	a, untouched := j.call.account, false
	if result != nil && result.Run != nil {
		a.charge(j.measure(result.Run.Usage))
		// A measurement taken meanwhile may have counted files that did not stay.
		untouched = len(result.Run.Changes) == 0 && j.reserved == workspace.Size{} && !a.workspace.MeasuredSince(j.received)
	}
	a.saveCPU()
	if !untouched {
		a.workspaceChanged()
	}
	a.workspace.Release(j.reserved)
}

// explain adds what only the server knows of why a run ended.
func (j *job) explain(result *gate.Result, cancelled error) {
	run := result.Run
	if run == nil {
		return
	}
	var note string
	reason, known := errors.AsType[*api.Error](cancelled)
	switch {
	case j.overQuota != nil:
		note = fmt.Sprintf("Nothing was kept because %v. Delete files to make room, or ask the operator to raise "+
			"--workspace-quota or --workspace-files.", j.overQuota)
	case known && run.Status == gate.StatusCancelled:
		note = fmt.Sprintf("The run was stopped because %v.", reason)
	case run.Limit != nil:
		note = j.quotaNotes[run.Limit.Flag]
	}
	if note != "" {
		run.Notes = append(run.Notes, note)
		result.Tell(note)
	}
}
