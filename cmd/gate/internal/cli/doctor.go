package cli

import (
	"fmt"
	"io"
	"log/slog"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/gate/gate/cmd/gate/internal/report"
	"github.com/gate/gate/cmd/gate/internal/service"
	"github.com/gate/gate/gate"
	"github.com/gate/gate/runner"
)

func newDoctorCommand() *cobra.Command {
	var format, python, state string
	var requireFull bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Try each protection of the sandbox on this host",
		Long: `Run a small, harmless program against each protection of the sandbox, report which
ones held, and say how to get those that are missing.

With --state, also start and stop a server with default settings, without touching its
state. Run that as the user, and in the unit or container, that the server will have.

The exit code is 0 if "gate run" works here, 1 if it or the server would refuse to, and 2
if the trials could not be made.`,
		Example: `  gate doctor
  gate doctor --require-isolation --format json
  sudo -u gate gate doctor --state /var/lib/gate`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			diagnosis, err := runner.Doctor(cmd.Context(), python)
			if err != nil {
				return err
			}
			var server *serverDiagnosis
			if cmd.Flags().Changed("state") {
				server = diagnoseServer(cmd, state, gate.RunOptions{Python: python, RequireIsolation: requireFull})
			}
			if format == "json" {
				err = report.JSON(cmd.OutOrStdout(), struct {
					Version int `json:"version"`
					*runner.Diagnosis
					Server *serverDiagnosis `json:"server,omitempty"`
				}{1, diagnosis, server})
			} else {
				err = writeDiagnosis(cmd.OutOrStdout(), diagnosis, server)
			}
			if err == nil && (!diagnosis.Usable || requireFull && !diagnosis.Full || server != nil && !server.Starts) {
				return exitCode(1)
			}
			return err
		},
	}
	addChoice(cmd, &format, "format", "print as", "text", "json")
	cmd.Flags().StringVar(&python, "python", "", "try the interpreter at `PATH` (default: the one that \"gate run\" would use)")
	cmd.Flags().StringVar(&state, "state", "", "also check that a server could start with its state in `DIR`")
	cmd.Flags().BoolVar(&requireFull, "require-isolation", false, "exit with 1 if any protection is absent")
	return cmd
}

type serverDiagnosis struct {
	Starts bool   `json:"starts"`
	Cause  string `json:"cause,omitempty"`
}

func diagnoseServer(cmd *cobra.Command, state string, run gate.RunOptions) *serverDiagnosis {
	if state == "" {
		return &serverDiagnosis{Cause: "--state needs a path"}
	}
	config := service.DefaultConfig()
	config.State, config.Gate.Run, config.Log = state, run, slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	if err := service.Rehearse(cmd.Context(), config); err != nil {
		return &serverDiagnosis{Cause: err.Error()}
	}
	return &serverDiagnosis{Starts: true}
}

func writeDiagnosis(w io.Writer, diagnosis *runner.Diagnosis, server *serverDiagnosis) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "Python %s at %s\n\n", report.Safe(diagnosis.Python.Version), report.Safe(diagnosis.Python.Executable))
	fmt.Fprintln(table, "PROTECTION\tSTRENGTH\tOUTCOME\tA PROGRAM TRIED TO")
	var unproven []string
	for _, trial := range diagnosis.Trials {
		outcome := "stopped"
		if trial.TimedOut {
			outcome, unproven = "timed out", append(unproven, trial.Protection)
		} else if !trial.Held {
			outcome = "got through"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", trial.Protection, diagnosis.Enforcement[trial.Protection], outcome, trial.Attempt)
	}
	writeList(table, "On this host:", diagnosis.Caveats)
	writeList(table, "To get what is missing:", diagnosis.Advice)
	absent := strings.Join(diagnosis.Enforcement.Absent(), ", ")
	if len(unproven) > 0 {
		fmt.Fprintf(table, "\nThe host is too busy for these trials, which proved nothing: %s.\n", strings.Join(unproven, ", "))
	}
	switch {
	case diagnosis.Full && len(unproven) > 0:
		fmt.Fprintln(table, "No protection is known to be absent.")
	case diagnosis.Full:
		fmt.Fprintln(table, "\nEvery protection holds.")
	case diagnosis.Usable:
		fmt.Fprintf(table, "\nPrograms can run, but these protections are absent: %s.\n", absent)
	default:
		fmt.Fprintln(table, "\nNothing confines a program's files, so gate runs none without --allow-unconfined.")
	}
	switch {
	case server == nil:
	case server.Starts:
		fmt.Fprintln(table, "A server can start.")
	default:
		fmt.Fprintf(table, "A server cannot start: %s\n", report.Safe(server.Cause))
	}
	return table.Flush()
}

func writeList(w io.Writer, heading string, items []string) {
	if len(items) > 0 {
		fmt.Fprintf(w, "\n%s\n", heading)
	}
	for _, item := range items {
		fmt.Fprintf(w, "  - %s\n", report.Safe(item))
	}
}
