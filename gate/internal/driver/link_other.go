//go:build !linux

package driver

import (
	"errors"
	"os"
	"syscall"
)

// Locate has no use on a system without a sandbox.
const Locate = syscall.Signal(0)

func offerConnection(*os.File) (*os.File, error) { return nil, errors.ErrUnsupported }
