// Package guess starts the interpreter of "gate run" before OPA and the server's packages are initialised, if the
// flags are simple enough to tell which sandbox it needs. It must import nothing that imports net/http, which all
// of those wait for.
package guess

import (
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gate/gate/gate/prestart"
	"github.com/gate/gate/runner"
)

// Stop ends the interpreter if the command never got as far as using it.
var Stop = func() {}

func init() {
	if run, ok := expectedRun(os.Args[1:]); ok && os.Getenv("GATE_CONFIG") == "" {
		Stop = run.Start()
	}
}

// expectedRun gives up at any flag that it does not declare.
func expectedRun(args []string) (run prestart.Run, ok bool) {
	if len(args) < 2 || args[0] != "run" {
		return run, false
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&run.Python, "python", "", "")
	flags.StringVar(&run.Workspace, "workspace", "", "")
	format := flags.String("format", "text", "")
	for _, name := range runner.LimitNames() {
		flags.Func(strings.TrimPrefix(name.Flag(), "--"), "", func(text string) error { return run.Limits.Set(name, text) })
	}
	// These have no bearing on the sandbox.
	flags.StringP("code", "c", "", "")
	flags.String("input", "", "")
	flags.String("inputs", "", "")
	flags.Bool("warn-only", false, "")
	if flags.Parse(args[1:]) != nil {
		return run, false
	}
	if run.Stdin = os.Stdin; *format == "text" {
		run.Stdout, run.Stderr = os.Stdout, os.Stderr
	}
	return run, true
}
