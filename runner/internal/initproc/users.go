//go:build linux && (amd64 || arm64)

package initproc

import "syscall"

// userMaps says which of the host's users and groups exist in a sandbox, each as itself.
type userMaps struct {
	users, groups []syscall.SysProcIDMap
	all           bool // and not just the caller
}

func mapUsers() userMaps {
	uid, gid := syscall.Geteuid(), syscall.Getegid()
	if uid == 0 {
		users, groups := identityMap("/proc/self/uid_map"), identityMap("/proc/self/gid_map")
		if users != nil && groups != nil {
			return userMaps{users, groups, true}
		}
	}
	return userMaps{
		users:  []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}},
		groups: []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}},
	}
}

// identityMap maps every id that exists here to itself. It is nil if Nobody is not among them.
func identityMap(path string) []syscall.SysProcIDMap {
	var ranges []syscall.SysProcIDMap
	hasNobody := false
	for numbers := numbersIn(path); len(numbers) >= 3; numbers = numbers[3:] {
		first, size := numbers[0], numbers[2]
		ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		hasNobody = hasNobody || first <= Nobody && Nobody < first+size
	}
	if !hasNobody {
		return nil
	}
	return ranges
}

// write does for a forked child what syscall.ForkExec does for its own.
func (m userMaps) write(pid int) error {
	folder := "/proc/" + decimal(pid)
	if !m.all {
		if err := writeFile(folder+"/setgroups", "deny"); err != nil {
			return err
		}
	}
	if err := writeFile(folder+"/uid_map", mapText(m.users)); err != nil {
		return err
	}
	return writeFile(folder+"/gid_map", mapText(m.groups))
}

func mapText(ranges []syscall.SysProcIDMap) (text string) {
	for _, r := range ranges {
		text += decimal(r.ContainerID) + " " + decimal(r.HostID) + " " + decimal(r.Size) + "\n"
	}
	return text
}
