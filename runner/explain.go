//go:build linux && (amd64 || arm64)

package runner

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gate/gate/runner/internal/native"
)

// programFailure is the evidence of why a program failed. The kernel refuses a hard limit or a forbidden call with
// an errno and tells the supervisor nothing, so the explanation goes by what is left and by the last exception.
type programFailure struct {
	jail                      *native.Jail
	step                      *step
	signal, stderr, exception string
}

const tracebackHeader = "Traceback (most recent call last):"

// lastException is empty for one that a tool raised on the host, which no part of the sandbox can explain.
func lastException(stderr string) string {
	if line := lastErrorLine(stderr); !strings.HasPrefix(line, "host.") {
		return line
	}
	return ""
}

// lastErrorLine is the line that ends the last traceback, or else the last line.
func lastErrorLine(stderr string) string {
	lines := strings.Split(strings.TrimSpace(stderr), "\n")
	for i, line := range slices.Backward(lines) {
		if strings.HasPrefix(line, "  File ") {
			for _, next := range lines[i:] {
				if !strings.HasPrefix(next, " ") {
					return next
				}
			}
		}
	}
	return lines[len(lines)-1]
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// limit names the limit that the program seems to have died of, if any.
func (f programFailure) limit() Limit {
	st, signal, exception := f.step, f.signal, f.exception
	kind, _, _ := strings.Cut(exception, ":")
	switch {
	case signal == "SIGXCPU":
		return LimitCPUTime
	case signal == "SIGKILL" && st.usage.WallSeconds >= (st.limits.Timeout+st.holds.past).Seconds(): // init's doing
		return LimitTimeout
	case strings.HasSuffix(kind, "MemoryError") || containsAny(exception, "[Errno 12]", "std::bad_alloc", "failed to map segment"):
		return LimitMemory
	case containsAny(exception, "can't start new thread") ||
		strings.HasPrefix(exception, "BlockingIOError: [Errno 11] Resource") && f.jail.Isolated && containsAny(f.stderr, "fork", "spawn"):
		return LimitProcesses
	case containsAny(exception, "[Errno 28]", "database or disk is full") && f.jail.Isolated:
		return f.fullDisk()
	}
	return ""
}

// fullDisk says which quota gave ENOSPC when neither is full any more: the program removed the file, or the
// overlay gave up copying a large one.
func (f programFailure) fullDisk() Limit {
	st := f.step
	if f.jail.Staged && strings.Contains(f.exception, "device: '") && !f.leavesWorkspace() {
		return LimitDisk
	}
	filledTmp := st.usage.BytesWritten >= st.limits.Tmp/2
	filledDisk := st.usage.BytesWritten >= st.limits.Disk/2 && f.jail.Staged
	switch {
	case filledDisk && (!filledTmp || st.peakDisk > st.peakTmp):
		return LimitDisk
	case filledTmp:
		return LimitTmp
	}
	return ""
}

// notes names the calls that were blocked, and the part of the sandbox behind the exception.
func (f programFailure) notes() (notes []Advice) {
	// Healthy libraries probe for calls and do without them, as pandas does with execve, so a blocked call
	// explains only a crash or the error that it gives.
	var blocked []string
	if containsAny(f.stderr, "[Errno 1]", "not permitted", "[Errno 38]") || f.signal == "SIGABRT" || f.signal == "SIGSEGV" {
		blocked = f.jail.Broker().Blocked()
	}
	if len(blocked) > 0 {
		notes = append(notes, Advice{Cause: "the sandbox blocked these system calls: " + strings.Join(blocked, ", ")})
	}
	if note := f.explain(blocked); note.Cause != "" {
		notes = append(notes, note)
	}
	return notes
}

func (f programFailure) explain(blocked []string) Advice {
	jail, exception, stderr := f.jail, f.exception, f.stderr
	refused := containsAny(exception, "[Errno 1]", "[Errno 13]", "PermissionError")
	switch {
	case containsAny(exception, "[Errno 24]", "Error 24"):
		return Advice{Note, fmt.Sprintf("the program reached the limit of %d open files", f.step.limits.OpenFiles), "close some", LimitOpenFiles.Flag()}
	case containsAny(exception, "[Errno 38]") && containsAny(stderr, "inotify"):
		return Advice{Cause: "the sandbox has no inotify", Remedy: "poll for changes, as watchdog's PollingObserver does"}
	case containsAny(exception, "[Errno 18]") && f.leavesWorkspace():
		return Advice{Note, "the temporary folder and the workspace are separate file systems", "use shutil.move", "--env TMPDIR=."}
	case containsAny(exception, "[Errno 18]") && jail.Staged:
		return Advice{Note, "a folder that existed before the run cannot be renamed while writes are staged", "use shutil.move", ""}
	case jail.Staged && containsAny(exception, "[Errno 75]"):
		return Advice{Cause: "a file of another user or group cannot be changed while writes are staged"}
	case !jail.Isolated && refused && !jail.HostSharedMemory && containsAny(stderr, "SemLock", "shm_open", "multiprocessing/heap"):
		return Advice{Note, "process pools need /dev/shm, and without user namespaces the program cannot have its own", "use threads", "--host-shm"}
	case refused && containsAny(stderr, "forkserver", "multiprocessing/managers", "AF_UNIX") && !jail.HasLocalSockets():
		return Advice{Cause: `Unix sockets, which "forkserver" and Manager need, are closed on this host`, Remedy: `use the "fork" or "spawn" start method`}
	case !jail.Network && jail.Gateway == nil && (slices.Contains(blocked, "socket") && refused || containsAny(exception, "name resolution", "gaierror", "Name or service")):
		return Advice{Cause: "the sandbox has no network", Flag: "--allow-host HOST, --allow loopback or --allow network"}
	case !jail.Subprocess && refused && slices.Contains(blocked, "execve") && containsAny(stderr, "subprocess", "exec", "spawn"):
		return Advice{Cause: "the sandbox starts no program but the interpreter", Flag: "--allow subprocess"}
	case f.leavesWorkspace() && (refused || containsAny(exception, "[Errno 2]", "[Errno 30]")):
		return Advice{Flag: "--read or --write", Cause: fmt.Sprintf("the program can write only to %s and its private temporary folder (%s), "+
			"and read only the other paths that it is given", cmp.Or(jail.Dir, "its home"), jail.TmpDir)}
	}
	return Advice{}
}

// leavesWorkspace reports whether an OSError names a path outside the workspace. Whether that exists on the host
// is not looked up: a note would tell the program's author.
func (f programFailure) leavesWorkspace() bool {
	_, names, named := strings.Cut(f.exception, ": '")
	return named && slices.ContainsFunc(strings.Split(strings.TrimSuffix(names, "'"), "' -> '"), func(name string) bool {
		if !filepath.IsAbs(name) {
			name = filepath.Join(cmp.Or(f.jail.Dir, f.jail.TmpDir), name)
		}
		return !f.jail.InWorkspace(filepath.Clean(name))
	})
}
