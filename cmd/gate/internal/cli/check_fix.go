package cli

import (
	"errors"

	"github.com/gate/gate/cmd/gate/internal/batch"
	"github.com/gate/gate/cmd/gate/internal/report"
)

func (c *checker) applyFixes([]batch.Target, report.Check) (report.Check, error) {
	return report.Check{}, errors.New("no fixes are loaded")
}
