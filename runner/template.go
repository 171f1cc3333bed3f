//go:build linux && (amd64 || arm64)

package runner

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/gate/gate/runner/internal/native"
	"github.com/gate/gate/runner/internal/native/initproc"
)

const launcherFile = "gate_launcher.py"

// Template is an interpreter that has started, and that forks for each sandbox whose [Spec] names it.
// It has no workspace, and no sandbox can reach it.
type Template struct {
	spec    Spec
	native  *native.Template
	streams *streams
}

// StartTemplate starts the program of spec, and waits until it can fork or ctx ends. The program must run only trusted code
// until it has loaded the Python file that the variable GATE_TEMPLATE names, and called its function serve. That call returns
// in each fork, inside its sandbox. The caller must call [Template.Close].
//
// An error means only that sandboxes must start afresh. Forking needs user namespaces, Landlock, and a program that holds no
// thread, open file or shared memory.
func StartTemplate(ctx context.Context, spec Spec) (_ *Template, err error) {
	if spec.Python.image != nil {
		return nil, errors.New("a container is not forked")
	}
	t := &Template{}
	if t.spec, err = prepare(spec); err != nil {
		return nil, err
	}
	if !t.suits(t.spec) {
		return nil, errors.New("the template could read the workspace")
	}
	if err := hostCanFork(); err != nil {
		return nil, err
	}
	spec = t.spec
	spec.Workspace, spec.Channels, spec.Files = "", spec.Channels+1, maps.Collect(maps.All(spec.Files))
	spec.Files[launcherFile] = initproc.PythonLauncher
	if t.streams, err = openStreams(spec, false); err != nil {
		return nil, err
	}
	spec.Env = append(slices.Clip(spec.Env), "GATE_TEMPLATE="+FilesDir+"/"+launcherFile, "GATE_TEMPLATE_SOCKET="+strconv.Itoa(2+spec.Channels))
	t.native, err = native.NewTemplate(native.Config{
		Installation: spec.Python.roots, Read: spec.Read, Subprocess: spec.Subprocess, Files: spec.Files, Descriptors: t.streams.programEnds,
	}, t.streams.channels[spec.Channels-1], func(jail *native.Jail) native.Program { return program(spec, jail) })
	t.streams.closeProgramEnds()
	for _, channel := range t.streams.channels {
		_ = channel.Close() // nobody answers a template
	}
	if err != nil {
		t.streams.close()
		return nil, err
	}
	for _, output := range []io.Reader{t.streams.stdout, t.streams.stderr} {
		go io.Copy(io.Discard, output) //nolint:errcheck // it ends when the template does
	}
	defer context.AfterFunc(ctx, t.Close)()
	deadline, _ := ctx.Deadline()
	if err := t.native.Ready(deadline); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func hostCanFork() error {
	findKernelLimits() // gate leaves a cgroup that is delegated to it, and the template must not stay behind there
	trial, err := native.New(native.Config{Quota: quota(Limits{}.WithDefaults()), CPUs: 1})
	if err != nil {
		return err
	}
	defer trial.Close()
	if !trial.Isolated || trial.Landlock == 0 || trial.NoListener != nil {
		return errors.New("forking needs user namespaces, Landlock and the seccomp listener")
	}
	return nil
}

// suits reports whether a fork would be the program of a prepared spec, and whether the template is blind to its workspace.
func (t *Template) suits(spec Spec) bool {
	isChangeable := func(readable string) bool {
		return slices.ContainsFunc(append(spec.writesOutside(), spec.Workspace), func(dir string) bool {
			return Within(dir, readable) || Within(readable, dir) && !slices.Contains(spec.Python.roots, readable)
		})
	}
	return spec.Python == t.spec.Python && slices.Equal(spec.Args, t.spec.Args) && slices.Equal(spec.Env, t.spec.Env) &&
		spec.Channels == t.spec.Channels && spec.Stdin == nil && utf8.ValidString(spec.Workspace) &&
		!slices.ContainsFunc(resolveAll(slices.Concat(t.spec.Read, t.spec.Python.roots)), isChangeable)
}

// source is what a prepared spec's jail is to fork from, or nil.
func (t *Template) source(spec Spec) *native.Template {
	if t == nil || t.Ended() || !t.suits(spec) {
		return nil
	}
	return t.native
}

// Ended reports whether the template is gone.
func (t *Template) Ended() bool { return t.native.Ended() }

// Close ends the template. It must follow the end of the sandboxes that it has served.
func (t *Template) Close() {
	t.native.Close()
	t.streams.close()
}
