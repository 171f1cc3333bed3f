package interp

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

const (
	mainModule = "__main__"
	// maxModuleName is the longest path that Linux takes, so no module's name is longer.
	maxModuleName = 4096
)

// An importedName is one that a from-import binds.
type importedName struct {
	at       report.Site
	variable *variable
	held     *value.Value
}

func (w *walker) importStatement(s *syntax.Import) {
	for _, alias := range s.Names {
		name := string(alias.Name)
		module := w.importModule(w.report.Site(s), name, nil)
		if alias.AsName != "" {
			w.env.bind(alias.AsName, module)
		} else {
			top, _, _ := strings.Cut(name, ".")
			w.env.bind(syntax.Identifier(top), w.env.moduleValue(top))
		}
	}
}

func (w *walker) fromImportStatement(s *syntax.ImportFrom) {
	at := w.report.Site(s)
	name := strings.Repeat(".", s.Level) + string(s.Module)
	members := make([]string, len(s.Names))
	for i, alias := range s.Names {
		members[i] = string(alias.Name)
	}
	module := w.importModule(at, name, members)
	if members[0] == "*" {
		w.importStar(at, module)
		return
	}
	for i, alias := range s.Names {
		submodule := w.local(at, joinModule(name, members[i]))
		held := w.attribute(at, module, members[i])
		if submodule != nil {
			held = value.Join(held, submodule)
		}
		v := w.env.bind(cmp.Or(alias.AsName, alias.Name), held)
		if !w.report.Muted && (held.Has(value.Guarded) || held.Is(value.Name) && symbolOf(held).keys != nil) {
			w.imported = append(w.imported, importedName{at, v, held})
		}
	}
}

func joinModule(parent, name string) string {
	if strings.HasSuffix(parent, ".") {
		return parent + name
	}
	return parent + "." + name
}

func (w *walker) importStar(at report.Site, module *value.Value) {
	top := w.env.scope.top()
	for option := range module.Options {
		local, isLocal := refOf(option).(*localModule)
		if isLocal || option.Is(value.Name) {
			keep(w.heap.journal, top)
			top.stars = append(top.stars, option)
		}
		if isLocal { // a package's __all__ may name modules, which are then imported
			for _, member := range local.names.all {
				if submodule := w.local(at, joinModule(local.name, member)); submodule != nil {
					w.env.bind(syntax.Identifier(member), submodule)
				}
			}
		}
	}
	w.steps.Spend(len(top.variables))
	for _, v := range top.variables {
		if v.current != v.initial {
			w.env.write(v, value.Join(v.current, w.env.starred(top, v.name)))
		}
	}
}

func refOf(v *value.Value) any {
	if v == nil {
		return nil
	}
	return v.Ref
}

// reportUnusedImports makes an import the reference where nothing else is.
func (w *walker) reportUnusedImports() {
	for _, name := range w.imported {
		if name.variable.readAt == 0 {
			w.refer(name.at, name.held, useImport)
		}
	}
}

// importModule records an import and returns the module.
func (w *walker) importModule(at report.Site, name string, members []string) *value.Value {
	if name == "" || len(name) > maxModuleName {
		return nil
	}
	for parent := range packagesOf(name) {
		w.local(at, parent)
	}
	w.reportImport(at, name, members)
	w.reportOrigin(at, name, members)
	module := w.env.moduleValue(name)
	for option := range module.Options {
		if sym := symbolOf(option); sym != nil && sym.name != name {
			w.reportImport(at, sym.name, members)
		}
	}
	return module
}

// packagesOf yields a module's name after those of the packages above it.
func packagesOf(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := len(name) - len(strings.TrimLeft(name, ".")); i < len(name); i++ {
			if name[i] == '.' && !yield(name[:i]) {
				return
			}
		}
		yield(name)
	}
}

func (w *walker) reportImport(at report.Site, module string, members []string) {
	for key := range packagesOf(module) {
		if place, ok := w.report.Admit("imports", key, at, module); ok {
			report.Add(&w.report.Facts.Imports, key, w.importFact(place, module, members))
		}
	}
}

func (w *walker) reportOrigin(at report.Site, module string, members []string) {
	if w.report.Muted || w.invoking != nil && w.invoking.guessed {
		return
	}
	origin, _ := w.originOf(module)
	if place, ok := w.report.Admit("origins", origin, at, module); ok {
		report.Add(&w.report.Facts.Origins, origin, w.importFact(place, module, members))
	}
}

func (w *walker) importFact(at facts.Place, module string, members []string) facts.Import {
	fact := facts.Import{At: at, Module: module, Names: append([]string{}, members...), Optional: w.fallingBack || w.catching&catchesImportError != 0}
	fact.Origin, fact.Problem = w.originOf(module)
	return fact
}

func (a *analysis) originOf(module string) (origin, problem string) {
	if module[0] == '.' {
		return "local", ""
	}
	return a.Origin(module)
}

// moduleValue returns a module. A local one may still lose to another of its name that is loaded already.
func (e *env) moduleValue(name string) *value.Value {
	if name == mainModule {
		return e.ownModule()
	}
	module := e.localValue(name)
	if name[0] == '.' {
		return module
	}
	outside := e.symbols.module(name).value()
	if module != nil {
		return value.Join(module, outside)
	}
	return outside
}

func (e *env) ownModule() *value.Value {
	e.reachesOwnNames = true
	return &value.Value{Kind: value.Module, Ref: e.scope.top()}
}

// local asks once whether a module is local, and returns it if so.
func (w *walker) local(at report.Site, name string) *value.Value {
	if _, asked := w.locals[name]; !asked && w.Local != nil && w.step == len(w.history) && !w.report.Muted {
		report.Put(&w.locals, name, w.Local(name, w.report.Place(at)))
	}
	return w.localValue(name)
}

// importByName imports the module that a value names. With top set, it returns the topmost package, as __import__ does.
func (w *walker) importByName(at report.Site, importer string, name *value.Value, top bool) *value.Value {
	found := value.Nothing
	if !w.known(name, func(text string) {
		module := w.importModule(at, text, nil)
		if first, _, _ := strings.Cut(text, "."); top && first != "" {
			module = w.env.moduleValue(first)
		}
		found = value.Join(found, module)
	}) {
		w.reportUse(&w.report.Facts.DynamicImports, "dynamic_imports", at, importer)
		return value.Join(found, nil)
	}
	return found.Bound()
}

func modelDunderImport(c *call) *value.Value {
	name, members := c.Arg(0, "name"), c.ArgOr(3, "fromlist", value.NoneValue)
	count, counted := members.Len()
	if a, _ := c.Find(3, "fromlist"); a.Node != nil && !syntax.IsLiteral(a.Node) && name.IsText() && strings.Contains(name.Text, ".") {
		c.w.heap.reading.relied = true // on whether there are any members
	}
	if members.Is(value.None) || counted && count == 0 {
		return c.w.importByName(c.At, c.Name, name, true)
	}
	module := c.w.importByName(c.At, c.Name, name, false)
	if counted {
		return module
	}
	return value.Join(module, c.w.importByName(c.At, c.Name, name, true))
}

func modelImportModule(c *call) *value.Value {
	name, parent := c.Arg(0, "name"), c.Arg(1, "package")
	relative, known := name.ExactText()
	if anchor, anchored := parent.ExactText(); known && strings.HasPrefix(relative, ".") {
		if anchored && anchor != mainModule {
			name = value.NewText(value.Text, absoluteName(anchor, relative))
		} else if a, _ := c.Find(1, "package"); !slices.Contains([]string{"__package__", "__name__"}, syntax.VariableName(a.Node)) {
			name = nil
		}
	}
	return c.w.importByName(c.At, c.Name, name, false)
}

func absoluteName(anchor, relative string) string {
	rest := strings.TrimLeft(relative, ".")
	for range len(relative) - len(rest) - 1 {
		anchor = parentName(anchor)
	}
	return strings.Trim(anchor+"."+rest, ".")
}

// modelLocate follows a dotted path from its module to the thing that it names.
func modelLocate(c *call) *value.Value {
	return c.First().Map(func(path *value.Value) *value.Value {
		text, known := path.ExactText()
		parts := strings.FieldsFunc(text, func(r rune) bool { return r == '.' || r == ':' })
		if !known || len(parts) == 0 {
			return c.w.importByName(c.At, c.Name, nil, false)
		}
		if isBuiltin(parts[0]) {
			parts = slices.Insert(parts, 0, "builtins")
		}
		found := c.w.importByName(c.At, c.Name, value.NewText(value.Text, parts[0]), false)
		return c.Attribute(found, parts[1:]...)
	})
}

// modelFindSpec stands a module's name in for its spec.
func modelFindSpec(c *call) *value.Value { return value.Wrap(value.Code, c.Arg(0, "name")) }

func modelModuleFromSpec(c *call) *value.Value {
	var name *value.Value
	if spec := c.First(); spec.Is(value.Code) {
		name = spec.Elem
	}
	return c.w.importByName(c.At, c.Name, name, false)
}
