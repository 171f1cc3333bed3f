package service

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gate/gate/cmd/gate/internal/store"
	"github.com/gate/gate/gate"
	"github.com/gate/gate/runner"
)

// memoryNeed is the most RAM that a sandbox can take. /tmp is RAM too, and only a cgroup counts it within the memory limit.
func (s *Service) memoryNeed(limits gate.Limits) int64 {
	if s.memoryIsHard {
		return limits.Memory
	}
	return limits.Memory + limits.Tmp
}

// fitLimits halves the limits that the operator left at their defaults until a run fits the budget.
func (s *Service) fitLimits(chosen gate.Limits) gate.Limits {
	const leastMemory = 64 << 20
	defaults := gate.Limits{}.WithDefaults()
	for share := int64(1); defaults.Memory/share >= leastMemory; share *= 2 {
		fitted := chosen
		if chosen.Memory == 0 {
			fitted.Memory = defaults.Memory / share
		}
		if chosen.Tmp == 0 {
			fitted.Tmp = defaults.Tmp / share
		}
		if s.memoryNeed(fitted) <= s.config.MemoryBudget {
			return fitted
		}
	}
	return chosen
}

// fitHost gives the gate limits that suit this host, and states them.
func (s *Service) fitHost(options gate.Options, enforcement gate.Enforcement) error {
	s.memoryIsHard = enforcement[string(runner.LimitMemory)] == runner.Hard
	if options.Limits = s.fitLimits(options.Limits); options.Limits.WithDefaults() != s.gate.Options().Limits {
		fitted, err := gate.New(options)
		if err != nil {
			return err
		}
		_ = s.gate.Close() // it has run nothing
		s.gate = fitted
	}
	limits, budget := s.gate.Options().Limits, runner.FormatSize(s.config.MemoryBudget)
	need := s.memoryNeed(limits)
	if need > s.config.MemoryBudget {
		s.log.Warn("a run with the full limits can never be admitted; lower --memory or --tmp", "needs", runner.FormatSize(need), "budget", budget)
		return nil
	}
	s.log.Info("limits of a run", "memory", limits.Text(runner.LimitMemory), "tmp", limits.Text(runner.LimitTmp),
		"memory_enforcement", enforcement[string(runner.LimitMemory)], "budget", budget, "runs_at_once", s.config.MemoryBudget/need)
	return nil
}

// Rehearse starts and stops a server as [Open] would, but in a passing folder inside config.State, or beside it if that is yet
// to be made. So it changes no state, and may run while a server does.
func Rehearse(ctx context.Context, config Config) error {
	place := config.State
	if _, err := os.Stat(place); errors.Is(err, fs.ErrNotExist) {
		place = filepath.Dir(filepath.Clean(place))
	} else if err := readState(place); err != nil {
		return err
	}
	trial, err := os.MkdirTemp(place, ".doctor-")
	if err != nil {
		return fmt.Errorf("this user cannot write in %s: %w", place, errors.Unwrap(err))
	}
	defer os.RemoveAll(trial)
	config.State = trial
	s, err := Open(ctx, config)
	if err != nil {
		return err
	}
	if s.memoryNeed(s.gate.Options().Limits) > s.config.MemoryBudget {
		err = fmt.Errorf("no run fits in %s of memory", runner.FormatSize(s.config.MemoryBudget))
	}
	return errors.Join(err, s.Close())
}

// readState fails on a state that is another user's, damaged, or of a newer format.
func readState(path string) error {
	if entries, err := os.ReadDir(path); err != nil || !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "state.json" }) {
		return err
	}
	folder, err := store.Open(path)
	if err == nil {
		_, err = folder.Tokens()
	}
	return err
}
