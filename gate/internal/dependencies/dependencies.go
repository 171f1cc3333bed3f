// Package dependencies tells whether a project has declared the package that an import needs.
// It reads manifests, and never what is installed, so that every machine gives the same answer.
package dependencies

import (
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// The origins of a module; see facts.Import.
const (
	Standard   = "standard"
	Local      = "local"
	Declared   = "declared"
	Undeclared = "undeclared"
	Unknown    = "unknown"
	Unreadable = "unreadable"
)

// Catalog remembers what folders declare. It does not notice changes on disk, and is safe for concurrent use.
type Catalog struct {
	files   files
	folders sync.Map // path to func() *folder
}

// NewCatalog returns a catalog that reads nothing outside the absolute folder boundary, unless that is "".
func NewCatalog(boundary string) *Catalog { return &Catalog{files: files{boundary}} }

type folder struct {
	declaration
	// locked reads the lock files, which are large, and so are left until no other manifest has a name.
	locked func() *declaration
	// above is nil at the top of a repository.
	above *folder
	// isApart marks a folder whose code often needs more than the manifests above it declare.
	isApart bool
	// modules holds those in the folder itself, and below those that a change to sys.path could reach further down.
	modules map[string]bool
	below   func() map[string]bool
}

func (c *Catalog) folder(path string) *folder {
	load, known := c.folders.Load(path)
	if !known {
		load, _ = c.folders.LoadOrStore(path, sync.OnceValue(func() *folder { return c.load(path) }))
	}
	return load.(func() *folder)()
}

func (c *Catalog) load(path string) *folder {
	r := newReader(&c.files)
	var locks []string
	f, isTop := &folder{modules: map[string]bool{}}, path == c.files.boundary
	f.isApart = slices.Contains([]string{"benchmarks", "doc", "docs", "examples"}, filepath.Base(path))
	for _, entry := range c.files.list(path) {
		if isLock(entry.Name()) {
			locks = append(locks, filepath.Join(path, entry.Name()))
		} else {
			r.entry(path, entry.Name())
		}
		if isTop = isTop || entry.Name() == ".git"; !entry.IsDir() {
			f.modules[moduleName(entry)] = true
		}
	}
	f.declaration, f.below = r.declaration, sync.OnceValue(func() map[string]bool { return c.modulesBelow(path) })
	f.locked = sync.OnceValue(func() *declaration {
		r := newReader(&c.files)
		for _, lock := range locks {
			r.entry(filepath.Split(lock))
		}
		return &r.declaration
	})
	// A stray manifest in a shared folder speaks for no project below it.
	home, _ := os.UserHomeDir()
	if parent := filepath.Dir(path); !isTop && parent != filepath.Dir(parent) && parent != home && parent != filepath.Clean(os.TempDir()) {
		f.above = c.folder(parent)
	}
	return f
}

func moduleName(file fs.DirEntry) string {
	if stem, _, _ := strings.Cut(file.Name(), "."); slices.Contains([]string{".py", ".pyi", ".pyx", ".pyc", ".pyd", ".so"}, filepath.Ext(file.Name())) {
		return stem
	}
	return ""
}

// maxFolders bounds the search for a project's own modules, which goes from the top down.
const maxFolders = 5000

func (c *Catalog) modulesBelow(top string) map[string]bool {
	modules, queue := map[string]bool{}, []string{top}
	for i := 0; i < min(len(queue), maxFolders); i++ {
		entries := c.files.list(queue[i])
		has := func(name string) bool {
			return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
		}
		if has("pyvenv.cfg") || has("conda-meta") {
			continue
		}
		if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return moduleName(entry) != "" }) {
			for inner := queue[i]; inner != top; inner = filepath.Dir(inner) {
				modules[filepath.Base(inner)] = true
			}
		}
		if i > 0 && has("__init__.py") {
			continue
		}
		for _, entry := range entries {
			if name := entry.Name(); !entry.IsDir() {
				modules[moduleName(entry)] = true
			} else if name[0] != '.' && name != "node_modules" && name != "site-packages" {
				queue = append(queue, filepath.Join(queue[i], name))
			}
		}
	}
	return modules
}

// Source answers for the imports of one source. It is not safe for concurrent use.
type Source struct {
	// Catalog is nil where no folder may be read. Folder is absolute.
	Catalog *Catalog
	Folder  string
	Code    []byte

	script *declaration
}

// Origin says where a top-level module that is not standard comes from, or why that cannot be told.
func (s *Source) Origin(module string) (origin, problem string) {
	if s.script == nil {
		s.script = new(scriptDeclaration(s.Code))
	}
	origin, folders := Unknown, s.folders()
	for d, binds := range s.declarations(folders) {
		switch {
		case d.names.provide(module):
			return Declared, ""
		case d.problem != "":
			origin, problem = Unreadable, d.problem
		case d.complete && binds && problem == "":
			origin = Undeclared
		}
	}
	if origin == Undeclared && slices.ContainsFunc(folders, func(f *folder) bool {
		return f.modules[module] || (f.complete || f.locked().complete) && f.below()[module]
	}) {
		return Local, ""
	}
	return origin, problem
}

// declarations also says of each whether the source must keep to it.
func (s *Source) declarations(folders []*folder) iter.Seq2[*declaration, bool] {
	return func(yield func(*declaration, bool) bool) {
		if s.script.complete { // a script with its own list is run apart from any project
			yield(s.script, true)
			return
		}
		binds := true
		for _, f := range folders {
			if !yield(&f.declaration, binds) || !yield(f.locked(), binds) {
				return
			}
			binds = binds && !f.isApart
		}
	}
}

func (s *Source) folders() (around []*folder) {
	if s.Catalog == nil {
		return nil
	}
	start := s.Folder
	if boundary := s.Catalog.files.boundary; boundary != "" {
		if inner, err := filepath.Rel(boundary, start); err != nil || !filepath.IsLocal(inner) {
			start = boundary
		}
	}
	for f := s.Catalog.folder(start); f != nil; f = f.above {
		around = append(around, f)
	}
	return around
}
