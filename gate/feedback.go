package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gate/gate/runner"
)

// maxListedFindings keeps the feedback short enough for a model's context.
const maxListedFindings = 8

// feedback tells the model that wrote the code what became of it, and what to do next.
func feedback(result *Result) string {
	denials, warnings := listFindings(result.Files, LevelDeny), listFindings(result.Files, LevelWarn)
	var lines []string
	switch {
	case result.Run != nil:
		lines = describeRun(result.Run)
		if denials != "" {
			lines = append(lines, "The policy denies:", denials)
		}
	case result.Verdict == Deny:
		lines = append(lines, "The code was denied, and none of it ran. Change the following and try again:", denials)
	default:
		lines = append(lines, "The code is allowed.")
	}
	if warnings != "" {
		lines = append(lines, "Warnings:", warnings)
	}
	return strings.Join(lines, "\n")
}

// listFindings gives a line to each of the first few findings of a level.
func listFindings(files []File, level Level) string {
	var lines []string
	omitted := 0
	for i, file := range files {
		for _, finding := range file.Findings {
			if finding.Level != level {
				continue
			}
			if len(lines) == maxListedFindings {
				omitted++
				continue
			}
			place := fmt.Sprintf("line %d", finding.Line)
			if finding.Cell != 0 {
				place = fmt.Sprintf("cell %d, %s", finding.Cell, place)
			}
			if i > 0 {
				place = file.Path + ", " + place
			}
			line := fmt.Sprintf("- %s (%s): %s %s", place, finding.Rule, sentence(finding.Message), helpForModel(finding.Help))
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	if omitted > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", omitted))
	}
	return strings.Join(lines, "\n")
}

// helpForModel rewords a rule's help, which speaks to whoever types gate's flags.
func helpForModel(help string) string {
	help = strings.ReplaceAll(help, "or grant it with --", "or ask the operator for --")
	return sentence(strings.ReplaceAll(help, "or raise the limit with --", "or ask the operator to raise --"))
}

func sentence(text string) string {
	if text = strings.TrimSpace(text); text == "" || strings.ContainsAny(text[len(text)-1:], ".?!") {
		return text
	}
	return text + "."
}

func describeRun(run *Run) []string {
	lines := []string{describeEnd(run)}
	for _, note := range run.Notes {
		line := "Note: " + sentence(note)
		if strings.Contains(note, " --") {
			line += " Only the operator can pass that flag."
		}
		lines = append(lines, line)
	}
	if run.Limit == nil {
		for _, warning := range run.Warnings {
			lines = append(lines, "Note: "+sentence(warning))
		}
	}
	if slices.ContainsFunc(run.Files, func(file ProducedFile) bool { return file.Figure && len(file.Data) == 0 }) {
		lines = append(lines, "Note: a figure was too large to return. Draw fewer or smaller ones.")
	}
	if run.StateLost {
		lines = append(lines, "The interpreter's state was lost: the next step starts fresh, "+
			"so repeat the imports and definitions that it needs. Files are kept.")
	} else if run.stateKept && run.Status != StatusExited {
		lines = append(lines, "The interpreter's state was kept: variables still exist.")
	}
	return lines
}

func describeEnd(run *Run) string {
	exception := run.Exception
	switch {
	case run.Error != "":
		return "gate failed: " + sentence(run.Error)
	case run.Limit != nil:
		return fmt.Sprintf("The code was stopped%s: %s. %s The operator can raise the limit with %s.",
			atLine(run.Limit.Line), run.Limit, limitAdvice(runner.Limit(run.Limit.Name)), run.Limit.Flag)
	case run.Status == StatusDisk:
		return "The code ran, but the workspace has no room for what it wrote."
	case run.Status == StatusCancelled && exception != nil:
		return fmt.Sprintf("The code was interrupted%s before it finished.", atLine(exception.Line))
	case run.Status == StatusCancelled:
		return "The code was cancelled before it finished."
	case exception != nil && exception.Type != "SystemExit":
		raised := strings.TrimSuffix(exception.Type+": "+exception.Message, ": ")
		return fmt.Sprintf("The code failed%s with %s Its traceback is in stderr.", atLine(exception.Line), sentence(raised))
	case run.Status == StatusSignaled:
		return fmt.Sprintf("The code was ended by the signal %s.", run.Signal)
	case run.ExitCode != 0:
		return fmt.Sprintf("The code exited with code %d.", run.ExitCode)
	}
	return "The code ran to its end."
}

func atLine(line int) string {
	if line == 0 {
		return ""
	}
	return fmt.Sprintf(" at line %d", line)
}

// String says which limit was reached, as in "it reached the memory limit of 2 GiB".
func (l *LimitHit) String() string {
	name := strings.ReplaceAll(l.Name, "_", " ") + " limit"
	if runner.Limit(l.Name) == runner.LimitTimeout {
		name = l.Name
	}
	return fmt.Sprintf("it reached the %s of %s", name, l.Value)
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
	case runner.LimitTmp:
		return "Delete temporary files when done with them, or write smaller ones."
	}
	return "Print less: show a summary or the first few rows, or write the rest to a file."
}
