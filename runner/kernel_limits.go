//go:build linux && (amd64 || arm64)

package runner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/cgroup"
	"github.com/gate/gate/runner/internal/meter"
	"github.com/gate/gate/runner/internal/native"
)

// ReleaseCgroups ends the runs in a cgroup that was delegated to this process, and leaves it as it was found.
// A program may call it just before it exits. Otherwise the same happens a moment after.
func ReleaseCgroups() { cgroup.Release() }

// kernelLimits is a sandbox's cgroup, or else why it has none.
type kernelLimits struct {
	place cgroup.Place
	group *cgroup.Group
	lack  error
}

// findKernelLimits comes before the jail is made.
func findKernelLimits() (k kernelLimits) {
	k.place, k.lack = cgroup.Find()
	return k
}

// enclose comes before the program is launched. Where it gets no cgroup, polling holds the limits.
func (k *kernelLimits) enclose(jail *native.Jail, limits Limits) error {
	if k.lack == nil && !jail.Confined() {
		k.lack = errors.New("a program whose files are not confined could leave its cgroup")
	}
	if k.lack != nil {
		return nil
	}
	init, launcher, err := jail.HostPIDs()
	if err == nil {
		k.group, err = k.place.Enclose(init, launcher, jail.Network)
	}
	k.lack = err
	const launcherThreads = 16 // at most
	limits.Processes += launcherThreads
	return k.set(limits)
}

func (k *kernelLimits) set(limits Limits) error {
	return k.group.Set(cgroup.Limits{Memory: limits.Memory, Tasks: limits.Processes, CPUs: limits.CPUs, IORate: limits.IORate})
}

// ratedFileSystems charge their delayed writes to the cgroup that made them. tmpfs uses no disk.
var ratedFileSystems = []int64{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC}

// rateLack says why the disk rate cannot be held, or is nil.
func (k *kernelLimits) rateLack(spec Spec) error {
	if !k.group.Holds(cgroup.IO) {
		return cmp.Or[error](k.lack, controllerLack(cgroup.IO))
	}
	for _, name := range append(spec.writesOutside(), spec.Workspace) {
		var system unix.Statfs_t
		if unix.Statfs(name, &system) == nil && !slices.Contains(ratedFileSystems, system.Type) {
			return &cgroup.Unavailable{
				Cause: fmt.Sprintf("the kernel cannot slow the file system of %s", name), Remedy: "work on ext4, XFS, Btrfs or F2FS",
			}
		}
	}
	return nil
}

func controllerLack(name string) *cgroup.Unavailable {
	return &cgroup.Unavailable{
		Cause: fmt.Sprintf("the %s controller is not delegated to gate", name),
		Remedy: "delegate it; for a user, add `Delegate=cpu io memory pids` under [Service] with `systemctl edit user@.service`, " +
			"and log in again",
	}
}

// rateNotes tells of a rate that was asked for and does not hold.
func (m *monitor) rateNotes(st *step) []Advice {
	if st.limits.IORate == 0 {
		return nil
	}
	if lack := m.kernel.rateLack(m.spec); lack != nil {
		return []Advice{{Cause: fmt.Sprintf("%s is not held, because %v", LimitIORate.Flag(), lack)}}
	}
	return nil
}

// sample reads the state of the processes, with the CPU time of the cgroup, which misses none of them.
// It is called with mutex held.
func (m *monitor) sample() meter.Sample {
	sample := m.tree.Sample()
	if m.kernel.group != nil {
		m.counted = m.kernel.group.Usage()
		sample.CPU = m.counted.CPU
	}
	return sample
}

// gaugeTasksAndMemory follows a sample. It is called with mutex held.
func (m *monitor) gaugeTasksAndMemory(st *step) {
	m.gauge(st, LimitProcesses, float64(st.last.Tasks))
	if m.counted.RefusedTasks > st.counted.RefusedTasks {
		m.exceed(st, LimitProcesses)
	}
	if m.kernel.group.Holds(cgroup.Memory) {
		st.usage.Memory = min(m.counted.Memory, st.limits.Memory)
	} else {
		st.usage.Memory = st.memory.Read(m.tree, st.last, st.limits.Memory, st.usage.PeakMemory)
	}
	st.usage.PeakMemory = max(st.usage.PeakMemory, st.usage.Memory)
	m.gauge(st, LimitMemory, float64(st.usage.Memory))
}

// settleKernelLimits takes the cgroup's last word on a program that has ended. It is called with mutex held.
func (m *monitor) settleKernelLimits(st *step) {
	if m.kernel.group == nil {
		return
	}
	m.kernel.group.Hasten() // keeping the changes may wait for the program's delayed writes
	m.counted = m.kernel.group.Usage()
	if st.timed() {
		st.usage.CPUSeconds = (m.counted.CPU - st.base.CPU).Seconds()
	}
	if !m.kernel.group.Holds(cgroup.Memory) {
		return
	}
	st.usage.PeakMemory = min(st.usage.PeakMemory, st.limits.Memory) // resident sizes count files that others have loaded
	switch {
	case m.counted.Killed == 0:
	case m.counted.OutOfMemory > 0:
		st.hit, st.usage.PeakMemory = cmp.Or(firstFatal(st, LimitMemory), LimitMemory), st.limits.Memory
	default:
		st.warnings = append(st.warnings, Advice{Cause: "the kernel killed the program within its own limit, because the host ran out of memory"})
	}
}
