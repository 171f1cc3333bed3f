//go:build linux && (amd64 || arm64)

package runner

import (
	"fmt"

	"github.com/gate/gate/runner/internal/workspace"
)

// notes says everything about a step's files that plain Python would not have done.
func (c *changes) notes(outcome workspace.Outcome, result *Result) (notes []Advice) {
	add := func(names []string, advice Advice) {
		if len(names) > 0 {
			advice.Cause += ": " + listed(names)
			notes = append(notes, advice)
		}
	}
	for _, entry := range c.recovered {
		notes = append(notes, entry.RecoveryNote())
	}
	add(outcome.Hidden, Advice{Cause: "secrets are hidden from the program, so it could not read or move", Flag: "--read PATH"})
	add(outcome.Refused, Advice{Cause: "the program was not allowed to change or move these protected paths", Flag: "--write PATH"})

	apply, undo := "", ""
	if outcome.ID != "" {
		apply, undo = "`gate apply "+outcome.ID+"` takes the run's version", "close the files that it has open, and `gate undo "+outcome.ID+"` takes that back"
	}
	guarded := func(change workspace.Change) bool { return change.Guarded && !change.Blind }
	add(workspace.Names(outcome.Aside, func(change workspace.Change) bool { return change.Blind }), Advice{
		Cause: "the program could not read the secrets in these, so its versions lack them and were set aside", Flag: "--read PATH",
	})
	add(outcome.Unfinished, Advice{
		Cause: "these protected files are still open, and later steps cannot add to them", Remedy: "write each whole, and close it, in one step",
	})
	add(workspace.Names(outcome.Aside, guarded), Advice{
		Cause: "other programs would act on these, so their changes were set aside", Remedy: apply, Flag: "--write PATH",
	})
	if !c.spec.DryRun {
		cause := "these are as they were before the run, whose changes to them were set aside"
		if outcome.ID == "" {
			cause = "these are as they were before the run, whose changes to them were discarded"
		}
		add(workspace.Names(outcome.Aside, func(change workspace.Change) bool { return !change.Guarded }), Advice{Cause: cause, Remedy: apply})
	}
	add(outcome.NotRestored(), Advice{Cause: "these were not rolled back, because another program changed them too"})
	add(outcome.Incomplete(), Advice{Cause: "the run was stopped, so these new files may be incomplete"})
	if outcome.Dropped > 0 {
		notes = append(notes, Advice{Cause: fmt.Sprintf("%d of the run's changes were discarded, for lack of room", outcome.Dropped)})
	}
	if result.Alive && result.Status != StatusExited {
		add(workspace.Names(outcome.Kept, func(workspace.Change) bool { return true }), Advice{
			Cause: "the step was interrupted and keeps its state, so what it had changed stays", Remedy: undo,
		})
	}
	if c.unrecorded != nil && !c.spec.History.Off && len(outcome.Kept)+len(outcome.Aside) > 0 {
		notes = append(notes, Advice{
			Cause:  fmt.Sprintf("the run was not recorded in the history, so it cannot be undone (%v)", c.unrecorded),
			Remedy: "set XDG_STATE_HOME to a folder that gate can write to",
		})
	}
	return notes
}
