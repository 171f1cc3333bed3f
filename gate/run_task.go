package gate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gate/gate/analyzer"
	"github.com/gate/gate/gate/internal/audit"
	"github.com/gate/gate/gate/internal/driver"
	"github.com/gate/gate/gate/internal/feedback"
	"github.com/gate/gate/gate/internal/judge"
	"github.com/gate/gate/gate/internal/notebook"
	"github.com/gate/gate/gate/internal/session"
	"github.com/gate/gate/runner"
)

// The values of [AuditRecord.Action].
const (
	actionRun    = "run"
	actionStep   = "step"
	actionExit   = "exit"
	actionImport = "import"
	actionEvent  = "event"
	actionCheck  = "check"
)

// task carries one request from its verdict to its result.
type task struct {
	gate    *Gate
	request Request
	action  string
	limits  Limits
	// inputs and inputTypes are the request's, each as one JSON object or empty.
	inputs, inputTypes string
	// newTools names the tools that the interpreter has yet to bind.
	newTools []string
	// cell tells what was taken out of a step.
	cell   notebook.Cell
	spec   runner.Spec
	script script
	// recovered tells of the unfinished runs that were rolled back first.
	recovered []runner.Advice

	judged   *judge.Judgement
	judgedAt time.Time
	// lateFiles are the modules that were judged while the code ran.
	lateFiles []File
	// eventKinds has the rule and level of each finding that was made on an event.
	eventKinds []string
}

func (g *Gate) newTask(request Request, action string) (*task, error) {
	limits, err := g.LimitsFor(request)
	if err != nil {
		return nil, err
	}
	request.Tools = joinTools(g.options.Run.Tools, request.Tools)
	if err := request.validate(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadRequest, err)
	}
	inputs, badInputs := encodeObject(request.Inputs)
	inputTypes, badTypes := encodeObject(request.InputTypes)
	if err := errors.Join(badInputs, badTypes); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadRequest, err)
	}
	if request.ID == "" && g.options.Run.audited() {
		request.ID = rand.Text()
	}
	return &task{
		gate: g, request: request, action: action, limits: limits,
		inputs: inputs, inputTypes: inputTypes, newTools: slices.Sorted(maps.Keys(request.Tools)),
	}, nil
}

// newProgram returns the task for code outside a REPL, and settles where it runs and what it is called there.
func (g *Gate) newProgram(request Request, action string) (*task, error) {
	t, err := g.newTask(request, action)
	if err != nil {
		return nil, err
	}
	workspace, err := g.workspace(request.Workspace, action != actionCheck)
	if err != nil {
		return nil, err
	}
	if t.spec, err = g.spec(workspace, request.History, false); err != nil {
		return nil, err
	}
	if request.Module != "" {
		t.script, t.request.Code = placeModule(request.Module, workspace)
		return t, nil
	}
	t.script, err = placeScript(request.Path, t.spec.Workspace)
	return t, err
}

// recover comes before the judging, which reads local modules that a killed run may have left half-written.
func (t *task) recover() (err error) {
	t.recovered, err = recoverFolder(t.spec.Workspace, t.spec.History)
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
	if prior, err = t.gate.namesWithInputs(ctx, prior, append(slices.Sorted(maps.Keys(t.request.Inputs)), t.newTools...)); err != nil {
		return err
	}
	t.judgedAt = time.Now()
	t.judged, err = t.gate.judge.Judge(ctx, Source{
		Path: t.script.label, Code: []byte(t.request.Code), Decoded: !t.request.Encoded,
		FollowImports: true, Workspace: t.spec.Workspace,
	}, judge.Setting{
		Limits: t.limits, Prior: prior, Roots: t.script.roots(t.spec.Workspace), Hidden: t.spec.Hides(), NeedNames: t.action == actionStep,
	})
	return err
}

// decide says whether the code may start, and waits for its admission.
func (t *task) decide(ctx context.Context) (approved bool, err error) {
	if approved, err = t.announce(t.action, t.request.Code, t.judged); !approved {
		return false, err
	}
	if t.request.Admit != nil {
		if err := t.request.Admit(ctx); err != nil {
			_, err = t.conclude(nil, err)
			return false, err
		}
	}
	return true, nil
}

// announce logs a verdict, passes it to the caller, and says whether it lets the code run.
func (t *task) announce(action, code string, judged *judge.Judgement) (approved bool, err error) {
	if t.gate.options.Run.audited() {
		record := audit.NewDecision(action, code, judged.Files)
		record.ID, record.User, record.Modules = t.request.ID, t.request.User, map[string]string{}
		for _, module := range judged.Modules {
			record.Modules[t.displayPath(module.Path)] = audit.Digest(module.Text)
		}
		if err := t.gate.Audit(record); err != nil {
			return false, err
		}
	}
	if t.request.OnVerdict != nil {
		t.request.OnVerdict(NewResult(judged.Files))
	}
	return t.approves(judged), nil
}

func (t *task) approves(judged *judge.Judgement) bool {
	return judged.Verdict() != Deny || t.gate.options.Run.WarnOnly && !judged.Unjudged()
}

// step hands the approved code to a session.
func (t *task) step() session.Step {
	request := t.request
	step := session.Step{
		Job: driver.Job{
			Filename: t.script.filename, File: t.script.file, Folder: t.script.folder,
			Argv: append([]string{t.script.argv0}, request.Args...),
			Text: t.judged.Text, JudgedAt: t.judgedAt.UnixNano(), Prelude: t.prelude(), Report: !request.Bare,
			Module: request.Module, Inputs: t.inputs, InputTypes: t.inputTypes, Tools: t.newTools, Watch: t.watch(),
		},
		Label: t.script.label, Limits: t.limits, Signals: request.Signals, Tools: t.toolbox(),
		Stdin: request.Streams.Stdin, Stdout: request.Streams.Stdout, Stderr: request.Streams.Stderr,
		Handlers: session.Handlers{Import: t.judgeImport, Event: t.judgeEvent, Usage: request.OnUsage, Output: request.OnOutput, MayCommit: request.MayCommit},
	}
	for _, module := range t.judged.Modules {
		step.Job.Modules = append(step.Job.Modules, driver.Module{Name: module.Name, Path: module.Path, Text: module.Text})
	}
	if t.action == actionStep {
		step.Job.Stdin = []byte(request.Stdin)
	} else if step.Stdin == nil && request.Stdin != "" {
		step.Stdin = strings.NewReader(request.Stdin)
	}
	if request.OnWarning != nil {
		step.Warning = func(warning runner.Advice) { request.OnWarning(feedback.Advice(warning)) }
	}
	return step
}

// judgeImport rules on a module that the running code imports, and returns the text to execute.
func (t *task) judgeImport(ctx context.Context, name, path string, code []byte) (string, error) {
	label := t.displayPath(path)
	if !judge.IsPython(path) { // it would be judged as one format and run as another
		return "", fmt.Errorf("gate does not import %s, which is not named as Python source", label)
	}
	ctx, cancel := context.WithTimeout(ctx, t.limits.Timeout)
	defer cancel()
	judged, err := t.gate.judge.Judge(ctx, Source{Path: path, Code: code, Workspace: t.spec.Workspace}, judge.Setting{Limits: t.limits, Module: name})
	approved := false
	if err == nil {
		judged.Files[0].Path = label
		for i := range judged.Files[0].Findings {
			judged.Files[0].Findings[i].Runtime = true
		}
		approved, err = t.announce(actionImport, string(code), judged)
	}
	if err != nil {
		return "", fmt.Errorf("gate could not judge %s: %w", label, err)
	}
	t.lateFiles = append(t.lateFiles, judged.Files[0])
	if !approved {
		return "", errors.New(feedback.DeniedImport(judged.Files[0]))
	}
	return judged.Text, nil
}

// conclude logs how approved code ended, or else the failure that kept it from running.
func (t *task) conclude(outcome *session.Outcome, failure error) (*Result, error) {
	if outcome != nil {
		outcome.Advice = append(t.recovered, outcome.Advice...)
	}
	result := t.result(outcome)
	record := audit.NewDecision(t.action, t.request.Code, result.Files)
	record.Event, record.Code, record.ID, record.User = audit.Result, "", t.request.ID, t.request.User
	if failure != nil {
		failure = feedback.Error(failure)
		record.Error = failure.Error()
		return nil, errors.Join(failure, t.gate.Audit(record))
	}
	run := result.Run
	record.History = run.History
	record.Status, record.ExitCode, record.Usage, record.Error = run.Status, &run.ExitCode, &run.Usage, run.Error
	if err := t.gate.Audit(record); err != nil { // the code has run, so its result must not be lost
		outcome.Advice = append(outcome.Advice, runner.Advice{Cause: err.Error()})
		return t.result(outcome), nil
	}
	return result, nil
}

func (t *task) result(outcome *session.Outcome) *Result {
	result := NewResult(slices.Concat(t.judged.Files, t.lateFiles))
	text := feedback.ForModel(result.Files, outcome) + feedback.ForCell(t.cell, outcome)
	if outcome == nil {
		text += feedback.Notes(t.recovered)
	} else if t.spec.DryRun && len(outcome.Changes) > 0 {
		text += feedback.Notes([]runner.Advice{{Cause: "this was a dry run, so none of its changes to files was kept"}})
	}
	result.Run = newRun(outcome)
	result.Tell(text)
	return result
}

func (t *task) prelude() string {
	return joinPreludes(t.gate.options.Run.Prelude, t.request.Prelude)
}

// displayPath shortens a path inside the workspace.
func (t *task) displayPath(path string) string {
	return strings.TrimPrefix(path, strings.TrimSuffix(t.spec.Workspace, "/")+"/")
}
