//go:build !linux

package driver

import (
	"errors"
	"os"
	"syscall"
)

// These have no use on a system without a sandbox.
const NearLimit, LastCall = syscall.Signal(0), syscall.Signal(0)

func offerConnection(*os.File) (*os.File, error) { return nil, errors.ErrUnsupported }

func sendDescriptor(*os.File, int) error { return errors.ErrUnsupported }
