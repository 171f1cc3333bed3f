package rewrite

import (
	"slices"
	"strings"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/internal/syntax"
)

// callFunction turns f(x, more) into module.function(x).
func (r *rewriter) callFunction(c call, request Request) bool {
	module, function, _ := strings.Cut(request.Function, ".")
	var arguments []syntax.Node
	syntax.Children(c.Call, func(n syntax.Node) { arguments = append(arguments, n) })
	if arguments = arguments[1:]; len(arguments) == 0 || request.Literal && (c.called || request.Text == nil && !mayBeLiteral(arguments[0])) {
		return false
	}
	dropStart, dropEnd, ok := r.laterArguments(c, arguments)
	calleeStart, calleeEnd := syntax.Span(c.Func)
	if !ok || !isDottedName(c.Func) || r.hasComment(c, calleeStart, calleeEnd) {
		return false
	}
	name := r.names.ownerOf(c.Func, module)
	if name == "" {
		if name = r.importAtTop(c, module); name == "" {
			return false
		}
	}
	r.replace(c, calleeStart, calleeEnd, name+"."+function)
	if dropEnd > dropStart {
		r.replace(c, dropStart, dropEnd, "")
	}
	return true
}

// laterArguments returns the range of the arguments after the first, if removing it loses no effect and no comment.
func (r *rewriter) laterArguments(c call, arguments []syntax.Node) (start, end int, ok bool) {
	if len(arguments) == 1 {
		return 0, 0, true
	}
	for _, argument := range arguments[1:] {
		if keyword, ok := argument.(*syntax.Keyword); ok {
			argument = keyword.Value
		}
		if !isDottedName(argument) {
			return 0, 0, false
		}
	}
	text := r.text(c)
	_, firstEnd := syntax.Span(arguments[0])
	_, end = syntax.Span(arguments[len(arguments)-1])
	if strings.Contains(text[end:c.end-1], ")") {
		end = c.end - 1
	}
	return firstEnd + strings.IndexByte(text[firstEnd:], ','), end, firstEnd < end && !r.hasComment(c, firstEnd, end)
}

func isDottedName(n syntax.Node) bool {
	for {
		attribute, ok := n.(*syntax.Attribute)
		if !ok {
			_, ok := n.(*syntax.Name)
			return ok
		}
		n = attribute.Value
	}
}

func isLiteralText(text string) bool {
	tree, err := syntax.Code{Text: text, Expression: true}.Parse()
	return err == nil && isLiteral(tree.Body[0].(*syntax.ExprStmt).Value)
}

// mayBeLiteral reports false for text that is put together from parts, as code is.
func mayBeLiteral(argument syntax.Node) bool {
	switch n := argument.(type) {
	case *syntax.JoinedStr, *syntax.BinOp, *syntax.Bytes, *syntax.Comp, *syntax.Starred:
		return false
	case *syntax.Call:
		method, ok := n.Func.(*syntax.Attribute)
		return !ok || method.Attr != "format" && method.Attr != "join"
	}
	return true
}

// isLiteral follows ast.literal_eval.
func isLiteral(e syntax.Node) bool {
	switch n := e.(type) {
	case *syntax.Num, *syntax.Str, *syntax.Bytes, *syntax.NameConstant, *syntax.Ellipsis:
		return true
	case *syntax.UnaryOp:
		_, isNumber := n.Operand.(*syntax.Num)
		return isNumber && (n.Op == ast.UAdd || n.Op == ast.USub)
	case *syntax.BinOp:
		left := n.Left
		if signed, ok := left.(*syntax.UnaryOp); ok && isLiteral(signed) {
			left = signed.Operand
		}
		a, _ := left.(*syntax.Num)
		b, _ := n.Right.(*syntax.Num)
		return (n.Op == ast.Add || n.Op == ast.Sub) && a != nil && b != nil && a.Kind != syntax.Imaginary && b.Kind == syntax.Imaginary
	case *syntax.Dict:
		if slices.Contains(n.Keys, nil) {
			return false
		}
	case *syntax.List, *syntax.Tuple, *syntax.Set:
	default:
		return false
	}
	all := true
	syntax.Children(e, func(child syntax.Node) { all = all && isLiteral(child) })
	return all
}

// isPlainName reports whether name means itself when written as an identifier.
// Names outside ASCII may not, since Python normalises them.
func isPlainName(name string) bool {
	for i := range len(name) {
		if !isWordByte(name[i]) || name[i] >= 0x80 {
			return false
		}
	}
	return name != "" && name[0] > '9' && !syntax.IsKeyword(name)
}

// readAttribute turns f(x, "name") into x.name.
func (r *rewriter) readAttribute(c call, name string) bool {
	if len(c.Args) != 2 || !isPlainName(name) || c.inClass && syntax.Mangle("C", name) != name {
		return false
	}
	start, end := syntax.Span(c.Args[0])
	if r.hasComment(c, c.start, start) || r.hasComment(c, end, c.end) {
		return false
	}
	before, after := "(", ")."
	switch c.Args[0].(type) {
	case *syntax.Name, *syntax.Attribute, *syntax.Subscript, *syntax.Call, *syntax.Str, *syntax.List:
		// A line break may have relied on the call's parentheses.
		if !strings.Contains(r.text(c)[start:end], "\n") {
			before, after = "", "."
		}
	}
	if r.text(c)[start] == '{' { // which would double the brace of an f-string's field
		before, after = "(", ")."
	}
	r.replace(c, c.start, start, before)
	r.replace(c, end, c.end, after+name)
	return true
}

// importModule turns f("module") into an import statement and a name.
func (r *rewriter) importModule(c call, module string) bool {
	for part := range strings.SplitSeq(module, ".") {
		if !isPlainName(part) || strings.HasPrefix(part, "__") {
			return false
		}
	}
	if start, end, statement := r.asImportStatement(c, module); statement != "" {
		if r.hasComment(c, start, end) {
			return false
		}
		r.replace(c, start, end, statement)
		return true
	}
	if r.hasComment(c, c.start, c.end) {
		return false
	}
	name := r.names.available(c, module)
	if name == "" {
		name = r.importBefore(c, module)
	}
	if name != "" {
		r.replace(c, c.start, c.end, name)
	}
	return name != ""
}

// asImportStatement returns the import that replaces the call's whole statement, if one can.
func (r *rewriter) asImportStatement(c call, module string) (start, end int, statement string) {
	start, end = syntax.Span(c.statement)
	root, _, dotted := strings.Cut(module, ".")
	if end != c.end || !r.isPlainPython(c, start) {
		return 0, 0, ""
	}
	switch s := c.statement.(type) {
	case *syntax.ExprStmt:
		if s.Value == c.Call && !c.inBody && r.names.canBind(root, root, c.inFunction) {
			return start, end, "import " + module
		}
	case *syntax.Assign:
		target, ok := s.Targets[0].(*syntax.Name)
		switch {
		case !ok || len(s.Targets) > 1 || s.Value != c.Call || !isPlainName(string(target.Id)):
		case string(target.Id) == root:
			return start, end, "import " + module
		case !dotted:
			return start, end, "import " + module + " as " + string(target.Id)
		}
	}
	return 0, 0, ""
}
