package gate

// Limits bounds one run. The rules compare known sizes with the same numbers that the sandbox
// enforces. A zero field stands for its default.
type Limits struct{}

type names struct{}
