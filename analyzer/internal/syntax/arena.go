package syntax

import (
	"sync"

	"github.com/gate/gate/analyzer/internal/slab"
)

// Arena holds the nodes of one or more trees. It is not safe for concurrent use.
type Arena struct {
	names      slab.Slab[Name]
	attributes slab.Slab[Attribute]
	calls      slab.Slab[Call]
	strs       slab.Slab[Str]
	nums       slab.Slab[Num]
	constants  slab.Slab[NameConstant]
	binOps     slab.Slab[BinOp]
	compares   slab.Slab[Compare]
	subscripts slab.Slab[Subscript]
	tuples     slab.Slab[Tuple]
	keywords   slab.Slab[Keyword]
	args       slab.Slab[Arg]
	arguments  slab.Slab[Arguments]
	functions  slab.Slab[FunctionDef]
	assigns    slab.Slab[Assign]
	exprStmts  slab.Slab[ExprStmt]
	ifs        slab.Slab[If]
	returns    slab.Slab[Return]
	unaryOps   slab.Slab[UnaryOp]
	boolOps    slab.Slab[BoolOp]
	lists      slab.Slab[List]
	aliases    slab.Slab[Alias]
	raises     slab.Slab[Raise]
	fors       slab.Slab[For]
	tries      slab.Slab[Try]
	handlers   slab.Slab[ExceptHandler]
	classes    slab.Slab[ClassDef]

	exprLists    slab.Slab[Expr]
	stmtLists    slab.Slab[Stmt]
	argLists     slab.Slab[*Arg]
	keywordLists slab.Slab[*Keyword]
}

var arenas = sync.Pool{New: func() any { return new(Arena) }}

// NewArena returns an empty arena.
func NewArena() *Arena { return arenas.Get().(*Arena) }

// Release hands the arena's memory to later parses. Neither it nor any node or
// slice of its trees may be used afterwards; strings taken from them stay valid.
func (a *Arena) Release() {
	slab.Reset(
		&a.names, &a.attributes, &a.calls, &a.strs, &a.nums, &a.constants, &a.binOps, &a.compares,
		&a.subscripts, &a.tuples, &a.keywords, &a.args, &a.arguments, &a.functions, &a.assigns,
		&a.exprStmts, &a.ifs, &a.returns, &a.unaryOps, &a.boolOps, &a.lists, &a.aliases, &a.raises,
		&a.fors, &a.tries, &a.handlers, &a.classes,
		&a.exprLists, &a.stmtLists, &a.argLists, &a.keywordLists,
	)
	arenas.Put(a)
}

// stack collects the items of lists that are still being parsed. Lists nest, so one stack serves them all.
type stack[T any] []T

func (s *stack[T]) push(item T) {
	if len(*s) == cap(*s) {
		// append grows a large slice by a quarter, which would copy a huge list many times over.
		*s = append(make([]T, 0, 2*len(*s)+8), *s...)
	}
	*s = append(*s, item)
}

// pop moves the items above mark into a list of their own.
func (s *stack[T]) pop(mark int, into *slab.Slab[T]) []T {
	list := into.Clone((*s)[mark:])
	*s = (*s)[:mark]
	return list
}
