//go:build linux && (amd64 || arm64)

package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/python"
)

const (
	defaultMinFreeDisk = 1 << 30
	maxChannels        = 13
)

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
	if spec.Protect, err = absolute(slices.Concat(spec.Protect, spec.Python.roots, python.CacheDirs())); err != nil {
		return spec, err
	}
	if spec.Workspace == "" {
		return spec, nil
	}
	if spec.Workspace, err = resolveFolder(spec.Workspace); err != nil {
		return spec, fmt.Errorf("cannot use the workspace: %w", err)
	}
	spec.Write = resolveAll(spec.Write)
	for _, name := range spec.writesOutside() {
		if _, err := os.Stat(name); err != nil {
			return spec, fmt.Errorf("cannot give the program %s to write: %w", name, errors.Unwrap(err))
		} else if spec.DryRun {
			return spec, fmt.Errorf("a dry run cannot write to %s, which is outside the workspace", name)
		}
	}
	return spec, spec.checkFreeDisk()
}

func (s Spec) validate() error {
	switch {
	case s.Python == nil || len(s.Python.executables) == 0 && s.Python.image == nil:
		return errors.New("the interpreter must come from FindPython")
	case s.Writes != "" && s.Writes != WritesStaged && s.Writes != WritesDirect:
		return fmt.Errorf("writes are %q or %q, not %q", WritesStaged, WritesDirect, s.Writes)
	case s.Stepped && s.DryRun:
		return errors.New("a sandbox that serves many steps writes directly, so it cannot make a dry run")
	case s.Channels < 0 || s.Channels > maxChannels:
		return fmt.Errorf("a sandbox has at most %d channels", maxChannels)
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
	return s.Workspace != "" && !s.Stepped && (s.DryRun || s.Writes == WritesStaged && len(s.writesOutside()) == 0)
}

func (s Spec) writesOutside() []string {
	return slices.DeleteFunc(slices.Clone(s.Write), func(name string) bool { return Within(name, s.Workspace) })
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
		return &Refusal{Advice: Advice{
			Cause:  fmt.Sprintf("the workspace's disk has %s free, and a run needs %s", FormatSize(free), FormatSize(s.MinFreeDisk)),
			Remedy: "free some space", Flag: "--min-free-disk",
		}}
	}
	return nil
}
