package rewrite

import (
	"cmp"
	"strings"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/internal/document"
	"github.com/gate/gate/analyzer/internal/syntax"
)

// names records how a document uses each name, over all its scopes at once.
// That is coarser than Python, and errs towards choosing another name.
type names struct {
	uses map[string]*use
	// imports has the top-level imports by module, in source order. An entry's
	// name is the top-level package, unless the import has an alias.
	imports map[importKey][]topImport
	// fences is set where each unit should bring its own imports.
	fences bool
}

type use struct {
	module string // that the name is imported as
	other  bool   // it is also bound in some other way
	local  bool   // it is imported inside a function or class
}

type importKey struct {
	module string
	fence  int
}

type topImport struct {
	name         string
	unit, offset int
}

func collectNames(format document.Format, units []document.Unit) names {
	n := names{uses: map[string]*use{}, imports: map[importKey][]topImport{}, fences: format == document.Markdown}
	for u, unit := range units {
		if unit.Tree == nil {
			continue
		}
		for _, statement := range unit.Tree.Body {
			n.collect(statement, false)
			if s, ok := statement.(*syntax.Import); ok {
				_, end := syntax.Span(s)
				for _, alias := range s.Names {
					name, module := importedAs(alias)
					n.addImport(module, topImport{name, u, end})
					if alias.AsName == "" && module != string(alias.Name) {
						n.addImport(string(alias.Name), topImport{name, u, end})
					}
				}
			}
		}
	}
	return n
}

// importedAs returns the name that an import binds, and the module that it then is.
func importedAs(alias *syntax.Alias) (name, module string) {
	if alias.AsName != "" {
		return string(alias.AsName), string(alias.Name)
	}
	root, _, _ := strings.Cut(string(alias.Name), ".")
	return root, root
}

func (n *names) key(module string, unit int) importKey {
	if n.fences {
		return importKey{module, unit}
	}
	return importKey{module: module}
}

// addImport keeps the first few imports of a module, which bounds the search in available.
func (n *names) addImport(module string, at topImport) {
	const kept = 8
	key := n.key(module, at.unit)
	n.imports[key] = append(n.imports[key][:min(len(n.imports[key]), kept)], at)
}

func (n *names) use(name string) *use {
	if n.uses[name] == nil {
		n.uses[name] = new(use)
	}
	return n.uses[name]
}

func (n *names) bindModule(name, module string, local bool) {
	u := n.use(name)
	u.other = u.other || u.module != "" && u.module != module
	u.module, u.local = module, u.local || local
}

func (n *names) collect(node syntax.Node, local bool) {
	var bound syntax.Identifier
	switch node := node.(type) {
	case *syntax.Import:
		for _, alias := range node.Names {
			name, module := importedAs(alias)
			n.bindModule(name, module, local)
		}
		return
	case *syntax.Name:
		if n.use(string(node.Id)); node.Ctx != ast.Load {
			bound = node.Id
		}
	case *syntax.FunctionDef:
		bound, local = node.Name, true
	case *syntax.ClassDef:
		bound, local = node.Name, true
	case *syntax.Alias:
		bound = cmp.Or(node.AsName, node.Name)
	case *syntax.Arg:
		bound = node.Arg
	case *syntax.ExceptHandler:
		bound = node.Name
	case *syntax.TypeParam:
		bound = node.Name
	case *syntax.MatchAs:
		bound = node.Name
	case *syntax.MatchStar:
		bound = node.Name
	case *syntax.MatchMapping:
		bound = node.Rest
	}
	if bound != "" {
		n.use(string(bound)).other = true
	}
	syntax.Children(node, func(child syntax.Node) { n.collect(child, local) })
}

// means reports whether name is the module wherever it is bound.
func (n *names) means(name, module string) bool {
	u := n.uses[name]
	return u != nil && !u.other && cmp.Or(u.module, name) == module
}

// ownerOf returns the m of a callee m.f, if m is the module.
func (n *names) ownerOf(callee syntax.Expr, module string) string {
	if attribute, ok := callee.(*syntax.Attribute); ok {
		if owner, ok := attribute.Value.(*syntax.Name); ok && n.means(string(owner.Id), module) {
			return string(owner.Id)
		}
	}
	return ""
}

// canBind reports whether importing the module as name changes no other use of that name.
func (n *names) canBind(name, module string, inFunction bool) bool {
	return n.uses[name] == nil || !inFunction && n.means(name, module)
}

// available returns the name under which a top-level import has bound the module's top-level package before the call.
func (n *names) available(c call, module string) string {
	root, _, _ := strings.Cut(module, ".")
	for _, at := range n.imports[n.key(module, c.unit)] {
		before := at.unit < c.unit || at.unit == c.unit && at.offset <= c.start
		if before && n.means(at.name, root) && !n.mayBeUnbound(at.name, c) {
			return at.name
		}
	}
	return ""
}

// mayBeUnbound reports whether a function around the call may import name later, which makes it local from the start.
func (n *names) mayBeUnbound(name string, c call) bool {
	return c.inFunction && n.uses[name] != nil && n.uses[name].local
}
