package feedback

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gate/gate/gate/internal/session"
	"github.com/gate/gate/runner"
)

func describeRun(o *session.Outcome) []string {
	lines := []string{describeEnd(o)}
	for _, advice := range o.Advice {
		switch {
		case advice.Kind == runner.Note && advice.Flag != "":
			lines = append(lines, "Note: "+sentence(Advice(advice))+" Only the operator can pass that flag.")
		case advice.Kind == runner.Note, advice.Kind == runner.Warning && o.Limit == "":
			lines = append(lines, "Note: "+sentence(Advice(advice)))
		}
	}
	if slices.ContainsFunc(o.Files, func(file session.ProducedFile) bool { return file.Figure && len(file.Data) == 0 }) {
		lines = append(lines, "Note: a figure was too large to return. Draw fewer or smaller ones.")
	}
	if losses := Losses(o.Deleted, o.Overwritten, o.History); losses != "" {
		lines = append(lines, "Note: the code "+sentence(losses))
	}
	if o.Stepped && !o.Alive {
		lines = append(lines, "The interpreter's state was lost: the next step starts fresh, "+
			"so repeat the imports and definitions that it needs. Files are kept.")
	} else if o.Stepped && o.Status != runner.StatusExited {
		lines = append(lines, "The interpreter's state was kept: variables still exist.")
	}
	return lines
}

// Notes gives further lines for [ForModel], where nothing ran.
func Notes(notes []runner.Advice) (text string) {
	for _, note := range notes {
		text += "\nNote: " + sentence(Advice(note))
	}
	return text
}

func describeEnd(o *session.Outcome) string {
	exception := o.Exception
	switch {
	case o.Err != nil:
		return "gate failed: " + sentence(Failure(o))
	case o.Limit != "":
		return fmt.Sprintf("The code was stopped%s: %s. %s The operator can raise the limit with %s.",
			atLine(o.Line), limitReached(o), limitAdvice(o.Limit), o.Limit.Flag())
	case o.Status == runner.StatusDisk:
		return "The code ran, but the workspace has no room for what it wrote."
	case o.Status == runner.StatusCancelled && exception != nil:
		return fmt.Sprintf("The code was interrupted%s before it finished.", atLine(exception.Line))
	case o.Status == runner.StatusCancelled:
		return "The code was cancelled before it finished."
	case exception != nil && exception.Type != "SystemExit":
		raised := strings.TrimSuffix(exception.Type+": "+exception.Message, ": ")
		return fmt.Sprintf("The code failed%s with %s", atLine(exception.Line), sentence(raised))
	case exception != nil && o.ExitCode == 1 && exception.Message != "1" && exception.Message != "True":
		return fmt.Sprintf("The code exited%s with code 1 and the message: %s", atLine(exception.Line), exception.Message)
	case o.Status == runner.StatusSignaled:
		return fmt.Sprintf("The code was ended by the signal %s.", o.Signal)
	case o.ExitCode != 0:
		return fmt.Sprintf("The code exited with code %d.", o.ExitCode)
	}
	return "The code ran to its end."
}

func atLine(line int) string {
	if line == 0 {
		return ""
	}
	return fmt.Sprintf(" at line %d", line)
}

func limitAdvice(limit runner.Limit) string {
	switch limit {
	case runner.LimitTimeout, runner.LimitCPUTime:
		return "Do less at once: check that every loop ends, work on a sample, or use a faster algorithm."
	case runner.LimitMemory:
		return "Hold less at once: read data in chunks, use generators, or use smaller types."
	case runner.LimitProcesses:
		return "Start fewer threads and processes: give pools a small, fixed number of workers."
	case runner.LimitOpenFiles:
		return "Close each file when done with it, as a with statement does."
	case runner.LimitDisk, runner.LimitFiles:
		return "Write less: keep only the results, in fewer and smaller files."
	case runner.LimitNetworkBytes:
		return "Transfer less: ask for only the part that is needed, and keep what was fetched in a file."
	case runner.LimitTmp:
		return "Delete temporary files when done with them, or write smaller ones."
	}
	return "Print less: show a summary or the first few rows, or write the rest to a file."
}
