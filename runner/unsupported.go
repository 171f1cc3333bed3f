//go:build !linux || !(amd64 || arm64)

package runner

import "context"

func start(context.Context, Spec) (backend, error) { return nil, ErrUnsupported }

func startEarly(Spec) func() { return func() {} }

func findPython(context.Context, string, Isolation) (*Interpreter, error) { return nil, ErrUnsupported }

func doctor(context.Context, string) (*Diagnosis, error) { return nil, ErrUnsupported }
