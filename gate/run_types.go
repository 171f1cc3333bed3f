package gate

// RunOptions configures execution.
type RunOptions struct{}

// Run describes an execution.
type Run struct{}

type runState struct{}
