//go:build !linux || !(amd64 || arm64)

package runner

import (
	"context"
)

// FindPython returns [ErrUnsupported].
func FindPython(context.Context, string, Isolation) (*Interpreter, error) { return nil, ErrUnsupported }

// Doctor returns [ErrUnsupported].
func Doctor(context.Context, string) (*Diagnosis, error) { return nil, ErrUnsupported }

// ReleaseCgroups has nothing to do.
func ReleaseCgroups() {}

// Start returns [ErrUnsupported].
func Start(context.Context, Spec) (*Process, error) { return nil, ErrUnsupported }

// FindPythonIn returns [ErrUnsupported].
func FindPythonIn(context.Context, Container, string) (*Interpreter, error) {
	return nil, ErrUnsupported
}

type inImage struct{}

// History is the past of one workspace. Nothing runs on this system, so there is none.
type History struct {
	Force     bool
	Allow     func(addedBytes, addedFiles int64) error
	Recovered []HistoryEntry
}

// OpenHistory returns [ErrUnsupported].
func OpenHistory(string, HistoryOptions, FileRules) (*History, error) { return nil, ErrUnsupported }

// Recover has nothing to do.
func Recover(string, HistoryOptions) ([]HistoryEntry, error) { return nil, nil }

func (*History) List() ([]HistoryEntry, error)       { return nil, ErrUnsupported }
func (*History) Diff(string) (string, error)         { return "", ErrUnsupported }
func (*History) Undo(string) (*HistoryEntry, error)  { return nil, ErrUnsupported }
func (*History) Apply(string) (*HistoryEntry, error) { return nil, ErrUnsupported }
func (*History) Clear() error                        { return ErrUnsupported }

// Hides hides nothing, since no program runs.
func (Spec) Hides() func(string) bool { return func(string) bool { return false } }
