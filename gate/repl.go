package gate

import "context"

// REPLOptions configures a [REPL]. Its fields mean what they do in [Request].
type REPLOptions struct {
	Workspace string
	Prelude   string
	User      string
	Limits    Limits
}

// REPL keeps one sandboxed interpreter alive between steps. It is safe for concurrent use:
// steps take turns, and the other methods may be called during one.
type REPL struct{}

// NewREPL returns a REPL whose interpreter starts with its first step. Close it after use.
func (g *Gate) NewREPL(options REPLOptions) (*REPL, error) { return nil, errNoRunner }

// Run judges a step with the names that earlier steps left and, unless it is denied, executes it.
// Cancelling ctx interrupts the step.
func (r *REPL) Run(context.Context, Request) (*Result, error) { return nil, errNoRunner }

// Interrupt raises KeyboardInterrupt in the running step, if there is one.
func (r *REPL) Interrupt() {}

// Reset ends the interpreter, so that the next step starts fresh. Files stay.
func (r *REPL) Reset() error { return nil }

// Usage returns what the interpreter used when it was last measured.
func (r *REPL) Usage() Usage { return Usage{} }

// Close ends the interpreter and any running step.
func (r *REPL) Close() error { return nil }
