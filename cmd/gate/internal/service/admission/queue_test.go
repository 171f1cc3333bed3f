package admission

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// scene records the order in which runs are admitted. A run's name starts with its user's.
type scene struct {
	*testing.T
	queue    *Queue
	admitted []string
	release  map[string]func()
	refused  map[string]error
}

func play(t *testing.T, config Config, script func(*scene)) {
	synctest.Test(t, func(t *testing.T) {
		script(&scene{T: t, queue: New(config), release: map[string]func(){}, refused: map[string]error{}})
	})
}

func (s *scene) ask(run string, memory int64) { s.askWith(s.Context(), run, memory) }

func (s *scene) askWith(ctx context.Context, run string, memory int64) {
	go func() {
		release, err := s.queue.Admit(ctx, run[:1], memory)
		s.queue.mu.Lock()
		defer s.queue.mu.Unlock()
		if s.refused[run] = err; err == nil {
			s.admitted, s.release[run] = append(s.admitted, run), release
		}
	}()
	synctest.Wait()
}

func (s *scene) end(run string) {
	s.release[run]()
	synctest.Wait()
}

func (s *scene) want(runs ...string) {
	s.Helper()
	if !slices.Equal(s.admitted, runs) {
		s.Fatalf("admitted %v, want %v", s.admitted, runs)
	}
}

func roomy(memory int64) Config {
	return Config{Memory: memory, Waiting: 10, Wait: time.Minute, UserRunning: 10, UserWaiting: 10}
}

func TestUsersTakeTurns(t *testing.T) {
	play(t, roomy(1), func(s *scene) {
		for _, run := range []string{"a1", "a2", "a3", "b1", "b2", "c1"} {
			s.ask(run, 1)
		}
		for i := range 5 {
			s.end(s.admitted[i])
		}
		s.want("a1", "b1", "c1", "a2", "b2", "a3")
	})
}

func TestOneUserCannotTakeTheLastPlace(t *testing.T) {
	play(t, roomy(3), func(s *scene) {
		for _, run := range []string{"a1", "a2", "a3", "b1"} {
			s.ask(run, 1)
		}
		s.want("a1", "a2", "b1")
	})
}

func TestSmallRunsDoNotStarveALargeOne(t *testing.T) {
	play(t, roomy(4), func(s *scene) {
		s.ask("a1", 1)
		s.ask("b1", 4)
		s.ask("c1", 1)
		s.want("a1")
		s.end("a1")
		s.want("a1", "b1")
	})
}

func TestUserAtTheCapDoesNotBlockOthers(t *testing.T) {
	config := roomy(100)
	config.UserRunning = 1
	play(t, config, func(s *scene) {
		s.ask("a1", 1)
		s.ask("a2", 1)
		s.ask("b1", 1)
		s.want("a1", "b1")
	})
}

func TestHeldMemoryDelaysRuns(t *testing.T) {
	play(t, roomy(4), func(s *scene) {
		s.queue.Hold(1)
		s.ask("a1", 4)
		s.want()
		s.queue.Hold(-1)
		synctest.Wait()
		s.want("a1")
	})
}

func TestRefusalsLeaveNothingBehind(t *testing.T) {
	play(t, Config{Memory: 1, Waiting: 2, Wait: time.Minute, UserRunning: 1, UserWaiting: 1}, func(s *scene) {
		ctx, cancel := context.WithCancel(s.Context())
		s.ask("x1", 2)
		s.ask("a1", 1)
		s.ask("a2", 1)
		s.ask("a3", 1)
		s.askWith(ctx, "b1", 1)
		s.ask("c1", 1)
		cancel()
		time.Sleep(time.Minute)
		synctest.Wait()
		for run, want := range map[string]error{"x1": ErrTooLarge, "a2": ErrTimeout, "a3": ErrFull, "b1": context.Canceled, "c1": ErrFull} {
			if !errors.Is(s.refused[run], want) {
				s.Errorf("%s: %v, want %v", run, s.refused[run], want)
			}
		}
		s.end("a1")
		if reserved, waiting := s.queue.Load(); reserved != 0 || waiting != 0 {
			s.Errorf("%d reserved and %d waiting", reserved, waiting)
		}
	})
}
