package runner

import (
	"errors"
	"io"
	"net/netip"
	"os"
	"syscall"
	"time"
)

// ErrUnsupported is returned on systems that have no sandbox.
var ErrUnsupported = errors.New("running code needs Linux on x86-64 or arm64; on this system gate can only check it")

// FilesDir stands for the folder that holds [Spec.Files]. Where it starts an argument or the value of a
// variable in a [Spec], it is replaced by the folder's real path.
const FilesDir = "${GATE_FILES}"

// Spec describes a sandbox.
type Spec struct {
	// Python is the interpreter, from [FindPython] or [FindPythonIn].
	Python *Interpreter
	// Args follow the interpreter's path on its command line.
	Args []string
	// Env holds NAME=VALUE pairs that add to, or replace, a minimal set.
	Env []string
	// Files are read-only files for the program, by slash-separated path below [FilesDir].
	Files map[string][]byte
	// Template, if set, is forked in place of starting Python, provided that it was started with the same program.
	Template *Template
	// Channels is the number of two-way byte streams that the program gets as descriptors 3, 4 and so on.
	Channels int

	// Workspace is the host folder that the program may change. It is the working directory, at its own
	// path with links resolved. When empty, the program works in its private temporary folder.
	Workspace string
	// Read lists more files and folders that the program may read. One inside the workspace opens a secret.
	Read []string
	// Write lists more files and folders that the program may change. One inside the workspace opens a protected path.
	Write []string
	// Protect lists paths that the program may not change or create even inside the workspace. Every .git,
	// gate.toml and virtual environment is protected without being listed.
	Protect []string
	// Rules name the secrets to hide, and the files whose changes are set aside.
	Rules FileRules
	// History says where the old state of what the program changes is kept.
	History HistoryOptions
	// Writes says how changes reach the workspace.
	Writes WriteMode
	// DryRun sets every change aside and fills [Result.Diff].
	DryRun bool
	// MayCommit, if set, is asked once when the program has ended, with what it added less what it removed.
	// If it refuses, the workspace is put back, and the status is [StatusDisk] with no [Result.Limit].
	MayCommit func(addedBytes, addedFiles int64) bool
	// MinFreeDisk is the free space that the workspace's disk must have. Zero means 1 GiB,
	// and a negative value asks for none.
	MinFreeDisk int64

	// Limits are the most that any step may use.
	Limits Limits
	// Network grants the host's network, and Subprocess the right to start programs besides the interpreter.
	Network, Subprocess bool
	// Hosts lists what the program may reach without Network, and Loopback gives it a loopback of its own.
	Hosts    Hosts
	Loopback bool
	// OwnAddresses lists where the caller itself listens. No entry of Hosts opens these.
	OwnAddresses []netip.AddrPort
	// Isolation says how much of the sandbox the host may lack.
	Isolation Isolation
	// HostSharedMemory opens the host's /dev/shm where the program cannot have its own. Process pools need one.
	HostSharedMemory bool
	// Stepped marks a sandbox that serves many steps. Its writes are direct.
	Stepped bool

	// Stdin, Stdout and Stderr attach the program to the caller's own streams, which may be terminals.
	// The program reads nothing and its output is held back until [Process.Begin]. It is outside the
	// terminal's job control, so the caller passes Ctrl-C on with [Process.Signal].
	Stdin, Stdout, Stderr *os.File

	dir string // where the program starts, if not in its workspace
	// contained says that the supervisor is itself in the run's container, and mounted where the copy of the workspace is there.
	contained bool
	mounted   string
	copied    bool // the program works on a copy, whatever the host offers
}

// WriteMode says how a program's changes reach the workspace.
type WriteMode string

const (
	// WritesDirect changes the workspace in place, under a journal and a polled quota. It is the default.
	WritesDirect WriteMode = "direct"
	// WritesStaged holds changes in memory under a hard quota, and applies them at the end if no
	// other program has touched those files. It becomes WritesDirect on a host that cannot stage.
	WritesStaged WriteMode = "staged"
)

// Isolation says how much of the sandbox the host may lack.
type Isolation int

const (
	// IsolationConfined accepts any host that can confine the program's access to files.
	IsolationConfined Isolation = iota
	// IsolationFull refuses a host that lacks any protection.
	IsolationFull
	// IsolationAny accepts even a host that cannot confine files.
	IsolationAny
)

// Step describes one timed stretch of a sandbox's life: the whole run, or one step of many.
type Step struct {
	// Limits lowers the sandbox's limits for this step. Zero fields keep them.
	Limits Limits
	// Label names the program in the history.
	Label string
	// Text is the program's source. A note names the links in it that lead out of the workspace.
	Text string
	// Stdin feeds the program when [Spec.Stdin] is nil. The program sees end of file after it, or at once if it
	// is nil. A stepped sandbox has no use for it: there, end of file is all that stdin gives.
	Stdin io.Reader
	// Stdout and Stderr receive output as it is written. A stream with no writer here and no file in the
	// [Spec] is kept in the [Result].
	Stdout, Stderr io.Writer
	// OnOutput is also given the output as it is written, if both streams are kept in the [Result]. The order is exact
	// for a program that writes to stderr only while stdout's pipe is empty. It must not keep data.
	OnOutput func(data []byte, isStderr bool)
	// Grace, when set, makes the time and output limits interrupt the program with SIGINT. It is killed only if
	// [Process.Pause] is not called within Grace. Either way the result names the limit.
	Grace time.Duration
	// LastCall, when set, is sent 200 ms before the program is killed for a time or output limit or by [Process.Kill],
	// so that it can flush its output and end itself. The result is the same either way.
	LastCall syscall.Signal
	// OnWarning is called once for each limit that the step comes within 80% of. It must not block, or call the [Process].
	OnWarning func(Advice)
}

// Interpreter describes a Python installation.
type Interpreter struct {
	// Executable is the program to start: never a shim, and inside its virtual environment if it has one.
	Executable string `json:"executable"`
	// Version is such as "3.12.4".
	Version string `json:"version"`
	// Prefix and BasePrefix differ for a virtual environment.
	Prefix     string `json:"prefix"`
	BasePrefix string `json:"base_prefix"`
	// Extends lists the other environments whose packages it imports, as under `uv run --with`.
	Extends []string `json:"-"`
	// Path is sys.path as the sandbox has it, without the script's folder.
	Path []string `json:"path"`
	// CacheDir is an existing folder, kept from runs, for what is derived from the interpreter. It may be emptied
	// at any time, and is "" if the user has no cache folder.
	CacheDir string `json:"-"`

	image       *inImage // set for one from FindPythonIn, which has none of the rest
	roots       []string // what it needs to read
	executables []string // its real file, and its dynamic loader
	environment []string // variables that it needs
}
