package gate

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gate/gate/gate/internal/session"
	"github.com/gate/gate/runner"
)

// RunOptions configures execution. The zero value runs code with the usual interpreter in the
// current folder, staging its writes.
type RunOptions struct {
	// Python is the interpreter. Empty means the active virtual environment's, else python3 on PATH.
	Python string
	// Workspace is the folder that code runs in and may change. Empty means the current folder,
	// unless that is the root or the home folder.
	Workspace string
	// Env lists the variables to pass in, as NAME=VALUE, or as NAME for gate's own value.
	Env []string
	// Read lists further files and folders that code may read.
	Read []string
	// Protect lists files and folders that code may not change, such as a configuration file.
	// The policies and the audit log in use are always protected.
	Protect []string
	// DirectWrites lets code write to the workspace at once, under polled quotas, rather than to a
	// staging layer that is committed at the end. A REPL always does.
	DirectWrites bool
	// DryRun discards all writes and reports them in [Run.Diff].
	DryRun bool
	// MinFreeDisk is the free space in bytes below which nothing starts. Zero means 1 GiB and a
	// negative number means none.
	MinFreeDisk int64
	// RequireIsolation refuses a host that lacks any protection.
	RequireIsolation bool
	// AllowUnconfinedFiles accepts a host that cannot confine file access at all.
	AllowUnconfinedFiles bool
	// HostSharedMemory opens the host's /dev/shm where code cannot have its own. Process pools need one.
	HostSharedMemory bool
	// WarnOnly runs denied code too, unless it could not be read.
	WarnOnly bool
	// Prelude is trusted Python that runs before the code, in the same globals, and is not judged.
	// Its imports never come from the workspace.
	Prelude string
	// Preload lists installed modules to import ahead of time, in a pool of waiting sandboxes.
	Preload []string
	// PoolSize bounds the waiting sandboxes, over all workspaces. Zero means 2, and a negative
	// number means that none waits.
	PoolSize int
	// Audit names a file to append the audit log to.
	Audit string
	// AuditCode puts the code itself into the audit log, beside its digest.
	AuditCode bool
}

// spec is the one place where the options become a sandbox. The session adds the interpreter and its driver.
func (g *Gate) spec(workspace string, limits Limits, stepped bool) (runner.Spec, error) {
	o := g.options.Run
	spec := runner.Spec{
		Env: o.environment(), Workspace: workspace, Read: o.Read,
		DryRun: o.DryRun, MinFreeDisk: o.MinFreeDisk, Limits: limits,
		Network:    slices.Contains(g.options.Allow, "network"),
		Subprocess: slices.Contains(g.options.Allow, "subprocess"),
		Isolation:  o.isolation(), HostSharedMemory: o.HostSharedMemory, Stepped: stepped,
	}
	if o.DirectWrites || stepped {
		spec.Writes = runner.WritesDirect
	}
	for _, path := range slices.Concat(o.Protect, g.options.Policies, []string{o.Audit}) {
		if path != "" {
			spec.Protect = append(spec.Protect, session.RealPath(path))
		}
	}
	return spec, o.validate()
}

func (o RunOptions) validate() error {
	if o.RequireIsolation && o.AllowUnconfinedFiles {
		return errors.New("--require-isolation and --allow-unconfined contradict each other")
	}
	for _, variable := range o.Env {
		if name, _, _ := strings.Cut(variable, "="); name == "" {
			return errors.New("--env needs NAME or NAME=VALUE, and one has no name")
		}
	}
	for _, module := range o.Preload {
		for part := range strings.SplitSeq(module, ".") {
			if !isIdentifier(part) {
				return fmt.Errorf("cannot preload %q: it is not a module's name", module)
			}
		}
	}
	return nil
}

func (o RunOptions) isolation() runner.Isolation {
	switch {
	case o.RequireIsolation:
		return runner.IsolationFull
	case o.AllowUnconfinedFiles:
		return runner.IsolationAny
	}
	return runner.IsolationConfined
}

// environment gives each variable its value, and leaves out those that have none.
func (o RunOptions) environment() (pairs []string) {
	for _, variable := range o.Env {
		if strings.Contains(variable, "=") {
			pairs = append(pairs, variable)
		} else if value, ok := os.LookupEnv(variable); ok {
			pairs = append(pairs, variable+"="+value)
		}
	}
	return pairs
}
