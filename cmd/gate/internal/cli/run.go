package cli

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/gate/gate/cmd/gate/internal/report"
	"github.com/gate/gate/cmd/gate/internal/sourcefile"
	"github.com/gate/gate/gate"
)

const exitDenied = 126

type runCommand struct {
	flags  *runFlags
	code   string
	module string
	format string
	inputs *inputFlags
}

func newRunCommand() *cobra.Command {
	r := &runCommand{}
	cmd := &cobra.Command{
		Use:   "run FILE | - | -c CODE | -m MODULE [-- ARGS...]",
		Short: "Judge a Python program, then run it in the sandbox",
		Long: `Judge a Python program and the local modules that it imports, then run the very
text that was judged in a sandbox. Denied code never starts.

The program may change only its workspace, which is the current folder by default.

The exit code is the program's own (128+N for signal N), or else:
  124  a limit ended it
  125  gate failed
  126  it was denied`,
		Example: `  gate run analysis.py -- data.csv
  gate run -c 'print(6 * 7)'
  gate run -m pytest -q
  gate run --dry-run tidy.py
  gate run --allow network --timeout 2m --format json fetch.py`,
		DisableFlagsInUseLine: true,
		RunE:                  r.execute,
	}
	failWith(cmd, exitRunFailed)
	cmd.Flags().StringVarP(&r.code, "code", "c", "", "run `CODE` instead of a file")
	cmd.Flags().StringVarP(&r.module, "module", "m", "", "run `MODULE` as python -m does, with the words after it as its arguments")
	cmd.MarkFlagsMutuallyExclusive("code", "module")
	addChoice(cmd, &r.format, "format", "print as", "text", "json")
	r.flags = addRunFlags(cmd)
	r.flags.addWorkspace(cmd)
	r.flags.addWrites(cmd)
	r.flags.withoutPool(cmd)
	r.inputs = addInputFlags(cmd)
	return cmd
}

func (r *runCommand) execute(cmd *cobra.Command, args []string) error {
	options, err := r.flags.options(cmd) // first, since it may restore the script
	if err != nil {
		return err
	}
	request, err := r.request(cmd, args)
	if err != nil {
		return err
	}
	g, err := gate.New(options)
	if err != nil {
		return err
	}
	defer g.Close()

	text := r.format == "text"
	signals := make(chan os.Signal)
	// Until the verdict, a signal ends gate and the waiting sandbox with it.
	forward := sync.OnceFunc(func() { forwardSignals(signals) })
	request.Signals, request.Streams.Stdin = signals, cmd.InOrStdin()
	request.OnVerdict = func(result *gate.Result) {
		if text {
			_ = report.Findings(cmd.ErrOrStderr(), result) // there is nowhere left to report it
		}
		forward()
	}
	if text {
		request.Bare = true
		request.Streams.Stdout, request.Streams.Stderr = cmd.OutOrStdout(), cmd.ErrOrStderr()
		request.OnWarning = func(warning string) { notify(cmd, "%s", warning) }
	}
	result, err := g.Run(cmd.Context(), request)
	if err != nil {
		return err
	}
	if text {
		err = tellResult(cmd, result, options.Run.DryRun)
	} else {
		err = report.JSON(cmd.OutOrStdout(), result)
	}
	switch {
	case err != nil:
		return err
	case result.Run == nil:
		return exitCode(exitDenied)
	}
	return exitCode(result.Run.ExitCode)
}

func (r *runCommand) request(cmd *cobra.Command, args []string) (request gate.Request, err error) {
	if request, err = r.inputs.request(); err != nil {
		return request, err
	}
	if cmd.Flags().Changed("code") {
		request.Path, request.Code, request.Args = gate.PathCommand, r.code, args
		return request, nil
	}
	if r.module != "" {
		request.Module, request.Args = r.module, args
		return request, nil
	}
	if len(args) == 0 || args[0] == "" || cmd.Flags().Changed("module") {
		return request, errors.New("name a file to run, or - for standard input, or give -c CODE or -m MODULE")
	}
	request.Path, request.Args, request.Encoded = args[0], args[1:], true
	var code []byte
	if request.Path == "-" {
		request.Path = gate.PathStdin
		code, err = sourcefile.ReadFrom(cmd.InOrStdin(), request.Path)
	} else if info, failure := os.Stat(request.Path); failure == nil && info.IsDir() {
		err = fmt.Errorf("%s is a directory; name its __main__.py, or run it as a package with -m", request.Path)
	} else {
		code, err = sourcefile.Read(request.Path)
	}
	request.Code = string(code)
	return request, err
}

func tellResult(cmd *cobra.Command, result *gate.Result, dryRun bool) error {
	run := result.Run
	if run == nil {
		notify(cmd, "denied; nothing ran")
		return nil
	}
	tellAbsent(cmd, run)
	tellEnding(cmd, run)
	if !dryRun {
		return nil
	}
	err := writeDiff(cmd.OutOrStdout(), run.Diff)
	switch count := max(len(run.Changes), len(run.SetAside)); {
	case count == 0:
		notify(cmd, "dry run: the code would change nothing")
	case run.History == "":
		notify(cmd, "dry run: nothing was kept; the code would change %d file(s)", count)
	default:
		notify(cmd, "dry run: nothing was kept; the code would change %d file(s), and `gate apply %s` does so%s", count, run.History, whereToUndo(cmd, run.History))
	}
	return err
}
