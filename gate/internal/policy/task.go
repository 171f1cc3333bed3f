package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// Task is a query whose results go into one set of one rule.
type Task struct {
	Program
	Rule, Set string
	Reads     Reads
	// At is the place in a user's policy; it is nil for a built-in rule.
	At *ast.Location
	// Conftest says that the results are in conftest's looser form.
	Conftest bool
	// Whole says that a result is the set itself rather than a member.
	Whole bool
}

// tasks loads the chosen bodies that can have a solution.
func (e *Engine) tasks(present *outline, chosen func(*Body) bool) ([]Task, error) {
	var tasks []Task
	for i := range e.index.Bodies {
		body := &e.index.Bodies[i]
		if !body.When.Holds(present.has) || !chosen(body) {
			continue
		}
		program, err := e.programs[i]()
		if err != nil {
			return nil, fmt.Errorf("loading the rule %s: %w", body.Rule, err)
		}
		tasks = append(tasks, Task{Program: program, Rule: body.Rule, Set: body.Set, Reads: body.Reads, Whole: true})
	}
	return tasks, nil
}

func perform(ctx context.Context, tasks []Task, present *outline, deadline time.Duration, visit func(*Task, *ast.Term) error) error {
	if len(tasks) == 0 {
		return nil
	}
	ev := newEvaluation(ctx, deadline)
	defer ev.close()
	if slices.ContainsFunc(tasks, func(t Task) bool { return t.At != nil }) {
		go ev.watchHeap(maxHeapGrowth)
	}
	for i := range tasks {
		t, each := &tasks[i], ev.each
		if t.At != nil {
			each = ev.eachOrAbandon
		}
		err := each(t.Program, present.encode(t.Reads), func(result *ast.Term) error {
			if !t.Whole {
				return visit(t, result)
			}
			members, ok := result.Value.(interface {
				Iter(func(*ast.Term) error) error
			})
			if !ok {
				return fmt.Errorf("%s must be a set, as in `%[1]s contains message if ...`, but is %s", t.Set, excerpt(result))
			}
			return members.Iter(func(member *ast.Term) error { return visit(t, member) })
		})
		if err != nil {
			return cmp.Or(ctx.Err(), t.explain(ev, err))
		}
	}
	return nil
}

// explain says where a task failed and why.
func (t *Task) explain(ev *evaluation, err error) error {
	at := t.At
	if cause := context.Cause(ev.ctx); cause != nil {
		err = cause
	} else if failure, ok := errors.AsType[*topdown.Error](err); ok {
		err = errors.New(failure.Message)
		if at != nil && failure.Location != nil {
			at = failure.Location
		}
	}
	if at == nil {
		return fmt.Errorf("in the built-in rule %s: %w", t.Rule, err)
	}
	return ErrorAt(at, "%w", err)
}
