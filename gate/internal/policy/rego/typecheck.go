package rego

import (
	"cmp"
	"errors"
	"reflect"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/types"

	"github.com/gate/gate/gate/internal/policy"
	"github.com/gate/gate/gate/internal/suggest"
)

// typedInput stands in for input during the type check.
const typedInput = "data.gate.typed.document"

// CompileChecked compiles the modules and checks their use of the input.
func (m Modules) CompileChecked() (*ast.Compiler, error) { return m.compileBeside(nil) }

func (m Modules) compileBeside(data documents) (*ast.Compiler, error) {
	compiler, err := m.compile()
	if err != nil {
		return nil, err
	}
	if err := m.checkTypes(); err != nil {
		return nil, err
	}
	return compiler, cmp.Or(data.checkConflicts(compiler), checkReferences(compiler, data))
}

// checkTypes runs OPA's type checker with the input's type. Given a JSON Schema, OPA forgets
// the type of a map's values, which is where nearly all facts are. So this checks a copy in which
// input is the result of a function declared with the full type. The copy is never evaluated.
func (m Modules) checkTypes() error {
	standIn := ast.MustParseRef(typedInput)
	copies := Modules{"typed": ast.MustParseModule("package gate.typed\ndocument := typed_input()")}
	for name, module := range m {
		copies[name] = module.Copy()
	}
	replace := ast.CompilerStageDefinition{Name: "ReplaceInput", Stage: func(c *ast.Compiler) *ast.Error {
		for _, module := range c.Modules {
			ast.WalkExprs(module, func(expr *ast.Expr) bool { expr.With = nil; return false })
			_, _ = ast.TransformRefs(module, func(ref ast.Ref) (ast.Value, error) { // this transformer cannot fail
				if ref[0].Equal(ast.InputRootDocument) {
					replaced := standIn.Copy().Concat(ref[1:])
					replaced[0].Location = ref[0].Location
					return replaced, nil
				}
				return ref, nil
			})
		}
		return nil
	}}
	declaration := types.NewFunction(nil, typeOf(reflect.TypeFor[policy.Input]()))
	compiler := newCompiler(&ast.Builtin{Name: "typed_input", Decl: declaration}).
		WithStageAfterID(ast.StageRewriteExprTerms, replace).
		WithOnlyStagesUpTo(ast.StageCheckTypes)
	if compiler.Compile(copies); !compiler.Failed() {
		return nil
	}
	for _, e := range compiler.Errors {
		if detail, ok := e.Details.(*ast.RefErrInvalidDetail); ok && len(detail.OneOf) > 0 {
			e.Message, e.Details = e.Message+": "+noSuchField(detail), nil
		}
	}
	return errors.New(strings.ReplaceAll(regoError(compiler.Errors).Error(), typedInput, "input"))
}

func noSuchField(detail *ast.RefErrInvalidDetail) string {
	var known []string
	for _, name := range detail.OneOf {
		known = append(known, strings.Trim(name.String(), `"`))
	}
	return suggest.Unknown("field", strings.Trim(detail.Ref[detail.Pos].String(), `"`), known).Error()
}

// typeOf gives the Rego type of what the engine makes of a Go type.
func typeOf(typ reflect.Type) types.Type {
	switch typ.Kind() {
	case reflect.String:
		return types.S
	case reflect.Bool:
		return types.B
	case reflect.Int, reflect.Int32, reflect.Int64, reflect.Float64:
		return types.N
	case reflect.Pointer:
		return typeOf(typ.Elem())
	case reflect.Slice:
		return types.NewArray(nil, typeOf(typ.Elem()))
	case reflect.Map:
		return types.NewObject(nil, types.NewDynamicProperty(types.S, typeOf(typ.Elem())))
	case reflect.Struct:
		var properties []*types.StaticProperty
		for _, f := range policy.FieldsOf(typ) {
			properties = append(properties, types.NewStaticProperty(f.Name, typeOf(f.Type)))
		}
		return types.NewObject(properties, nil)
	}
	return types.A
}
