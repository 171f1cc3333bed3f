//go:build !linux

package admission

import "errors"

// HostMemory is known only where the sandbox works.
func HostMemory() (int64, error) {
	return 0, errors.New("gate serve needs Linux, whose kernel enforces the sandbox")
}
