// Package cli holds gate's commands, each a thin layer over package gate.
package cli

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/gate/gate/runner"

	"github.com/gate/gate/cmd/gate/internal/report"
)

// Exit codes that mean "gate itself failed", bad usage included.
const (
	exitFailed    = 2   // every command, unless it calls failWith
	exitRunFailed = 125 // commands whose other codes belong to the program they run
)

const failureAnnotation = "failure-code"

// commands makes each top-level command, by its name.
var commands = map[string]func() *cobra.Command{
	"apply":   newApplyCommand,
	"history": newHistoryCommand,
	"undo":    newUndoCommand,
	"audit":   newAuditCommand,
	"check":   newCheckCommand,
	"doctor":  newDoctorCommand,
	"facts":   newFactsCommand,
	"import":  newImportCommand,
	"hook":    newHookCommand,
	"mcp":     newMCPCommand,
	"repl":    newREPLCommand,
	"rpc":     newRPCCommand,
	"rules":   newRulesCommand,
	"run":     newRunCommand,
	"serve":   newServeCommand,
	"token":   newTokenCommand,
	"version": newVersionCommand,
}

// exitCode is the error that ends the process with that code and no message.
type exitCode int

func (c exitCode) Error() string { return "exit status " + strconv.Itoa(int(c)) }

// failWith sets the exit code for errors of cmd and its subcommands.
func failWith(cmd *cobra.Command, code int) {
	if cmd.Annotations == nil {
		cmd.Annotations = map[string]string{}
	}
	cmd.Annotations[failureAnnotation] = strconv.Itoa(code)
}

func failureCode(cmd *cobra.Command) int {
	for ; cmd != nil; cmd = cmd.Parent() {
		if code, err := strconv.Atoi(cmd.Annotations[failureAnnotation]); err == nil {
			return code
		}
	}
	return exitFailed
}

// Main runs the command that os.Args names and returns the exit code.
func Main() int {
	defer runner.ReleaseCgroups()
	cmd, err := newRootCommand(os.Args[1:]).ExecuteC()
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	notify(cmd, "%v", err)
	return failureCode(cmd)
}

// notify writes "gate: message" to standard error, made safe for a terminal.
func notify(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), "gate:", report.SafeLines(fmt.Sprintf(format, args...)))
}

func newRootCommand(args []string) *cobra.Command {
	root := &cobra.Command{
		Use:   "gate",
		Short: "Judge Python by policy, and run what passes in a sandbox",
		Long: `gate reads Python that a model wrote, lets Rego rules allow, warn of or deny it,
and runs approved code in a sandbox that needs neither Docker nor root.`,
		Example: `  gate check .                judge every Python file and notebook here
  gate run analysis.py        judge a script, then run it in the sandbox
  gate rules process-spawn    explain a rule`,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRun: func(cmd *cobra.Command, _ []string) {
			if cmd.Name() != "serve" {
				relaxCollector()
			}
		},
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see '%s --help')", err, cmd.CommandPath())
	})
	// Declaring the other commands' flags would be a large part of a short check.
	if len(args) > 0 && commands[args[0]] != nil {
		cmd := commands[args[0]]()
		root.AddCommand(cmd)
		if cmd.Name() == "run" {
			root.SetArgs(separateModuleArgs(cmd, args))
		}
		return root
	}
	for _, newCommand := range commands {
		root.AddCommand(newCommand())
	}
	root.Version = version()
	// Left alone, cobra answers an unknown shell with help and exit code 0, which a profile would then source.
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Example = "  source <(gate completion bash)"
		completion.RunE = func(*cobra.Command, []string) error {
			return errors.New("name a shell: bash, fish, powershell or zsh")
		}
	}
	return root
}
