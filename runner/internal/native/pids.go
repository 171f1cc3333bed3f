//go:build linux && (amd64 || arm64)

package native

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// HostPIDs gives the ids by which the caller knows init and the launcher. It is for use before [Jail.Launch].
func (j *Jail) HostPIDs() (init, launcher int, err error) {
	if !j.Isolated {
		return j.init.PID, j.program, nil
	}
	children, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", j.init.PID))
	if err == nil {
		launcher, err = strconv.Atoi(strings.TrimSpace(string(children)))
	}
	return j.init.PID, launcher, err
}
