package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gate/gate/cmd/gate/internal/textfile"
	"github.com/gate/gate/gate"
	"github.com/gate/gate/runner"
)

const maxPreludeSize = 16 << 20

// runFlags holds the flags that all commands which execute code share.
type runFlags struct {
	policy      *policyFlags
	run         gate.RunOptions
	writes      string
	prelude     string
	minFreeDisk string
}

func addRunFlags(cmd *cobra.Command) *runFlags {
	// A reader that goes away, as head does, would otherwise kill gate, and the run would be rolled back.
	cmd.PreRun = func(*cobra.Command, []string) { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
	r := &runFlags{policy: addPolicyFlags(cmd)}
	flags := cmd.Flags()
	flags.StringVar(&r.run.Python, "python", "", "run the interpreter at `PATH` (default: the active virtual environment's, else python3)")
	addChoice(cmd, &r.run.Container.Runtime, "runtime", "run the code in the sandbox", runner.Runtimes()...)
	flags.StringVar(&r.run.Container.Image, "image", "", "with --runtime, run the Python of `IMAGE`, which the engine must already have")
	flags.StringArrayVar(&r.run.Env, "env", nil, "pass in the variable `NAME[=VALUE]` (repeatable)")
	flags.StringArrayVar(&r.run.Read, "read", nil, "let the code read the secret, or the file or folder outside the workspace, at `PATH` (repeatable)")
	flags.StringArrayVar(&r.run.Write, "write", nil, "let the code change the protected path, or the folder outside the workspace, at `PATH` (repeatable)")
	flags.BoolVar(&r.run.History.Off, "no-history", false, "keep no history, so that no run can be undone")
	addHistoryBounds(cmd, &r.run.History)
	flags.BoolVar(&r.run.WarnOnly, "warn-only", false, "report findings and run anyway, sandboxed")
	flags.StringVar(&r.prelude, "prelude", "", "run the trusted Python in `FILE` before the code, without judging it")
	flags.StringSliceVar(&r.run.Preload, "preload", nil, "import these installed `MODULES` before the code arrives")
	flags.Func("pool-size", "keep `N` sandboxes waiting (default two for each workspace, and at most 16)", func(text string) error {
		size, err := strconv.ParseUint(text, 10, 16)
		r.run.PoolSize = cmp.Or(int(size), -1) // in the options, zero means the default
		return err
	})
	flags.StringVar(&r.run.Audit, "audit", "", "append a JSON line for each decision and result to `FILE`")
	flags.BoolVar(&r.run.AuditCode, "audit-code", false, "put the code itself into the audit log")
	flags.StringVar(&r.minFreeDisk, "min-free-disk", "1GiB", "refuse to start with less than `SIZE` free on the workspace's disk")
	flags.BoolVar(&r.run.RequireIsolation, "require-isolation", false, "refuse a host that lacks any protection")
	flags.BoolVar(&r.run.AllowUnconfinedFiles, "allow-unconfined", false, "accept a host that cannot confine file access")
	flags.BoolVar(&r.run.HostSharedMemory, "host-shm", false, "open the host's /dev/shm where process pools cannot have their own")
	return r
}

func (r *runFlags) addWorkspace(cmd *cobra.Command) {
	cmd.Flags().StringVar(&r.run.Workspace, "workspace", "", "run in `DIR`, the one folder that the code may change")
}

func (r *runFlags) addWrites(cmd *cobra.Command) {
	addChoice(cmd, &r.writes, "writes", "make writes", string(runner.WritesDirect), string(runner.WritesStaged))
	cmd.Flags().BoolVar(&r.run.DryRun, "dry-run", false, "set every change aside, and show a diff of what the code would have done")
}

// addToolBounds is for a command whose callers can offer tools.
func (r *runFlags) addToolBounds(cmd *cobra.Command) {
	r.run.ToolTimeout, r.run.ToolCalls = gate.DefaultToolTimeout, gate.DefaultToolCalls
	cmd.Flags().Var(durationValue(&r.run.ToolTimeout), "tool-timeout", "time that one run or step may wait for its caller's tools")
	cmd.Flags().Var(countValue(&r.run.ToolCalls, 1), "tool-calls", "calls of tools that one run or step may make")
}

// withoutPool is for a command that only ever uses one sandbox at a time.
func (r *runFlags) withoutPool(cmd *cobra.Command) {
	r.run.PoolSize = -1
	cmd.Flags().Lookup("pool-size").Hidden = true
}

func (r *runFlags) options(cmd *cobra.Command) (gate.Options, error) {
	// An unset shell variable must not turn one of these into its default unnoticed.
	for _, name := range []string{"workspace", "python", "prelude", "audit"} {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Changed && flag.Value.String() == "" {
			return gate.Options{}, fmt.Errorf("--%s needs a path", name)
		}
	}
	if cmd.Flags().Lookup("workspace") != nil {
		if err := recoverFolders(cmd, r.run.History, cmp.Or(r.run.Workspace, ".")); err != nil {
			return gate.Options{}, err
		}
	}
	options, err := r.policy.forExecuting(cmd)
	if err != nil {
		return gate.Options{}, err
	}
	if err := r.run.Container.Validate(); err != nil {
		return gate.Options{}, err
	}
	run := r.run
	run.Protect = r.policy.protectedPaths()
	run.StagedWrites = r.writes == string(runner.WritesStaged)
	run.Preload = trimmed(run.Preload)
	if run.MinFreeDisk, err = runner.ParseSize(r.minFreeDisk); err != nil {
		return gate.Options{}, fmt.Errorf("--min-free-disk: %w", err)
	}
	// Zero on the command line means none, and in the options it means the default.
	if run.MinFreeDisk == 0 {
		run.MinFreeDisk = -1
	}
	if r.prelude != "" {
		prelude, err := textfile.Read(r.prelude, maxPreludeSize)
		if err != nil {
			return gate.Options{}, fmt.Errorf("--prelude: %w", err)
		}
		run.Prelude, run.Protect = string(prelude), append(run.Protect, r.prelude)
	}
	options.Run = run
	return options, nil
}

// tellEnding says what the program's own output does not: gate's notes, what ended it, and what it destroyed.
func tellEnding(cmd *cobra.Command, run *gate.Run) {
	for _, note := range run.Notes {
		notify(cmd, "%s", note)
	}
	if ending := run.Ending(); ending != "" {
		notify(cmd, "%s", ending)
	}
	if losses := run.Losses(); losses != "" {
		notify(cmd, "%s%s", losses, whereToUndo(cmd, run.History))
	}
}

func tellAbsent(cmd *cobra.Command, run *gate.Run) {
	if absent := run.Enforcement.Absent(); len(absent) > 0 {
		notify(cmd, "protections absent on this host: %s (see 'gate doctor')", strings.Join(absent, ", "))
	}
}
