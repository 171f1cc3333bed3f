package early

import (
	"syscall"

	"github.com/gate/gate/runner/prestart"
)

func init() {
	if runsCode() {
		prestart.Sandbox()
	}
}

// runsCode reports whether the first argument is "run". os.Args is not set yet.
func runsCode() bool {
	file, err := syscall.Open("/proc/self/cmdline", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	var line [1 << 10]byte
	n, _ := syscall.Read(file, line[:])
	_ = syscall.Close(file)
	const command = "\x00run\x00"
	for i := range n - len(command) {
		if line[i] == 0 {
			return string(line[i:i+len(command)]) == command
		}
	}
	return false
}
