//go:build linux && (amd64 || arm64)

package runner

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gate/gate/runner/internal/workspace"
)

// diagnose finds the limit or the part of the sandbox that made a program fail. The kernel refuses a hard limit
// with an errno and tells the supervisor nothing, so this goes by what is left and by the last exception.
func (s *sandbox) diagnose(st *step, result *Result, stderr string, ended bool) {
	var tmp workspace.Growth
	if !s.jail.Isolated {
		tmp = workspace.Measure(s.jail.Scratch)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.checkMemoryDisks(st); !s.jail.Isolated {
		s.gaugeTmp(st, tmp.Bytes, tmp.Files > tmpFiles(st.limits) || tmp.TooDeep)
	}
	if st.hit != "" || s.cancelled || ended && result.ExitCode == 0 || !ended && !strings.Contains(stderr, tracebackHeader) {
		return
	}
	exception := lastException(stderr)
	if limit := s.suspectLimit(st, result.Signal, exception, stderr); limit != "" {
		st.hit, st.overflowed = limit, limit == LimitDisk
		return
	}
	// Healthy libraries probe for calls and do without them, as pandas does with execve, so a blocked call
	// explains only a crash or the error that it gives.
	var blocked []string
	if containsAny(stderr, "[Errno 1]", "not permitted") || result.Signal == "SIGABRT" || result.Signal == "SIGSEGV" {
		blocked = s.jail.Broker().Blocked()
	}
	if len(blocked) > 0 {
		result.Notes = append(result.Notes, "the sandbox blocked these system calls: "+strings.Join(blocked, ", "))
	}
	if note := s.explain(st, exception, stderr, blocked); note != "" {
		result.Notes = append(result.Notes, note)
	}
}

const tracebackHeader = "Traceback (most recent call last):"

// lastException is the line that ends the last traceback, or else the last line.
func lastException(stderr string) string {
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

func (s *sandbox) suspectLimit(st *step, signal, exception, stderr string) Limit {
	kind, _, _ := strings.Cut(exception, ":")
	switch {
	case signal == "SIGXCPU":
		return LimitCPUTime
	case signal == "SIGKILL" && st.usage.WallSeconds >= st.limits.Timeout.Seconds(): // init's doing
		return LimitTimeout
	case strings.HasSuffix(kind, "MemoryError") || containsAny(exception, "[Errno 12]", "std::bad_alloc", "failed to map segment"):
		return LimitMemory
	case containsAny(exception, "can't start new thread") ||
		strings.HasPrefix(exception, "BlockingIOError: [Errno 11] Resource") && s.jail.Isolated && containsAny(stderr, "fork", "spawn"):
		return LimitProcesses
	case signal == "SIGXFSZ" || containsAny(exception, "[Errno 27]"):
		if st.peakTmp > st.peakDisk || s.spec.Workspace == "" {
			return LimitTmp
		}
		return LimitDisk
	case containsAny(exception, "[Errno 28]", "database or disk is full") && s.jail.Isolated:
		return s.fullDisk(st, exception)
	}
	return ""
}

// fullDisk says which quota gave ENOSPC when neither is full any more: the program removed the file, or the
// overlay gave up copying a large one.
func (s *sandbox) fullDisk(st *step, exception string) Limit {
	if s.jail.Staged && strings.Contains(exception, "device: '") && !s.leavesWorkspace(exception) {
		return LimitDisk
	}
	filledTmp := st.usage.BytesWritten >= st.limits.Tmp/2
	filledDisk := st.usage.BytesWritten >= st.limits.Disk/2 && s.jail.Staged
	switch {
	case filledDisk && (!filledTmp || st.peakDisk > st.peakTmp):
		return LimitDisk
	case filledTmp:
		return LimitTmp
	}
	return ""
}

// explain names the part of the sandbox behind an exception, and the flag that opens it.
func (s *sandbox) explain(st *step, exception, stderr string, blocked []string) string {
	refused := containsAny(exception, "[Errno 1]", "[Errno 13]", "PermissionError")
	switch {
	case containsAny(exception, "[Errno 24]", "Error 24"):
		return fmt.Sprintf("the program reached the limit of %d open files; close some, or raise %s", st.limits.OpenFiles, LimitOpenFiles.Flag())
	case containsAny(exception, "[Errno 18]") && s.leavesWorkspace(exception):
		return "the temporary folder and the workspace are separate file systems; use shutil.move, or --env TMPDIR=."
	case containsAny(exception, "[Errno 18]") && s.jail.Staged:
		return "a folder that existed before the run cannot be renamed while writes are staged; use shutil.move, or --writes direct"
	case s.jail.Staged && containsAny(exception, "[Errno 75]"):
		return "a file of another user or group cannot be changed while writes are staged; use --writes direct"
	case !s.jail.Isolated && refused && !s.spec.HostSharedMemory && containsAny(stderr, "SemLock", "shm_open", "multiprocessing/heap"):
		return "process pools need /dev/shm, and without user namespaces the program cannot have its own; " +
			"use threads, or open the host's with --host-shm"
	case !s.jail.Isolated && refused && containsAny(stderr, "forkserver", "multiprocessing/managers", "AF_UNIX") && !s.jail.AllowsUnixSockets():
		return `Unix sockets, which "forkserver" and Manager need, are closed on this host; use the "fork" or "spawn" start method`
	case !s.spec.Network && (slices.Contains(blocked, "socket") && refused || containsAny(exception, "name resolution", "gaierror", "Name or service")):
		return "the sandbox has no network; --allow network grants it"
	case !s.spec.Subprocess && refused && slices.Contains(blocked, "execve") && containsAny(stderr, "subprocess", "exec", "spawn"):
		return "the sandbox starts no program but the interpreter; --allow subprocess grants that"
	}
	return s.explainPath(exception, refused)
}

// leavesWorkspace reports whether an OSError names a path outside the workspace. Whether that exists on the host
// is not looked up: a note would tell the program's author.
func (s *sandbox) leavesWorkspace(exception string) bool {
	_, names, named := strings.Cut(exception, ": '")
	return named && slices.ContainsFunc(strings.Split(strings.TrimSuffix(names, "'"), "' -> '"), func(name string) bool {
		if !filepath.IsAbs(name) {
			name = filepath.Join(cmp.Or(s.spec.Workspace, s.jail.TmpDir), name)
		}
		return !s.jail.InWorkspace(filepath.Clean(name))
	})
}

func (s *sandbox) explainPath(exception string, refused bool) string {
	switch {
	case s.leavesWorkspace(exception) && (refused || containsAny(exception, "[Errno 2]", "[Errno 30]")):
		return fmt.Sprintf("the program can write only to %s and its private temporary folder (%s), and read other paths only if --read names them",
			cmp.Or(s.spec.Workspace, "its home"), s.jail.TmpDir)
	case containsAny(exception, "[Errno 30]", "[Errno 16]"):
		return "a run cannot change .git, gate.toml, a virtual environment, or gate's configuration, policies and audit log"
	}
	return ""
}
