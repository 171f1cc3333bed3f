package rego

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gate/gate/gate/internal/policy"
)

func TestARunawayPolicyIsStopped(t *testing.T) {
	path := filepath.Join(t.TempDir(), "slow.rego")
	const slow = "package main\nn := numbers.range(1, 1000)\ndeny contains \"m\" if n[_] + n[_] + n[_] + n[_] < 0"
	if err := os.WriteFile(path, []byte(slow), 0o644); err != nil {
		t.Fatal(err)
	}
	users, err := Load([]string{path}, &policy.Index{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	engine := policy.New(&policy.Index{}, users.Rules, users.Tasks)
	levels := policy.Levels{Profile: &policy.Profile{}}
	if _, err = engine.Evaluate(t.Context(), &policy.Input{}, levels, 10*time.Millisecond); !strings.Contains(fmt.Sprint(err), "slow.rego:3: evaluation took longer") {
		t.Errorf("at the deadline: %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err = engine.Evaluate(ctx, &policy.Input{}, levels, time.Hour); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("when the caller gives up: %v", err)
	}
}
