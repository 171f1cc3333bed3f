package judge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gate/gate/analyzer"
	"github.com/gate/gate/gate/internal/dependencies"
	"github.com/gate/gate/gate/internal/imports"
)

// maxTreeModules bounds the files that are only imported, since links can make a small tree endless.
const maxTreeModules = 100_000

// TreeOptions says how the files of a [Tree] are read and judged.
type TreeOptions struct {
	// Waivers and Workspace are those of every file's [Source].
	Waivers   bool
	Workspace string
	// Imports, unless empty, is an absolute folder that any file can import from.
	Imports string
	// Read puts a file's content in an empty buffer.
	Read func(path string, into *bytes.Buffer) error
	// Name gives the path under which a file that is only imported is judged and listed.
	Name func(absolute string) string
	// Judged is called after each entry.
	Judged func()
}

// Entry is a file that a [Tree] is asked to judge.
type Entry struct {
	// Path is as in [Source].
	Path string
	// From, unless empty, is where the file lies in place of Path.
	From string
	// Code, unless nil, stands in for the file's content, for its importers too.
	Code []byte
}

// Outcome is a file's judgement, or only its path and why it could not be read.
type Outcome struct {
	File
	Err error
}

// Tree judges files and the local modules that they import, each once. A file's findings depend on
// what is on disk, and never on which other files were asked for or on how it was reached.
type Tree struct {
	TreeOptions
	project  *imports.Project
	catalog  *dependencies.Catalog
	judgeFor func(path string) (*Judge, error)
	folder   string // the current one

	mutex   sync.Mutex
	modules map[string]*module // by absolute path
	entries []*module
	// unscanned lists the modules that have been found since the last scan.
	unscanned []*module
}

// module is one file of a tree.
type module struct {
	Entry
	isEntry bool
	judge   *Judge
	folder  *imports.Folder
	size    int
	node

	outcome Outcome
	names   *analyzer.Names
	// reached lists the modules that the analysis asked for.
	reached []*module
}

// JudgeTree judges the entries in parallel. It calls judgeFor and options.Name one at a time. The error is a
// failure of the policy; a file that cannot be read does not stop the others.
func JudgeTree(ctx context.Context, entries []Entry, options TreeOptions, judgeFor func(path string) (*Judge, error)) (*Tree, error) {
	folder, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	t := &Tree{TreeOptions: options, project: imports.NewProject(options.Imports), judgeFor: judgeFor, folder: folder, modules: map[string]*module{}}
	t.catalog = dependencies.NewCatalog("")
	for _, entry := range entries {
		m, err := t.add(entry)
		if err != nil {
			return nil, err
		}
		m.isEntry, t.entries = true, append(t.entries, m)
	}
	// Only a module that the scan missed makes for another round.
	for order := new(ranking); len(t.unscanned) > 0; {
		found, err := t.scanAll(ctx)
		if err == nil {
			err = order.inImportOrder(ctx, found, t.judgeModule)
		}
		if err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (t *Tree) add(entry Entry) (*module, error) {
	judge, err := t.judgeFor(entry.Path)
	if entry.From = cmp.Or(entry.From, entry.Path); !filepath.IsAbs(entry.From) {
		entry.From = filepath.Join(t.folder, entry.From)
	}
	m := &module{Entry: entry, judge: judge, outcome: Outcome{File: File{Path: entry.Path}}}
	t.modules[filepath.Clean(m.From)], t.unscanned = m, append(t.unscanned, m)
	return m, err
}

// find returns what a name means to importer, and the module of the tree that it is if it has source.
func (t *Tree) find(importer *module, name string) (*imports.Module, *module, error) {
	found, err := importer.folder.Find(name)
	if found == nil || found.Form != imports.Source {
		return found, nil, err
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	m := t.modules[found.Path]
	switch {
	case m != nil:
	case len(t.modules)-len(t.entries) >= maxTreeModules:
		err = fmt.Errorf("cannot judge %s: more than %d local modules are imported", importer.Path, maxTreeModules)
	default:
		m, err = t.add(Entry{Path: t.Name(found.Path), From: found.Path})
	}
	return found, m, err
}

// scanAll finds all that the unscanned modules import, directly or not, and returns them with it.
func (t *Tree) scanAll(ctx context.Context) (found []*module, err error) {
	for len(t.unscanned) > 0 && err == nil {
		wave := t.unscanned
		found, t.unscanned = append(found, wave...), nil
		err = inParallel(ctx, queueOf(wave), t.scan)
	}
	return found, err
}

// read returns the module's code, or false if it cannot be had.
func (t *Tree) read(m *module, buffer *bytes.Buffer) ([]byte, bool) {
	if m.Code != nil {
		return m.Code, true
	}
	buffer.Reset()
	m.outcome.Err = t.Read(m.From, buffer)
	return buffer.Bytes(), m.outcome.Err == nil
}

func (t *Tree) scan(_ context.Context, m *module, buffer *bytes.Buffer) error {
	// Python looks beside the file that a linked script leads to.
	path := m.From
	if _, err := os.Readlink(path); err == nil {
		target, _ := filepath.EvalSymlinks(path)
		path = cmp.Or(target, path)
	}
	m.folder = t.project.Folder(filepath.Dir(path))
	code, ok := t.read(m, buffer)
	if m.size = len(code); !ok {
		return nil
	}
	if !IsPython(m.Path) {
		// Nothing imports a notebook or Markdown, and its Python is only found by parsing.
		code = analyzer.PythonOf(analyzer.Source{Format: formatOf(m.Path), Bytes: code})
	}
	for _, mention := range imports.Scan(code) {
		_, imported, err := t.find(m, mention.Name)
		if err != nil {
			return err
		}
		if imported != nil && imported != m {
			m.addImport(imported, mention.Lazy)
		}
	}
	return nil
}

func (t *Tree) judgeModule(ctx context.Context, m *module, buffer *bytes.Buffer) error {
	if m.isEntry && m.outcome.Verdict == "" {
		defer t.Judged()
	}
	code, ok := t.read(m, buffer)
	if !ok {
		return nil
	}
	source, setting := t.sourceOf(m, code, &m.reached)
	setting.needExports = m.imported
	judged, err := m.judge.Judge(ctx, source, setting)
	if err == nil {
		m.outcome.File, m.names = judged.Files[0], judged.Names
	}
	return err
}

// sourceOf returns how to judge code as the module m, and adds the modules that it then asks for to reached.
func (t *Tree) sourceOf(m *module, code []byte, reached *[]*module) (Source, Setting) {
	resolve := func(name string) (localImport, error) {
		found, imported, err := t.find(m, name)
		if found == nil || err != nil {
			return localImport{}, err
		}
		if imported == nil {
			t.mutex.Lock()
			defer t.mutex.Unlock()
			return localImport{found: found, shown: t.Name(found.Path)}, nil
		}
		*reached = append(*reached, imported)
		local := localImport{found: found, shown: imported.Path}
		if m.follows(imported) {
			local.names = imported.names
		}
		return local, nil
	}
	return Source{Path: m.Path, Code: code, Waivers: t.Waivers, Workspace: t.Workspace}, Setting{tree: resolve, catalog: t.catalog, folder: filepath.Dir(m.From)}
}

// Outcomes lists those of the entries, in their order, and those of the other modules that they import, by path.
func (t *Tree) Outcomes() (entries, imported []Outcome) {
	seen := map[*module]bool{}
	for queue := slices.Clone(t.entries); len(queue) > 0; queue = queue[1:] {
		if queue[0].isEntry {
			entries = append(entries, queue[0].outcome)
		} else {
			imported = append(imported, queue[0].outcome)
		}
		for _, m := range queue[0].reached {
			if !m.isEntry && !seen[m] {
				seen[m], queue = true, append(queue, m)
			}
		}
	}
	slices.SortFunc(imported, func(a, b Outcome) int { return cmp.Compare(a.Path, b.Path) })
	return entries, imported
}

// Fix is [Judge.Fix] for the code of the entry at an index.
func (t *Tree) Fix(ctx context.Context, entry int, code []byte) (*Fixed, error) {
	source, setting := t.sourceOf(t.entries[entry], code, new([]*module))
	return t.entries[entry].judge.fix(ctx, source, setting)
}

// Facts is [Judge.Facts] for the code of the entry at an index.
func (t *Tree) Facts(ctx context.Context, entry int, code []byte) (json.RawMessage, error) {
	source, setting := t.sourceOf(t.entries[entry], code, new([]*module))
	return t.entries[entry].judge.facts(ctx, source, setting)
}
