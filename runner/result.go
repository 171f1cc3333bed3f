package runner

import (
	"maps"
	"slices"
)

// Status says how a run or step ended.
type Status string

// A run ends by itself, by a limit, or because the caller ended it.
const (
	StatusExited    Status = "exited"
	StatusSignaled  Status = "signaled"
	StatusTimeout   Status = "timeout"
	StatusCPU       Status = "cpu"
	StatusMemory    Status = "memory"
	StatusProcesses Status = "processes"
	StatusDisk      Status = "disk"
	StatusOutput    Status = "output"
	StatusNetwork   Status = "network"
	StatusCancelled Status = "cancelled"
)

// Result is the outcome of a run or step. Its lists are never nil.
type Result struct {
	Status Status
	// ExitCode is the program's own, or 128+N after signal N.
	ExitCode int
	// Signal names the signal that ended the program, such as "SIGSEGV".
	Signal string
	// Limit is the limit that ended the run, if one did.
	Limit Limit
	// Alive reports that the sandbox can take another step.
	Alive bool

	// Stdout and Stderr hold the streams that had no other destination.
	Stdout, Stderr []byte
	// Truncated reports that output was cut at the limit. The cut stream ends in a line that says so.
	Truncated bool

	Usage       Usage
	Enforcement Enforcement
	// Advice holds the notes, caveats and warnings.
	Advice []Advice

	// Changes lists what happened to the workspace's files, or would have in a dry run, sorted by path.
	Changes []Change
	// SetAside lists the changes that did not stay, and that [History.Apply] can make.
	SetAside []Change
	// Deleted and Overwritten count the files whose content is now only in the history.
	Deleted, Overwritten int
	// History is the id of the run's entry, or empty if it changed nothing or was not recorded.
	History string
	// Diff is a dry run's changes as a unified diff.
	Diff string
}

// Usage is what a process tree used during a run or step.
type Usage struct {
	WallSeconds   float64 `json:"wall_seconds"`
	CPUSeconds    float64 `json:"cpu_seconds"`
	PeakMemory    int64   `json:"peak_memory_bytes"`
	PeakProcesses int     `json:"peak_processes"`
	BytesRead     int64   `json:"bytes_read"`
	BytesWritten  int64   `json:"bytes_written"`
	// BlockedSyscalls names the system calls that were refused, sorted.
	BlockedSyscalls []string `json:"blocked_syscalls"`
	// Network is nil unless hosts are named.
	Network *NetworkUsage `json:"network,omitempty"`
	// Memory and Tmp are the memory and the temporary space in use at present. Only [Process.Usage] sets them.
	Memory int64 `json:"memory_bytes,omitempty"`
	Tmp    int64 `json:"tmp_bytes,omitempty"`
}

// Change is one created, changed or deleted file.
type Change struct {
	// Path is relative to the workspace, with slashes. An empty folder is listed with a slash at the end.
	Path string     `json:"path"`
	Kind ChangeKind `json:"kind"`
	// Size is the file's new size.
	Size int64 `json:"size"`
}

// ChangeKind says what happened to a file.
type ChangeKind string

// The kinds of change.
const (
	Created ChangeKind = "created"
	Changed ChangeKind = "changed"
	Deleted ChangeKind = "deleted"
)

// Strength says how firmly a protection holds.
type Strength string

const (
	// Hard protections are held by the kernel at every moment.
	Hard Strength = "hard"
	// Polled protections are measured many times a second, so a program can overshoot them briefly.
	Polled Strength = "polled"
	// Absent protections do not hold.
	Absent Strength = "absent"
)

// Enforcement gives the strength of each protection. Its keys are the [LimitNames], and "filesystem", "network",
// "process_isolation", "host_hidden", "subprocess", "syscalls", "privileges", "environment", "staged_writes",
// "protected_paths", "secrets", "rollback" and "cleanup". What the caller gave up ("network", "subprocess", "staged_writes") is left out,
// and so is "io_rate" unless it is set.
type Enforcement map[string]Strength

// Absent lists the protections that do not hold, sorted.
func (e Enforcement) Absent() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(e)), func(name string) bool { return e[name] != Absent })
}
