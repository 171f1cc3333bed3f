package syntax

import (
	"reflect"

	"github.com/go-python/gpython/ast"
)

// Walk calls visit for n and, where visit returns true, for the nodes below it.
func Walk(n Node, visit func(Node) bool) {
	var step func(Node)
	step = func(n Node) {
		if visit(n) {
			Children(n, step)
		}
	}
	step(n)
}

// Children calls visit for each node directly below n, in the order of its fields, and never with nil.
// It goes by reflection, so that no field can be forgotten.
func Children(n Node, visit func(Node)) { nodesIn(reflect.ValueOf(n).Elem(), visit) }

func nodesIn(v reflect.Value, visit func(Node)) {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			nodesIn(v.Field(i), visit)
		}
	case reflect.Slice:
		for i := 0; i < v.Len() && v.Type().Elem().Kind() != reflect.Uint8; i++ {
			nodesIn(v.Index(i), visit)
		}
	case reflect.Interface, reflect.Pointer:
		if n, ok := v.Interface().(Node); ok && !v.IsNil() {
			visit(n)
		}
	default:
	}
}

// Span returns the byte offsets at which a node starts and ends.
//
// gpython's nodes have room for two integers and no end position, so the
// parser keeps the two offsets in Pos. Read them only through Span or SpanOf; lines and
// columns come from source.File.
func Span(n Node) (start, end int) {
	return n.GetLineno(), n.GetColOffset()
}

// SpanOf is Span for a node whose type is known, and spares the calls through its interface.
func SpanOf(pos ast.Pos) (start, end int) {
	return pos.Lineno, pos.ColOffset
}

func at(start, end int) ast.Pos {
	return ast.Pos{Lineno: start, ColOffset: end}
}

// WithSpan sets the span of n and returns it.
func WithSpan[N Node](n N, start, end int) N {
	// gpython has no setter, but every node begins with its Pos.
	field := reflect.ValueOf(n).Elem()
	for field.Type() != reflect.TypeFor[ast.Pos]() {
		field = field.Field(0)
	}
	*field.Addr().Interface().(*ast.Pos) = at(start, end)
	return n
}
