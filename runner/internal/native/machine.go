//go:build linux && (amd64 || arm64)

package native

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Libraries size their pools and caches by the machine, so the program is shown one that is as large as its limits.

const (
	cpuFolder    = "/sys/devices/system/cpu"
	cgroupFolder = "/sys/fs/cgroup"
	// A program without mounts of its own may find the host's files of cgroup v1, and libraries then fail unless they can read them.
	oldQuota  = cgroupFolder + "/cpu/cpu.cfs_quota_us"
	oldPeriod = cgroupFolder + "/cpu/cpu.cfs_period_us"
	oldMemory = cgroupFolder + "/memory/memory.limit_in_bytes"
	// period is the usual one of a CPU quota, in microseconds.
	period = 100_000
)

// machinePaths are the files that are generated from the limits.
var machinePaths = []string{
	"/proc/meminfo", cpuFolder + "/online", cpuFolder + "/possible", cpuFolder + "/present",
	cgroupFolder + "/cgroup.controllers", cgroupFolder + "/cpu.max", cgroupFolder + "/memory.max", cgroupFolder + "/memory.current",
}

// machine is the part of the host that a program may use.
type machine struct {
	cpus   []int
	share  float64
	memory int64
}

// newMachine draws some of the caller's processors, at random to spread concurrent runs.
func newMachine(config Config) machine {
	m := machine{share: config.CPUs, memory: config.Memory}
	var allowed unix.CPUSet
	_ = unix.SchedGetaffinity(0, &allowed)
	for id := 0; len(m.cpus) < allowed.Count(); id++ {
		if allowed.IsSet(id) {
			m.cpus = append(m.cpus, id)
		}
	}
	rand.Shuffle(len(m.cpus), func(a, b int) { m.cpus[a], m.cpus[b] = m.cpus[b], m.cpus[a] })
	m.cpus = m.cpus[:min(len(m.cpus), int(math.Ceil(m.share)))]
	slices.Sort(m.cpus)
	m.share = min(m.share, float64(len(m.cpus)))
	var system unix.Sysinfo_t
	if unix.Sysinfo(&system) == nil {
		m.memory = min(m.memory, int64(system.Totalram)*int64(system.Unit))
	}
	return m
}

func (m machine) cpuSet() (set unix.CPUSet) {
	for _, id := range m.cpus {
		set.Set(id)
	}
	return set
}

// hostPaths lists the host's own descriptions that the program may read.
// Without mounts or a broker to put the generated ones in place, those are the host's too.
func (m machine) hostPaths(generated bool) []string {
	names := []string{"/proc/cpuinfo", "/proc/loadavg", "/proc/stat", "/proc/uptime", "/proc/version", cpuFolder + "/kernel_max"}
	for _, id := range m.cpus {
		names = append(names, cpuFolder+"/cpu"+strconv.Itoa(id))
	}
	if !generated {
		names = slices.Concat(names, machinePaths, []string{oldQuota, oldPeriod, oldMemory})
	}
	return names
}

// file gives the content of a file that describes the machine, or "" for any other.
func (m machine) file(name string, used func() int64) string {
	switch name {
	case "/proc/meminfo":
		return memoryInfo(m.memory, used())
	case "/proc/cpuinfo":
		return m.cpuInfo()
	case "/proc/self/cgroup":
		return "0::/\n"
	case cpuFolder + "/online":
		return strings.ReplaceAll(strings.Trim(fmt.Sprint(m.cpus), "[]"), " ", ",") + "\n"
	case cpuFolder + "/possible", cpuFolder + "/present": // these bound the ids, so they stay the host's
		text, _ := os.ReadFile(name)
		return string(text)
	case cgroupFolder + "/cgroup.controllers":
		return "cpu memory\n"
	case cgroupFolder + "/cpu.max":
		return fmt.Sprintf("%.0f %d\n", m.share*period, period)
	case oldQuota:
		return fmt.Sprintf("%.0f\n", m.share*period)
	case oldPeriod:
		return fmt.Sprintln(period)
	case cgroupFolder + "/memory.max", oldMemory:
		return fmt.Sprintln(m.memory)
	case cgroupFolder + "/memory.current":
		return fmt.Sprintln(used())
	}
	return ""
}

func memoryInfo(total, used int64) string {
	var text strings.Builder
	add := func(names string, bytes int64) {
		for name := range strings.FieldsSeq(names) {
			fmt.Fprintf(&text, "%-15s %8d kB\n", name+":", bytes>>10)
		}
	}
	add("MemTotal", total)
	add("MemFree MemAvailable", total-used)
	add("Buffers Cached SwapCached", 0)
	add("Active", used)
	add("Inactive SwapTotal SwapFree Shmem Slab SReclaimable", 0)
	return text.String()
}

// cpuInfo leaves out the paragraphs of the other processors.
func (m machine) cpuInfo() string {
	text, _ := os.ReadFile("/proc/cpuinfo")
	return strings.Join(slices.DeleteFunc(strings.SplitAfter(string(text), "\n\n"), func(paragraph string) bool {
		var id int
		_, err := fmt.Sscanf(paragraph, "processor : %d", &id)
		return err == nil && !slices.Contains(m.cpus, id)
	}), "")
}
