package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/gate/gate/cmd/gate/internal/auditlog"
	"github.com/gate/gate/cmd/gate/internal/store"
	"github.com/gate/gate/gate"
)

type auditCommand struct {
	state  stateFlags
	format string
	filter auditlog.Filter
}

func newAuditCommand() *cobra.Command {
	var a auditCommand
	cmd := &cobra.Command{
		Use:   "audit {--state DIR | --database URL | FILE... | -}",
		Short: "Show and filter an audit log",
		Long: `Show the audit log of a server, or one that --audit FILE wrote, oldest line first.
A line must meet every filter. Repeat a filter, or use commas, to accept several values.
With --format json, each line is one JSON object.`,
		Example: `  gate audit --state /var/lib/gate --user ada --since 1h
  gate audit --state /var/lib/gate --verdict deny --rule process-spawn --format json
  zcat audit.jsonl.2.gz | gate audit -`,
		RunE: a.run,
	}
	a.state.add(cmd)
	addChoice(cmd, &a.format, "format", "print as", "text", "json")
	flags := cmd.Flags()
	flags.StringSliceVar(&a.filter.Users, "user", nil, "only the lines of user `NAME`")
	flags.StringSliceVar(&a.filter.Verdicts, "verdict", nil, "only this `VERDICT`: allow, warn or deny")
	flags.StringSliceVar(&a.filter.Rules, "rule", nil, "only lines with a finding of rule `ID`")
	flags.StringSliceVar(&a.filter.Events, "event", nil, "only this `EVENT`: decision, result, tool, request, alert or server")
	flags.StringSliceVar(&a.filter.IDs, "id", nil, "only the lines of request `ID`")
	flags.Func("since", "only from `TIME`: 2030-01-31, 2030-01-31T14:00:00Z, or an age such as 90m or 7d", setTime(&a.filter.Since))
	flags.Func("until", "only before `TIME`", setTime(&a.filter.Until))
	return cmd
}

func setTime(moment *time.Time) func(string) error {
	return func(text string) (err error) {
		*moment, err = auditlog.ParseTime(text, time.Now())
		return err
	}
}

func (a *auditCommand) run(cmd *cobra.Command, paths []string) error {
	if named := a.state != (stateFlags{}); len(paths) > 0 && named || len(paths) == 0 && !named && a.state.url() == "" {
		return errors.New("give either --state DIR or the log's file, or --database URL for replicas")
	}
	// A mistyped value would otherwise look like a log with nothing to report.
	for _, verdict := range a.filter.Verdicts {
		if !slices.Contains([]gate.Verdict{gate.Allow, gate.Warn, gate.Deny}, gate.Verdict(verdict)) {
			return fmt.Errorf("--verdict is allow, warn or deny, not %q", verdict)
		}
	}
	out := bufio.NewWriter(cmd.OutOrStdout())
	if len(paths) == 0 && a.state.url() != "" {
		return errors.Join(a.showDatabase(cmd.Context(), out), out.Flush())
	}
	if len(paths) == 0 {
		dir, err := store.Open(a.state.folder)
		if err == nil {
			err = dir.RefuseIfShared()
		}
		if err != nil {
			return err
		}
		if _, err := os.Stat(dir.AuditPath()); errors.Is(err, fs.ErrNotExist) {
			notify(cmd, "%s has no log yet; if the server runs with --audit FILE, use `gate audit FILE`", a.state.folder)
			return nil
		}
		paths = []string{dir.AuditPath()}
	}
	for _, path := range paths {
		if err := a.show(out, cmd.InOrStdin(), path); err != nil {
			return errors.Join(err, out.Flush())
		}
	}
	return out.Flush()
}

func (a *auditCommand) show(out io.Writer, log io.Reader, path string) error {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		log = file
	}
	return a.print(out, path, gate.ReadAudit(log))
}

func (a *auditCommand) showDatabase(ctx context.Context, out io.Writer) error {
	database, err := store.Connect(ctx, a.state.url())
	if err != nil {
		return err
	}
	defer database.Close()
	return a.print(out, "the database", database.ReadAudit(ctx, a.filter))
}

func (a *auditCommand) print(out io.Writer, source string, records iter.Seq2[gate.AuditRecord, error]) error {
	encoder := json.NewEncoder(out)
	for record, err := range records {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", source, err)
		case !a.filter.Match(&record):
		case a.format == "json":
			err = encoder.Encode(record)
		default:
			_, err = fmt.Fprintln(out, auditlog.Line(&record))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
