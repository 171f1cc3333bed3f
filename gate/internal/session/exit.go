package session

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/gate/gate/runner"
)

// exitTimeout is how long a REPL's interpreter has for its exit before that is interrupted.
const exitTimeout = 5 * time.Second

// Exit lets a REPL's interpreter flush its files, join its threads and run atexit's handlers, and then closes the
// session. The outcome is nil if no interpreter was waiting for a step.
func (s *Session) Exit(ctx context.Context, step Step) (*Outcome, error) {
	defer s.Close()
	if s.idle == nil || s.Dead() {
		return nil, nil
	}
	// The flush is a step of its own, so that it stands even if the exit hangs and is rolled back.
	step.Job.Flush, step.Limits.Timeout = true, min(step.Limits.Timeout, exitTimeout)
	flush, err := s.Run(ctx, step)
	if err != nil || !flush.Alive {
		return flush, err
	}
	step.Job.Flush, step.Job.Exit = false, true
	exit, err := s.Run(ctx, step)
	if err != nil {
		return nil, err
	}
	exit.Stdout, exit.Stderr = append(flush.Stdout, exit.Stdout...), append(flush.Stderr, exit.Stderr...)
	exit.Transcript = append(flush.Transcript, exit.Transcript...)
	exit.Changes = overlay(flush.Changes, exit.Changes, func(change runner.Change) string { return change.Path })
	exit.Files = overlay(flush.Files, exit.Files, func(file ProducedFile) string { return file.Path })
	exit.History, exit.Err = cmp.Or(exit.History, flush.History), cmp.Or(exit.Err, flush.Err)
	return exit, nil
}

// overlay joins two lists in the order of their paths. Where both have a path, the later one wins.
func overlay[T any](earlier, later []T, path func(T) string) []T {
	all := append(later, earlier...)
	slices.SortStableFunc(all, func(a, b T) int { return cmp.Compare(path(a), path(b)) })
	return slices.CompactFunc(all, func(a, b T) bool { return path(a) == path(b) })
}
