// Package syntax parses Python 3.8 to 3.15 into gpython's tree, extended with
// the nodes that later Pythons need. It accepts what CPython's ast.parse
// accepts, except text that the supported versions read differently.
package syntax

import (
	"slices"
	"strings"

	"github.com/gate/gate/analyzer/internal/source"
)

// maxHeight bounds the height of a tree, so that later passes may recurse over it.
const maxHeight = 50_000

// The limits of nesting. None is lower than CPython's.
const (
	maxBrackets = 200
	maxBlocks   = 100
	maxFStrings = 150
	maxDepth    = 6000 // operators that nest to the right, such as not not x
)

// Tree is parsed text.
type Tree struct {
	Body     []Stmt
	Comments []Comment

	arena *Arena // if the tree has one to itself
}

// Comment is the byte range of a comment, from its # to the end of its line.
type Comment struct{ Start, End int }

// Error says why text was refused, and where.
type Error = source.Error

// Parse parses a module. Its lines end in \n, as those of source.File.Text do.
func Parse(text string) (*Tree, *Error) {
	return parseAlone(text, Options{})
}

// ParseCode parses a string as exec does. Its lines may end in \r or \r\n.
func ParseCode(text string) (*Tree, *Error) {
	return Parse(source.NormalizeNewlines(text))
}

// ParseExpression parses a string as eval does. The tree holds one ExprStmt.
func ParseExpression(text string) (*Tree, *Error) {
	return parseAlone(source.NormalizeNewlines(text), Options{Expression: true})
}

func parseAlone(text string, options Options) (*Tree, *Error) {
	arena := NewArena()
	tree, err := arena.Parse(text, options)
	if err != nil {
		arena.Release()
		return nil, err
	}
	tree.arena = arena
	return tree, nil
}

// Release hands the tree's memory to later parses. No node or slice of the
// tree may be used afterwards; strings taken from it stay valid. It is optional.
func (t *Tree) Release() {
	if t.arena != nil {
		t.arena.Release()
	}
	*t = Tree{}
}

// Options say how Arena.Parse reads its text.
type Options struct {
	Expression bool // read one expression, as eval does

	// Magic turns on IPython's syntax. It is given the range of each magic,
	// and returns the statements that the magic runs and its value, or nil if that is unknown.
	Magic func(start, end int) ([]Stmt, Expr, *Error)
}

// Parse parses text into a tree that lives until the arena is released.
func (a *Arena) Parse(text string, options Options) (*Tree, *Error) {
	if len(text) > source.MaxSize {
		return nil, source.TooLarge()
	}
	if i := strings.IndexByte(text, 0); i >= 0 {
		return nil, &Error{Start: i, End: i + 1, Message: "Python source cannot contain a NUL byte; remove it, or write \\x00 in a string"}
	}
	p := newParser(a, text, options)
	tree := new(Tree)
	err := source.Attempt(func() {
		p.scan()
		p.tok = p.tokens[0]
		if options.Expression {
			tree.Body = p.evalInput()
		} else {
			tree.Body = p.statements(tEOF)
			checkFutureImports(tree.Body)
		}
		p.checkHeight(tree.Body)
	})
	if err != nil {
		if !err.Limit && !options.Expression {
			explainLine(text, err, options.Magic != nil)
		}
		return nil, err
	}
	tree.Comments = slices.Clone(p.comments)
	p.recycle()
	return tree, nil
}
