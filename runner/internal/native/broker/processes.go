//go:build linux && (amd64 || arm64)

package broker

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/paths"
)

// reach lets a call name a process that is the program's own.
func (v view) reach(c *call, target int) error {
	if v.Prefix != "" {
		return v.reachInNamespace(target)
	}
	own, err := unix.Getsid(int(c.pid))
	if err != nil {
		return refuse
	}
	switch session, err := unix.Getsid(target); {
	case err != nil || target < 0:
		return unix.ESRCH
	case session != own:
		return refuse
	}
	return proceed
}

// reachInNamespace has only init and its threads to keep out of reach.
func (v view) reachInNamespace(target int) error {
	proc, id := byHandle(int(v.Root.Fd()))+"/proc/", strconv.Itoa(target)
	switch {
	case target == 1 || !paths.Exists(proc+"1/task/1") || paths.Exists(proc+"1/task/"+id):
		return refuse
	case !paths.Exists(proc + id):
		return unix.ESRCH
	}
	return proceed
}

// prioritise answers the calls that take a kind of id and then the id. The other kinds cover processes outside.
func (v view) prioritise(name string, c *call) error {
	oneProcess := uint32(unix.PRIO_PROCESS)
	if strings.HasPrefix(name, "ioprio") {
		oneProcess = 1
	}
	switch target := int(int32(c.args[1])); {
	case uint32(c.args[0]) != oneProcess:
		return refuse
	case target == 0:
		return proceed
	default:
		return v.reach(c, target)
	}
}

// pin moves a thread among the program's processors. As in a cpuset, the others that it asks for are left out.
func (v view) pin(c *call) error {
	var set unix.CPUSet
	if err := c.read(c.args[2], bytesOf(&set)[:min(int(uint32(c.args[1])), len(bytesOf(&set)))]); err != nil {
		return err
	}
	for i := range set {
		set[i] &= v.CPUs[i]
	}
	thread := int(c.pid)
	if target := int(int32(c.args[0])); target < 0 {
		return unix.ESRCH
	} else if target != 0 {
		if err := v.reach(c, target); errnoOf(err) != proceed {
			return err
		}
		if thread = target; v.Prefix != "" {
			thread = hostID(strconv.Itoa(int(c.pid)), strconv.Itoa(target))
		}
	}
	if err := c.stillWaits(); err != nil {
		return err
	} else if thread == 0 {
		return refuse
	}
	return unix.SchedSetaffinity(thread, &set)
}

// hostID finds a thread by the id that it has in the sandbox, in a process and its descendants. It is zero if there is none.
func hostID(process, inner string) int {
	threads, _ := filepath.Glob("/proc/" + process + "/task/*")
	for _, thread := range threads {
		status, _ := os.ReadFile(thread + "/status")
		_, rest, _ := strings.Cut(string(status), "\nNSpid:")
		if ids, _, _ := strings.Cut(rest, "\n"); strings.HasSuffix(ids, "\t"+inner) {
			id, _ := strconv.Atoi(filepath.Base(thread))
			return id
		}
	}
	for _, thread := range threads {
		children, _ := os.ReadFile(thread + "/children")
		for child := range strings.FieldsSeq(string(children)) {
			if id := hostID(child, inner); id != 0 {
				return id
			}
		}
	}
	return 0
}

// describeSystem gives the program's memory for the machine's, which is where sysconf looks.
func (v view) describeSystem(c *call) error {
	var system unix.Sysinfo_t
	if err := unix.Sysinfo(&system); err != nil {
		return err
	}
	limit, used := v.Memory()
	answer := unix.Sysinfo_t{Uptime: system.Uptime, Loads: system.Loads, Procs: 1, Totalram: uint64(limit), Freeram: uint64(limit - used), Unit: 1}
	if c.write(c.args[0], bytesOf(&answer)) != nil {
		return proceed
	}
	return nil
}

var processFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^/proc/(self|[1-9]\d{0,8})/(stat|statm|status|cmdline|comm|maps|smaps|smaps_rollup|limits|io|fd/?)$`)
})

// ownProcessFile gives the supervisor's path to a file that describes one of the program's processes, where the program
// has no /proc of its own. It is empty for any other.
func (v view) ownProcessFile(c *call, spelled string) string {
	if v.Prefix != "" || !strings.HasPrefix(spelled, "/proc/") {
		return ""
	}
	match := processFile().FindStringSubmatch(spelled)
	if match == nil || c.stillWaits() != nil {
		return ""
	} else if match[1] == "self" {
		return c.proc(match[2])
	}
	if id, _ := strconv.Atoi(match[1]); errnoOf(v.reach(c, id)) != proceed {
		return ""
	}
	return spelled
}
