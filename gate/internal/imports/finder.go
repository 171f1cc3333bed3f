// Package imports finds the files that Python's import system would take from a script's own
// folders. It reads them and never imports them.
package imports

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// Form is the kind of file that a module is.
type Form string

// The forms of a module.
const (
	Source    Form = "source"
	Bytecode  Form = "bytecode"
	Native    Form = "native"
	Namespace Form = "namespace"
)

// Module is a local module or package.
type Module struct {
	// Name is dotted. It is empty for one that a script reached by a relative import.
	Name string
	// Path is absolute: the file, a package's __init__ file, or a namespace package's first folder.
	Path string
	Form Form
	// folders holds a package's submodules.
	folders []string
}

// IsPackage says whether the module can have submodules.
func (m *Module) IsPackage() bool {
	return m.folders != nil
}

// Finder searches a list of folders. It remembers their contents, and is safe for concurrent use.
type Finder struct {
	roots    []string
	confined bool
	// listings maps a folder to what list returns, and types maps a path to its fs.FileMode.
	listings, types *sync.Map
}

// NewFinder searches roots, which are absolute, in order. A confined finder sees nothing that is
// outside them or reached by a link that leaves them.
func NewFinder(roots []string, confined bool) *Finder {
	return &Finder{roots: roots, confined: confined, listings: new(sync.Map), types: new(sync.Map)}
}

// Within returns a finder for other roots that shares what this one has seen. It is not confined.
func (f *Finder) Within(roots []string) *Finder {
	return &Finder{roots: roots, listings: f.listings, types: f.types}
}

// Find returns the module that importer means by name, or nil if that is not a local one.
// A relative name has leading dots.
func (f *Finder) Find(importer *Module, name string) (*Module, error) {
	absolute := strings.TrimLeft(name, ".")
	module, named := &Module{folders: f.roots}, true
	if level := len(name) - len(absolute); level > 0 {
		var err error
		if module, err = f.enclosing(importer, level); err != nil || module == nil || absolute == "" {
			return module, err
		}
		named = module.Name != ""
	} else if top, _, _ := strings.Cut(name, "."); cannotBeShadowed(top) {
		return nil, nil
	}
	for part := range strings.SplitSeq(absolute, ".") {
		child, err := f.search(module.folders, part)
		if child == nil {
			return nil, err
		}
		if named {
			child.Name = strings.TrimPrefix(module.Name+"."+part, ".")
		}
		module = child
	}
	return module, nil
}

// cannotBeShadowed lists the modules that every supported CPython has built in, or has imported
// before a script starts. A local file of any other name may win, so it is judged.
func cannotBeShadowed(name string) bool {
	switch name {
	case "__main__", "_abc", "_ast", "_codecs", "_collections", "_frozen_importlib", "_frozen_importlib_external",
		"_functools", "_imp", "_io", "_locale", "_operator", "_signal", "_sre", "_stat", "_string", "_symtable",
		"_thread", "_tracemalloc", "_warnings", "_weakref", "abc", "atexit", "builtins", "codecs", "encodings",
		"errno", "faulthandler", "gc", "genericpath", "io", "itertools", "marshal", "os", "posix", "posixpath",
		"pwd", "site", "stat", "sys", "time", "zipimport":
		return true
	}
	return false
}

// enclosing returns the package that a relative import with so many dots starts from.
func (f *Finder) enclosing(importer *Module, level int) (*Module, error) {
	if importer.Name != "" {
		parts := strings.Split(importer.Name, ".")
		if importer.IsPackage() {
			level--
		}
		if level >= len(parts) {
			return nil, nil
		}
		return f.Find(importer, strings.Join(parts[:len(parts)-level], "."))
	}
	folder := importer.Path
	for range level {
		folder = filepath.Dir(folder)
	}
	module, err := f.file(folder, "__init__")
	if module == nil {
		module = &Module{Path: folder, Form: Namespace}
	}
	module.folders = []string{folder}
	return module, err
}

// search looks for one name as the import system does: in each folder a package comes before a
// module, and plain folders make a namespace package only if nothing else is found.
func (f *Finder) search(folders []string, name string) (*Module, error) {
	var portions []string
	for _, folder := range folders {
		listing, err := f.list(folder)
		if err != nil {
			return nil, err
		}
		if listing[name] == nil {
			continue
		}
		if inner := filepath.Join(folder, name); slices.Contains(listing[name], "") && f.is(inner, fs.ModeDir) {
			module, err := f.file(inner, "__init__")
			if module != nil {
				module.folders = []string{inner}
			}
			if module != nil || err != nil {
				return module, err
			}
			portions = append(portions, inner)
		}
		if module, err := f.file(folder, name); module != nil || err != nil {
			return module, err
		}
	}
	if portions == nil {
		return nil, nil
	}
	return &Module{Path: portions[0], Form: Namespace, folders: portions}, nil
}

// file prefers source, which is what a run is given, to any other form of the same module.
func (f *Finder) file(folder, stem string) (*Module, error) {
	listing, err := f.list(folder)
	for _, form := range []Form{Source, Native, Bytecode} {
		for _, suffix := range listing[stem] {
			if path := filepath.Join(folder, stem+suffix); formOf(suffix) == form && f.is(path, 0) {
				return &Module{Path: path, Form: form}, nil
			}
		}
	}
	return nil, err
}

func formOf(suffix string) Form {
	switch {
	case suffix == ".py":
		return Source
	case suffix == ".pyc":
		return Bytecode
	case strings.HasSuffix(suffix, ".so") || strings.HasSuffix(suffix, ".pyd"):
		return Native
	}
	return ""
}

// list maps the stem of each name in a folder to its suffixes. A folder that cannot be listed
// is empty, as it is to Python.
func (f *Finder) list(folder string) (map[string][]string, error) {
	if listing, ok := f.listings.Load(folder); ok {
		return listing.(map[string][]string), nil
	}
	var names []string
	file, err := f.open(folder)
	if err == nil {
		defer file.Close()
		names, err = file.Readdirnames(0)
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok && errno != syscall.ENOTDIR &&
		!errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("cannot look for local modules: %w", err)
	}
	listing := map[string][]string{}
	slices.Sort(names)
	for _, name := range names {
		stem, _, _ := strings.Cut(name, ".")
		if suffix := name[len(stem):]; suffix == "" || formOf(suffix) != "" {
			listing[stem] = append(listing[stem], suffix)
		}
	}
	f.listings.Store(folder, listing)
	return listing, nil
}

// is says whether path leads to a file of a type; 0 is a regular file.
func (f *Finder) is(path string, typ fs.FileMode) bool {
	found, known := f.types.Load(path)
	if !known {
		found = fs.ModeIrregular
		if info, err := access(f, path, os.Stat, (*os.Root).Stat); err == nil {
			found = info.Mode().Type()
		}
		f.types.Store(path, found)
	}
	return found == typ
}

// open does not wait if a FIFO has taken the file's place.
func (f *Finder) open(path string) (*os.File, error) {
	const flags = os.O_RDONLY | syscall.O_NONBLOCK
	return access(f, path,
		func(path string) (*os.File, error) { return os.OpenFile(path, flags, 0) },
		func(root *os.Root, name string) (*os.File, error) { return root.OpenFile(name, flags, 0) })
}

// access applies free to path or, for a confined finder, rooted to path below one of the roots.
func access[T any](f *Finder, path string, free func(string) (T, error), rooted func(*os.Root, string) (T, error)) (T, error) {
	if !f.confined {
		return free(path)
	}
	// The outermost root lets a link lead from the script's folder to the workspace around it.
	var outermost, name string
	for _, folder := range f.roots {
		relative, err := filepath.Rel(folder, path)
		if err == nil && filepath.IsLocal(relative) && (outermost == "" || len(folder) < len(outermost)) {
			outermost, name = folder, relative
		}
	}
	var none T
	if outermost == "" {
		return none, fs.ErrNotExist
	}
	root, err := os.OpenRoot(outermost)
	if err != nil {
		return none, err
	}
	defer root.Close()
	return rooted(root, name)
}

// Read returns a module's first limit bytes.
func (f *Finder) Read(module *Module, limit int64) ([]byte, error) {
	file, err := f.open(module.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", module.Path)
	}
	code := make([]byte, min(info.Size(), limit))
	_, err = io.ReadFull(file, code)
	return code, err
}

// Importer returns the module that stands for a source in calls of Find. A script has no name.
func Importer(name, path string) *Module {
	module := &Module{Name: name, Path: path, Form: Source}
	if filepath.Base(path) == "__init__.py" {
		module.folders = []string{filepath.Dir(path)}
	}
	return module
}
