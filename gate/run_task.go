package gate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gate/gate/analyzer"
	"github.com/gate/gate/gate/internal/driver"
	"github.com/gate/gate/runner"
)

// The values of [AuditRecord.Action].
const (
	actionRun    = "run"
	actionStep   = "step"
	actionImport = "import"
	actionCheck  = "check"
)

// task carries one request from its verdict to its result.
type task struct {
	gate    *Gate
	request Request
	action  string
	limits  Limits
	// inputs is empty, or the request's inputs as one JSON object.
	inputs    string
	workspace string
	script    script

	judged   *judgement
	judgedAt time.Time
	job      driver.Job

	warnings chan string
	imports  lateImports
	report   driverReport
}

func (g *Gate) newTask(request Request, action string) (*task, error) {
	limits, err := g.LimitsFor(request)
	if err != nil {
		return nil, err
	}
	if err := request.validate(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadRequest, err)
	}
	inputs, err := request.encodeInputs()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadRequest, err)
	}
	if request.ID == "" && g.options.Run.Audit != "" {
		request.ID = rand.Text()
	}
	return &task{
		gate: g, request: request, action: action, limits: limits, inputs: inputs,
		warnings: make(chan string, len(runner.LimitNames())),
	}, nil
}

// enterWorkspace settles where the code runs and what it is called there.
func (t *task) enterWorkspace() (err error) {
	if t.workspace, err = t.gate.workspace(t.request.Workspace, t.action != actionCheck); err != nil {
		return err
	}
	t.script, err = placeScript(t.request.Path, t.workspace)
	return err
}

func (t *task) judgeWithPrelude(ctx context.Context) error {
	prior, err := t.gate.namesOfPrelude(ctx, t.prelude())
	if err != nil {
		return err
	}
	return t.judge(ctx, prior)
}

// judge gives the verdict on the code, which finds the prior names bound and then the inputs.
func (t *task) judge(ctx context.Context, prior *analyzer.Names) (err error) {
	if prior, err = t.gate.namesWithInputs(ctx, prior, t.request.Inputs); err != nil {
		return err
	}
	t.judgedAt = time.Now()
	t.judged, err = t.gate.judge(ctx, Source{
		Path: t.script.label, Code: []byte(t.request.Code), Decoded: !t.request.Encoded,
		FollowImports: true, Workspace: t.workspace,
	}, setting{limits: t.limits, prior: prior, roots: t.script.roots(t.workspace), needNames: t.action == actionStep})
	return err
}

// decide records and announces the verdict, and says whether the code may start.
func (t *task) decide(ctx context.Context) (approved bool, err error) {
	if err := t.auditDecision(t.action, t.request.Code, t.judged); err != nil {
		return false, err
	}
	if t.request.OnVerdict != nil {
		t.request.OnVerdict(t.judged.result)
	}
	if !t.gate.approves(t.judged) {
		return false, nil
	}
	if t.request.Admit != nil {
		if err := t.request.Admit(ctx); err != nil {
			_, err = t.conclude(nil, err)
			return false, err
		}
	}
	return true, nil
}

func (g *Gate) approves(judged *judgement) bool {
	verdict := judged.result.Verdict
	return verdict == Allow || verdict == Warn || g.options.Run.WarnOnly && !judged.unjudged
}

// conclude records how approved code ended, or why it did not run.
func (t *task) conclude(run *Run, failure error) (*Result, error) {
	err := t.auditResult(run, failure)
	if failure != nil {
		return nil, errors.Join(failure, err)
	}
	if err != nil { // the code has run, so its result must not be lost
		run.Notes = append(run.Notes, err.Error())
	}
	return t.result(run), nil
}

func (t *task) result(run *Run) *Result {
	result := NewResult(slices.Concat(t.judged.result.Files, t.imports.files))
	result.Run = run
	result.Feedback = feedback(result)
	return result
}

func (t *task) prelude() string {
	return joinPreludes(t.gate.options.Run.Prelude, t.request.Prelude)
}

func (t *task) newJob(box *sandbox) driver.Job {
	job := driver.Job{
		Filename: t.script.filename, File: t.script.file, Folder: t.script.folder,
		Argv: append([]string{t.script.argv0}, t.request.Args...),
		Text: t.judged.text, JudgedAt: t.judgedAt.UnixNano(), Prelude: t.prelude(), Inputs: t.inputs,
		Report: !t.request.Bare, MaxResult: int(min(t.limits.Output, driver.MaxSize)), Trust: box.trust,
	}
	if strings.HasPrefix(box.python.Version, "3.8.") && t.script.argv0 == t.request.Path && job.File != "" {
		job.Filename, job.File = t.request.Path, t.request.Path // later versions make it absolute
	}
	for _, module := range t.judged.modules {
		job.Modules = append(job.Modules, driver.Module{Name: module.name, Path: module.path, Text: module.text})
	}
	return job
}
