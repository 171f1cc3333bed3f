package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gate/gate/cmd/gate/internal/report"
	"github.com/gate/gate/gate"
	"github.com/gate/gate/runner"
)

// maxListedChanges bounds an entry's lines in text. JSON has all.
const maxListedChanges = 20

// historyCommand holds what history, undo and apply share.
type historyCommand struct {
	cmd    *cobra.Command
	policy policyFlags
	run    gate.RunOptions
	format string
}

// newHistoryUser completes a command that acts on the entry that its argument names, or on "" without one.
func newHistoryUser(cmd *cobra.Command, act func(c *historyCommand, history *gate.History, id string) error) *cobra.Command {
	c := &historyCommand{cmd: cmd}
	addChoice(cmd, &c.format, "format", "print as", "text", "json")
	cmd.Flags().StringVar(&c.run.Workspace, "workspace", ".", "use the history of `DIR`")
	cmd.Flags().StringVar(&c.policy.configPath, "config", "", "read the configuration from `FILE` (default $GATE_CONFIG)")
	cmd.Flags().StringArrayVar(&c.policy.policies, "policy", nil, "also hide the secrets that the Rego at `PATH` names (repeatable)")
	addHistoryBounds(cmd, &c.run.History)
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		// An unset shell variable must not select the latest entry, or another folder.
		if slices.Contains(args, "") || c.run.Workspace == "" {
			return errors.New("an ID or a --workspace cannot be empty")
		}
		history, err := c.open()
		if err != nil {
			return err
		}
		switch err = act(c, history, cmp.Or(args...)); {
		case errors.Is(err, gate.ErrConflict):
			notify(cmd, "%v; --force goes ahead, and its own entry keeps what it overwrites", err)
		case errors.Is(err, gate.ErrNoEntry):
			notify(cmd, "%v", err)
		default:
			return err
		}
		return exitCode(1)
	}
	return cmd
}

func (c *historyCommand) open() (*gate.History, error) {
	if err := recoverFolders(c.cmd, c.run.History, c.run.Workspace); err != nil {
		return nil, err
	}
	file, err := c.policy.namedConfig(c.cmd)
	if err != nil {
		return nil, err
	}
	options, err := c.policy.merge(c.cmd, cmp.Or(file, &c.policy.none))
	if err != nil {
		return nil, err
	}
	options.Run = c.run
	g, err := gate.New(options)
	if err != nil {
		return nil, err
	}
	return g.History("")
}

func newHistoryCommand() *cobra.Command {
	return newHistoryUser(&cobra.Command{
		Use:   "history [ID]",
		Short: "List what runs changed in this folder, or show one's diff",
		Long: `List the runs and steps that changed the workspace, the newest first. With an ID,
show that entry's changes as a diff. The exit code is 1 if there is no such entry.`,
		Example: "  gate history\n  gate history --workspace data --format json",
	}, (*historyCommand).show)
}

func (c *historyCommand) show(history *gate.History, id string) error {
	out := c.cmd.OutOrStdout()
	if id != "" {
		diff, err := history.Diff(id)
		switch {
		case err != nil:
			return err
		case c.format == "json":
			return report.JSON(out, map[string]any{"version": gate.ResultVersion, "id": id, "diff": diff})
		}
		return writeDiff(out, diff)
	}
	entries, err := history.List()
	switch {
	case err != nil:
		return err
	case c.format == "json":
		return report.JSON(out, map[string]any{"version": gate.ResultVersion, "entries": entries})
	case len(entries) == 0:
		notify(c.cmd, "the history has no changes to this folder")
	}
	for _, entry := range entries {
		if _, err := io.WriteString(out, describeEntry(entry)); err != nil {
			return err
		}
	}
	return nil
}

func newUndoCommand() *cobra.Command {
	return newReplayCommand((*gate.History).Undo, &cobra.Command{
		Use:   "undo [ID]",
		Short: "Restore what a run changed or deleted, and remove what it made",
		Long: `Take back the changes of an entry of "gate history", by default the latest.
An undo is an entry too, so it can be undone.`,
		Example: "  gate undo\n  gate undo --workspace data --force",
	})
}

func newApplyCommand() *cobra.Command {
	return newReplayCommand((*gate.History).Apply, &cobra.Command{
		Use:   "apply [ID]",
		Short: "Make the changes that a run had set aside",
		Long: `Make the changes that an entry of "gate history" set aside, by default the latest's:
those of a dry run, of a run that gate stopped, or to protected files. It can be undone.`,
		Example: "  gate run --dry-run tidy.py\n  gate apply",
	})
}

func newReplayCommand(replay func(*gate.History, string) (*gate.HistoryEntry, error), cmd *cobra.Command) *cobra.Command {
	cmd.Long += "\n\nThe exit code is 1, and nothing changes, if there is no such entry or a later edit would be lost."
	force := cmd.Flags().Bool("force", false, "overwrite later edits, which the history then keeps")
	return newHistoryUser(cmd, func(c *historyCommand, history *gate.History, id string) error {
		history.Force = *force
		entry, err := replay(history, id)
		switch {
		case err != nil:
			return err
		case c.format == "json":
			return report.JSON(cmd.OutOrStdout(), map[string]any{"version": gate.ResultVersion, "entry": entry})
		}
		_, err = io.WriteString(cmd.OutOrStdout(), describeEntry(*entry))
		if entry.ID != "" {
			notify(cmd, "`gate undo %s` takes this back%s", entry.ID, whereToUndo(cmd, entry.ID))
		}
		return err
	})
}

func describeEntry(entry gate.HistoryEntry) string {
	heading := fmt.Sprintf("%s  %s  %s %s", entry.ID, entry.Time.Local().Format(time.DateTime), entry.Action, entry.Label)
	if entry.Stopped {
		heading += " (stopped)"
	}
	var lines []string
	for _, path := range entry.Left {
		lines = append(lines, "left alone, since another program changed or removed it: "+path)
	}
	for _, change := range entry.Changes {
		lines = append(lines, fmt.Sprintf("%-7s %s", change.Kind, change.Path))
	}
	for _, change := range entry.SetAside {
		lines = append(lines, fmt.Sprintf("%-7s %s (set aside)", change.Kind, change.Path))
	}
	if more := len(lines) - maxListedChanges; more > 0 {
		lines = append(lines[:maxListedChanges], fmt.Sprintf("and %d more, which --format json lists", more))
	}
	text := report.Safe(heading) + "\n"
	for _, line := range lines {
		text += "  " + report.Safe(line) + "\n"
	}
	return text
}

// writeDiff keeps a diff exact for a pipe, and makes it safe for a terminal.
func writeDiff(out io.Writer, diff string) error {
	if report.IsTerminal(out) {
		diff = report.SafeLines(diff)
	}
	_, err := io.WriteString(out, diff)
	return err
}

// whereToUndo completes a line that names an entry, which only its own workspace's history has.
func whereToUndo(cmd *cobra.Command, id string) string {
	if id != "" && cmd.Flags().Changed("workspace") {
		return ", with the same --workspace"
	}
	return ""
}

// recoverFolders rolls back what a killed gate left unfinished, before anything is read from the folders.
func recoverFolders(cmd *cobra.Command, options gate.HistoryOptions, folders ...string) error {
	for _, folder := range folders {
		notes, err := gate.Recover(folder, options)
		for _, note := range notes {
			notify(cmd, "%s", note)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// foldersOf lists the current folder, and the folders that paths name or lie in.
func foldersOf(paths []string) []string {
	folders := []string{"."}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			path = filepath.Dir(path)
		}
		folders = append(folders, path)
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

func addHistoryBounds(cmd *cobra.Command, options *gate.HistoryOptions) {
	errZero := errors.New("it must be more than zero; --no-history keeps none")
	cmd.Flags().Func("history-size", "keep at most `SIZE` of history, over all workspaces (default 5GiB)", func(text string) (err error) {
		if options.MaxBytes, err = runner.ParseSize(text); err == nil && options.MaxBytes <= 0 {
			return errZero
		}
		return err
	})
	cmd.Flags().Func("history-age", "keep history for `TIME`, such as 12h or 7d (default 30d)", func(text string) (err error) {
		if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
			text = fmt.Sprint(24*days, "h")
		}
		if options.MaxAge, err = time.ParseDuration(text); err == nil && options.MaxAge <= 0 {
			return errZero
		}
		return err
	})
}
