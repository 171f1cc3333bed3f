//go:build !linux || !(amd64 || arm64)

package runner

import "os"

// Spool returns [ErrUnsupported].
func (*Process) Spool() (*os.File, error) { return nil, ErrUnsupported }
