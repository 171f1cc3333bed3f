package syntax

import "github.com/go-python/gpython/ast"

// The interfaces and enumerations of the tree.
type (
	Node       = ast.Ast
	Stmt       = ast.Stmt
	Expr       = ast.Expr
	Identifier = ast.Identifier
)

// Nodes that gpython declares with every field that today's Python needs.
// Identifiers are NFKC-normalised and not mangled.
type (
	Assert        = ast.Assert
	Assign        = ast.Assign
	AugAssign     = ast.AugAssign
	Break         = ast.Break
	Continue      = ast.Continue
	Delete        = ast.Delete
	ExprStmt      = ast.ExprStmt
	Global        = ast.Global
	If            = ast.If // elif is an If alone in Orelse
	Nonlocal      = ast.Nonlocal
	Pass          = ast.Pass
	Raise         = ast.Raise
	Return        = ast.Return
	While         = ast.While
	Attribute     = ast.Attribute
	BinOp         = ast.BinOp
	BoolOp        = ast.BoolOp
	Bytes         = ast.Bytes
	Call          = ast.Call // *x is a Starred in Args, **x a Keyword without Arg; Starargs and Kwargs stay nil
	Compare       = ast.Compare
	Dict          = ast.Dict // the key of **x is nil
	Ellipsis      = ast.Ellipsis
	IfExp         = ast.IfExp
	List          = ast.List
	Name          = ast.Name
	NameConstant  = ast.NameConstant // Value is py.None, py.True or py.False
	Set           = ast.Set
	Starred       = ast.Starred
	Str           = ast.Str // S is the joined, unescaped value; a lone surrogate takes three bytes
	Tuple         = ast.Tuple
	UnaryOp       = ast.UnaryOp
	Yield         = ast.Yield
	YieldFrom     = ast.YieldFrom
	Alias         = ast.Alias
	Arg           = ast.Arg
	Arguments     = ast.Arguments // KwDefaults is as long as Kwonlyargs, with nil for no default
	ExceptHandler = ast.ExceptHandler
	Keyword       = ast.Keyword
	WithItem      = ast.WithItem
)

// MatMult is the operator @, which gpython's list lacks.
const MatMult = ast.FloorDiv + 1

// FunctionDef is def or async def. Its span starts after the decorators.
type FunctionDef struct {
	ast.FunctionDef
	TypeParams []*TypeParam
	PosOnly    int // how many of Args.Args stand before the /
	Async      bool
}

// Lambda is a lambda expression.
type Lambda struct {
	ast.Lambda
	PosOnly int
}

// ClassDef is a class statement. Bases and Keywords are as in a Call.
type ClassDef struct {
	ast.ClassDef
	TypeParams []*TypeParam
}

// For is for or async for.
type For struct {
	ast.For
	Async bool
}

// With is with or async with.
type With struct {
	ast.With
	Async bool
}

// Try is a try statement; Star says that its handlers are except*.
type Try struct {
	ast.Try
	Star bool
}

// Import is import or lazy import.
type Import struct {
	ast.Import
	Lazy bool
}

// ImportFrom is a from import. A star import has one Alias named "*".
type ImportFrom struct {
	ast.ImportFrom
	Lazy bool
}

// AnnAssign is Target: Annotation, with an optional Value.
type AnnAssign struct {
	ast.StmtBase
	Target, Annotation, Value Expr
	Simple                    bool // Target is a name without parentheses
}

// TypeAlias is type Name[TypeParams] = Value.
type TypeAlias struct {
	ast.StmtBase
	Name       *Name
	TypeParams []*TypeParam
	Value      Expr
}

// TypeParam is T, *T or **T, with an optional Bound and Default.
type TypeParam struct {
	ast.AST
	Name           Identifier
	Stars          int
	Bound, Default Expr
}

// Await is await Value.
type Await struct {
	ast.ExprBase
	Value Expr
}

// NamedExpr is Target := Value.
type NamedExpr struct {
	ast.ExprBase
	Target *Name
	Value  Expr
}

// Subscript is Value[Slice]. Several indices are one Tuple.
type Subscript struct {
	ast.ExprBase
	Value, Slice Expr
	Ctx          ast.ExprContext
}

// Slice is Lower:Upper:Step, each of which may be nil.
type Slice struct {
	ast.ExprBase
	Lower, Upper, Step Expr
}

// CompKind says what a comprehension builds.
type CompKind uint8

// The kinds of comprehension.
const (
	ListComp CompKind = iota
	SetComp
	DictComp
	GeneratorExp
)

// Comp is a comprehension or generator expression. A DictComp has its key in
// Elt and its value in Value, except that {**Elt for ...} has no Value.
// Elt of the other kinds may be a Starred.
type Comp struct {
	ast.ExprBase
	Kind       CompKind
	Elt, Value Expr
	Generators []*Generator
}

// Generator is one for clause of a Comp, with its conditions.
type Generator struct {
	ast.AST
	ast.Comprehension
	Async bool
}

// NumKind is the type of a numeric literal.
type NumKind uint8

// The types of numeric literal.
const (
	Int NumKind = iota
	Float
	Imaginary
)

// Num is a numeric literal. Its methods compute the value on demand.
type Num struct {
	ast.ExprBase
	Kind NumKind
	Text string
}

// JoinedStr is an f-string, or a t-string if Template is set.
// Each of Values is a *Str or a *FormattedValue.
type JoinedStr struct {
	ast.ExprBase
	Values   []Expr
	Template bool
}

// FormattedValue is one {Value!Conversion:FormatSpec} of a JoinedStr.
type FormattedValue struct {
	ast.ExprBase
	Value      Expr
	Conversion byte       // 's', 'r', 'a' or 0
	FormatSpec *JoinedStr // or nil
	Debug      bool       // {x=}: Python versions differ in the text that they put before it
}

// Magic stands for the unknown value of an IPython magic. It has no children:
// any Python that the magic holds is in the tree as ordinary statements.
type Magic struct {
	ast.ExprBase
}

// Match is a match statement.
type Match struct {
	ast.StmtBase
	Subject Expr
	Cases   []*MatchCase
}

// MatchCase is case Pattern if Guard: Body.
type MatchCase struct {
	ast.AST
	Pattern Pattern
	Guard   Expr
	Body    []Stmt
}

// Pattern is one of the Match... nodes below.
type Pattern interface {
	Node
	patternNode()
}

type patternBase struct{ ast.AST }

func (*patternBase) patternNode() {}

// MatchValue matches a literal or a dotted name. None, True and False are a NameConstant.
type MatchValue struct {
	patternBase
	Value Expr
}

// MatchSequence is [Patterns].
type MatchSequence struct {
	patternBase
	Patterns []Pattern
}

// MatchMapping is {Keys: Patterns, **Rest}.
type MatchMapping struct {
	patternBase
	Keys     []Expr
	Patterns []Pattern
	Rest     Identifier
}

// MatchClass is Cls(Patterns, KwdAttrs=KwdPatterns).
type MatchClass struct {
	patternBase
	Cls         Expr
	Patterns    []Pattern
	KwdAttrs    []Identifier
	KwdPatterns []Pattern
}

// MatchStar is *Name. Name is empty for *_.
type MatchStar struct {
	patternBase
	Name Identifier
}

// MatchAs is Pattern as Name, a bare capture (no Pattern) or _ (neither).
type MatchAs struct {
	patternBase
	Pattern Pattern
	Name    Identifier
}

// MatchOr is Patterns joined by |.
type MatchOr struct {
	patternBase
	Patterns []Pattern
}
