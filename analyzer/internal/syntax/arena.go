package syntax

import "sync"

// Arena holds the nodes of one or more trees. It is not safe for concurrent use.
type Arena struct {
	names      slab[Name]
	attributes slab[Attribute]
	calls      slab[Call]
	strs       slab[Str]
	nums       slab[Num]
	constants  slab[NameConstant]
	binOps     slab[BinOp]
	compares   slab[Compare]
	subscripts slab[Subscript]
	tuples     slab[Tuple]
	keywords   slab[Keyword]
	args       slab[Arg]
	arguments  slab[Arguments]
	functions  slab[FunctionDef]
	assigns    slab[Assign]
	exprStmts  slab[ExprStmt]
	ifs        slab[If]
	returns    slab[Return]

	exprLists    slab[Expr]
	stmtLists    slab[Stmt]
	argLists     slab[*Arg]
	keywordLists slab[*Keyword]
	comments     slab[Comment]
}

var arenas = sync.Pool{New: func() any { return new(Arena) }}

// NewArena returns an empty arena.
func NewArena() *Arena { return arenas.Get().(*Arena) }

// Release hands the arena's memory to later parses. Neither it nor any node or
// slice of its trees may be used afterwards; strings taken from them stay valid.
func (a *Arena) Release() {
	for _, s := range [...]interface{ reset() }{
		&a.names, &a.attributes, &a.calls, &a.strs, &a.nums, &a.constants, &a.binOps, &a.compares,
		&a.subscripts, &a.tuples, &a.keywords, &a.args, &a.arguments, &a.functions, &a.assigns,
		&a.exprStmts, &a.ifs, &a.returns, &a.exprLists, &a.stmtLists, &a.argLists, &a.keywordLists, &a.comments,
	} {
		s.reset()
	}
	arenas.Put(a)
}

// Chunks double between these sizes, so a short script stays cheap and a long one allocates seldom.
const (
	smallestChunk = 8
	largestChunk  = 8192
)

// slab hands out the elements of a chunk. Only the newest chunk is reused.
type slab[T any] struct {
	chunk []T
	used  int
}

func (s *slab[T]) grow(need int) {
	s.chunk = make([]T, max(need, smallestChunk, min(2*len(s.chunk), largestChunk)))
	s.used = 0
}

func (s *slab[T]) alloc() *T {
	if s.used == len(s.chunk) {
		s.grow(1)
	}
	s.used++
	return &s.chunk[s.used-1]
}

func (s *slab[T]) clone(items []T) []T {
	switch {
	case len(items) == 0:
		return nil
	case len(items) > largestChunk:
		return append(make([]T, 0, len(items)), items...)
	case len(items) > len(s.chunk)-s.used:
		s.grow(len(items))
	}
	end := s.used + len(items)
	list := s.chunk[s.used:end:end]
	for i := 0; i < len(items); i++ { // most lists are too short for copy to pay
		list[i] = items[i]
	}
	s.used = end
	return list
}

func (s *slab[T]) reset() {
	clear(s.chunk[:s.used])
	s.used = 0
}

// stack collects the items of lists that are still being parsed. Lists nest, so one stack serves them all.
type stack[T any] []T

func (s *stack[T]) push(item T) {
	if len(*s) == cap(*s) {
		// append grows a large slice by a quarter, which would copy a huge list many times over.
		*s = append(make([]T, 0, 2*len(*s)+smallestChunk), *s...)
	}
	*s = append(*s, item)
}

// pop moves the items above mark into a list of their own.
func (s *stack[T]) pop(mark int, into *slab[T]) []T {
	items := (*s)[mark:]
	*s = (*s)[:mark]
	return into.clone(items)
}
