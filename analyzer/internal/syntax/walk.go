package syntax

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

// Children calls visit for each node directly below n, and never with nil.
func Children(n Node, visit func(Node)) {
	switch n := n.(type) {
	case Expr:
		exprChildren(n, visit)
	case Stmt:
		stmtChildren(n, visit)
	case Pattern:
		patternChildren(n, visit)
	default:
		clauseChildren(n, visit)
	}
}

func each[N Node](visit func(Node), nodes []N) {
	for _, n := range nodes {
		visit(n)
	}
}

func present(visit func(Node), exprs ...Expr) {
	for _, e := range exprs {
		if e != nil {
			visit(e)
		}
	}
}

func exprChildren(n Expr, visit func(Node)) {
	switch n := n.(type) {
	case *Attribute:
		visit(n.Value)
	case *Await:
		visit(n.Value)
	case *BinOp:
		present(visit, n.Left, n.Right)
	case *BoolOp:
		present(visit, n.Values...)
	case *Call:
		visit(n.Func)
		present(visit, n.Args...)
		each(visit, n.Keywords)
	case *Comp:
		present(visit, n.Elt, n.Value)
		each(visit, n.Generators)
	case *Compare:
		visit(n.Left)
		present(visit, n.Comparators...)
	case *Dict:
		for i, key := range n.Keys {
			present(visit, key, n.Values[i])
		}
	case *FormattedValue:
		visit(n.Value)
		if n.FormatSpec != nil {
			visit(n.FormatSpec)
		}
	case *IfExp:
		present(visit, n.Body, n.Test, n.Orelse)
	case *JoinedStr:
		present(visit, n.Values...)
	case *Lambda:
		visit(n.Args)
		visit(n.Body)
	case *List:
		present(visit, n.Elts...)
	case *NamedExpr:
		present(visit, n.Target, n.Value)
	case *Set:
		present(visit, n.Elts...)
	case *Slice:
		present(visit, n.Lower, n.Upper, n.Step)
	case *Starred:
		visit(n.Value)
	case *Subscript:
		present(visit, n.Value, n.Slice)
	case *Tuple:
		present(visit, n.Elts...)
	case *UnaryOp:
		visit(n.Operand)
	case *Yield:
		present(visit, n.Value)
	case *YieldFrom:
		visit(n.Value)
	}
}

func stmtChildren(n Stmt, visit func(Node)) {
	switch n := n.(type) {
	case *AnnAssign:
		present(visit, n.Target, n.Annotation, n.Value)
	case *Assert:
		present(visit, n.Test, n.Msg)
	case *Assign:
		present(visit, n.Targets...)
		visit(n.Value)
	case *AugAssign:
		present(visit, n.Target, n.Value)
	case *ClassDef:
		present(visit, n.DecoratorList...)
		each(visit, n.TypeParams)
		present(visit, n.Bases...)
		each(visit, n.Keywords)
		each(visit, n.Body)
	case *Delete:
		present(visit, n.Targets...)
	case *ExprStmt:
		visit(n.Value)
	case *For:
		present(visit, n.Target, n.Iter)
		each(visit, n.Body)
		each(visit, n.Orelse)
	case *FunctionDef:
		present(visit, n.DecoratorList...)
		each(visit, n.TypeParams)
		visit(n.Args)
		present(visit, n.Returns)
		each(visit, n.Body)
	case *If:
		visit(n.Test)
		each(visit, n.Body)
		each(visit, n.Orelse)
	case *Import:
		each(visit, n.Names)
	case *ImportFrom:
		each(visit, n.Names)
	case *Match:
		visit(n.Subject)
		each(visit, n.Cases)
	case *Raise:
		present(visit, n.Exc, n.Cause)
	case *Return:
		present(visit, n.Value)
	case *Try:
		each(visit, n.Body)
		each(visit, n.Handlers)
		each(visit, n.Orelse)
		each(visit, n.Finalbody)
	case *TypeAlias:
		visit(n.Name)
		each(visit, n.TypeParams)
		visit(n.Value)
	case *While:
		visit(n.Test)
		each(visit, n.Body)
		each(visit, n.Orelse)
	case *With:
		each(visit, n.Items)
		each(visit, n.Body)
	}
}

func patternChildren(n Pattern, visit func(Node)) {
	switch n := n.(type) {
	case *MatchAs:
		if n.Pattern != nil {
			visit(n.Pattern)
		}
	case *MatchClass:
		visit(n.Cls)
		each(visit, n.Patterns)
		each(visit, n.KwdPatterns)
	case *MatchMapping:
		for i, key := range n.Keys {
			visit(key)
			visit(n.Patterns[i])
		}
	case *MatchOr:
		each(visit, n.Patterns)
	case *MatchSequence:
		each(visit, n.Patterns)
	case *MatchValue:
		visit(n.Value)
	}
}

func clauseChildren(n Node, visit func(Node)) {
	switch n := n.(type) {
	case *Arg:
		present(visit, n.Annotation)
	case *Arguments:
		each(visit, n.Args)
		present(visit, n.Defaults...)
		if n.Vararg != nil {
			visit(n.Vararg)
		}
		each(visit, n.Kwonlyargs)
		present(visit, n.KwDefaults...)
		if n.Kwarg != nil {
			visit(n.Kwarg)
		}
	case *ExceptHandler:
		present(visit, n.ExprType)
		each(visit, n.Body)
	case *Generator:
		present(visit, n.Target, n.Iter)
		present(visit, n.Ifs...)
	case *Keyword:
		visit(n.Value)
	case *MatchCase:
		visit(n.Pattern)
		present(visit, n.Guard)
		each(visit, n.Body)
	case *TypeParam:
		present(visit, n.Bound, n.Default)
	case *WithItem:
		present(visit, n.ContextExpr, n.OptionalVars)
	}
}
