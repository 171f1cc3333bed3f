//go:build linux && (amd64 || arm64)

package runner

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/native"
	"github.com/gate/gate/runner/internal/native/initproc"
	"github.com/gate/gate/runner/internal/workspace"
)

// The protections that concern the user's files.
const (
	protectionStaging  = "staged_writes"
	protectionPaths    = "protected_paths"
	protectionSecrets  = "secrets"
	protectionRollback = "rollback"
)

// changes joins the supervisor to the workspace: it begins and ends each step's record, and reports what became of it.
type changes struct {
	spec   Spec
	jail   *native.Jail // nil for a container, which has a copy
	copied bool
	folder os.FileInfo // the workspace, to notice its being replaced
	store  workspace.Store
	// unrecorded says why the history's own folder cannot be used.
	unrecorded error
	// files is nil if the program has no workspace.
	files     *workspace.Workspace
	recovered []HistoryEntry
}

func newChanges(spec Spec) (c *changes, err error) {
	c = &changes{spec: spec}
	if spec.Workspace == "" {
		return c, nil
	}
	if c.store, c.unrecorded, err = spec.History.store(); err != nil {
		return nil, fmt.Errorf("there is no place for the journal that protects the workspace: %w", err)
	}
	c.folder, err = os.Stat(spec.Workspace)
	return c, err
}

// open follows the jail's set-up.
func (c *changes) open(jail *native.Jail) error {
	if c.jail = jail; c.spec.Workspace == "" {
		return nil
	}
	var preview string
	if jail.Staged || jail.Copied {
		preview = fmt.Sprintf("/proc/self/fd/%d%s", jail.Root.Fd(), jail.Dir)
	}
	switch {
	case !jail.Copied:
		return c.openWorkspace(workspace.Config{Preview: preview, Hold: jail.Hold})
	case jail.SwitchesUser():
		return c.openCopy(preview, initproc.Nobody, jail.Hold)
	}
	return c.openCopy(preview, -1, jail.Hold)
}

// openCopy has an empty folder filled with a copy at each step, which belongs to owner unless that is negative.
func (c *changes) openCopy(folder string, owner int, hold func(*os.File) error) error {
	if outside := c.spec.writesOutside(); len(outside) > 0 {
		return fmt.Errorf("the program must work on a copy here, and so cannot write to %s, which is outside the workspace", outside[0])
	}
	c.copied = true
	return c.openWorkspace(workspace.Config{Preview: folder, Hold: hold, Copy: &workspace.Copying{Owner: owner, Installed: c.spec.Python.roots}})
}

func (c *changes) openWorkspace(config workspace.Config) (err error) {
	config.Config, config.Store, config.DryRun = c.spec.guardConfig(), c.store, c.spec.DryRun
	c.files, err = workspace.New(config, c.stretch(c.spec.Limits, ""))
	return err
}

func (c *changes) stretch(limits Limits, label string) workspace.Stretch {
	stretch := workspace.Stretch{Action: workspace.Run, Label: label, Quota: workspace.Growth{Bytes: limits.Disk, Files: limits.Files}}
	if c.spec.Stepped {
		stretch.Action = workspace.Step
	}
	return stretch
}

func (c *changes) addEnforcement(e Enforcement) {
	// Landlock closes the workspace to the program. Without it, a program that races the broker gets past it.
	brokered := hardIf(c.jail.Landlock > 0, Polled)
	e[string(LimitDisk)], e[string(LimitFiles)] = hardIf(c.jail.Staged, Polled), brokered
	if c.jail.Copied { // the program cannot reach the workspace at all
		brokered, e[string(LimitFiles)] = Hard, Polled
	}
	if !c.jail.Confined() {
		brokered = Absent
	}
	e[protectionPaths], e[protectionRollback] = brokered, brokered
	if len(c.spec.Rules.Secrets) > 0 {
		if e[protectionSecrets] = brokered; c.spec.Subprocess && brokered == Hard && !c.jail.Copied {
			e[protectionSecrets] = Polled
		}
	}
	if c.spec.wantsStaging() {
		e[protectionStaging] = hardIf(c.jail.Staged || c.jail.Copied && c.jail.Confined(), Absent)
	}
}

func (c *changes) caveats() (caveats []string) {
	switch {
	case c.files == nil || c.jail.Copied:
	case c.jail.Landlock == 0:
		caveats = append(caveats, "without Landlock, a program that races the check of a path can read a secret or change a file unrecorded")
	case c.spec.Subprocess && len(c.spec.Rules.Secrets) > 0:
		caveats = append(caveats, "subprocess is granted, so a program that races the check of a path can read a secret")
	}
	return caveats
}

// check refuses a step if the workspace is no longer fit for one.
func (c *changes) check() error {
	if c.files == nil {
		return nil
	}
	if now, err := os.Stat(c.spec.Workspace); err != nil || !os.SameFile(now, c.folder) {
		return fmt.Errorf("the workspace %s was removed or replaced after the sandbox started", c.spec.Workspace)
	}
	recovered, err := recoverIn(c.store, c.spec.Workspace)
	c.recovered = append(c.recovered, recovered...)
	return cmp.Or(err, c.spec.checkFreeDisk())
}

// begin starts a step's record. processes are those of a paused sandbox, whose open files become part of it.
func (c *changes) begin(st *step, label string, processes []string) error {
	if st.files = c.files; c.files == nil {
		return nil
	}
	err := c.files.Begin(c.stretch(st.limits, label))
	if errors.Is(err, workspace.ErrTooLarge) {
		return &Refusal{Advice: Advice{Flag: LimitDisk.Flag(), Remedy: "choose a smaller workspace", Cause: fmt.Sprintf(
			"the program must work on a copy here, and the workspace holds more than %s or %d files", FormatSize(st.limits.Disk), workspace.MaxCopied)}}
	}
	if !c.copied {
		c.jail.Broker().Carry(c.jail.Proc, processes)
	}
	return err
}

// end closes the record outside a step. Whatever the program changed there is taken back.
func (c *changes) end() {
	if c.files != nil {
		_, _ = c.finish(true, workspace.Growth{}, 0)
	}
}

func (c *changes) finish(stopped bool, room workspace.Growth, diffLimit int64) (outcome workspace.Outcome, err error) {
	if c.copied { // which no broker serves
		return c.files.End(stopped, room, diffLimit)
	}
	c.jail.Broker().Between(func() { outcome, err = c.files.End(stopped, room, diffLimit) })
	return outcome, err
}

// settle keeps a step's changes, or takes them back if it was stopped. growth is what they add up to.
func (c *changes) settle(st *step, stopped bool, growth workspace.Growth, result *Result) error {
	room := c.stretch(st.limits, "").Quota
	refused := !result.Alive && !c.spec.DryRun && c.spec.MayCommit != nil && growth != (workspace.Growth{}) &&
		!c.spec.MayCommit(growth.Bytes, int64(growth.Files))
	if refused { // the quota is the caller's, so no limit of this run is to blame
		stopped, room, result.Status = true, workspace.Growth{}, StatusDisk
	}
	outcome, err := c.finish(stopped, room, st.limits.Output)
	if outcome.HeldBack && !outcome.Stopped {
		err = errors.Join(errHeldBack, err)
	}
	if c.copied && st.output != nil { // nothing has watched the program, so only its complaint shows that it missed one
		outcome.Hidden = slices.DeleteFunc(outcome.Hidden, func(name string) bool { return !bytes.Contains(st.output.tail, []byte(path.Base(name))) })
	}
	result.History, result.Changes, result.SetAside = outcome.ID, listChanges(outcome.Kept), listChanges(outcome.Aside)
	result.Deleted, result.Overwritten = outcome.Losses()
	if c.spec.DryRun {
		result.Changes, result.SetAside, result.Diff = result.SetAside, []Change{}, outcome.Diff
	}
	result.Advice = append(result.Advice, c.notes(outcome, result)...)
	c.recovered = nil
	return err
}

var errHeldBack = errors.New("the run removed or moved files and also wrote to a protected path, " +
	"so all of its changes to existing files were held back")

// diskIsFull reports whether the workspace's disk, and not a quota, cut the program's writing short.
func (c *changes) diskIsFull(st *step, growth workspace.Growth, failure string) bool {
	var disk unix.Statfs_t
	if !c.copied && c.jail.Staged || unix.Statfs(c.spec.Workspace, &disk) != nil || disk.Blocks == 0 {
		return false
	}
	free := int64(disk.Bavail) * disk.Frsize
	return free == 0 && growth.Bytes > 0 || containsAny(failure, "[Errno 122]") ||
		containsAny(failure, "[Errno 28]", "No space left", "disk is full") && (free < st.usage.BytesWritten+1<<20 || disk.Files > 0 && disk.Ffree == 0)
}

func (c *changes) close() {
	if c.files != nil {
		c.files.Close()
	}
}
