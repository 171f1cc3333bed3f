package judge

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gate/gate/analyzer"
	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/gate/internal/dependencies"
	"github.com/gate/gate/gate/internal/imports"
	"github.com/gate/gate/gate/internal/policy"
	"github.com/gate/gate/runner"
)

const (
	// These bound, in total, the modules that one source imports, directly or not.
	maxLocalModules  = 5000
	maxLocalBytes    = 64 << 20
	maxLocalFindings = 50_000

	// maxImportDepth bounds the analyses in progress. A module that is reached deeper is judged
	// afterwards, so its importer does not learn what its names stand for.
	maxImportDepth = 64
)

// localModule is a judged module.
type localModule struct {
	file    File
	text    string
	names   *analyzer.Names
	imports []*imports.Module
}

// importWalk judges the modules that one source reaches.
type importWalk struct {
	owner   *Judge
	ctx     context.Context
	source  Source
	path    string // of the source, absolute
	limits  runner.Limits
	finder  *imports.Finder
	catalog *dependencies.Catalog
	hidden  func(path string) bool
	// folder is what paths are shown relative to, if the source's own path is relative.
	folder   string
	fileless bool
	// judged holds modules by path. It has nil for those in progress and for the source itself.
	judged map[string]*localModule
	// depth counts the modules in progress; bytes and findings are totals of those judged.
	depth, bytes, findings int
}

func (j *Judge) judgeWithImports(ctx context.Context, source Source, s Setting) (*Judgement, error) {
	w, err := j.newImportWalk(ctx, source, s)
	if err != nil {
		return nil, err
	}
	local := &localImports{resolver: w.resolver(imports.Importer(s.Module, w.path))}
	judged, err := j.judgeFile(ctx, source, s, local)
	if err != nil {
		return nil, err
	}
	files := judged.Files
	type identity struct{ name, path string }
	seen, listed := map[identity]bool{}, map[string]bool{}
	for queue := local.sources; len(queue) > 0; queue = queue[1:] {
		found := queue[0]
		if seen[identity{found.Name, found.Path}] {
			continue
		}
		seen[identity{found.Name, found.Path}] = true
		module, err := w.load(found)
		if err != nil {
			return nil, err
		}
		if module == nil {
			continue
		}
		if found.Name != "" {
			judged.Modules = append(judged.Modules, Module{found.Name, found.Path, found.IsPackage(), module.text})
		}
		if !listed[found.Path] {
			listed[found.Path] = true
			files, queue = append(files, module.file), append(queue, module.imports...)
		}
	}
	judged.Files = files
	return judged, nil
}

func (j *Judge) newImportWalk(ctx context.Context, source Source, s Setting) (*importWalk, error) {
	w := &importWalk{owner: j, ctx: ctx, source: source, path: source.Path, limits: s.Limits, hidden: s.Hidden, catalog: s.catalog, judged: map[string]*localModule{}}
	if !filepath.IsAbs(source.Path) {
		var err error
		if w.folder, err = filepath.Abs("."); err != nil {
			return nil, err
		}
		w.path = filepath.Join(w.folder, source.Path)
	}
	roots := s.Roots
	w.fileless = roots != nil && source.Workspace != "" && strings.HasPrefix(source.Path, "<")
	if roots == nil {
		// Python looks beside the file that a linked script leads to.
		if _, err := os.Readlink(w.path); err == nil {
			if target, err := filepath.EvalSymlinks(w.path); err == nil {
				w.path = target
			}
		}
		roots = []string{filepath.Dir(w.path)}
		if source.Workspace != "" && source.Workspace != roots[0] {
			roots = append(roots, source.Workspace)
		}
	}
	w.finder = imports.NewFinder(roots, s.Roots != nil)
	return w, nil
}

// shown spells a path as the source's own was spelt: relative or absolute.
func (w *importWalk) shown(path string) string {
	if relative, err := filepath.Rel(w.folder, path); w.folder != "" && err == nil {
		return relative
	}
	return path
}

// label names a module in findings. For code that is run from no file, such as "<code>", the current
// folder means nothing, and may be a server's, so its modules are named from the workspace.
func (w *importWalk) label(path string) string {
	if inside, ok := strings.CutPrefix(path, w.source.Workspace+string(filepath.Separator)); ok && w.fileless {
		return inside
	}
	return w.shown(path)
}

// load judges a module once. It returns nil for one in progress, for a hidden one, and for the source itself.
func (w *importWalk) load(found *imports.Module) (*localModule, error) {
	if module, ok := w.judged[found.Path]; ok {
		return module, nil
	}
	if len(w.judged) == maxLocalModules {
		return nil, fmt.Errorf("cannot judge %s: it imports more than %d local modules", w.source.Path, maxLocalModules)
	}
	w.judged[found.Path] = nil
	module, err := w.judge(found)
	if module == nil {
		return nil, err
	}
	w.judged[found.Path] = module
	if w.findings += len(module.file.Findings); w.findings > maxLocalFindings {
		return nil, fmt.Errorf("cannot judge %s: its local modules have more than %d findings", w.source.Path, maxLocalFindings)
	}
	return module, nil
}

func (w *importWalk) judge(found *imports.Module) (*localModule, error) {
	if w.hidden != nil && w.hidden(found.Path) {
		return nil, nil
	}
	code, err := w.finder.Read(found, analyzer.MaxSourceSize+1)
	if err != nil {
		return nil, fmt.Errorf("cannot read a module that %s imports: %w", w.source.Path, err)
	}
	if found.Path == w.path && bytes.Equal(code, w.source.Code) {
		return nil, nil
	}
	if w.bytes += len(code); w.bytes > maxLocalBytes {
		return nil, fmt.Errorf("cannot judge %s: its local modules hold more than %d MiB", w.source.Path, maxLocalBytes>>20)
	}
	w.depth++
	defer func() { w.depth-- }()
	source := Source{Path: w.shown(found.Path), Code: code, Waivers: w.source.Waivers, Workspace: w.source.Workspace}
	local := &localImports{resolver: w.resolver(found)}
	judged, err := w.owner.judgeFile(w.ctx, source, Setting{Limits: w.limits, NeedNames: true, catalog: w.catalog}, local)
	if err != nil {
		return nil, err
	}
	judged.Files[0].Path = w.label(found.Path)
	return &localModule{file: judged.Files[0], text: judged.Text, names: judged.Names, imports: local.sources}, nil
}

// resolver finds the imports of one file of the walk.
func (w *importWalk) resolver(importer *imports.Module) importResolver {
	return func(name string) (localImport, error) {
		found, err := w.finder.Find(importer, name)
		if found == nil {
			return localImport{}, err
		}
		local := localImport{found: found, shown: w.label(found.Path)}
		if found.Form != imports.Source || w.depth >= maxImportDepth {
			return local, nil
		}
		module, err := w.load(found)
		if module != nil {
			local.names = module.names
		}
		return local, err
	}
}

// importResolver says what an imported name stands for. The zero localImport is a module that is not local.
type importResolver func(name string) (localImport, error)

type localImport struct {
	found *imports.Module
	shown string
	// names is nil where the importer is not to learn them.
	names *analyzer.Names
}

// localImports gathers the local modules that one file imports, as the analysis asks for them.
type localImports struct {
	resolver importResolver

	facts, unreadable map[string][]policy.LocalModule
	sources           []*imports.Module
	err               error
}

// names is the analysis's Options.Local, which asks once for each name.
func (l *localImports) names(name string, at facts.Place) *analyzer.Names {
	if l.err != nil {
		return nil
	}
	var local localImport
	if local, l.err = l.resolver(name); local.found == nil {
		return nil
	}
	if l.facts == nil {
		l.facts, l.unreadable = map[string][]policy.LocalModule{}, map[string][]policy.LocalModule{}
	}
	l.facts[name] = append(l.facts[name], policy.LocalModule{At: at, Path: local.shown, Form: string(local.found.Form)})
	switch local.found.Form {
	case imports.Source:
		l.sources = append(l.sources, local.found)
	case imports.Bytecode, imports.Native:
		l.unreadable[name] = l.facts[name]
	case imports.Namespace:
	}
	return local.names
}
