package syntax

import (
	"reflect"

	"github.com/go-python/gpython/ast"
)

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
