// Package discover finds the Python files in a folder.
package discover

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// maxShebang is as much as Linux reads of a script's first line.
const maxShebang = 256

// File is something to check.
type File struct {
	// Path begins with the folder as it was given.
	Path string
	Size int64
	// Err says why the file, or the folder at Path, cannot be read.
	Err error
}

// Excluder says whether to leave out an absolute path. An error ends the walk.
type Excluder func(path string) (bool, error)

// Walk lists the Python files, notebooks and Python scripts below root, by name. It leaves out what
// excluded names and, unless git tracks them, ignored files, environments and tools' caches. It follows no
// link to a folder, and never leaves out root itself. It calls unlisted for a repository that git cannot list.
func Walk(root string, excluded Excluder, unlisted func(top string, err error)) ([]File, error) {
	absolute, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	w := walker{excluded: excluded, unlisted: unlisted}
	entries, err := os.ReadDir(root)
	if err != nil {
		return []File{{Path: root, Err: err}}, nil
	}
	s := scope{rules: inheritedRules(absolute)}
	if top := RepositoryRoot(absolute); top != "" && top != absolute {
		w.list(&s, absolute)
	}
	err = w.walk(root, absolute, entries, s)
	return w.files, err
}

// RepositoryRoot returns the top of the git work tree around the absolute folder dir, or "".
func RepositoryRoot(dir string) string {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
		return dir
	}
	if parent := filepath.Dir(dir); parent != dir {
		return RepositoryRoot(parent)
	}
	return ""
}

type walker struct {
	excluded Excluder
	unlisted func(top string, err error)
	files    []File
}

// scope is what decides which of a folder's entries are passed over.
type scope struct {
	rules   ignoreRules
	tracked map[string]bool
	// onlyTracked is set within a folder that is itself passed over. Blind says that tracked is not known.
	onlyTracked, blind bool
}

func (w *walker) list(s *scope, dir string) {
	var err error
	s.tracked, err = trackedIn(dir)
	if s.blind = err != nil; s.blind {
		w.unlisted(dir, err)
	}
}

func (s scope) passesOver(absolute string, entry fs.DirEntry) bool {
	return s.onlyTracked || entry.IsDir() && isToolFolder(entry.Name()) || !s.blind && s.rules.ignores(absolute, entry.IsDir())
}

func (w *walker) walk(dir, absoluteDir string, entries []fs.DirEntry, s scope) error {
	if has(entries, ".git") {
		s.rules = repositoryRules(absoluteDir)
		w.list(&s, absoluteDir)
	}
	for _, name := range ignoreFiles {
		if has(entries, name) {
			s.rules = s.rules.with(filepath.Join(absoluteDir, name), absoluteDir)
		}
	}
	for _, entry := range entries {
		if !entry.IsDir() && !mayBePython(entry) {
			continue
		}
		path, absolute, inner := filepath.Join(dir, entry.Name()), filepath.Join(absoluteDir, entry.Name()), s
		if inner.onlyTracked = s.passesOver(absolute, entry); inner.onlyTracked && !s.tracked[absolute] {
			continue
		}
		excluded, err := w.excluded(absolute)
		switch {
		case err != nil || excluded:
		case entry.IsDir():
			err = w.enter(path, absolute, inner)
		default:
			w.add(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) enter(dir, absolute string, s scope) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		w.files = append(w.files, File{Path: dir, Err: err})
		return nil
	}
	s.onlyTracked = s.onlyTracked || has(entries, "pyvenv.cfg") || has(entries, "conda-meta")
	return w.walk(dir, absolute, entries, s)
}

func (w *walker) add(path string) {
	info, err := os.Stat(path)
	switch {
	case err == nil && !info.Mode().IsRegular():
	case hasPythonExtension(path) && err != nil:
		w.files = append(w.files, File{Path: path, Err: err})
	case hasPythonExtension(path) || err == nil && HasPythonShebang(path):
		w.files = append(w.files, File{Path: path, Size: info.Size()})
	}
}

func has(entries []fs.DirEntry, name string) bool {
	_, found := slices.BinarySearchFunc(entries, name, func(entry fs.DirEntry, name string) int {
		return strings.Compare(entry.Name(), name)
	})
	return found
}

// mayBePython avoids opening every image and document in search of a shebang:
// a script has no extension, or is executable.
func mayBePython(entry fs.DirEntry) bool {
	name := entry.Name()
	if hasPythonExtension(name) || filepath.Ext(strings.TrimPrefix(name, ".")) == "" {
		return true
	}
	info, err := entry.Info()
	return err == nil && info.Mode()&0o111 != 0
}

// isToolFolder knows the folders that ruff leaves out by default.
func isToolFolder(name string) bool {
	switch name {
	case ".bzr", ".direnv", ".eggs", ".git", ".git-rewrite", ".hg", ".ipynb_checkpoints", ".mypy_cache",
		".nox", ".pants.d", ".pyenv", ".pytest_cache", ".pytype", ".ruff_cache", ".svn", ".tox", ".venv",
		".vscode", "__pypackages__", "_build", "buck-out", "dist", "node_modules", "site-packages", "venv":
		return true
	}
	return false
}

func hasPythonExtension(name string) bool {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".py", ".pyi", ".pyw", ".ipynb":
		return true
	}
	return false
}

// HasPythonShebang is true also of an executable that cannot be read, so that the check reports it.
func HasPythonShebang(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		info, err := os.Stat(path)
		return err == nil && info.Mode()&0o111 != 0
	}
	defer file.Close()
	var head [maxShebang]byte
	size, _ := io.ReadFull(file, head[:])
	return IsPython("", head[:size])
}

// IsPython says whether a file with this name and content is Python or a notebook.
func IsPython(name string, content []byte) bool {
	line, _, _ := bytes.Cut(bytes.TrimPrefix(content[:min(len(content), maxShebang)], []byte("\ufeff")), []byte("\n"))
	command, ok := bytes.CutPrefix(line, []byte("#!"))
	return hasPythonExtension(name) || ok && startsPython(strings.Fields(string(command)))
}

func startsPython(command []string) bool {
	for i, word := range command {
		switch strings.TrimRight(strings.TrimSuffix(filepath.Base(word), ".exe"), "0123456789.t") {
		case "python", "pythonw", "pypy", "ipython":
			return true
		case "uv":
			return slices.Contains(command[i:], "run")
		}
	}
	return false
}
