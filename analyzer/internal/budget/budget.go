// Package budget bounds the work of an analysis.
package budget

import "math"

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

// exhausted unwinds a walk that has run out of steps.
type exhausted struct{}

// Run calls walk, and reports whether it ended within the limit. Later steps are free.
func (s *Steps) Run(walk func()) (finished bool) {
	defer func() {
		s.nextCheck = math.MaxInt
		if cause := recover(); cause != nil && cause != (exhausted{}) {
			panic(cause)
		}
	}()
	walk()
	return true
}

// Spend counts steps, and ends the walk if they pass the limit.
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
		panic(exhausted{})
	default:
	}
	if s.Used+s.onReport > s.Limit {
		panic(exhausted{})
	}
	s.nextCheck = s.Used + stepsPerCheck
}
