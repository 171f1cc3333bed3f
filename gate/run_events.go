package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gate/gate/gate/internal/driver"
	"github.com/gate/gate/gate/internal/feedback"
	"github.com/gate/gate/gate/internal/judge"
	"github.com/gate/gate/gate/internal/session"
)

// maxEventFindings bounds what one run's events add to its result. Past it only each rule's first at a level is kept.
const maxEventFindings = 100

// watch tells the driver which events to send.
func (t *task) watch() driver.Watch {
	interest := t.gate.judge.Interest()
	watch := driver.Watch{EveryImport: interest.EveryImport, EveryPath: interest.EveryPath, PathWords: interest.PathWords}
	for _, path := range t.spec.Write {
		watch.Writable = append(watch.Writable, session.RealPath(path)+"/")
	}
	return watch
}

// judgeEvent rules on what the running code is about to do. An error stops the act, and is the text of its exception.
func (t *task) judgeEvent(ctx context.Context, event judge.Event) error {
	label := t.displayPath(event.Path)
	if event.Path == t.script.filename || event.Path == t.script.argv0 {
		event.Path, label = t.script.label, t.script.label
	}
	ctx, cancel := context.WithTimeout(ctx, t.limits.Timeout)
	defer cancel()
	setting := judge.Setting{Limits: t.limits, Roots: t.script.roots(t.spec.Workspace), Hidden: t.spec.Hides()}
	file, err := t.gate.judge.JudgeEvent(ctx, event, t.spec.Workspace, setting)
	if err != nil {
		return fmt.Errorf("gate could not judge this line: %w", err)
	}
	if fresh := t.keepFindings(label, file.Findings); len(fresh) > 0 {
		if _, err := t.announce(actionEvent, string(event.Source), &judge.Judgement{Files: []File{NewFile(label, fresh)}}); err != nil {
			return fmt.Errorf("gate could not record this line: %w", err)
		}
	}
	if t.approves(&judge.Judgement{Files: []File{file}}) {
		return nil
	}
	return errors.New(feedback.DeniedAct(file))
}

// keepFindings adds to the result those findings that tell something new, and returns them.
func (t *task) keepFindings(path string, findings []Finding) (fresh []Finding) {
	if len(findings) == 0 {
		return nil
	}
	file := t.fileOfResult(path)
	for _, found := range findings {
		// A warning is said once for its statement, however many values pass through that.
		told := slices.ContainsFunc(file.Findings, func(f Finding) bool {
			return f.Rule == found.Rule && f.Line <= found.Line && found.Line <= f.EndLine &&
				(found.Level == LevelWarn || f.Runtime && f.Message == found.Message)
		})
		if mayHoldSecret(file, found.Line) {
			found.SourceLine = ""
		}
		kind := found.Rule + " " + string(found.Level)
		if !told && (len(t.eventKinds) < maxEventFindings || !slices.Contains(t.eventKinds, kind)) {
			t.eventKinds = append(t.eventKinds, kind)
			file.Findings, fresh = append(slices.Clip(file.Findings), found), append(fresh, found)
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	slices.SortStableFunc(file.Findings, func(a, b Finding) int { return a.Line - b.Line })
	t.putFileOfResult(NewFile(file.Path, file.Findings))
	return fresh
}

// mayHoldSecret says that the static check kept a line out of its report, or that its report is not at hand.
func mayHoldSecret(file File, line int) bool {
	return file.Verdict == "" || slices.ContainsFunc(file.Findings, func(f Finding) bool {
		return f.SourceLine == "" && (f.Runtime || f.Line <= line && line <= f.EndLine)
	})
}

// fileOfResult returns the result's entry for a path, which is empty if there is none yet.
func (t *task) fileOfResult(path string) File {
	for _, file := range slices.Concat(t.judged.Files, t.lateFiles) {
		if t.displayPath(file.Path) == t.displayPath(path) {
			return file
		}
	}
	return File{Path: path}
}

func (t *task) putFileOfResult(file File) {
	for _, files := range []*[]File{&t.judged.Files, &t.lateFiles} {
		if i := slices.IndexFunc(*files, func(f File) bool { return f.Path == file.Path }); i >= 0 {
			*files = slices.Clone(*files) // the caller may hold the verdict that it was given
			(*files)[i] = file
			return
		}
	}
	t.lateFiles = append(t.lateFiles, file)
}
