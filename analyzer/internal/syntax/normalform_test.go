package syntax

import (
	"fmt"
	"math"
	"reflect"
	"sort"
	"strings"

	"github.com/go-python/gpython/ast"
	"github.com/go-python/gpython/py"
)

// normalForm prints a tree under CPython's names, as oracle.py prints CPython's.
func normalForm(text string, tree *Tree, placesInFStrings bool) string {
	d := &dumper{lineStarts: []int{0}, places: true, placesInFStrings: placesInFStrings}
	for i := range len(text) {
		if text[i] == '\n' {
			d.lineStarts = append(d.lineStarts, i+1)
		}
	}
	d.value(tree.Body)
	return d.String()
}

type dumper struct {
	strings.Builder
	lineStarts               []int
	places, placesInFStrings bool
}

// form is a node of CPython's: its name, its span if it has one, and its fields as name, value, name, value.
type form struct {
	name   string
	span   Node
	fields []any
}

func node(name string, span Node, fields ...any) form { return form{name, span, fields} }

func pick[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func (d *dumper) place(offset int) string {
	line := sort.SearchInts(d.lineStarts, offset+1)
	return fmt.Sprintf("%d:%d", line, offset-d.lineStarts[line-1])
}

func (d *dumper) value(value any) {
	switch v := value.(type) {
	case nil:
		d.WriteString("None")
	case form:
		d.form(v)
	case Node:
		d.form(formOf(v))
	case bool:
		d.WriteString("1")
	case ast.OperatorNumber:
		d.WriteString(pick(v == MatMult, "MatMult", strings.TrimSuffix(v.String(), "()")))
	case fmt.Stringer:
		d.WriteString(strings.TrimSuffix(v.String(), "()"))
	default:
		list := reflect.ValueOf(v)
		if list.Kind() != reflect.Slice {
			fmt.Fprint(d, v)
			return
		}
		d.WriteString("[")
		for i := range list.Len() {
			d.WriteString(pick(i > 0, " ", ""))
			d.value(list.Index(i).Interface())
		}
		d.WriteString("]")
	}
}

func (d *dumper) form(f form) {
	d.WriteString("(" + f.name)
	if f.span != nil && d.places {
		start, end := Span(f.span)
		d.WriteString("@" + d.place(start) + "-" + d.place(end))
	}
	if f.name == "JoinedStr" {
		defer func(places bool) { d.places = places }(d.places)
		d.places = d.placesInFStrings
	}
	for i := 0; i < len(f.fields); i += 2 {
		name, v := f.fields[i].(string), reflect.ValueOf(f.fields[i+1])
		if !v.IsValid() || v.IsZero() || v.Kind() == reflect.Slice && v.Len() == 0 {
			continue
		}
		d.WriteString(" " + pick(name == "", "", name+"="))
		d.value(f.fields[i+1])
	}
	d.WriteString(")")
}

func formOf(n Node) form {
	switch n := n.(type) {
	case Expr:
		return exprForm(n)
	case Stmt:
		return stmtForm(n)
	case Pattern:
		return patternForm(n)
	case *Alias:
		return node("alias", n, "name", n.Name, "asname", n.AsName)
	case *Arg:
		return node("arg", n, "arg", n.Arg, "annotation", n.Annotation)
	case *ExceptHandler:
		return node("ExceptHandler", n, "type", n.ExprType, "name", n.Name, "body", n.Body)
	case *Generator:
		return node("comprehension", nil, "target", n.Target, "iter", n.Iter, "ifs", n.Ifs, "is_async", n.Async)
	case *Keyword:
		return node("keyword", n, "arg", n.Arg, "value", n.Value)
	case *MatchCase:
		return node("match_case", nil, "pattern", n.Pattern, "guard", n.Guard, "body", n.Body)
	case *TypeParam:
		name := [...]string{"TypeVar", "TypeVarTuple", "ParamSpec"}[n.Stars]
		return node(name, n, "name", n.Name, "bound", n.Bound, "default_value", n.Default)
	case *WithItem:
		return node("withitem", nil, "context_expr", n.ContextExpr, "optional_vars", n.OptionalVars)
	}
	panic(fmt.Sprintf("no form for %T", n))
}

func argumentsForm(n *Arguments, posOnly int) form {
	return node("arguments", nil, "posonlyargs", n.Args[:posOnly], "args", n.Args[posOnly:], "vararg", n.Vararg,
		"kwonlyargs", n.Kwonlyargs, "kw_defaults", n.KwDefaults, "kwarg", n.Kwarg, "defaults", n.Defaults)
}

func stmtForm(n Stmt) form {
	switch n := n.(type) {
	case *AnnAssign:
		return node("AnnAssign", n, "target", n.Target, "annotation", n.Annotation, "value", n.Value, "simple", n.Simple)
	case *Assert:
		return node("Assert", n, "test", n.Test, "msg", n.Msg)
	case *Assign:
		return node("Assign", n, "targets", n.Targets, "value", n.Value)
	case *AugAssign:
		return node("AugAssign", n, "target", n.Target, "op", n.Op, "value", n.Value)
	case *ClassDef:
		return node("ClassDef", n, "name", n.Name, "bases", n.Bases, "keywords", n.Keywords, "body", n.Body,
			"decorator_list", n.DecoratorList, "type_params", n.TypeParams)
	case *Delete:
		return node("Delete", n, "targets", n.Targets)
	case *ExprStmt:
		return node("Expr", n, "value", n.Value)
	case *For:
		return node(pick(n.Async, "AsyncFor", "For"), n, "target", n.Target, "iter", n.Iter, "body", n.Body, "orelse", n.Orelse)
	case *FunctionDef:
		return node(pick(n.Async, "AsyncFunctionDef", "FunctionDef"), n, "name", n.Name, "args", argumentsForm(n.Args, n.PosOnly),
			"body", n.Body, "decorator_list", n.DecoratorList, "returns", n.Returns, "type_params", n.TypeParams)
	case *Global:
		return node("Global", n, "names", n.Names)
	case *If:
		return node("If", n, "test", n.Test, "body", n.Body, "orelse", n.Orelse)
	case *Import:
		return node("Import", n, "names", n.Names, "is_lazy", n.Lazy)
	case *ImportFrom:
		return node("ImportFrom", n, "module", n.Module, "names", n.Names, "level", n.Level, "is_lazy", n.Lazy)
	case *Match:
		return node("Match", n, "subject", n.Subject, "cases", n.Cases)
	case *Nonlocal:
		return node("Nonlocal", n, "names", n.Names)
	case *Raise:
		return node("Raise", n, "exc", n.Exc, "cause", n.Cause)
	case *Return:
		return node("Return", n, "value", n.Value)
	case *Try:
		return node(pick(n.Star, "TryStar", "Try"), n, "body", n.Body, "handlers", n.Handlers, "orelse", n.Orelse, "finalbody", n.Finalbody)
	case *TypeAlias:
		return node("TypeAlias", n, "name", n.Name, "type_params", n.TypeParams, "value", n.Value)
	case *While:
		return node("While", n, "test", n.Test, "body", n.Body, "orelse", n.Orelse)
	case *With:
		return node(pick(n.Async, "AsyncWith", "With"), n, "items", n.Items, "body", n.Body)
	}
	return node(reflect.TypeOf(n).Elem().Name(), n)
}

func exprForm(n Expr) form {
	switch n := n.(type) {
	case *Attribute:
		return node("Attribute", n, "value", n.Value, "attr", n.Attr, "ctx", n.Ctx)
	case *Await:
		return node("Await", n, "value", n.Value)
	case *BinOp:
		return node("BinOp", n, "left", n.Left, "op", n.Op, "right", n.Right)
	case *BoolOp:
		return node("BoolOp", n, "op", n.Op, "values", n.Values)
	case *Call:
		return node("Call", n, "func", n.Func, "args", n.Args, "keywords", n.Keywords)
	case *Comp:
		name := [...]string{"ListComp", "SetComp", "DictComp", "GeneratorExp"}[n.Kind]
		return node(name, n, pick(n.Kind == DictComp, "key", "elt"), n.Elt, "value", n.Value, "generators", n.Generators)
	case *Compare:
		return node("Compare", n, "left", n.Left, "ops", n.Ops, "comparators", n.Comparators)
	case *Dict:
		return node("Dict", n, "keys", n.Keys, "values", n.Values)
	case *FormattedValue:
		return fieldForm("FormattedValue", n)
	case *IfExp:
		return node("IfExp", n, "test", n.Test, "body", n.Body, "orelse", n.Orelse)
	case *JoinedStr:
		return joinedForm(n)
	case *Lambda:
		return node("Lambda", n, "args", argumentsForm(n.Args, n.PosOnly), "body", n.Body)
	case *List:
		return node("List", n, "elts", n.Elts, "ctx", n.Ctx)
	case *Name:
		return node("Name", n, "id", n.Id, "ctx", n.Ctx)
	case *NamedExpr:
		return node("NamedExpr", n, "target", n.Target, "value", n.Value)
	case *Set:
		return node("Set", n, "elts", n.Elts)
	case *Slice:
		return node("Slice", n, "lower", n.Lower, "upper", n.Upper, "step", n.Step)
	case *Starred:
		return node("Starred", n, "value", n.Value, "ctx", n.Ctx)
	case *Subscript:
		return node("Subscript", n, "value", n.Value, "slice", n.Slice, "ctx", n.Ctx)
	case *Tuple:
		return node("Tuple", n, "elts", n.Elts, "ctx", n.Ctx)
	case *UnaryOp:
		return node("UnaryOp", n, "op", n.Op, "operand", n.Operand)
	case *Yield:
		return node("Yield", n, "value", n.Value)
	case *YieldFrom:
		return node("YieldFrom", n, "value", n.Value)
	}
	return node("Constant", n, "", constantForm(n))
}

func fieldForm(name string, n *FormattedValue) form {
	return node(name, n, "value", n.Value, "conversion", n.Conversion, "format_spec", n.FormatSpec)
}

func joinedForm(n *JoinedStr) form {
	if !n.Template {
		return node("JoinedStr", n, "values", n.Values)
	}
	var values []any
	for _, value := range n.Values {
		if field, ok := value.(*FormattedValue); ok {
			values = append(values, fieldForm("Interpolation", field))
		} else {
			values = append(values, value)
		}
	}
	return node("TemplateStr", n, "values", values)
}

func constantForm(n Expr) string {
	switch n := n.(type) {
	case *Str:
		return fmt.Sprintf("str:%x", string(n.S))
	case *Bytes:
		return fmt.Sprintf("bytes:%x", []byte(n.S))
	case *Num:
		if n.Kind == Int {
			return fmt.Sprintf("int:%x", n.bigInt())
		}
		return fmt.Sprintf("%s:%016x", pick(n.Kind == Float, "float", "imaginary"), math.Float64bits(n.Float64()))
	case *NameConstant:
		return pick(n.Value == py.None, "None", pick(n.Value == py.True, "True", "False"))
	}
	return reflect.TypeOf(n).Elem().Name()
}

func patternForm(n Pattern) form {
	switch n := n.(type) {
	case *MatchAs:
		return node("MatchAs", n, "pattern", n.Pattern, "name", n.Name)
	case *MatchClass:
		return node("MatchClass", n, "cls", n.Cls, "patterns", n.Patterns, "kwd_attrs", n.KwdAttrs, "kwd_patterns", n.KwdPatterns)
	case *MatchMapping:
		return node("MatchMapping", n, "keys", n.Keys, "patterns", n.Patterns, "rest", n.Rest)
	case *MatchOr:
		return node("MatchOr", n, "patterns", n.Patterns)
	case *MatchSequence:
		return node("MatchSequence", n, "patterns", n.Patterns)
	case *MatchStar:
		return node("MatchStar", n, "name", n.Name)
	}
	value := n.(*MatchValue).Value
	if _, ok := value.(*NameConstant); ok {
		return node("MatchSingleton", n, "", constantForm(value))
	}
	return node("MatchValue", n, "value", value)
}
