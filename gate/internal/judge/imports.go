package judge

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gate/gate/analyzer"
	"github.com/gate/gate/analyzer/facts"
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

// ModuleCache remembers imported modules between checks by one gate. It does not notice
// changes on disk, so use one for a single pass over a tree. The zero value is ready, and it is
// safe for concurrent use.
type ModuleCache struct {
	modules sync.Map // moduleKey to *localModule
}

// moduleKey holds all that the judgement of a module depends on.
type moduleKey struct {
	name, path, roots, workspace string
	waivers, relative            bool
}

// localModule is a judged module.
type localModule struct {
	file    File
	text    string
	names   *analyzer.Names
	imports []*imports.Module
}

// importWalk judges the modules that one source reaches.
type importWalk struct {
	owner  *Judge
	ctx    context.Context
	source Source
	path   string // of the source, absolute
	limits runner.Limits
	finder *imports.Finder
	hidden func(path string) bool
	// key is the part that all modules of this walk share.
	key moduleKey
	// folder is what paths are shown relative to, if the source's own path is relative.
	folder string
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
	local := &localImports{walk: w, importer: imports.Importer(s.Module, w.path)}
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
			file := module.file
			file.Findings = slices.Clone(file.Findings) // the cache keeps its own
			files, queue = append(files, file), append(queue, module.imports...)
		}
	}
	judged.Files = files
	return judged, nil
}

func (j *Judge) newImportWalk(ctx context.Context, source Source, s Setting) (*importWalk, error) {
	w := &importWalk{owner: j, ctx: ctx, source: source, path: source.Path, limits: s.Limits, hidden: s.Hidden, judged: map[string]*localModule{}}
	if !filepath.IsAbs(source.Path) {
		var err error
		if w.folder, err = filepath.Abs("."); err != nil {
			return nil, err
		}
		w.path = filepath.Join(w.folder, source.Path)
	}
	roots := s.Roots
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
	w.key = moduleKey{
		roots: strings.Join(roots, "\x00"), workspace: source.Workspace, waivers: source.Waivers, relative: w.folder != "",
	}
	return w, nil
}

// shown spells a path as the source's own was spelt: relative or absolute.
func (w *importWalk) shown(path string) string {
	if relative, err := filepath.Rel(w.folder, path); w.folder != "" && err == nil {
		return relative
	}
	return path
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
	module, err := w.judgeCached(found)
	if module == nil {
		return nil, err
	}
	w.judged[found.Path] = module
	if w.findings += len(module.file.Findings); w.findings > maxLocalFindings {
		return nil, fmt.Errorf("cannot judge %s: its local modules have more than %d findings", w.source.Path, maxLocalFindings)
	}
	return module, nil
}

func (w *importWalk) judgeCached(found *imports.Module) (*localModule, error) {
	key, cache := w.key, w.source.Modules
	if cache == nil || found.Path == w.path {
		return w.judge(found)
	}
	key.name, key.path = found.Name, found.Path
	if cached, ok := cache.modules.Load(key); ok {
		return cached.(*localModule), nil
	}
	module, err := w.judge(found)
	if module != nil {
		cache.modules.Store(key, module)
	}
	return module, err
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
	local := &localImports{walk: w, importer: found}
	judged, err := w.owner.judgeFile(w.ctx, source, Setting{Limits: w.limits, NeedNames: true}, local)
	if err != nil {
		return nil, err
	}
	return &localModule{file: judged.Files[0], text: judged.Text, names: judged.Names, imports: local.sources}, nil
}

// localImports gathers the local modules that one file imports, as the analysis asks for them.
type localImports struct {
	walk     *importWalk
	importer *imports.Module

	asked   map[importAt]bool
	facts   map[string][]policy.LocalModule
	sources []*imports.Module
	err     error
}

type importAt struct {
	name string
	at   facts.Place
}

// names is the analysis's Options.Local.
func (l *localImports) names(name string, at facts.Place) *analyzer.Names {
	if l.err != nil {
		return nil
	}
	var found *imports.Module
	if found, l.err = l.walk.finder.Find(l.importer, name); found == nil {
		return nil
	}
	l.note(importAt{name, at}, found)
	if found.Form != imports.Source || l.walk.depth >= maxImportDepth {
		return nil
	}
	var module *localModule
	if module, l.err = l.walk.load(found); module == nil {
		return nil
	}
	return module.names
}

func (l *localImports) note(use importAt, found *imports.Module) {
	if l.asked == nil {
		l.asked, l.facts = map[importAt]bool{}, map[string][]policy.LocalModule{}
	}
	if l.asked[use] {
		return
	}
	l.asked[use] = true
	if found.Form == imports.Source && l.facts[use.name] == nil {
		l.sources = append(l.sources, found)
	}
	fact := policy.LocalModule{At: use.at, Path: l.walk.shown(found.Path), Form: string(found.Form)}
	l.facts[use.name] = append(l.facts[use.name], fact)
}
