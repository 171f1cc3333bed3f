// Package budget bounds the work of an analysis.
package budget

import "github.com/gate/gate/analyzer/internal/source"

const stepsPerCheck = 1 << 14

// Steps counts the work of one analysis against its limit.
type Steps struct {
	Limit int
	// Cancel, once closed, counts as reaching the limit.
	Cancel <-chan struct{}
	// Used leaves out the steps spent on the report.
	Used int

	onReport, nextCheck int
}

// Spend counts steps, and past the limit ends the walk with a panic for source.Attempt.
func (s *Steps) Spend(steps int) {
	if s.Used += steps; s.Used > s.nextCheck {
		s.check()
	}
}

// SpendOnReport is Spend for steps that depend on which facts are wanted, and so must not decide what is walked again.
func (s *Steps) SpendOnReport(steps int) {
	s.onReport, s.nextCheck = s.onReport+steps, s.nextCheck-steps
	s.Spend(0)
}

func (s *Steps) check() {
	select {
	case <-s.Cancel:
		s.Limit = -1
	default:
	}
	if s.Used+s.onReport > s.Limit {
		panic(&source.Error{Message: "the code is too tangled to analyse within the budget of steps", Limit: true})
	}
	s.nextCheck = s.Used + stepsPerCheck
}
