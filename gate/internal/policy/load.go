package policy

import (
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Program is a query with the rules that it refers to.
type Program struct {
	Compiler *ast.Compiler
	Query    ast.Body
	// Data holds the documents that come from files, or is nil.
	Data ast.Value
}

// lazyPrograms returns, for each body of an index, a function that turns its text back into Rego
// when it is first needed.
func lazyPrograms(index *Index) []func() (Program, error) {
	definitions := make(map[string]func() (*ast.Module, error), len(index.Definitions))
	for _, d := range index.Definitions {
		definitions[d.Path] = sync.OnceValues(func() (*ast.Module, error) { return ParseDefinition(d.Module) })
	}
	programs := make([]func() (Program, error), len(index.Bodies))
	for i := range programs {
		programs[i] = sync.OnceValues(func() (_ Program, err error) {
			used := map[string]*ast.Module{}
			for _, path := range index.Bodies[i].Uses {
				if used[path], err = definitions[path](); err != nil {
					return Program{}, err
				}
			}
			compiler := ast.NewCompiler().WithCapabilities(compiledSyntax()).WithSkipStages(finishedStages()...)
			if compiler.Compile(used); compiler.Failed() {
				return Program{}, compiler.Errors
			}
			query, err := ParseQuery(index.Bodies[i].Query)
			return Program{Compiler: compiler, Query: query}, err
		})
	}
	return programs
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
