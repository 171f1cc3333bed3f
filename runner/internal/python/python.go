//go:build linux && (amd64 || arm64)

// Package python finds an interpreter, and works out what it needs to read and execute.
package python

import (
	"bytes"
	"cmp"
	"debug/elf"
	_ "embed" // for the Python text
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gate/gate/runner/internal/paths"
)

//go:embed question.py
var question string

// Installation is what starting an interpreter takes. It is worked out from the file system alone: code in the
// environment can shape an [Answer], and so has no say in what is started or can be read.
type Installation struct {
	Executable string
	// Roots are what it needs to read, and Executables its real file and its dynamic loader.
	Roots, Executables []string
	// Environment holds the variables that it needs.
	Environment []string
	// Extends lists the other environments whose packages it imports.
	Extends []string
}

// Answer is what an interpreter says about itself.
type Answer struct {
	Executable string   `json:"executable"`
	Version    string   `json:"version"`
	Prefix     string   `json:"prefix"`
	BasePrefix string   `json:"base_prefix"`
	Path       []string `json:"path"`
}

// A Question is a program that writes an [Answer], as JSON, to descriptor 3.
type Question struct {
	Installation
	Args []string
	// Dir, if set, is the folder to ask in.
	Dir        string
	Subprocess bool
}

// An Asker runs a question in a sandbox that has no workspace.
type Asker func(Question) (*Answer, error)

// Find describes the interpreter that name stands for: a path, a command on PATH or, when empty, the active virtual
// environment's interpreter or else python3.
func Find(name string, ask Asker) (*Installation, *Answer, error) {
	executable, err := locate(name)
	if err == nil && isLauncher(executable) {
		executable, err = followLauncher(executable, ask)
	}
	if err != nil {
		return nil, nil, err
	}
	python, err := survey(executable)
	if err != nil {
		return nil, nil, err
	}
	answer, err := cached(interpreterKey(python), Question{Installation: *python, Args: []string{"-c", question}}, ask)
	if err != nil {
		return nil, nil, err
	}
	var major, minor int
	if _, _ = fmt.Sscanf(answer.Version, "%d.%d", &major, &minor); major < 3 || major == 3 && minor < 8 {
		return nil, nil, fmt.Errorf("%s is Python %s, and gate needs 3.8 or later", executable, answer.Version)
	}
	return python, answer, nil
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
		return "", fmt.Errorf("cannot use the interpreter %s: %w", name, errors.Unwrap(err))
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
func followLauncher(launcher string, ask Asker) (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		dir = "/"
	}
	variables := launcherVariables()
	answer, err := cached(launcherKey(launcher, dir, variables), Question{
		Installation: Installation{Executable: launcher, Roots: []string{"/", "/tmp"}, Executables: []string{launcher}, Environment: variables},
		Args:         []string{"-E", "-S", "-c", "import sys; del sys.path[0]\n" + question},
		Dir:          dir,
		Subprocess:   true,
	}, ask)
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(answer.Executable) || isLauncher(answer.Executable) {
		return "", fmt.Errorf("%s does not lead to an interpreter", launcher)
	}
	return filepath.Clean(answer.Executable), nil
}

func launcherVariables() []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return !slices.ContainsFunc([]string{"PATH=", "HOME=", "PYENV_", "ASDF_", "MISE_", "XDG_DATA_HOME=", "XDG_CONFIG_HOME="},
			func(prefix string) bool { return strings.HasPrefix(pair, prefix) })
	})
}

// survey works out, from the file system alone, what an interpreter needs to read and execute.
func survey(executable string) (*Installation, error) {
	binary, err := filepath.EvalSymlinks(executable)
	if err != nil {
		return nil, fmt.Errorf("cannot use the interpreter: %w", err)
	}
	loader, err := dynamicLoader(binary)
	if err != nil {
		return nil, fmt.Errorf("%s is not a program that can be started: %w", executable, err)
	}
	p := &Installation{Executable: executable, Executables: append([]string{binary}, loader...)}
	p.Roots = append(append([]string{executable}, loader...), installedAt(prefixOf(binary))...)

	settings, err := os.ReadFile(filepath.Join(prefixOf(executable), "pyvenv.cfg"))
	ownPackagesOnly := err == nil
	if err == nil {
		p.Roots = append(p.Roots, installedAt(prefixOf(executable))...)
	}
	for line := range strings.Lines(string(settings)) {
		switch key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) {
		case "home": // a copied interpreter finds its library through this
			home := strings.TrimSpace(value)
			p.Roots = append(p.Roots, installedAt(filepath.Dir(home))...)
			if filepath.Base(home) == "bin" && filepath.IsAbs(home) {
				p.Roots = append(p.Roots, home) // as it is spelled, since it may lead through ".."
			}
		case "uv":
			p.addUVPackages(prefixOf(executable))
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
	if paths.Exists(filepath.Join(prefix, "conda-meta")) {
		parts = append(parts, "share", "ssl", "fonts", "etc/fonts")
	} else if paths.Exists(filepath.Join(prefix, "pyvenv.cfg")) {
		parts = append(parts, "share")
	}
	for i, part := range parts {
		parts[i] = filepath.Join(prefix, part)
	}
	return parts
}

// addUserPackages keeps what `pip install --user` installed importable, although HOME is another folder.
func (p *Installation) addUserPackages() {
	home, _ := os.UserHomeDir()
	base := cmp.Or(os.Getenv("PYTHONUSERBASE"), filepath.Join(home, ".local"))
	if found, _ := filepath.Glob(filepath.Join(base, "lib", "python3*")); len(found) > 0 && filepath.IsAbs(base) {
		p.Roots = append(p.Roots, found...)
		p.Environment = append(p.Environment, "PYTHONUSERBASE="+base)
	}
}

// addLibraryPath serves an interpreter that finds its own libpython only through LD_LIBRARY_PATH.
func (p *Installation) addLibraryPath(prefix string) {
	own := filepath.Join(prefix, "lib")
	if slices.Contains(filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")), own) {
		p.Environment = append(p.Environment, "LD_LIBRARY_PATH="+own)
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
