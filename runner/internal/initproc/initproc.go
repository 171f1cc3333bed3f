//go:build linux && (amd64 || arm64)

// Package initproc forwards to the two names that package workspace uses.
package initproc

import (
	"github.com/gate/gate/runner/internal/native/initproc"
	"github.com/gate/gate/runner/internal/paths"
)

// Nobody is [initproc.Nobody].
const Nobody = initproc.Nobody

// Names is [paths.Names].
func Names(dir int) []string { return paths.Names(dir) }
