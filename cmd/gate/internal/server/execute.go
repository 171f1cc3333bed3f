package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/gate/gate/cmd/gate/internal/server/alert"
	"github.com/gate/gate/cmd/gate/internal/server/quota"
	"github.com/gate/gate/cmd/gate/internal/server/workspace"
	"github.com/gate/gate/gate"
	"github.com/gate/gate/runner"
)

// cpuGrace lets a lone run meet its own CPU limit, which names the cause, before the daily quota cancels it.
const cpuGrace = time.Second

// memoryNeed is the most RAM that a sandbox can take: /tmp and staged writes are RAM too.
func memoryNeed(limits gate.Limits, staged bool) int64 {
	if staged {
		return limits.Memory + limits.Tmp + limits.Disk
	}
	return limits.Memory + limits.Tmp
}

// execution is a job with what only its own request needs.
type execution struct {
	*job
	request gate.Request
	memory  int64
	staged  bool
	run     func(context.Context, gate.Request) (*gate.Result, error)
	// onStart and onEnd, if set, are called just after the memory is granted and just before it is given back.
	onStart, onEnd func()

	quotaNotes    map[string]string // by the flag of each limit that a quota lowered
	releaseMemory func()
	committed     workspace.Size
	refusedCommit error
}

// execute takes a run or a step through quotas, verdict, queue and sandbox.
func (s *Server) execute(c *call, e *execution) (*reply, error) {
	if err := s.fitQuotas(c.account, e); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(c.request.Context())
	defer cancel(nil)
	e.holder, e.cancel, e.received, e.code = c.holder, cancel, time.Now(), excerpt(e.request.Code, keptText)
	if err := s.board.add(e.job); err != nil {
		return nil, err
	}
	defer s.board.remove(e.job)
	judgingDone, err := s.judgingTurn(ctx, c.account, e.request.Code)
	if err != nil {
		return nil, err
	}
	defer judgingDone()

	e.request.Admit = func(context.Context) error {
		judgingDone()
		return s.admit(ctx, e)
	}
	e.request.OnUsage = func(usage gate.Usage) {
		if s.charge(e.job, usage) > s.config.DailyCPU+cpuGrace && ctx.Err() == nil {
			go e.kill(s.errCPUQuota()) // killing waits for the sandbox, which waits for this call
		}
	}
	e.request.MayCommit = e.mayCommit
	result, err := e.run(ctx, e.request)
	s.settle(e, result)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	e.explain(result, context.Cause(ctx))
	s.record(c.holder, e.action, e.request.Code, result)
	return judged(result), nil
}

func (s *Server) errCPUQuota() *apiError {
	return refuse(http.StatusTooManyRequests, "cpu_quota", "you have used today's %s of CPU time; the quota starts again at 00:00 UTC",
		s.config.DailyCPU).retryIn(time.Until(quota.NextDay(time.Now())))
}

// fitQuotas lowers the run's limits to what the user has left.
func (s *Server) fitQuotas(a *account, e *execution) error {
	cpu := s.config.DailyCPU - a.cpu.Used(time.Now())
	if cpu <= 0 {
		return s.errCPUQuota()
	}
	e.quotaNotes = map[string]string{}
	if cpu < e.limits.CPUTime {
		e.limits.CPUTime = cpu
		e.quotaNotes[runner.LimitCPUTime.Flag()] = "That limit was all that was left of your daily CPU quota."
	}
	// Staged writes are weighed when they are committed, so that a full workspace can still be tidied.
	if !e.staged {
		if err := e.fitWorkspace(a.workspace); err != nil {
			return err
		}
	}
	e.request.Limits = e.limits
	return nil
}

func (e *execution) fitWorkspace(folder *workspace.Workspace) error {
	free, err := folder.Free()
	if err != nil {
		return err
	}
	const note = "That limit was all that was left of your workspace quota; delete files to make room."
	// A limit of zero would mean the default.
	if free.Bytes < e.limits.Disk {
		e.limits.Disk, e.quotaNotes[runner.LimitDisk.Flag()] = max(free.Bytes, 1), note
	}
	if free.Files < int64(e.limits.Files) {
		e.limits.Files, e.quotaNotes[runner.LimitFiles.Flag()] = int(max(free.Files, 1)), note
	}
	return nil
}

func (s *Server) admit(ctx context.Context, e *execution) (err error) {
	queued := time.Now()
	if e.releaseMemory, err = s.queue.Admit(ctx, e.account.name, e.memory); err != nil {
		return err
	}
	s.metrics.queueWait.Observe(time.Since(queued).Seconds())
	if e.account.cpu.Used(time.Now()) >= s.config.DailyCPU {
		return s.errCPUQuota()
	}
	e.start()
	if e.onStart != nil {
		e.onStart()
	}
	return context.Cause(ctx)
}

func (e *execution) mayCommit(bytes, files int64) bool {
	growth := workspace.Size{Bytes: bytes, Files: files}
	if e.refusedCommit = e.account.workspace.Reserve(growth); e.refusedCommit != nil {
		return false
	}
	e.committed = growth
	return true
}

// charge bills the CPU time that is new in usage, and returns the user's total for the day.
func (s *Server) charge(j *job, usage gate.Usage) time.Duration {
	spent := j.measure(usage)
	s.metrics.cpu.WithLabelValues(j.account.name).Add(spent.Seconds())
	s.watch(j.account, alert.CPUSeconds, spent.Seconds())
	return j.account.cpu.Charge(time.Now(), spent)
}

// settle gives back what the run held and saves what it spent, before the client hears of it.
func (s *Server) settle(e *execution, result *gate.Result) {
	if e.releaseMemory == nil {
		return
	}
	if e.onEnd != nil {
		e.onEnd()
	}
	e.releaseMemory()
	a, untouched := e.account, false
	if result != nil && result.Run != nil {
		s.charge(e.job, result.Run.Usage)
		untouched = e.staged && len(result.Run.Changes) == 0 && e.committed == workspace.Size{}
	}
	s.saveUsage(a)
	if !untouched {
		a.workspace.Changed()
		a.refreshEstimate()
	}
	a.workspace.Release(e.committed)
}

// explain adds what only the server knows of why a run ended.
func (e *execution) explain(result *gate.Result, cancelled error) {
	run := result.Run
	if run == nil {
		return
	}
	var note string
	reason, known := errors.AsType[*apiError](cancelled)
	switch {
	case e.refusedCommit != nil:
		note = fmt.Sprintf("Nothing was kept because %v. Delete files to make room, or ask the operator to raise "+
			"--workspace-quota or --workspace-files.", e.refusedCommit)
	case known && run.Status == gate.StatusCancelled:
		note = fmt.Sprintf("The run was stopped because %v.", reason)
	case run.Limit != nil:
		note = e.quotaNotes[run.Limit.Flag]
	}
	if note != "" {
		run.Notes = append(run.Notes, note)
		result.Feedback += "\n" + note
	}
}
