package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/cmd/gate/internal/report"
	"github.com/gate/gate/cmd/gate/internal/textfile"
	"github.com/gate/gate/gate"
)

// maxRequestLine has room for the largest source with its escapes, and inputs beside it.
const maxRequestLine = 64 << 20

func newREPLCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repl",
		Short: "Judge and run step after step in one sandboxed interpreter",
		Long: `Keep one sandboxed interpreter alive. Each step is judged with the names and files
that earlier steps left, and a denied step leaves no trace. Limits count per step,
and writes go directly to the workspace.

On a terminal this is a prompt. Otherwise each line of input is a JSON request,
such as {"code": "x = 1"}, and is answered by one line of JSON.`,
		Example: `  gate repl
  printf '%s\n' '{"code": "x = 6"}' '{"code": "x * 7"}' | gate repl`,
		Args: cobra.NoArgs,
	}
	failWith(cmd, exitRunFailed)
	flags := addRunFlags(cmd)
	flags.addWorkspace(cmd)
	flags.withoutPool(cmd)
	inputFlags := addInputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		inputs, err := inputFlags.request()
		if err != nil {
			return err
		}
		options, err := flags.options(cmd)
		if err != nil {
			return err
		}
		g, err := gate.New(options)
		if err != nil {
			return err
		}
		defer g.Close()
		repl, err := g.NewREPL(gate.REPLOptions{})
		if err != nil {
			return err
		}
		return (&stepper{repl: repl, inputs: inputs}).serve(cmd)
	}
	return cmd
}

// stepper runs the steps of either form of the command.
type stepper struct {
	repl *gate.REPL
	// inputs holds those of the flags, which are bound in the first step of each interpreter.
	inputs gate.Request
	bound  bool
}

// serve takes steps until the input ends or gate is told to stop, and then lets the interpreter exit.
func (s *stepper) serve(cmd *cobra.Command) (err error) {
	takeSteps, exitOutput := answerLines, cmd.ErrOrStderr() // standard output holds only answers
	if state, err := term.GetState(int(os.Stdin.Fd())); err == nil {
		defer term.Restore(int(os.Stdin.Fd()), state) //nolint:errcheck // it fails only if the terminal is gone
		takeSteps, exitOutput = prompt, cmd.OutOrStdout()
	}
	ctx, stop := context.WithCancel(cmd.Context())
	cmd.SetContext(ctx)
	signals, ended := make(chan os.Signal, 1), make(chan error, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	go func() { ended <- takeSteps(cmd, s) }()
	select {
	case err = <-ended:
	case received := <-signals:
		err = exitCode(128 + int(received.(syscall.Signal)))
	}
	stop()
	run, failure := s.repl.Exit()
	if run != nil {
		fmt.Fprint(exitOutput, report.SafeLines(run.Stdout))
		fmt.Fprint(cmd.ErrOrStderr(), report.SafeLines(run.Stderr))
		tellEnding(cmd, run)
	}
	return cmp.Or(failure, err)
}

// run executes a step, which Ctrl-C interrupts.
func (s *stepper) run(ctx context.Context, request gate.Request) (*gate.Result, error) {
	if !s.bound {
		request = withInputs(request, s.inputs)
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	result, err := s.repl.Run(ctx, request)
	if err == nil && result.Run != nil {
		s.bound = !result.Run.StateLost
	}
	return result, err
}

// answerLines answers each line with one line. A bad line gets an error and loses no state.
func answerLines(cmd *cobra.Command, steps *stepper) error {
	lines := bufio.NewScanner(textfile.NewReader(cmd.InOrStdin()))
	lines.Buffer(nil, maxRequestLine)
	var failed error
	for number := 1; lines.Scan() && cmd.Context().Err() == nil; number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		var answer any
		request, err := api.Decode[api.Request](lines.Bytes())
		if err == nil && request.Live() {
			err = errors.New(`"tools" and "stream" need the Python client or gate serve`)
		} else if err == nil {
			answer, err = steps.run(cmd.Context(), request.ForGate())
		}
		if err != nil {
			answer = map[string]any{"version": gate.ResultVersion, "error": fmt.Sprintf("line %d: %v", number, err)}
			failed = exitCode(exitRunFailed)
		}
		if err := report.JSON(cmd.OutOrStdout(), answer); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a request is longer than the limit of %d MiB", maxRequestLine>>20)
	} else if lines.Err() != nil {
		return lines.Err()
	}
	return failed
}
