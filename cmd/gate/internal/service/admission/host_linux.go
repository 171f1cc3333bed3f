package admission

import (
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// HostMemory is the host's RAM, or the limit of this process's control group where that is lower.
func HostMemory() (int64, error) {
	var info unix.Sysinfo_t
	if err := unix.Sysinfo(&info); err != nil {
		return 0, os.NewSyscallError("sysinfo", err)
	}
	// A host without control groups has no such file, and no limit.
	groups, _ := os.ReadFile("/proc/self/cgroup")
	return lowestLimit(int64(info.Totalram)*int64(info.Unit), "/sys/fs/cgroup", string(groups)), nil
}

// lowestLimit lowers memory to the limit of each group that holds the process, in either hierarchy.
func lowestLimit(memory int64, mount, groups string) int64 {
	for line := range strings.Lines(groups) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controller, group, _ := strings.Cut(rest, ":")
		file := "memory.max"
		if controller == "memory" {
			file = "memory.limit_in_bytes"
		} else if controller != "" {
			continue
		}
		for group = path.Join("/", group); ; group = path.Dir(group) {
			text, _ := os.ReadFile(path.Join(mount, controller, group, file))
			if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
				memory = min(memory, limit)
			}
			if group == "/" {
				break
			}
		}
	}
	return memory
}
