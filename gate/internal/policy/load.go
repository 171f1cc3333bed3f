package policy

import (
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
)

// loader turns the text of an index back into Rego, each piece when it is first needed.
type loader struct {
	index       *Index
	bodies      []once[Program]
	definitions []once[*ast.Module]
}

// Program is a query with the rules that it refers to.
type Program struct {
	Compiler *ast.Compiler
	Query    ast.Body
}

type once[T any] struct {
	once  sync.Once
	value T
	err   error
}

func (o *once[T]) get(load func() (T, error)) (T, error) {
	o.once.Do(func() { o.value, o.err = load() })
	return o.value, o.err
}

func newLoader(index *Index) *loader {
	return &loader{
		index:       index,
		bodies:      make([]once[Program], len(index.Bodies)),
		definitions: make([]once[*ast.Module], len(index.Definitions)),
	}
}

func (l *loader) program(i int) (Program, error) {
	return l.bodies[i].get(func() (Program, error) {
		body := &l.index.Bodies[i]
		used := map[string]*ast.Module{}
		for _, path := range body.Uses {
			module, err := l.definition(path)
			if err != nil {
				return Program{}, err
			}
			used[path] = module
		}
		compiler := ast.NewCompiler().WithCapabilities(compiledSyntax()).WithSkipStages(finishedStages()...)
		if compiler.Compile(used); compiler.Failed() {
			return Program{}, compiler.Errors
		}
		query, err := ParseQuery(body.Query)
		return Program{compiler, query}, err
	})
}

func (l *loader) definition(path string) (*ast.Module, error) {
	i, _ := slices.BinarySearchFunc(l.index.Definitions, path, func(d Definition, path string) int {
		return strings.Compare(d.Path, path)
	})
	return l.definitions[i].get(func() (*ast.Module, error) { return ParseDefinition(l.index.Definitions[i].Module) })
}

// finishedStages lists the rewrites and checks that the index has been through. What remains
// builds the tables that evaluation looks rules up in.
var finishedStages = sync.OnceValue(func() []ast.StageID {
	return slices.DeleteFunc(ast.AllStages(), func(stage ast.StageID) bool {
		return stage == ast.StageSetModuleTree || stage == ast.StageSetRuleTree || stage == ast.StageBuildRuleIndices
	})
})

// compiledSyntax declares no built-in functions, because only the skipped checks read them.
func compiledSyntax() *ast.Capabilities {
	return &ast.Capabilities{Features: ast.Features}
}

// ParseQuery reads a Body.Query.
func ParseQuery(text string) (ast.Body, error) {
	return ast.ParseBodyWithOpts(text, ast.ParserOptions{Capabilities: compiledSyntax(), SkipRules: true})
}

// ParseDefinition reads a Definition.Module.
func ParseDefinition(text string) (*ast.Module, error) {
	return ast.ParseModuleWithOpts("index", text, ast.ParserOptions{Capabilities: compiledSyntax()})
}
