package session

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/gate/gate/gate/internal/judge"
	"github.com/gate/gate/runner"
)

// inCopy points a step at the copy of the workspace that the program works on, which has just been made.
func inCopy(step Step, workspace, copied string) Step {
	job := &step.Job
	job.Argv, job.Modules, job.JudgedAt = slices.Clone(job.Argv), slices.Clone(job.Modules), time.Now().UnixNano()
	names := []*string{&job.File, &job.Folder, &job.Trust.Workspace}
	for i := range job.Argv {
		names = append(names, &job.Argv[i])
	}
	for i := range job.Modules {
		names = append(names, &job.Modules[i].Path)
	}
	for _, name := range names {
		*name = moved(*name, workspace, copied)
	}
	rule, ruleOnEvent := step.Import, step.Event
	step.Event = func(ctx context.Context, event judge.Event) error {
		event.Path = moved(event.Path, copied, workspace)
		return ruleOnEvent(ctx, event)
	}
	step.Import = func(ctx context.Context, name, path string, code []byte) (string, error) {
		return rule(ctx, name, moved(path, copied, workspace), code)
	}
	return step
}

func moved(path, from, to string) string {
	if runner.Within(path, from) {
		return to + strings.TrimPrefix(path, from)
	}
	return path
}
