package gate

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gate/gate/runner"
)

// Container names an image to run code in, and what runs it.
type Container = runner.Container

// RunOptions configures execution. The zero value runs code with the usual interpreter in the
// current folder, and records its changes in the user's history.
type RunOptions struct {
	// Python is the interpreter. Empty means the active virtual environment's, else python3 on PATH.
	Python string
	// Container, if set, runs code with the Python of an image. Python is then a name or a path inside that.
	Container Container
	// Workspace is the folder that code runs in and may change. Empty means the current folder,
	// unless that is the root or the home folder.
	Workspace string
	// Env lists the variables to pass in, as NAME=VALUE, or as NAME for gate's own value.
	Env []string
	// Read lists further files and folders that code may read. One inside the workspace opens a secret.
	Read []string
	// Write lists further files and folders that code may change. One inside the workspace opens a protected path.
	Write []string
	// ShowSecrets hides none of the workspace's files, for a workspace that holds only what the code's author put there.
	ShowSecrets bool
	// History says where what a run destroys is kept, and for how long.
	History HistoryOptions
	// Protect lists files and folders that code may not change, such as a configuration file.
	// The policies and the audit log in use are always protected.
	Protect []string
	// StagedWrites holds changes in memory, under a hard quota, until the code has ended. Without it, and always
	// in a REPL, code writes in place under a journal.
	StagedWrites bool
	// DryRun sets all changes aside and reports them in [Run.Diff].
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
	// OwnAddresses lists where the caller itself listens. No entry of [Options.AllowHosts] opens these.
	OwnAddresses []netip.AddrPort
	// WarnOnly runs denied code too, unless it could not be read.
	WarnOnly bool
	// Prelude is trusted Python that runs before the code, in the same globals, and is not judged.
	// Its imports never come from the workspace.
	Prelude string
	// Preload lists installed modules to import ahead of time, in a pool of waiting sandboxes.
	Preload []string
	// PoolSize bounds the waiting sandboxes, over all workspaces. Zero means two for each workspace and at most 16, or
	// 2 where they cannot be forked. A negative value means none.
	PoolSize int
	// Tools are offered to all code, as [Request.Tools] are.
	Tools map[string]Tool
	// ToolTimeout bounds the time that one run or step waits for tools in all, during which its own timeout stands
	// still. ToolCalls bounds their number. Zero means [DefaultToolTimeout] and [DefaultToolCalls].
	ToolTimeout time.Duration
	ToolCalls   int
	// Audit names a file to append the audit log to.
	Audit string
	// OnAudit, if set, gets each record of the audit log, with or without a file. If it fails on a verdict, nothing runs.
	OnAudit func(AuditRecord) error
	// AuditCode puts the code itself into the audit log, beside its digest.
	AuditCode bool
}

// spec is the one place where the options become a sandbox. The session adds the interpreter and its driver.
func (g *Gate) spec(workspace string, history *HistoryOptions, stepped bool) (runner.Spec, error) {
	o := g.options.Run
	hosts, err := runner.ParseHosts(g.options.AllowHosts)
	spec := runner.Spec{
		Env: o.environment(), Workspace: workspace, Read: o.Read, Write: o.Write,
		Protect: slices.Concat(o.Protect, g.options.Policies), Rules: g.fileRules(), History: *cmp.Or(history, &o.History),
		DryRun: o.DryRun, MinFreeDisk: o.MinFreeDisk, Limits: g.options.Limits,
		Network: slices.Contains(g.options.Allow, "network"),
		Hosts:   hosts, Loopback: slices.Contains(g.options.Allow, "loopback"), OwnAddresses: o.OwnAddresses,
		Subprocess: slices.Contains(g.options.Allow, "subprocess"),
		Isolation:  o.isolation(), HostSharedMemory: o.HostSharedMemory, Stepped: stepped,
	}
	if o.StagedWrites && !stepped {
		spec.Writes = runner.WritesStaged
	}
	spec.Protect = slices.DeleteFunc(append(spec.Protect, o.Audit), func(path string) bool { return path == "" })
	for i, path := range spec.Protect {
		spec.Protect[i], _ = filepath.Abs(path) // it fails only without a current folder, where no relative path exists
	}
	return spec, cmp.Or(err, o.validate())
}

// fileRules gives the policies' lists of secrets and of files from which other programs start commands.
func (g *Gate) fileRules() runner.FileRules {
	lists := g.judge.Workspace()
	rules := runner.FileRules{Startup: lists.Startup}
	if g.options.Run.ShowSecrets {
		return rules
	}
	rules.Secrets, rules.Public = lists.Secrets, lists.Public
	for _, content := range lists.SecretContents {
		rules.SecretContents = append(rules.SecretContents, runner.FileText(content))
	}
	for _, content := range lists.Redacted {
		rules.Redacted = append(rules.Redacted, runner.FileText(content))
	}
	return rules
}

func (o RunOptions) validate() error {
	if slices.Contains(o.Write, "") {
		return errors.New("--write needs a path")
	}
	if o.ToolTimeout < 0 || o.ToolCalls < 0 {
		return errors.New("--tool-timeout and --tool-calls cannot be negative")
	}
	if o.RequireIsolation && o.AllowUnconfinedFiles {
		return errors.New("--require-isolation and --allow-unconfined contradict each other")
	}
	for _, variable := range o.Env {
		if name, _, _ := strings.Cut(variable, "="); name == "" {
			return errors.New("--env needs NAME or NAME=VALUE, and one has no name")
		}
	}
	for _, module := range o.Preload {
		if !isModuleName(module) {
			return fmt.Errorf("cannot preload %q: it is not a module's name", module)
		}
	}
	return o.Container.Validate()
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
