// Package prestart lets a short-lived program start the interpreter of its first run while Go is still initialising
// OPA. For that it does not import package gate, and neither may the package that calls it from init.
package prestart

import (
	"cmp"
	"context"
	"os"

	"github.com/gate/gate/gate/internal/driver"
	"github.com/gate/gate/runner"
)

// Run is what a program expects of its first run. The fields mean what they do in package gate, and all other
// options are at their defaults.
type Run struct {
	Python, Workspace     string
	Limits                runner.Limits
	Stdin, Stdout, Stderr *os.File
}

// Start starts the interpreter in its sandbox, with no code. A run that turns out otherwise gets a new one, so a wrong
// guess costs only time. stop ends the interpreter unless a run has taken it.
func (r Run) Start() (stop func()) {
	// An interpreter that is not in the cache yet is not asked here, where nothing could interrupt the wait.
	cachedOnly, cancel := context.WithCancel(context.Background())
	cancel()
	python, err := runner.FindPython(cachedOnly, r.Python, runner.IsolationConfined)
	if err != nil {
		return func() {}
	}
	return runner.StartEarly(driver.For(cachedOnly, python, runner.IsolationConfined).Spec(python, runner.Spec{
		Workspace: cmp.Or(r.Workspace, "."), Limits: r.Limits, Stdin: r.Stdin, Stdout: r.Stdout, Stderr: r.Stderr,
	}))
}
