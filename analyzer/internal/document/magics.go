package document

import (
	"strings"
	"unicode"

	"github.com/gate/gate/analyzer/internal/syntax"
)

// pythonMagic describes a magic that runs Python.
type pythonMagic struct {
	valued  string // the short options that take a value
	line    bool   // the rest of its line is Python
	binds   bool   // what the Python assigns stays assigned
	expands bool   // IPython first evaluates the {expressions} in its line
}

func lookupPythonMagic(name string) (magic pythonMagic, ok bool) {
	switch name {
	case "time":
		return pythonMagic{line: true, binds: true}, true
	case "capture":
		return pythonMagic{binds: true, expands: true}, true
	case "timeit":
		return pythonMagic{valued: "nrpv", line: true}, true
	case "prun":
		return pythonMagic{valued: "DlsT", line: true}, true
	case "debug":
		return pythonMagic{valued: "b", line: true}, true
	case "memit":
		return pythonMagic{valued: "rti", line: true, expands: true}, true
	case "lprun", "mprun":
		return pythonMagic{valued: "fmDTu", line: true, expands: true}, true
	}
	return pythonMagic{}, false
}

func isBlank(r rune) bool { return r == ' ' || r == '\t' }

// word returns the range of the first word at or after start.
func word(line string, start int) (int, int) {
	start = len(line) - len(strings.TrimLeftFunc(line[start:], isBlank))
	if size := strings.IndexFunc(line[start:], isBlank); size >= 0 {
		return start, start + size
	}
	return start, len(line)
}

// isHelp recognises ?obj, obj? and %magic?, but not a command that happens to end in a question mark.
func isHelp(line string) bool {
	line = strings.TrimRightFunc(line, isBlank)
	if line[0] == '%' {
		return strings.HasSuffix(line, "?") && !strings.ContainsFunc(line, isBlank)
	}
	return !strings.ContainsRune("!,;/", rune(line[0]))
}

// lineMagic reads a line that is not Python.
func (r *ipython) lineMagic(line string) code {
	if err := r.tooMany(); err != nil {
		return code{err: err}
	}
	// IPython splits lines at these too, and would run what follows as Python.
	if i := strings.IndexAny(line, "\v\f\x1c\x1d\x1e\u0085\u2028\u2029"); i >= 0 {
		return code{err: &syntax.Error{Start: i, End: i, Message: "an invisible line separator stands in this magic; remove it"}}
	}
	line = strings.TrimRightFunc(line, isBlank)
	switch {
	case isHelp(line):
		c := r.expanded(line, 0)
		c.magics = []Magic{{Name: "?", Argument: strings.Trim(line, "? "), End: len(line)}}
		return c
	case line[0] == '!':
		return r.command(line, Magic{Name: "!"}, len(line)-len(strings.TrimLeft(line, "!")))
	case line[0] != '%':
		return autocall(line).read(r.inner)
	}
	start, end := word(line, len(line)-len(strings.TrimLeft(line, "%")))
	magic := Magic{Name: line[start:end], Cell: strings.HasPrefix(line, "%%")}
	if python, ok := lookupPythonMagic(magic.Name); ok {
		return r.pythonLine(line, magic, python, end)
	}
	c := r.command(line, magic, end)
	if magic.Name == "config" {
		// It executes its line as an assignment, or fails.
		if setting := tail(line, end).read(r.inner); setting.err == nil || setting.err.Limit {
			c.add(code{body: perhaps(setting.body, len(line)), err: setting.err})
		}
	}
	return c
}

// command reads a magic whose argument, from start on, is text with Python in braces.
func (r *ipython) command(line string, magic Magic, start int) code {
	magic.Argument, magic.End = strings.TrimSpace(line[start:]), len(line)
	c := code{magics: []Magic{magic}}
	if comment := trailingComment(line); comment >= 0 {
		c.comments = []syntax.Comment{{Start: comment, End: len(line)}}
	}
	c.add(r.expanded(line, start))
	return c
}

// expanded reads the Python in braces from start on.
func (r *ipython) expanded(line string, start int) (c code) {
	for field := range expansions(line, start) {
		if err := r.tooMany(); err != nil {
			return code{err: err}
		}
		// IPython leaves alone what it cannot evaluate, such as a program for awk.
		if value := field.read(r.expression); value.err == nil || value.err.Limit {
			c.add(value)
		}
	}
	c.body = perhaps(c.body, len(line))
	return c
}

func (r *ipython) expression(text string) code {
	tree, err := r.arena.Parse(text, syntax.Options{Expression: true})
	if err != nil {
		return code{err: err}
	}
	return code{body: tree.Body}
}

// pythonLine reads a magic whose argument, from start on, is options and then Python.
func (r *ipython) pythonLine(line string, magic Magic, python pythonMagic, start int) code {
	magic.Argument, magic.End, magic.Python = strings.TrimSpace(line[start:]), len(line), true
	c := code{magics: []Magic{magic}}
	if python.expands {
		c.add(r.expanded(line, start))
	}
	if python.line {
		c.add(tail(line, skipOptions(line, start, python.valued)).read(r.inner))
	}
	if !python.binds {
		c.body = perhaps(c.body, len(line))
	}
	return c
}

// skipOptions reads options as getopt does. A magic without valued options has only long ones.
func skipOptions(line string, start int, valued string) int {
	for {
		var end int
		start, end = word(line, start)
		switch option := line[start:end]; {
		case option == "--":
			start, _ = word(line, end)
			return start
		case option == "--no-raise-error":
		case len(option) < 2 || option[0] != '-' || !unicode.IsLetter(rune(option[1])) || valued == "":
			return start
		case strings.IndexAny(option, valued) == len(option)-1:
			_, end = word(line, end)
		}
		start = end
	}
}

// cellMagic reads a cell that starts with %%.
func (r *ipython) cellMagic(text string) code {
	line, _, _ := strings.Cut(text, "\n")
	c := r.lineMagic(line)
	if c.err != nil {
		return c
	}
	bodyStart := min(len(line)+1, len(text))
	python, ok := lookupPythonMagic(c.magics[0].Name)
	if !ok {
		// The cell is one statement, so that a comment that opens its body can waive it.
		unknown := syntax.WithSpan(new(syntax.Magic), 0, len(line))
		end := len(strings.TrimRight(text, "\n"))
		if second, _, _ := strings.Cut(text[bodyStart:], "\n"); strings.HasPrefix(second, "#") {
			c.comments = append(c.comments, syntax.Comment{Start: bodyStart, End: bodyStart + len(second)})
		}
		c.body = append(c.body, syntax.WithSpan(&syntax.ExprStmt{Value: unknown}, 0, end))
		return c
	}
	c.add(tail(text, bodyStart).read(r.inner))
	if !python.binds {
		c.body = perhaps(c.body, len(line))
	}
	return c
}

// perhaps puts statements under an unknown condition. They run in a scope of
// their own, so the names that they assign may keep their meaning in the notebook.
func perhaps(body []syntax.Stmt, lineEnd int) []syntax.Stmt {
	if len(body) == 0 {
		return nil
	}
	_, end := syntax.Span(body[len(body)-1])
	test := syntax.WithSpan(new(syntax.Magic), 0, lineEnd)
	return []syntax.Stmt{syntax.WithSpan(&syntax.If{Test: test, Body: body}, 0, max(end, lineEnd))}
}

// autocall spells out IPython's other ways to call: /f a b is f(a, b),
// ,f a b is f("a", "b") and ;f a b is f("a b").
func autocall(line string) *excerpt {
	start, end := word(line, 1)
	quote, separator := `"`, ", "
	if line[0] == '/' {
		quote = ""
	}
	e := new(excerpt).take(line, start, end).put("("+quote, end, end)
	if line[0] == ';' {
		e.take(line, min(end+1, len(line)), len(line))
	} else {
		for first := true; end < len(line); first = false {
			if !first {
				e.put(quote+separator+quote, end, end)
			}
			start, end = word(line, end)
			e.take(line, start, end)
		}
	}
	return e.put(quote+")", len(line), len(line))
}

// trailingComment returns the offset of a # that a shell would take for a comment, or -1.
func trailingComment(line string) int {
	var quote byte
	for i := 1; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && quote != '\'':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '#' && isBlank(rune(line[i-1])):
			return i
		}
	}
	return -1
}
