//go:build linux && (amd64 || arm64)

package runner

import (
	"bytes"
	"cmp"
	"context"
	"debug/elf"
	_ "embed" // for the question
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

//go:embed question.py
var question string

func findPython(ctx context.Context, name string, isolation Isolation) (*Interpreter, error) {
	executable, err := locate(name)
	if err != nil {
		return nil, err
	}
	if isLauncher(executable) {
		if executable, err = followLauncher(ctx, executable, isolation); err != nil {
			return nil, err
		}
	}
	python, err := survey(executable)
	if err != nil {
		return nil, err
	}
	spec := Spec{Python: python, Args: []string{"-c", question}, Isolation: isolation}
	answer, err := cached(interpreterKey(python), func() (*Interpreter, error) { return ask(ctx, spec, "") })
	if err != nil {
		return nil, err
	}
	// Code in the environment can shape the answer, so it has no say in what is started or can be read.
	python.Version, python.Path = answer.Version, answer.Path
	python.Prefix, python.BasePrefix = answer.Prefix, answer.BasePrefix
	if dirs := cacheDirs(); len(dirs) > 0 && private(dirs[0]) {
		python.CacheDir = dirs[0]
	}
	var major, minor int
	if _, _ = fmt.Sscanf(python.Version, "%d.%d", &major, &minor); major < 3 || major == 3 && minor < 8 {
		return nil, fmt.Errorf("%s is Python %s, and gate needs 3.8 or later; name another with --python", executable, python.Version)
	}
	return python, nil
}

func locate(name string) (string, error) {
	if active := os.Getenv("VIRTUAL_ENV"); name == "" && active != "" {
		name = filepath.Join(active, "bin", "python")
	}
	name = cmp.Or(name, "python3")
	if info, err := os.Stat(name); err == nil && info.IsDir() && strings.Contains(name, "/") {
		name = filepath.Join(name, "bin", "python") // an environment's folder
	}
	found, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("cannot use the interpreter %s: %w; name one with --python", name, errors.Unwrap(err))
	}
	return filepath.Abs(found)
}

// isLauncher reports a program that picks an interpreter and starts it, such as a shim of pyenv, asdf or mise.
func isLauncher(executable string) bool {
	file, err := os.Open(executable)
	if err != nil {
		return false
	}
	defer file.Close()
	var start [2]byte
	_, _ = io.ReadFull(file, start[:])
	return string(start[:]) == "#!" || filepath.Base(filepath.Dir(executable)) == "shims"
}

// followLauncher runs a launcher once to learn which interpreter it starts. It may read anything, as version
// managers do, but write nothing and reach no network, and the interpreter loads none of its environment's code.
func followLauncher(ctx context.Context, launcher string, isolation Isolation) (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		dir = "/"
	}
	spec := Spec{
		Python:     &Interpreter{Executable: launcher, executables: []string{launcher}},
		Args:       []string{"-E", "-S", "-c", "import sys; del sys.path[0]\n" + question},
		Env:        launcherVariables(),
		Read:       slices.DeleteFunc([]string{"/", "/tmp"}, func(name string) bool { return !exists(name) }),
		Subprocess: true,
		Isolation:  isolation,
	}
	answer, err := cached(launcherKey(launcher, dir, spec.Env), func() (*Interpreter, error) { return ask(ctx, spec, dir) })
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(answer.Executable) || isLauncher(answer.Executable) {
		return "", fmt.Errorf("%s does not lead to an interpreter; name one with --python", launcher)
	}
	return filepath.Clean(answer.Executable), nil
}

func launcherVariables() []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return !slices.ContainsFunc([]string{"PATH=", "HOME=", "PYENV_", "ASDF_", "MISE_", "XDG_DATA_HOME=", "XDG_CONFIG_HOME="},
			func(prefix string) bool { return strings.HasPrefix(pair, prefix) })
	})
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// ask runs the question in a sandbox that has no workspace.
func ask(ctx context.Context, spec Spec, dir string) (*Interpreter, error) {
	spec.Channels, spec.Limits = 1, Limits{Timeout: time.Minute}
	box, err := startIn(ctx, spec, dir)
	if err != nil {
		return nil, err
	}
	defer box.close()
	if err := box.begin(Step{}); err != nil {
		return nil, err
	}
	text, _ := io.ReadAll(io.LimitReader(box.channel(0), 1<<20))
	result, err := box.wait()
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	var answer Interpreter
	if json.Unmarshal(text, &answer) != nil || answer.Version == "" {
		return nil, fmt.Errorf("%s does not work as a Python interpreter inside the sandbox (%s, exit code %d): %q",
			spec.Python.Executable, result.Status, result.ExitCode, bytes.TrimSpace(result.Stderr[:min(len(result.Stderr), 500)]))
	}
	return &answer, nil
}

// survey works out, from the file system alone, what an interpreter needs to read and execute.
func survey(executable string) (*Interpreter, error) {
	binary, err := filepath.EvalSymlinks(executable)
	if err != nil {
		return nil, fmt.Errorf("cannot use the interpreter: %w", err)
	}
	loader, err := dynamicLoader(binary)
	if err != nil {
		return nil, fmt.Errorf("%s is not a program that can be started: %w", executable, err)
	}
	p := &Interpreter{Executable: executable, executables: append([]string{binary}, loader...)}
	p.roots = append(append([]string{executable}, loader...), installedAt(prefixOf(binary))...)

	settings, err := os.ReadFile(filepath.Join(prefixOf(executable), "pyvenv.cfg"))
	ownPackagesOnly := err == nil
	if err == nil {
		p.roots = append(p.roots, installedAt(prefixOf(executable))...)
	}
	for line := range strings.Lines(string(settings)) {
		switch key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) {
		case "home": // a copied interpreter finds its library through this
			p.roots = append(p.roots, installedAt(filepath.Dir(strings.TrimSpace(value)))...)
		case "include-system-site-packages":
			ownPackagesOnly = strings.TrimSpace(strings.ToLower(value)) != "true"
		}
	}
	if !ownPackagesOnly {
		p.addUserPackages()
	}
	p.addLibraryPath(prefixOf(binary))
	return p, nil
}

func prefixOf(executable string) string { return filepath.Dir(filepath.Dir(executable)) }

// installedAt lists the parts of a prefix that belong to Python. The rest may be a home folder or a project.
func installedAt(prefix string) []string {
	if !filepath.IsAbs(prefix) || prefix == "/" || prefix == "/usr" || prefix == "/usr/local" {
		return nil // the system's folders are readable anyway
	}
	parts := []string{"bin", "lib", "lib64", "pyvenv.cfg"}
	if exists(filepath.Join(prefix, "conda-meta")) {
		parts = append(parts, "share", "ssl", "fonts", "etc/fonts")
	} else if exists(filepath.Join(prefix, "pyvenv.cfg")) {
		parts = append(parts, "share")
	}
	for i, part := range parts {
		parts[i] = filepath.Join(prefix, part)
	}
	return parts
}

// addUserPackages keeps what `pip install --user` installed importable, although HOME is another folder.
func (p *Interpreter) addUserPackages() {
	home, _ := os.UserHomeDir()
	base := cmp.Or(os.Getenv("PYTHONUSERBASE"), filepath.Join(home, ".local"))
	if found, _ := filepath.Glob(filepath.Join(base, "lib", "python3*")); len(found) > 0 && filepath.IsAbs(base) {
		p.roots = append(p.roots, found...)
		p.environment = append(p.environment, "PYTHONUSERBASE="+base)
	}
}

// addLibraryPath serves an interpreter that finds its own libpython only through LD_LIBRARY_PATH.
func (p *Interpreter) addLibraryPath(prefix string) {
	own := filepath.Join(prefix, "lib")
	if slices.Contains(filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")), own) {
		p.environment = append(p.environment, "LD_LIBRARY_PATH="+own)
	}
}

// dynamicLoader names the loader of an executable, unless that is static.
func dynamicLoader(binary string) ([]string, error) {
	file, err := elf.Open(binary)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name, err := io.ReadAll(segment.Open())
			return []string{string(bytes.TrimRight(name, "\x00"))}, err
		}
	}
	return nil, nil
}
