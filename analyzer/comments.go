package analyzer

import (
	"slices"
	"strings"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/document"
	"github.com/gate/gate/analyzer/internal/syntax"
)

// Comment is a comment together with the statement that it is about: the one that it stands in
// or after or, if it has a line to itself, the one directly below. Of a compound statement only
// the header counts.
type Comment struct {
	At facts.Place
	// Text begins with the #.
	Text string
	// FirstLine and LastLine are those of the statement, in the comment's own cell.
	FirstLine, LastLine int
}

// Comments returns the comments that contain marker. Text that does not parse has none.
func (a *Analysis) Comments(marker string) []Comment {
	// Few sources have the marker, so the analysis keeps no tree and those few are parsed again.
	if !slices.ContainsFunc(a.units, func(unit document.Unit) bool { return hasComment(unit, marker) }) {
		return nil
	}
	doc := document.Read(a.source.Format, a.source.Bytes, a.source.Decoded)
	defer doc.Release()
	var comments []Comment
	for _, unit := range doc.Units {
		if unit.Tree != nil {
			comments = append(comments, commentsOf(unit, marker)...)
		}
	}
	return comments
}

func hasComment(unit document.Unit, marker string) bool {
	return unit.Tree != nil && slices.ContainsFunc(unit.Tree.Comments, func(span syntax.Comment) bool {
		return strings.Contains(unit.File.Text[span.Start:span.End], marker)
	})
}

func commentsOf(unit document.Unit, marker string) []Comment {
	var comments []Comment
	var statements []lineRange
	text := unit.File.Text
	// Going backwards gives a block of comment lines its statement in one pass.
	lineBelowBlock, blockTop := 0, 0
	for _, span := range slices.Backward(unit.Tree.Comments) {
		at := unit.Place(span.Start, span.End)
		before := text[strings.LastIndexByte(text[:span.Start], '\n')+1 : span.Start]
		alone := strings.Trim(before, " \t\f>") == "" // a Markdown fence may be quoted
		if alone {
			if at.Line+1 != blockTop {
				lineBelowBlock = at.Line + 1
			}
			blockTop = at.Line
		}
		if !strings.Contains(text[span.Start:span.End], marker) {
			continue
		}
		if statements == nil {
			statements = statementLines(unit)
		}
		about := linesAround(statements, at.Line)
		if alone && about.first == about.last {
			about = linesAround(statements, lineBelowBlock)
		}
		comments = append(comments, Comment{at, text[span.Start:span.End], about.first, about.last})
	}
	slices.Reverse(comments)
	return comments
}

type lineRange struct{ first, last int }

// linesAround returns the statement that has a part on line, or else that line alone.
func linesAround(statements []lineRange, line int) lineRange {
	i, _ := slices.BinarySearchFunc(statements, line, func(r lineRange, line int) int { return r.last - line })
	if i < len(statements) && statements[i].first <= line {
		return statements[i]
	}
	return lineRange{line, line}
}

// statementLines lists the lines of each simple statement, decorator and header, in order.
// Those that share a line are joined.
func statementLines(unit document.Unit) []lineRange {
	ranges := []lineRange{}
	add := func(start, end int) {
		first, _ := unit.File.Position(start)
		last, _ := unit.File.Position(end)
		ranges = append(ranges, lineRange{first, last})
	}
	var visit func(syntax.Node)
	visit = func(node syntax.Node) {
		start, end := syntax.Span(node)
		headerEnd, compound := start, false
		syntax.Children(node, func(child syntax.Node) {
			childStart, childEnd := syntax.Span(child)
			switch {
			case isStatement(child):
				compound = true
				visit(child)
			case childEnd > 0 && childEnd <= start:
				add(childStart, childEnd)
			default:
				headerEnd = max(headerEnd, endOf(child))
			}
		})
		if compound && document.HoldsMagic(node) {
			end = headerEnd // it has no colon
		} else if compound {
			end = colonAfter(unit.File.Text, headerEnd)
		}
		add(start, end)
	}
	for _, statement := range unit.Tree.Body {
		visit(statement)
	}
	slices.SortFunc(ranges, func(a, b lineRange) int { return a.first - b.first })
	joined := ranges[:0]
	for _, r := range ranges {
		if n := len(joined); n > 0 && r.first <= joined[n-1].last {
			joined[n-1].last = max(joined[n-1].last, r.last)
		} else {
			joined = append(joined, r)
		}
	}
	return joined
}

func isStatement(node syntax.Node) bool {
	switch node.(type) {
	case syntax.Stmt, *syntax.ExceptHandler, *syntax.MatchCase:
		return true
	}
	return false
}

// endOf allows for nodes, such as a parameter list, that have no span of their own.
func endOf(node syntax.Node) int {
	_, end := syntax.Span(node)
	if end == 0 {
		syntax.Children(node, func(child syntax.Node) { end = max(end, endOf(child)) })
	}
	return end
}

// colonAfter finds the end of a header from past its last expression, where no string can be.
func colonAfter(text string, offset int) int {
	for inComment := false; offset < len(text) && (inComment || text[offset] != ':'); offset++ {
		inComment = text[offset] == '#' || inComment && text[offset] != '\n'
	}
	return offset
}
