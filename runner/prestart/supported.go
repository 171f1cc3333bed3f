//go:build linux && (amd64 || arm64)

package prestart

import "github.com/gate/gate/runner/internal/initproc"

func sandbox() { initproc.Prestart() }
