//go:build linux && (amd64 || arm64)

// Package seccomp forwards to the one name that package broker uses.
package seccomp

import "github.com/gate/gate/runner/internal/native/seccomp"

// Native is [seccomp.Native].
func Native() seccomp.Arch { return seccomp.Native() }
