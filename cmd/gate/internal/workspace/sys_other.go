//go:build !linux

package workspace

import (
	"errors"
	"io/fs"
	"os"
)

// The server refuses to start on these systems; this file lets the binary build.

func renameInto(string, *os.File, string) error { return errors.ErrUnsupported }

func freeDisk(*os.File) (int64, error) { return 0, errors.ErrUnsupported }

func linkCount(fs.FileInfo) int { return 1 }
