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
	bodies      []once[program]
	definitions []once[*ast.Module]
}

// program is a query with the rules that it refers to.
type program struct {
	compiler *ast.Compiler
	query    ast.Body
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
		bodies:      make([]once[program], len(index.Bodies)),
		definitions: make([]once[*ast.Module], len(index.Definitions)),
	}
}

func (l *loader) program(i int) (program, error) {
	return l.bodies[i].get(func() (program, error) {
		body := &l.index.Bodies[i]
		used := modules{}
		for _, path := range body.Uses {
			module, err := l.definition(path)
			if err != nil {
				return program{}, err
			}
			used[path] = module
		}
		compiler := ast.NewCompiler().WithCapabilities(compiledSyntax()).WithSkipStages(finishedStages()...)
		if compiler.Compile(used); compiler.Failed() {
			return program{}, compiler.Errors
		}
		query, err := parseQuery(body.Query)
		return program{compiler, query}, err
	})
}

func (l *loader) definition(path string) (*ast.Module, error) {
	i, _ := slices.BinarySearchFunc(l.index.Definitions, path, func(d Definition, path string) int {
		return strings.Compare(d.Path, path)
	})
	return l.definitions[i].get(func() (*ast.Module, error) { return parseDefinition(l.index.Definitions[i].Module) })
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

func parseQuery(text string) (ast.Body, error) {
	return ast.ParseBodyWithOpts(text, ast.ParserOptions{Capabilities: compiledSyntax(), SkipRules: true})
}

func parseDefinition(text string) (*ast.Module, error) {
	return ast.ParseModuleWithOpts("index", text, ast.ParserOptions{Capabilities: compiledSyntax()})
}
