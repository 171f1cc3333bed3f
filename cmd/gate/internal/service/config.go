package service

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/gate/gate/cmd/gate/internal/workspace"
	"github.com/gate/gate/gate"
)

const maxRunTimeout = 300 * time.Second

// Config is a server's settings. Each field is a flag of `gate serve`, which describes it.
type Config struct {
	Gate  gate.Options
	State string
	// Database, unless empty, makes the server a replica, which listens for the others at Link.
	Database, Link string
	Log            *slog.Logger

	ExposeLoopback bool
	KeepOutput     bool

	RunRate, CheckRate, StepRate, FileRate int // a minute, for each user
	Workspace                              workspace.Size
	DailyCPU                               time.Duration

	MemoryBudget int64 // zero means nine tenths of the host's
	Queue        int
	QueueTimeout time.Duration
	UserRuns     int
	UserQueue    int

	REPLs      int
	UserREPLs  int
	REPLIdle   time.Duration
	IdleMemory int64 // zero means a quarter of MemoryBudget

	BodyLimit    int64
	DrainTimeout time.Duration // zero means long enough for any run

	AlertWindow time.Duration
	AlertFactor float64
}

// DefaultConfig returns the settings that apply without flags.
func DefaultConfig() Config {
	return Config{
		RunRate: 5, CheckRate: 600, StepRate: 120, FileRate: 600,
		Workspace: workspace.Size{Bytes: 10 << 30, Files: 50_000},
		DailyCPU:  time.Hour,
		Queue:     64, QueueTimeout: time.Minute, UserRuns: 4, UserQueue: 8,
		REPLs: 64, UserREPLs: 4, REPLIdle: 10 * time.Minute,
		BodyLimit:   4 << 20,
		AlertWindow: 5 * time.Minute, AlertFactor: 4,
	}
}

// checkSharing refuses the effective options that would let one user reach or starve another.
func checkSharing(options gate.Options, exposeLoopback bool) error {
	switch {
	case options.Limits.Timeout > maxRunTimeout:
		return fmt.Errorf("the timeout is %s, and a server allows at most 300s", options.Limits.Timeout)
	case slices.Contains(options.Allow, "network") && !exposeLoopback:
		return errors.New("granting network lets every user's code reach this host's loopback, and so other users' " +
			"sockets and any service that trusts localhost; pass --expose-loopback to accept that")
	case options.Run.HostSharedMemory:
		return errors.New("--host-shm would let users share memory through the host's /dev/shm, so a server refuses it")
	}
	return nil
}
