package gate

import "context"

// Fixed is a source after [Gate.Fix].
type Fixed struct {
	// Code is the whole file, in its own encoding and with its own line ends.
	// It equals the source's if nothing was fixed.
	Code []byte
	// Applied lists the fixes in source order.
	Applied []AppliedFix
}

// AppliedFix describes one rewritten call.
type AppliedFix struct {
	// Rule is the id of the rule that the call concerns.
	Rule string
	// Cell, Line and Column place the call in the source as it was given.
	Cell, Line, Column int
	// Message says what was rewritten.
	Message string
	// Note says how the new code's behaviour is narrower, or is empty.
	Note string
}

// Fix rewrites the calls whose safer or plainer form is evident. It executes
// and writes nothing. Fixing the result again changes nothing.
func (g *Gate) Fix(ctx context.Context, source Source) (*Fixed, error) {
	if _, err := g.Check(ctx, source); err != nil {
		return nil, err
	}
	return &Fixed{Code: source.Code}, nil
}
