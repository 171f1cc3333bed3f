//go:build linux && (amd64 || arm64)

// Package meter measures a sandbox's processes through /proc.
package meter

import (
	"bytes"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/native/initproc"
	"github.com/gate/gate/runner/internal/paths"
)

// tick is the unit of CPU time in /proc on every supported architecture.
const tick = 10 * time.Millisecond

// Tree follows the processes below one init. It is not safe for concurrent use.
type Tree struct {
	proc    int
	init    int
	session int
	buffer  [4 << 10]byte

	seen     map[identity]time.Duration // the CPU time of each process at the last sample
	departed time.Duration              // the same, summed over processes that have gone
	cpu      time.Duration
}

// identity tells apart processes that had the same id.
type identity struct {
	pid     int
	started int64
}

// Sample is the state of a tree. Times and byte counts run from its start.
type Sample struct {
	// Folders names, below /proc, one folder that shows each live process's memory and descriptors.
	Folders []string
	// Tasks counts processes and threads, but for init's.
	Tasks int
	// Resident adds up each process's memory, so it counts shared pages many times.
	Resident                int64
	CPU                     time.Duration
	BytesRead, BytesWritten int64

	pages map[identity]pages
}

// New follows the processes in proc: all but init when session is zero, or else those of that session.
func New(proc *os.File, init, session int) *Tree {
	return &Tree{proc: int(proc.Fd()), init: init, session: session}
}

// Sample reads the tree's state.
func (t *Tree) Sample() Sample {
	sample := Sample{pages: make(map[identity]pages, len(t.seen))}
	var withChildren, own time.Duration
	seen := make(map[identity]time.Duration, len(t.seen))
	for _, name := range t.members() {
		status, found := t.status(name)
		if !found {
			continue
		}
		withChildren += status.childrenCPU
		if status.pid != t.init {
			seen[status.identity] = status.cpu
			own += status.cpu
			sample.Tasks += status.threads
			if status.resident == 0 && status.threads > 1 {
				name, status.resident = t.liveThread(name)
			}
			if sample.Resident += status.resident; status.resident > 0 {
				sample.Folders = append(sample.Folders, name)
				sample.pages[status.identity] = status.pages
			}
		}
		counts := t.read(name + "/io")
		sample.BytesRead += labelled(counts, "rchar:")
		sample.BytesWritten += labelled(counts, "wchar:")
	}
	for process, cpu := range t.seen {
		if _, alive := seen[process]; !alive {
			t.departed += cpu
		}
	}
	// A parent that ignores SIGCHLD is never charged for its children, and polling misses short ones. Take the larger sum.
	t.seen, t.cpu = seen, max(t.cpu, own+withChildren, own+t.departed)
	sample.CPU = t.cpu
	return sample
}

// members lists init first, and parents before children as a rule, so that a child reaped meanwhile is not counted twice.
func (t *Tree) members() []string {
	members := []string{strconv.Itoa(t.init)}
	for _, name := range paths.Names(t.proc) {
		if name[0] > '9' {
			continue
		}
		pid, _ := strconv.Atoi(name)
		if t.session != 0 {
			if session, err := unix.Getsid(pid); err != nil || session != t.session {
				continue
			}
		}
		if pid != t.init {
			members = append(members, name)
		}
	}
	return members
}

// liveThread stands in for a process whose first thread has exited, and which therefore shows no memory.
func (t *Tree) liveThread(name string) (folder string, resident int64) {
	for _, thread := range t.list(name + "/task") {
		if live, _ := t.status(name + "/task/" + thread); live.resident > 0 {
			return name + "/task/" + thread, live.resident
		}
	}
	return name, 0
}

type status struct {
	identity
	pages
	cpu, childrenCPU time.Duration
	threads          int
}

func (t *Tree) status(name string) (status, bool) {
	text := t.read(name + "/stat")
	end := bytes.LastIndexByte(text, ')') // the program chooses the name before it
	fields := bytes.Fields(text[end+1:])
	if end < 0 || len(fields) < 22 {
		return status{}, false
	}
	field := func(n int) int64 { return parse(fields[n-3]) } // numbered as in proc_pid_stat(5)
	return status{
		identity:    identity{int(parse(text)), field(22)},
		cpu:         time.Duration(field(14)+field(15)) * tick,
		childrenCPU: time.Duration(field(16)+field(17)) * tick,
		threads:     int(field(20)),
		pages:       pages{resident: field(24) * int64(os.Getpagesize()), faults: field(10) + field(12)},
	}, true
}

// memory adds up what the processes hold, with shared pages counted once and without pages that the kernel
// can drop and read again from a file. It is far slower than Sample.
func (t *Tree) memory(sample Sample) int64 {
	var total int64
	for _, name := range sample.Folders {
		text := t.read(name + "/smaps_rollup")
		if len(text) == 0 { // the host hides it
			status, _ := t.status(name)
			total += status.resident
			continue
		}
		total += (labelled(text, "\nPss:") - labelled(text, "\nPss_File:") + labelled(text, "\nSwapPss:")) << 10
		total += labelled(t.read(name+"/status"), "\nVmPTE:") << 10
	}
	return total
}

func (t *Tree) read(name string) []byte {
	file, err := unix.Openat(t.proc, name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	n, _ := unix.Read(file, t.buffer[:])
	_ = unix.Close(file)
	return t.buffer[:max(n, 0)]
}

func (t *Tree) list(name string) []string {
	dir, err := unix.Openat(t.proc, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(dir)
	return paths.Names(dir)
}

// OpenFiles is what a tree's descriptors show.
type OpenFiles struct {
	// Most is the largest number that one process has open.
	Most int
	// Unlinked holds the size of the open files that have no name, by the name that they last had.
	Unlinked map[string]int64
}

// OpenFiles counts descriptors and, if sized is set, looks at each. It may be called beside the other methods.
func (t *Tree) OpenFiles(sample Sample, sized bool) OpenFiles {
	open := OpenFiles{Unlinked: map[string]int64{}}
	counted := map[[2]uint64]bool{}
	for _, name := range sample.Folders {
		files := t.list(name + "/fd")
		open.Most = max(open.Most, len(files))
		for i := 0; sized && i < len(files); i++ {
			var stat unix.Stat_t
			if unix.Fstatat(t.proc, name+"/fd/"+files[i], &stat, 0) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG ||
				stat.Nlink != 0 && !initproc.InGVisor() { // which keeps the count of a host's file that it has removed
				continue
			}
			target := make([]byte, unix.PathMax)
			n, _ := unix.Readlinkat(t.proc, name+"/fd/"+files[i], target)
			if key := [2]uint64{stat.Dev, stat.Ino}; !counted[key] && (stat.Nlink == 0 || bytes.HasSuffix(target[:max(n, 0)], []byte(" (deleted)"))) {
				counted[key] = true
				open.Unlinked[string(target[:max(n, 0)])] += min(stat.Size, 1<<44) // so that sums cannot overflow
			}
		}
	}
	return open
}

func labelled(text []byte, label string) int64 {
	_, rest, _ := bytes.Cut(text, []byte(label))
	return parse(bytes.TrimLeft(rest, " \t"))
}

// parse reads the digits that text starts with.
func parse(text []byte) (n int64) {
	for _, c := range text {
		if c < '0' || c > '9' {
			break
		}
		n = n*10 + int64(c-'0')
	}
	return n
}
