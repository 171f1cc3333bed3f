package feedback

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/gate/gate/gate/internal/session"
	"github.com/gate/gate/runner"
)

// Advice words advice for the person who passes gate's flags.
func Advice(advice runner.Advice) string { return advice.Cause + wayOut(advice) }

// AllAdvice words the advice of one kind. Its result is never nil.
func AllAdvice(all []runner.Advice, kind runner.AdviceKind) []string {
	texts := []string{}
	for _, advice := range all {
		if advice.Kind == kind {
			texts = append(texts, Advice(advice))
		}
	}
	return texts
}

// wayOut is what follows the cause.
func wayOut(advice runner.Advice) (text string) {
	joint, verb := "; ", "use "
	if advice.Remedy != "" {
		text, joint = "; "+advice.Remedy, ", or "
	}
	switch {
	case advice.Flag == "":
		return text
	case advice.Kind == runner.Warning:
		return text + " (" + advice.Flag + ")"
	case slices.ContainsFunc(runner.LimitNames(), func(limit runner.Limit) bool { return limit.Flag() == advice.Flag }):
		verb = "raise "
	}
	return text + joint + verb + advice.Flag
}

// Error adds the way out to a refusal by the runner. Any other error stays as it is.
func Error(err error) error {
	refusal, ok := errors.AsType[*runner.Refusal](err)
	switch {
	case !ok:
		return err
	case refusal.HostLacks:
		return fmt.Errorf("%w%s; `gate doctor` says how to get what is missing", err, wayOut(refusal.Advice))
	}
	return fmt.Errorf("%w%s", err, wayOut(refusal.Advice))
}

// Failure says what gate could not keep of a run, or is empty.
func Failure(o *session.Outcome) string {
	if o.Err == nil {
		return ""
	}
	return fmt.Sprintf("the code ended with exit code %d, but not all that it wrote was kept: %v", o.ExitCode, o.Err)
}

// Ending tells a person what ended a run. It is empty where the program's own output or a shell would say so.
func Ending(o *session.Outcome) string {
	switch {
	case o.Err != nil:
		return Failure(o)
	case o.Exit && o.Limit != "":
		return "the interpreter was stopped while it exited, so a thread or an atexit handler did not finish: " + limitReached(o)
	case o.Limit != "":
		return fmt.Sprintf("the code was stopped: %s; raise it with %s", limitReached(o), o.Limit.Flag())
	case o.Status == runner.StatusSignaled && o.Signal != "SIGINT" && o.Signal != "SIGPIPE":
		return "the code was ended by " + o.Signal
	}
	return ""
}

// Losses counts what a run destroyed, and names the history's entry that restores it. It is empty if that is nothing.
func Losses(deleted, overwritten int, id string) string {
	var text string
	switch {
	case deleted > 0 && overwritten > 0:
		text = fmt.Sprintf("deleted %s and overwrote %d", english.Plural(deleted, "file", ""), overwritten)
	case deleted > 0:
		text = "deleted " + english.Plural(deleted, "file", "")
	case overwritten > 0:
		text = "overwrote " + english.Plural(overwritten, "file", "")
	default:
		return ""
	}
	if id == "" {
		return text + "; that cannot be undone, since the run is not in the history"
	}
	return text + "; `gate undo " + id + "` restores " + english.PluralWord(deleted+overwritten, "it", "them")
}

func limitReached(o *session.Outcome) string {
	name := string(o.Limit)
	if o.Limit != runner.LimitTimeout {
		name = strings.ReplaceAll(name, "_", " ") + " limit"
	}
	return fmt.Sprintf("it reached the %s of %s", name, o.Limits.Text(o.Limit))
}
