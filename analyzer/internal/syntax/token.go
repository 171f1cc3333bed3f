package syntax

import (
	"unicode/utf8"

	"github.com/go-python/gpython/ast"
)

type kind uint8

const (
	tEOF kind = iota
	tNewline
	tIndent
	tDedent
	tName
	tNumber
	tString
	tFStringStart
	tFStringText
	tFStringEnd
	tMagic

	tLParen
	tRParen
	tLBracket
	tRBracket
	tLBrace
	tRBrace
	tComma
	tColon
	tSemicolon
	tDot
	tEllipsis
	tArrow
	tAssign
	tAugAssign // detail holds the operator
	tWalrus
	tBang
	tTilde

	tPipe
	tCaret
	tAmpersand
	tShiftLeft
	tShiftRight
	tPlus
	tMinus
	tStar
	tSlash
	tDoubleSlash
	tPercent
	tAt
	tDoubleStar
	tCompare // detail holds the operator

	tFalse
	tNone
	tTrue
	tAnd
	tAs
	tAssert
	tAsync
	tAwait
	tBreak
	tClass
	tContinue
	tDef
	tDel
	tElif
	tElse
	tExcept
	tFinally
	tFor
	tFrom
	tGlobal
	tIf
	tImport
	tIn
	tIs
	tLambda
	tNonlocal
	tNot
	tOr
	tPass
	tRaise
	tReturn
	tTry
	tWhile
	tWith
	tYield
)

const firstKeyword = tFalse

// token is a range of the source. The meaning of detail depends on kind.
type token struct {
	kind       kind
	detail     uint8
	start, end int32
}

// Details of a string token.
const (
	rawString uint8 = 1 << iota
	bytesString
	formatString
	templateString
	tripleQuoted
	needsDecoding // holds a backslash or a doubled brace
)

// nonASCII is the detail of a name that must be normalised.
const nonASCII uint8 = 1

var keywordNames = [...]string{
	"False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue", "def",
	"del", "elif", "else", "except", "finally", "for", "from", "global", "if", "import", "in", "is",
	"lambda", "nonlocal", "not", "or", "pass", "raise", "return", "try", "while", "with", "yield",
}

// keywords is a hash table without collisions: every name costs one probe.
var keywords = func() (table [256]kind) {
	for i, name := range keywordNames {
		table[keywordHash(name)] = firstKeyword + kind(i)
	}
	return table
}()

func keywordHash(name string) uint8 {
	return name[0]*2 + name[len(name)-1]*5 + uint8(len(name))*2
}

// classify returns the kind of a keyword, and tName for any other name.
func classify(name string) kind {
	if k := keywords[keywordHash(name)]; k != 0 && keywordNames[k-firstKeyword] == name {
		return k
	}
	return tName
}

// IsKeyword reports whether name is reserved everywhere, as class is and match is not.
func IsKeyword(name string) bool {
	return name != "" && classify(name) != tName
}

type precedence uint8

const (
	precOr precedence = iota + 1
	precAnd
	precNot
	precCompare
	precBitOr
	precBitXor
	precBitAnd
	precShift
	precSum
	precTerm
	precUnary
	precPower
)

// infix describes the tokens that can stand between two operands.
var infix = [256]struct {
	precedence precedence
	operator   uint8
}{
	tOr:          {precOr, uint8(ast.Or)},
	tAnd:         {precAnd, uint8(ast.And)},
	tCompare:     {precedence: precCompare},
	tIn:          {precedence: precCompare},
	tIs:          {precedence: precCompare},
	tNot:         {precedence: precCompare},
	tPipe:        {precBitOr, uint8(ast.BitOr)},
	tCaret:       {precBitXor, uint8(ast.BitXor)},
	tAmpersand:   {precBitAnd, uint8(ast.BitAnd)},
	tShiftLeft:   {precShift, uint8(ast.LShift)},
	tShiftRight:  {precShift, uint8(ast.RShift)},
	tPlus:        {precSum, uint8(ast.Add)},
	tMinus:       {precSum, uint8(ast.Sub)},
	tStar:        {precTerm, uint8(ast.Mult)},
	tSlash:       {precTerm, uint8(ast.Div)},
	tDoubleSlash: {precTerm, uint8(ast.FloorDiv)},
	tPercent:     {precTerm, uint8(ast.Modulo)},
	tAt:          {precTerm, uint8(MatMult)},
	tDoubleStar:  {precPower, uint8(ast.Pow)},
}

var startsExpression = [256]bool{
	tName: true, tNumber: true, tString: true, tFStringStart: true, tLParen: true, tLBracket: true,
	tLBrace: true, tEllipsis: true, tTilde: true, tPlus: true, tMinus: true, tStar: true, tFalse: true,
	tNone: true, tTrue: true, tAwait: true, tLambda: true, tNot: true,
}

// punctuation is the kind of each operator's first character.
var punctuation = [256]kind{
	'(': tLParen, ')': tRParen, '[': tLBracket, ']': tRBracket, '{': tLBrace, '}': tRBrace,
	',': tComma, ';': tSemicolon, '~': tTilde, '|': tPipe, '^': tCaret, '&': tAmpersand,
	'+': tPlus, '-': tMinus, '*': tStar, '/': tSlash, '%': tPercent, '@': tAt,
}

var asciiNameByte = func() (table [256]bool) {
	for c := range table {
		table[c] = c == '_' || isDigit(byte(c)) || 'a' <= c|0x20 && c|0x20 <= 'z'
	}
	return table
}()

var startsName = func() (table [256]bool) {
	for c := range table {
		table[c] = asciiNameByte[c] && !isDigit(byte(c)) || c >= utf8.RuneSelf
	}
	return table
}()

var spaceWidth = [256]int{' ': 1}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
