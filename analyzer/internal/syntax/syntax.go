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
}

// Comment is the byte range of a comment, from its # to the end of its line.
type Comment struct{ Start, End int }

// Error says why text was refused, and where.
type Error = source.Error

// Parse parses a module. Its lines end in \n, as those of source.File.Text do.
func Parse(text string) (*Tree, *Error) {
	return NewArena().Parse(text, Options{})
}

// Code is a string that is given to exec, or as an Expression to eval. Its lines may end in \r or \r\n.
type Code struct {
	Text       string
	Expression bool // its tree holds one ExprStmt
}

// Parse parses the string as Python does.
func (c Code) Parse() (*Tree, *Error) {
	return NewArena().Parse(source.NormalizeNewlines(c.Text), Options{Expression: c.Expression})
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
