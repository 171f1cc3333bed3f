//go:build linux && (amd64 || arm64)

package runner

import (
	"cmp"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/native"
	"github.com/gate/gate/runner/internal/native/initproc"
)

// program is what the jail is to run, with what its broker needs.
func (p *nativeProcess) program() native.Program {
	served := program(p.spec, p.jail)
	served.Workspace, served.Stepped = p.changes.files, p.spec.Stepped
	served.MemoryInUse, served.Generate = p.monitor.memoryInUse, p.fontList()
	return served
}

// program is what a jail is to run for a prepared spec.
func program(spec Spec, jail *native.Jail) native.Program {
	argv := []string{spec.Python.Executable}
	for _, argument := range spec.Args {
		argv = append(argv, expand(argument, jail))
	}
	return native.Program{
		Argv: argv, Env: environment(spec, jail), Dir: cmp.Or(spec.dir, jail.Dir, jail.TmpDir),
		Executables: spec.Python.executables, Rlimits: startingRlimits(spec.Limits, jail),
	}
}

func expand(text string, jail *native.Jail) string {
	if rest, found := strings.CutPrefix(text, FilesDir); found {
		return jail.FilesDir + rest
	}
	return text
}

// environment holds nothing of the caller's but what the spec passes on.
func environment(spec Spec, jail *native.Jail) []string {
	threads := strconv.Itoa(min(libraryThreads(spec.Limits), runtime.NumCPU()))
	values := map[string]string{
		"PATH":   filepath.Dir(spec.Python.Executable) + ":/usr/local/bin:/usr/bin:/bin",
		"HOME":   jail.Home,
		"TMPDIR": jail.TmpDir,
		"LANG":   "C.UTF-8",
		"USER":   "sandbox",
		// Numeric libraries size their pools by the host's cores, and each thread reserves address space.
		"OPENBLAS_NUM_THREADS": threads, "OMP_NUM_THREADS": threads, "MKL_NUM_THREADS": threads,
		"MALLOC_ARENA_MAX":        "2",
		"PYTHONDONTWRITEBYTECODE": "1",
	}
	if zone, isSet := os.LookupEnv("TZ"); isSet {
		values["TZ"] = zone
	}
	if jail.GitSettings != "" {
		values["GIT_CONFIG_SYSTEM"] = jail.GitSettings
	}
	if jail.Copied {
		values["GIT_OPTIONAL_LOCKS"] = "0" // or `git status` would rewrite the index, to which every copied file looks new
	}
	for _, pair := range slices.Concat(jail.ResolverEnvironment(), spec.Python.environment, spec.Env) {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = expand(value, jail)
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, name+"="+values[name])
	}
	return pairs
}

func cores(limits Limits) int { return int(math.Ceil(limits.CPUs)) }

// libraryThreads leaves most of a small process limit to the program itself.
func libraryThreads(limits Limits) int { return max(min(cores(limits), limits.Processes/8), 1) }

// writableSpace is far enough above the memory limit for what is reserved and never used: the stacks of
// threads and the buffers of BLAS. It stops one huge allocation at once; polling holds the limit itself.
func writableSpace(limits Limits) uint64 {
	const (
		headroom      = 1 << 30
		coveredStacks = 64 * usualStack
		blasThread    = 2 * 136 << 20 // numpy and scipy each bring their own
	)
	return uint64(limits.Memory) + headroom + max(uint64(limits.Processes)*threadStack(), coveredStacks) - coveredStacks +
		uint64(max(libraryThreads(limits)-2, 0))*blasThread
}

// addressSpace also has room for mapped files, and for what runtimes such as Java's reserve without access. Its bound is
// one on page tables. gVisor holds only this limit, so there it must do the other's work.
func addressSpace(limits Limits) uint64 {
	if initproc.InGVisor() {
		return writableSpace(limits)
	}
	return writableSpace(limits) + 64<<30
}

const usualStack = 8 << 20

// threadStack is what libc reserves for each thread: the caller's `ulimit -s`, which the program inherits.
func threadStack() uint64 {
	var stack unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_STACK, &stack) != nil || stack.Cur == unix.RLIM_INFINITY {
		return usualStack
	}
	return min(max(stack.Cur, usualStack), 1<<40)
}

func fixed(resource int, limit uint64) initproc.Rlimit {
	return initproc.Rlimit{Resource: resource, Soft: limit, Hard: limit}
}

// initThreads is more than init has been seen to need. A count would not do, since its runtime adds threads at any time.
const initThreads = 7

func startingRlimits(limits Limits, jail *native.Jail) []initproc.Rlimit {
	rlimits := []initproc.Rlimit{
		fixed(unix.RLIMIT_CORE, 0),
		fixed(unix.RLIMIT_NICE, 0),
		fixed(unix.RLIMIT_RTPRIO, 0),
		fixed(unix.RLIMIT_DATA, writableSpace(limits)),
		fixed(unix.RLIMIT_AS, addressSpace(limits)),
		fixed(unix.RLIMIT_NOFILE, uint64(limits.OpenFiles)),
	}
	if jail.Isolated {
		const startingThreads = 16 // init's and the launcher's; the first step lowers the limit
		rlimits = append(rlimits, fixed(unix.RLIMIT_NPROC, uint64(limits.Processes+startingThreads)))
	}
	return rlimits
}

// stepRlimits are those of one step. A later step may need more, so a stepped sandbox lowers only soft limits.
func (m *monitor) stepRlimits(st *step) []initproc.Rlimit {
	// One process more than the limit is let through, for polling to see and name.
	tasks := func(limits Limits) uint64 {
		if m.jail.SwitchesUser() {
			return uint64(limits.Processes + 1)
		}
		return uint64(limits.Processes + 1 + initThreads) // init is the same user
	}
	rlimits := []initproc.Rlimit{
		{Resource: unix.RLIMIT_DATA, Soft: writableSpace(st.limits), Hard: writableSpace(m.spec.Limits)},
		{Resource: unix.RLIMIT_AS, Soft: addressSpace(st.limits), Hard: addressSpace(m.spec.Limits)},
		{Resource: unix.RLIMIT_NOFILE, Soft: uint64(st.limits.OpenFiles), Hard: uint64(m.spec.Limits.OpenFiles)},
	}
	if m.jail.Isolated {
		rlimits = append(rlimits, initproc.Rlimit{Resource: unix.RLIMIT_NPROC, Soft: tasks(st.limits), Hard: tasks(m.spec.Limits)})
	}
	if m.spec.Stepped {
		return rlimits
	}
	for i := range rlimits {
		rlimits[i].Hard = rlimits[i].Soft
	}
	seconds := uint64((st.base.CPU + st.limits.CPUTime).Seconds()) + 2 // polling comes first
	return append(rlimits, initproc.Rlimit{Resource: unix.RLIMIT_CPU, Soft: seconds, Hard: seconds + 1})
}
