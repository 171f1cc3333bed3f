//go:build linux && (amd64 || arm64)

package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/initproc"
	"github.com/gate/gate/runner/internal/jail"
)

const defaultMinFreeDisk = 1 << 30

// prepare checks a spec, fills in its defaults and makes its paths absolute.
func prepare(spec Spec) (Spec, error) {
	if err := spec.validate(); err != nil {
		return spec, err
	}
	spec.Limits = spec.Limits.WithDefaults()
	if spec.MinFreeDisk == 0 {
		spec.MinFreeDisk = defaultMinFreeDisk
	}
	var err error
	if spec.Read, err = absolute(spec.Read); err != nil {
		return spec, err
	}
	for _, name := range spec.Read {
		if _, err := os.Stat(name); err != nil {
			return spec, fmt.Errorf("cannot give the program %s to read: %w", name, errors.Unwrap(err))
		}
	}
	if spec.Protect, err = absolute(slices.Concat(spec.Protect, spec.Python.roots, cacheDirs())); err != nil {
		return spec, err
	}
	if spec.Workspace == "" {
		return spec, nil
	}
	if spec.Workspace, err = resolveFolder(spec.Workspace); err != nil {
		return spec, fmt.Errorf("cannot use the workspace: %w", err)
	}
	return spec, spec.checkFreeDisk()
}

func (s Spec) validate() error {
	switch {
	case s.Python == nil || len(s.Python.executables) == 0:
		return errors.New("the interpreter must come from FindPython")
	case s.Writes != "" && s.Writes != WritesStaged && s.Writes != WritesDirect:
		return fmt.Errorf("writes are %q or %q, not %q", WritesStaged, WritesDirect, s.Writes)
	case s.Stepped && s.DryRun:
		return errors.New("a sandbox that serves many steps writes directly, so it cannot make a dry run")
	case s.Channels < 0 || s.Channels > initproc.MaxFiles-3:
		return fmt.Errorf("a sandbox has at most %d channels", initproc.MaxFiles-3)
	case slices.ContainsFunc(slices.Concat(s.Args, s.Env), func(text string) bool { return strings.Contains(text, "\x00") }):
		return errors.New("an argument or variable cannot hold a NUL character")
	}
	for _, pair := range s.Env {
		if strings.Index(pair, "=") < 1 {
			return fmt.Errorf("the variable %q is not NAME=VALUE", pair)
		}
	}
	return s.Limits.Validate()
}

// wantsStaging is true for every dry run, whatever Writes says.
func (s Spec) wantsStaging() bool {
	return s.Workspace != "" && !s.Stepped && (s.DryRun || s.Writes != WritesDirect)
}

func absolute(names []string) (_ []string, err error) {
	names = slices.Clone(names)
	for i := range names {
		if names[i], err = filepath.Abs(names[i]); err != nil {
			return nil, err
		}
	}
	return names, nil
}

func resolveFolder(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(name); err != nil {
		return "", &fs.PathError{Op: "open", Path: name, Err: errors.Unwrap(err)}
	} else if !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", name)
	}
	return filepath.EvalSymlinks(name)
}

func (s Spec) checkFreeDisk() error {
	var disk unix.Statfs_t
	if s.Workspace == "" || unix.Statfs(s.Workspace, &disk) != nil || disk.Blocks == 0 { // some file systems state no size
		return nil
	}
	if free := int64(disk.Bavail) * disk.Frsize; free < s.MinFreeDisk {
		return fmt.Errorf("the workspace's disk has %s free, and a run needs %s; free some space or lower --min-free-disk",
			FormatSize(free), FormatSize(s.MinFreeDisk))
	}
	return nil
}

func (s *sandbox) expand(texts []string) []string {
	texts = slices.Clone(texts)
	for i, text := range texts {
		if rest, found := strings.CutPrefix(text, FilesDir); found {
			texts[i] = s.jail.FilesDir + rest
		}
	}
	return texts
}

// environment holds nothing of the caller's but what the spec passes on.
func (s *sandbox) environment() []string {
	threads := strconv.Itoa(min(libraryThreads(s.spec.Limits), runtime.NumCPU()))
	values := map[string]string{
		"PATH":   filepath.Dir(s.spec.Python.Executable) + ":/usr/local/bin:/usr/bin:/bin",
		"HOME":   s.jail.Home,
		"TMPDIR": s.jail.TmpDir,
		"LANG":   "C.UTF-8",
		"USER":   "sandbox",
		// Numeric libraries size their pools by the host's cores, and each thread reserves address space.
		"OPENBLAS_NUM_THREADS": threads, "OMP_NUM_THREADS": threads, "MKL_NUM_THREADS": threads,
		"MALLOC_ARENA_MAX":        "2",
		"PYTHONDONTWRITEBYTECODE": "1",
	}
	for _, pair := range slices.Concat(s.spec.Python.environment, s.spec.Env) {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = s.expand([]string{value})[0]
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, name+"="+values[name])
	}
	return pairs
}

// libraryThreads leaves most of a small process limit to the program itself.
func libraryThreads(limits Limits) int { return max(min(cores(limits), limits.Processes/8), 1) }

// addressSpace is far enough above the memory limit for what is reserved and never used: libraries, the stacks of
// threads and the buffers of BLAS. It stops one huge allocation at once; polling holds the limit itself.
func addressSpace(limits Limits) uint64 {
	const (
		headroom      = 1 << 30
		coveredStacks = 64
		stack         = 8 << 20
		blasThread    = 2 * 136 << 20 // numpy and scipy each bring their own
	)
	return uint64(limits.Memory) + headroom + uint64(max(limits.Processes-coveredStacks, 0))*stack +
		uint64(max(libraryThreads(limits)-2, 0))*blasThread
}

func fixed(resource int, limit uint64) jail.Rlimit {
	return jail.Rlimit{Resource: resource, Soft: limit, Hard: limit}
}

func (s *sandbox) startingRlimits() []jail.Rlimit {
	limits := s.spec.Limits
	rlimits := []jail.Rlimit{
		fixed(unix.RLIMIT_CORE, 0),
		fixed(unix.RLIMIT_NICE, 0),
		fixed(unix.RLIMIT_AS, addressSpace(limits)),
		fixed(unix.RLIMIT_NOFILE, uint64(limits.OpenFiles)),
	}
	if s.jail.Isolated {
		const initThreads = 16 // at most; the first step counts them
		rlimits = append(rlimits, fixed(unix.RLIMIT_NPROC, uint64(limits.Processes+initThreads)))
	}
	return rlimits
}

// stepRlimits are those of one step. A later step may need more, so a stepped sandbox lowers only soft limits.
func (s *sandbox) stepRlimits(st *step) []jail.Rlimit {
	// One byte, or one process, more than the limit is let through, for polling to see and name.
	fileSize := max(st.limits.Disk, st.limits.Tmp) + 1
	if st.watch != nil {
		fileSize += st.watch.Largest
	}
	tasks := func(limits Limits) uint64 {
		if s.jail.SwitchesUser() {
			return uint64(limits.Processes + 1)
		}
		return uint64(limits.Processes + 1 + st.base.InitTasks) // init is the same user
	}
	rlimits := []jail.Rlimit{
		{Resource: unix.RLIMIT_FSIZE, Soft: uint64(fileSize), Hard: unix.RLIM_INFINITY},
		{Resource: unix.RLIMIT_AS, Soft: addressSpace(st.limits), Hard: addressSpace(s.spec.Limits)},
		{Resource: unix.RLIMIT_NOFILE, Soft: uint64(st.limits.OpenFiles), Hard: uint64(s.spec.Limits.OpenFiles)},
	}
	if s.jail.Isolated {
		if !s.begun {
			s.maxTasks = tasks(s.spec.Limits)
		}
		rlimits = append(rlimits, jail.Rlimit{Resource: unix.RLIMIT_NPROC, Soft: min(tasks(st.limits), s.maxTasks), Hard: s.maxTasks})
	}
	if s.spec.Stepped {
		return rlimits
	}
	for i := range rlimits {
		rlimits[i].Hard = rlimits[i].Soft
	}
	seconds := uint64((st.base.CPU + st.limits.CPUTime).Seconds()) + 2 // polling comes first
	return append(rlimits, jail.Rlimit{Resource: unix.RLIMIT_CPU, Soft: seconds, Hard: seconds + 1})
}
