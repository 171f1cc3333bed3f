//go:build linux && (amd64 || arm64)

package broker

import (
	"bytes"
	"maps"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// Without a PID namespace all the program's processes stay in one real group, so that one signal ends them. A child that
// then signals what it takes for a group of its own, as timeout(1) does, must not reach its parent. So the broker
// imitates groups: one is its leader and the descendants that lead none themselves.

// groups holds each leader's start time, which tells it from a later process with its id.
type groups map[int]string

// parentOf also gives the process's start time. Both are zero if it is gone.
func parentOf(process int) (parent int, started string) {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(process) + "/stat")
	fields := bytes.Fields(text[bytes.LastIndexByte(text, ')')+1:])
	if len(fields) < 20 {
		return 0, ""
	}
	parent, _ = strconv.Atoi(string(fields[1]))
	return parent, string(fields[19])
}

// of gives the group of a process in the session, whose id is also the real group's.
func (g groups) of(process, session int) int {
	for process > 1 && process != session {
		parent, started := parentOf(process)
		if started != "" && g[process] == started {
			return process
		}
		process = parent
	}
	return session
}

// answerGroups answers the calls that make, name or signal a group.
func (b *Broker) answerGroups(name string, c *call) error {
	session, err := unix.Getsid(int(c.pid))
	if err != nil {
		return refuse
	}
	target := int(int32(c.args[0]))
	if name == "kill" {
		return b.signalGroup(c, -target, session)
	} else if name == "setsid" || name == "getpgrp" || target == 0 {
		target = int(c.pid)
	} else if err := b.files.reach(c, target); errnoOf(err) != proceed {
		return err
	}
	if joined := int(int32(c.args[1])); name == "setsid" || name == "setpgid" && (joined == 0 || joined == target) {
		maps.DeleteFunc(b.groups, func(leader int, _ string) bool { return unix.Kill(leader, 0) != nil })
		_, b.groups[target] = parentOf(target)
	}
	if name == "setpgid" {
		return nil
	}
	c.reply(0, b.groups.of(target, session))
	return answered
}

// signalGroup takes zero for the caller's own group.
func (b *Broker) signalGroup(c *call, group, session int) error {
	if group == 0 {
		group = b.groups.of(int(c.pid), session)
	}
	if group == session {
		return proceed
	} else if group <= 1 {
		return refuse
	}
	var members []int
	processes, _ := os.ReadDir("/proc")
	for _, each := range processes {
		if id, _ := strconv.Atoi(each.Name()); id > 0 {
			if own, _ := unix.Getsid(id); own == session && b.groups.of(id, session) == group {
				members = append(members, id)
			}
		}
	}
	if len(members) == 0 {
		return unix.ESRCH
	}
	c.reply(0, 0) // first, since the caller may be among them
	for _, id := range members {
		_ = unix.Kill(id, unix.Signal(int32(c.args[1])))
	}
	return answered
}
