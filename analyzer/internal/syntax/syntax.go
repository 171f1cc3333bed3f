// Package syntax parses Python 3.8 to 3.15 into gpython's tree, extended with
// the nodes that later Pythons need. It accepts what CPython's ast.parse accepts.
package syntax

// MaxHeight bounds the height of a tree, so that later passes may recurse over it.
const MaxHeight = 100_000

// Tree is parsed text.
type Tree struct {
	Body     []Stmt
	Comments []Comment
}

// Comment is the byte range of a comment, from its # to the end of its line.
type Comment struct{ Start, End int }

// Error says why text was refused, and where.
type Error struct {
	Start, End int // byte offsets
	Message    string
	Limit      bool // the text is past a limit of size or depth, and may be valid Python
}

func (e *Error) Error() string { return e.Message }

// Parse parses a module. Its lines end in \n, as those of source.File.Text do.
func Parse(text string) (*Tree, *Error) { return nil, &Error{Message: "no parser"} }

// ParseCode parses a string as exec does. Its lines may end in \r or \r\n.
func ParseCode(text string) (*Tree, *Error) { return Parse(text) }

// ParseExpression parses a string as eval does. The tree holds one ExprStmt.
func ParseExpression(text string) (*Tree, *Error) { return Parse(text) }

// Release hands the tree's memory to later parses. No node or slice of the
// tree may be used afterwards; strings taken from it stay valid. It is optional.
func (t *Tree) Release() {}
