//go:build !linux || !(amd64 || arm64)

package runner

import "context"

// Template is an interpreter that forks for each sandbox. There is none on this system.
type Template struct{}

// StartTemplate returns [ErrUnsupported].
func StartTemplate(context.Context, Spec) (*Template, error) { return nil, ErrUnsupported }

func (*Template) Ended() bool { return true }
func (*Template) Close()      {}
