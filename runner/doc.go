// Package runner executes a Python interpreter under limits that the kernel enforces. It knows nothing of policy.
//
// A sandbox is started, then given time:
//
//	p, err := runner.Start(ctx, spec) // the interpreter is up, and no clock runs
//	defer p.Close()
//	err = p.Begin(runner.Step{})      // the clocks start
//	result, err := p.Wait()           // the program has ended and its writes are committed
//
// Between Start and Begin the program should run only trusted code, such as a driver that waits on a
// [Process.Channel]. A sandbox that serves many steps alternates [Process.Begin] and [Process.Pause].
//
// The sandbox re-executes the running binary as a small init and a launcher. Importing this package is all that takes.
// Running needs Linux on x86-64 or arm64; elsewhere every entry point returns [ErrUnsupported].
package runner
