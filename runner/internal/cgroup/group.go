//go:build linux && (amd64 || arm64)

// Package cgroup has the kernel hold a sandbox's limits, in a cgroup v2 of its own.
//
// That cgroup is made in a tree that was delegated to gate (delegated.go), or else in a scope that systemd starts for
// the one sandbox (scope.go). Nothing is ever written anywhere else.
package cgroup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Unavailable says why a sandbox gets no cgroup, and the least that would give it one.
type Unavailable struct{ Cause, Remedy string }

func (u *Unavailable) Error() string { return u.Cause }

// A Place is where the cgroups of sandboxes can be made.
type Place struct {
	own  folder
	tree *tree // nil if systemd must be asked
}

// Find must come before the sandbox's processes are started: a delegated cgroup is gate's only if gate is alone in it.
func Find() (Place, error) {
	var system unix.Statfs_t
	own, err := holding(os.Getpid())
	if err != nil || unix.Statfs(mount, &system) != nil || system.Type != unix.CGROUP2_SUPER_MAGIC {
		return Place{}, &Unavailable{
			Cause:  "this host has no cgroup v2 at " + mount,
			Remedy: "mount it there, which systemd does when booted with systemd.unified_cgroup_hierarchy=1",
		}
	}
	claimed, err := claim(own)
	return Place{own, claimed}, err
}

// Group is the cgroup of one sandbox. A nil Group holds nothing.
type Group struct {
	dir  folder
	held []string
	// inScope is set if systemd removes the group.
	inScope bool
	// rate is what io.max was last set to.
	rate int64
}

// Enclose moves a program into a new cgroup. Its init stays outside the limits. networked says that it has the host's network.
func (p Place) Enclose(init, program int, networked bool) (_ *Group, err error) {
	g := &Group{inScope: p.tree == nil}
	if p.tree != nil {
		g.dir = p.tree.nextRun()
		err = g.dir.create(program)
	} else {
		g.dir, err = encloseInScope(p.own, init, program, networked)
	}
	if err != nil {
		g.Close()
		return nil, err
	}
	g.held = g.dir.words("cgroup.controllers")
	// A run that lost one process to the memory limit would go on in a state that its author never meant.
	if errors.Join(g.dir.write("memory.oom.group", 1), g.forbidSwap()) != nil {
		g.held = slices.DeleteFunc(g.held, func(name string) bool { return name == Memory })
	}
	return g, nil
}

func (g *Group) forbidSwap() error {
	err := g.dir.write("memory.swap.max", 0)
	var host unix.Sysinfo_t
	if errors.Is(err, fs.ErrNotExist) && unix.Sysinfo(&host) == nil && host.Totalswap == 0 {
		return nil
	}
	return err
}

// Holds reports whether the group has a controller.
func (g *Group) Holds(controller string) bool { return g != nil && slices.Contains(g.held, controller) }

// Limits is what a group may use. Only IORate may be zero, for no limit.
type Limits struct {
	Memory int64
	Tasks  int
	CPUs   float64
	// IORate is in bytes a second, for reading and for writing, on each disk.
	IORate int64
}

// Set applies the limits whose controllers the group has.
func (g *Group) Set(limits Limits) error {
	const period = 100_000 // microseconds
	for _, setting := range []struct {
		controller, file string
		value            any
	}{
		{Memory, "memory.max", limits.Memory},
		{Processes, "pids.max", min(limits.Tasks, 1<<22)}, // the most that the kernel takes
		{CPU, "cpu.max", fmt.Sprint(int64(limits.CPUs*period+0.5), period)},
	} {
		if g.Holds(setting.controller) {
			if err := g.dir.write(setting.file, setting.value); err != nil {
				return fmt.Errorf("cannot set a limit: %w", err)
			}
		}
	}
	return g.setRate(limits.IORate)
}

// setRate covers every disk, since a file system may lie on several, or on a device that lies on others.
func (g *Group) setRate(rate int64) error {
	if !g.Holds(IO) || rate == g.rate {
		return nil
	}
	value := "max"
	if g.rate = rate; rate > 0 {
		value = fmt.Sprint(rate)
	}
	disks, _ := filepath.Glob("/sys/block/*/dev")
	if len(disks) == 0 {
		return errors.New("cannot limit the rate: /sys/block lists no disk")
	}
	for _, disk := range disks {
		number, _ := os.ReadFile(disk)
		err := g.dir.write("io.max", fmt.Sprintf("%s rbps=%s wbps=%[2]s", strings.TrimSpace(string(number)), value))
		if err != nil && len(number) > 0 && !errors.Is(err, unix.ENODEV) { // a disk may be hidden, or just have gone
			return fmt.Errorf("cannot limit the rate: %w", err)
		}
	}
	return nil
}

// Hasten lifts the limits that would make a killed program slow to go.
func (g *Group) Hasten() {
	if g.Holds(CPU) {
		_ = g.dir.write("cpu.max", "max")
	}
	_ = g.setRate(0)
}

// Usage is what a group has used. Counts run from its start, and are zero where it lacks their controller.
type Usage struct {
	CPU time.Duration
	// Memory leaves out the caches that the kernel drops when the group is at its limit.
	Memory int64
	// OutOfMemory counts the times that the group's own limit could not be kept, and Killed the processes that the
	// kernel killed for want of memory, whoever's limit it was.
	OutOfMemory, Killed int64
	// RefusedTasks counts the processes and threads that the limit kept from starting.
	RefusedTasks int64
}

// Usage reads the group's counters.
func (g *Group) Usage() Usage {
	stat, events := g.dir.counters("memory.stat"), g.dir.counters("memory.events")
	return Usage{
		CPU:         time.Duration(g.dir.counters("cpu.stat")["usage_usec"]) * time.Microsecond,
		Memory:      max(g.dir.number("memory.current")-stat["active_file"]-stat["inactive_file"]-stat["slab_reclaimable"], 0),
		OutOfMemory: events["oom"], Killed: events["oom_kill"],
		RefusedTasks: g.dir.counters("pids.events")["max"],
	}
}

// Close kills what is left in the group, and removes it.
func (g *Group) Close() {
	switch {
	case g == nil || g.dir == "":
	case g.inScope: // a second remover could make systemd give up halfway
		_ = g.dir.write("cgroup.kill", 1)
	default:
		g.dir.destroy()
	}
}
