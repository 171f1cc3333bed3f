package imports

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// Project finds imports by the importing file's place alone, so that the answer is the same however
// the file was reached. It is safe for concurrent use.
type Project struct {
	finder *Finder
	// last is searched after the folders that the place suggests, unless it is "".
	last string
	// folders maps a folder to its *Folder, and projects to the roots that projectsAround gives it.
	folders, projects sync.Map
}

// NewProject returns a project whose files can also import from the absolute folder last.
func NewProject(last string) *Project {
	return &Project{finder: NewFinder(nil, false), last: last}
}

// Folder finds the imports of the files in one folder.
type Folder struct {
	finder   *Finder
	importer *Module

	mutex sync.Mutex
	found map[string]*Module
}

// Folder returns the finder for the files in the absolute folder dir. It looks in dir, beside the
// outermost package around it, and at the top and in the src folder of each project around it.
func (p *Project) Folder(dir string) *Folder {
	if folder, ok := p.folders.Load(dir); ok {
		return folder.(*Folder)
	}
	above := dir
	for above != filepath.Dir(above) && p.finder.is(filepath.Join(above, "__init__.py"), 0) {
		above = filepath.Dir(above)
	}
	var roots []string
	for _, root := range slices.Concat([]string{dir, above}, p.projectsAround(dir), []string{p.last}) {
		if root != "" && !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	made := &Folder{finder: p.finder.Within(roots), importer: Importer("", filepath.Join(dir, "script.py")), found: map[string]*Module{}}
	folder, _ := p.folders.LoadOrStore(dir, made)
	return folder.(*Folder)
}

func (p *Project) projectsAround(dir string) (roots []string) {
	if known, ok := p.projects.Load(dir); ok {
		return known.([]string)
	}
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	isTop := has(".git")
	if isTop || slices.ContainsFunc([]string{"pyproject.toml", "setup.py", "requirements.txt", "Pipfile", "gate.toml"}, has) {
		roots = []string{dir, filepath.Join(dir, "src")}
	}
	if !isTop && dir != filepath.Dir(dir) {
		roots = append(roots, p.projectsAround(filepath.Dir(dir))...)
	}
	p.projects.Store(dir, roots)
	return roots
}

// Find is Finder.Find for a file in the folder.
func (f *Folder) Find(name string) (*Module, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	module, known := f.found[name]
	if known {
		return module, nil
	}
	module, err := f.finder.Find(f.importer, name)
	if err == nil {
		f.found[name] = module
	}
	return module, err
}
